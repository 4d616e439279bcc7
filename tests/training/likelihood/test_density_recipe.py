"""The settings and the loss of the PixelCNN and image flow recipes."""

import pytest
import torch

import zoo
from tests.support.custom_data import write_image_directory
from training.catalogue import RECIPES
from training.data.custom import CustomData
from training.engine import Step
from training.networks import load_pretrained

GATED_MNIST = "pixelcnn-gated-mnist"


@pytest.mark.parametrize("name", [GATED_MNIST, "flow-mnist"])
def test_custom_data_gets_a_small_network_unless_it_is_fine_tuned(name, tmp_path):
    write_image_directory(tmp_path)
    recipe, model = RECIPES[name].with_custom_data(CustomData(tmp_path)), zoo.load(name)
    assert recipe.settings.width < RECIPES[name].settings.width
    finetuning = recipe.with_initial_model(load_pretrained(model.card, model.store)).settings
    assert finetuning.width == RECIPES[name].settings.width
    assert finetuning.batch_size == recipe.settings.batch_size
    assert finetuning.held_out == recipe.settings.held_out


def compute_loss_and_gradient(progress, **settings):
    recipe = RECIPES[GATED_MNIST].with_smoke_test_settings().with_settings(**settings)
    torch.manual_seed(0)
    network, images = recipe.build_network(), torch.randint(256, (2, 28, 28), dtype=torch.uint8)
    step = Step(torch.Generator().manual_seed(0), progress)
    loss = recipe.compute_loss(network, (images, torch.arange(2)), step)["loss"]
    return loss.item(), torch.autograd.grad(loss, network.gated.head.logit_projection.bias)[0]


def test_shape_weight_changes_the_gradient_but_not_the_reported_loss():
    loss, gradient = compute_loss_and_gradient(0.5, shape_weight=0)
    weighted_loss, weighted_gradient = compute_loss_and_gradient(0.5, shape_weight=1)
    assert weighted_loss == loss
    assert not torch.allclose(weighted_gradient, gradient)


@pytest.mark.parametrize(("progress", "is_shifted"), [(0.5, True), (0.95, False)])
def test_images_are_shifted_except_in_the_last_epochs(progress, is_shifted):
    losses = {compute_loss_and_gradient(progress, max_shift=shift)[0] for shift in (0, 2)}
    assert len(losses) == 1 + is_shifted
