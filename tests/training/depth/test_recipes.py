"""The shared recipe of the plain and residual networks, and the studies that train."""

import numpy as np
import pytest
import torch

import zoo
from training.data.store import DatasetStore
from training.depth.recipes import RECIPES
from training.depth.studies import STUDIES
from training.reporting.study import StudyContext


def test_recipes_differ_only_in_architecture_and_train_on_every_image(synthetic_data_directory):
    assert len({recipe.with_settings(depth=20, residual=True).settings for recipe in RECIPES}) == 1
    assert len(RECIPES[0].load_data(DatasetStore(synthetic_data_directory)).train[0]) == 128


def test_test_images_do_not_affect_the_weights(synthetic_data_directory, tmp_path):
    arrays = dict(np.load(synthetic_data_directory / "cifar10.npz"))
    np.savez(tmp_path / "cifar10.npz", **arrays | {"x_test": 255 - arrays["x_test"]})
    recipe = RECIPES[0].with_settings(depth=8, epochs=2, batch_size=8, reports=2)
    original, inverted = (
        StudyContext(tmp_path, DatasetStore(directory, 16)).train_recipe(recipe)
        for directory in (synthetic_data_directory, tmp_path)
    )
    assert original.records[-1]["test_loss"] != inverted.records[-1]["test_loss"]
    torch.testing.assert_close(original.network.state_dict(), inverted.network.state_dict())


@pytest.mark.parametrize(
    ("name", "max_rows"),
    [("at-the-start", 8), ("transformer-skips", 24), ("very-deep", 4), ("thousand-layers", 4)],
)
def test_study_runs_without_exported_models(name, max_rows, synthetic_data_directory, tmp_path):
    [study] = (study for study in STUDIES if study.name == name)
    study.run(tmp_path, DatasetStore(synthetic_data_directory, max_rows), "")
    assert zoo.load_study(name, tmp_path).card.files


@pytest.mark.parametrize("metric", ["Training error", "Test error"])
def test_bundled_error_rises_with_plain_depth_and_falls_with_residual_depth(metric):
    best_first = ["resnet-56", "resnet-32", "resnet-20", "plain-20", "plain-32", "plain-56"]
    errors = [zoo.read_card(name).get_metric(metric).value for name in best_first]
    assert (np.diff(errors) > 0).all()
