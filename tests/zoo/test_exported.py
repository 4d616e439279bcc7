"""Invariants of every model and study in exported/."""

import onnx
import pytest

import zoo
from training.catalogue import RECIPES, STUDIES
from training.reporting.results import RESULTS_PATH, render_results
from zoo.paths import BUNDLED_MODELS_DIRECTORY
from zoo.runtime.parity import run_parity_checks

SLOW_MARKS = {"seq2seq-large": pytest.mark.release}  # TorchScript expands its weights at each step

parametrize_models = pytest.mark.parametrize("name", zoo.list_models())


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=SLOW_MARKS.get(name, ())) for name in zoo.list_models()]
)
def test_backends_pass_the_parity_checks(name):
    run_parity_checks(zoo.load(name), zoo.load(name, "torchscript"))


@parametrize_models
def test_directory_holds_a_complete_run_and_portable_graphs(name):
    model = zoo.load(name)
    card = model.card
    assert card.metrics and not card.training.smoke_test
    assert model.history()[-1]["step"] == card.training.steps
    listed_files = {"card.json", *(file.name for file in card.files)}
    assert {path.name for path in model.store.path.iterdir()} - {"README.md"} == listed_files
    for entry in card.entries:
        proto = onnx.load_from_string(model.store.read(entry.onnx_file))
        assert proto.ir_version == 8
        assert [(opset.domain, opset.version) for opset in proto.opset_import] == [("", 17)]
        assert b".py" not in b"".join(node.SerializeToString() for node in proto.graph.node)


@parametrize_models
def test_recorded_settings_are_the_recipe_defaults(name):
    settings = zoo.read_card(name).training.settings
    assert RECIPES[name].with_settings(**settings).settings == RECIPES[name].settings


@pytest.mark.parametrize("name", STUDIES)
def test_study_is_not_stale(name):
    study = zoo.load_study(name)
    assert study.find_stale_models() == [], f"run `{study.card.command}`"
    assert not study.card.smoke_test


def test_file_sizes_are_within_budget():
    sizes = [path.stat().st_size for path in BUNDLED_MODELS_DIRECTORY.rglob("*") if path.is_file()]
    assert sum(sizes) < 250e6
    assert max(sizes) < 50e6


def test_results_page_matches_the_cards():
    assert RESULTS_PATH.read_text("utf-8") == render_results(), "run `python -m training.results`"
