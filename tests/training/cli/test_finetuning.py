"""`--pretrained` and `--weights`."""

from dataclasses import replace

import pytest
import torch

import zoo
from tests.support.custom_data import PAIRS, encode_csv, write_image_directory
from training.catalogue import RECIPES
from training.data.custom import CustomData
from training.data.store import DatasetStore
from training.engine import Data, Run
from training.engine.checkpoint import Checkpoint
from training.networks import load_pretrained
from zoo.registry import open_model


def start_run(recipe_name, model_name, labels):
    recipe = RECIPES[recipe_name].with_labels(labels)
    images = torch.randint(256, (8, *recipe.dataset.shape), dtype=torch.uint8)
    columns = images, torch.zeros(8, dtype=torch.int64)
    initial_model = load_pretrained(*open_model(model_name))
    return Run(recipe.with_initial_model(initial_model), Data(columns, columns))


def test_classifier_keeps_its_function_for_the_classes_that_it_knows():
    run = start_run("resnet-20", "resnet-20", ("ship", "cat", "teapot"))
    images = run.data.train[0]
    expected = zoo.load_network("resnet-20").network(images)
    expected = torch.stack([expected[:, 8], expected[:, 3], expected.mean(1)], 1)
    for is_training in (False, True):
        torch.testing.assert_close(
            run.network.train(is_training)(images), expected, atol=1e-2, rtol=0
        )


@pytest.mark.parametrize("name", ["pixelcnn-gated-mnist", "pixelcnn-mnist", "flow-mnist"])
def test_generator_starts_from_the_weights_with_other_classes(name):
    run = start_run(name, name, ("a", "b"))
    expected = zoo.load_network(name).state_dict()
    for key, tensor in run.network.state_dict().items():
        assert tensor.shape != expected[key].shape or torch.equal(tensor, expected[key]), key
    assert run.recipe.settings.learning_rate < RECIPES[name].settings.learning_rate


def test_checkpoint_depends_on_the_initial_weights():
    run = start_run("resnet-20", "resnet-20", ("a", "b"))
    other_model = load_pretrained(*open_model("plain-20"))
    other_run = Run(replace(run.recipe, initial_model=other_model), run.data)
    assert Checkpoint(run).path != Checkpoint(other_run).path


def test_translator_keeps_its_tokenizer(synthetic_data_directory):
    initial_model = load_pretrained(*open_model("seq2seq-transformer"))
    recipe = RECIPES["seq2seq-transformer"].with_initial_model(initial_model)
    data = recipe.load_data(DatasetStore(synthetic_data_directory, max_rows=8))
    assert data.files["tokenizer.model"] == initial_model.store.read("tokenizer.model")


def test_translator_is_fine_tuned_for_few_epochs_on_a_small_table(tmp_path):
    (tmp_path / "pairs.csv").write_bytes(encode_csv(PAIRS))
    recipe = RECIPES["seq2seq-transformer"].with_custom_data(CustomData(tmp_path / "pairs.csv"))
    initial_model = load_pretrained(*open_model("seq2seq-transformer"))
    assert recipe.settings.epochs == 200
    assert recipe.with_initial_model(initial_model).settings.epochs == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("flow-rings --weights hopfield", "flow-rings cannot start from hopfield"),
        ("flow-rings --pretrained --set width=7", "do not fit this network"),
        ("flow-rings --weights flow-ring", "flow-rings"),
        ("hopfield-capacity --pretrained", "takes no --pretrained"),
    ],
)
def test_invalid_initial_model_is_rejected(run_training, arguments, message, tmp_path, capsys):
    assert run_training(*arguments.split(), "--quick", "--out", tmp_path) == 1
    assert message in capsys.readouterr().err


def test_fine_tuned_card_credits_the_initial_data(run_training, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image_directory(tmp_path / "photos")
    common = "pixelcnn-mnist", "--from", "photos", "--quick", "--out", "zoo"
    assert run_training(*common, "--pretrained", "--name", "first") == 0
    card = zoo.read_card("first", root="zoo")
    assert [dataset.name for dataset in card.data] == ["photos", "MNIST"]
    assert "--pretrained" in card.training.command


@pytest.mark.release
@pytest.mark.parametrize(
    "name",
    [name for name in zoo.list_models() if name.startswith(("seq2seq", "flow-mnist", "pix"))],
)
def test_bundled_model_can_be_fine_tuned(run_training, name, tmp_path):
    data_path = write_image_directory(tmp_path / "photos")
    if name.startswith("seq2seq"):
        data_path = tmp_path / "pairs.csv"
        data_path.write_bytes(encode_csv(PAIRS))
    arguments = "--pretrained", "--from", data_path, "--quick", "--out", tmp_path / "zoo"
    assert run_training(name, *arguments) == 0
