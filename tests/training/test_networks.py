"""`zoo.load_network` rebuilds a trainable network that computes what the exported files do."""

import shutil

import numpy as np
import pytest
import torch

import zoo
from tests.support.paths import FORMAT_1_DIRECTORY, PROJECT_ROOT
from training.networks import configure_recipe, restore_network
from training.translation.eager import EagerSearchBackend
from zoo.runtime.parity import Comparison, check_outputs_match, load_golden
from zoo.tasks import Translator

# One model for each architecture. The rest differ only in their weights or their depth.
ARCHITECTURES = {
    (card.task, card.entries, card.training.settings.get("architecture")): name
    for name in reversed(zoo.list_models())
    for card in [zoo.read_card(name)]
}


def assert_network_matches_golden(model):
    card = model.card
    export = configure_recipe(card).build_export(restore_network(card, model.store))
    # The first float entry, and `weigh`, which alone uses a gated PixelCNN's background model.
    float_names = [entry.name for entry in card.entries if not entry.int8]
    if not float_names:  # the golden outputs include rounding, so compare greedy translations
        greedy = Translator(card, model.store, EagerSearchBackend(export.entries[0][1].network))
        assert greedy.translate("I have a dog.", beam=1) == model.translate("I have a dog.", beam=1)
        return
    names = {float_names[0], "weigh"}
    for entry, module in export.entries:
        if entry.name not in names:
            continue
        entry = card.get_entry(entry.name)
        inputs, expected = load_golden(model, entry)
        with torch.no_grad():
            outputs = module.eval()(*map(torch.from_numpy, inputs.values()))
        actual = dict(zip(expected, map(np.asarray, outputs), strict=True))
        check_outputs_match(model, entry, [Comparison(inputs, actual, expected)], card.name)


@pytest.mark.parametrize("name", ARCHITECTURES.values())
def test_bundled_network_matches_the_golden_outputs(name):
    assert_network_matches_golden(zoo.load(name))


@pytest.mark.parametrize("name", ["classifier", "hopfield"])
def test_version_1_network_matches_the_golden_outputs(name):
    assert_network_matches_golden(zoo.load(name, root=FORMAT_1_DIRECTORY))


@pytest.mark.parametrize("name", ["pixelcnn", "translator"])
def test_architecture_of_an_earlier_release_is_rejected(name):
    with pytest.raises(zoo.InputError, match="no longer builds"):
        zoo.load_network(name, root=FORMAT_1_DIRECTORY)


def test_version_2_network_matches_the_golden_outputs(external_data_model):
    assert_network_matches_golden(external_data_model)


def test_classifier_is_trainable_and_needs_no_torchscript(monkeypatch, tmp_path):
    model = zoo.load("resnet-20")
    shutil.copytree(model.store.path, tmp_path / "renamed")
    monkeypatch.delattr(torch.jit, "load")
    rng_state = torch.get_rng_state()
    network = zoo.load_network("renamed", root=tmp_path)
    assert torch.equal(torch.get_rng_state(), rng_state)
    assert sum(parameter.numel() for parameter in network.parameters()) == model.card.parameters
    assert any(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules())

    pixels = zoo.read_image(PROJECT_ROOT / "dashboard/examples/photo-cat.png", like=model)
    images = (torch.tensor(pixels).permute(0, 3, 1, 2) / 255).requires_grad_()
    logits = network(images)
    expected = model.predict_without(pixels, [])
    np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-4)
    logits[0, 0].backward()
    assert images.grad.any() and all(parameter.grad.any() for parameter in network.parameters())

    network.reset_classifier(["a", "b", "c"])
    assert network(images).shape == (1, 3) and network.embed(images).shape == (1, 64)
    with pytest.raises(ValueError, match=r"floats in \[0, 1\] of shape \(N, 3, H, W\)"):
        network(torch.tensor(pixels))


def test_unavailable_device_is_rejected():
    with pytest.raises(zoo.InputError, match="device='cuda:99'"):
        zoo.load_network("hopfield", device="cuda:99")
