"""Every view, rendered without a browser."""

import shutil

import pytest
import streamlit as st

import zoo.registry
from dashboard import layout
from dashboard.charts import build_spec
from dashboard.routes import PAGES
from dashboard.view import DIAGRAM_VIEW_ID
from tests.support.app import find_tiles, run_app
from zoo.paths import BUNDLED_MODELS_DIRECTORY

VIEW_IDS = [(page.path, view.id) for page in PAGES for view in page.views]


def build_validated_spec(chart):
    spec = build_spec(chart)
    chart.validate({key: value for key, value in spec.items() if key not in ("datasets", "config")})
    return spec


@pytest.mark.parametrize(("path", "view_id"), VIEW_IDS)
def test_view_runs_on_torchscript_and_its_spec_is_valid(path, view_id, monkeypatch):
    monkeypatch.setattr(layout, "build_spec", build_validated_spec)
    app = run_app(path, view=view_id, backend="TorchScript")
    assert not app.error and not app.warning
    assert app.session_state["backend"] == "torchscript"
    uses_onnx_runtime = any("ONNX Runtime" in caption.value for caption in app.caption)
    assert uses_onnx_runtime == (view_id == DIAGRAM_VIEW_ID)  # a diagram reads the ONNX graph


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.path)
def test_view_ids_and_labels_are_unique_within_a_page(page):
    assert len({view.id for view in page.views}) == len(page.views)
    assert len({view.label for view in page.views}) == len(page.views)


@pytest.fixture
def zoo_copy_directory(tmp_path, monkeypatch):
    """Make the dashboard read a copy of the bundled zoo, which the test may corrupt."""
    directory = shutil.copytree(BUNDLED_MODELS_DIRECTORY, tmp_path / "exported")
    monkeypatch.setattr(zoo.registry, "BUNDLED_MODELS_DIRECTORY", directory)
    st.cache_resource.clear()
    yield directory
    st.cache_resource.clear()
    shutil.rmtree(directory)


def test_corrupt_model_is_reported_and_other_models_still_render(zoo_copy_directory):
    (zoo_copy_directory / "plain-20/card.json").write_text("{")
    (zoo_copy_directory / "seq2seq-transformer/translate.onnx").write_bytes(b"")
    (zoo_copy_directory / "ebm-free-form-log/model.pt").unlink()
    catalogue = run_app("zoo", search="resnet-20")
    home, grid = run_app("home"), run_app("collapse")
    assert r"card\.json is corrupt" in catalogue.warning[0].value
    assert "<img" in find_tiles(catalogue)["resnet-20"]
    assert [r"translate\.onnx" in error.value for error in home.error] == [True]
    assert len(grid.warning) == 1 and not grid.error
    assert not run_app("depth").error
