"""The Altair patches change no spec, and make channel setters thread-safe."""

import re

import altair as alt
import pytest

from dashboard.compat.altair_patches import apply_patches
from dashboard.routes import PAGES
from dashboard.view import DIAGRAM_VIEW_ID
from tests.support.app import run_app

VIEW_IDS = [
    (page.path, view.id)
    for page in PAGES
    for view in page.views
    if not view.is_live and view.id != DIAGRAM_VIEW_ID
]
VIEWS_WITHOUT_CHARTS = {("zoo", "All models"), ("translation", "A file")}


def render_specs(path, view_id):
    return [chart.proto.spec for chart in run_app(path, view=view_id).get("vega_lite_chart")]


@pytest.mark.parametrize(("path", "view_id"), VIEW_IDS)
def test_patches_do_not_change_a_spec(path, view_id, monkeypatch):
    patched_specs = render_specs(path, view_id)
    for patch in apply_patches():
        monkeypatch.setattr(patch.owner, patch.attribute, patch.original)
    original_specs = render_specs(path, view_id)
    assert patched_specs or (path, view_id) in VIEWS_WITHOUT_CHARTS
    assert patched_specs == [re.sub(r"view_[0-9a-f]{16}", "view", spec) for spec in original_specs]


def test_setter_keeps_its_channel_when_another_is_accessed():
    apply_patches()
    set_first_scale, set_second_scale = alt.X("first:Q").scale, alt.X("second:Q").scale
    assert set_first_scale(zero=False).to_dict()["field"] == "first"
    expected = {"field": "second", "type": "quantitative", "scale": None}
    assert set_second_scale(None).to_dict() == expected
