"""Patches are applied only on request, and fail clearly if a target has moved."""

import subprocess
import sys

import pytest
from altair.utils import schemapi
from streamlit import net_util

from dashboard.compat import altair_patches, streamlit_patches
from dashboard.compat.targets import PatchTargetError
from zoo.paths import PROJECT_ROOT

IMPORT_SCRIPT = """
import altair as alt
from altair.utils import core, schemapi
from streamlit import net_util

def take_snapshot():
    owners = schemapi, schemapi._PropertySetter, core._ChannelCache, alt.Chart, net_util
    return [dict(vars(owner)) for owner in owners], alt.data_transformers.active

before = take_snapshot()
import dashboard.routes, dashboard.presentation.preflight
assert take_snapshot() == before
"""


def test_importing_the_dashboard_patches_nothing():
    subprocess.run([sys.executable, "-c", IMPORT_SCRIPT], cwd=PROJECT_ROOT, check=True)


def test_missing_altair_target_is_named_and_nothing_is_patched(monkeypatch):
    monkeypatch.delattr(schemapi, "_FromDict")
    deep_copy = schemapi._deep_copy
    with pytest.raises(PatchTargetError, match=r"altair \d.*_FromDict does not exist"):
        altair_patches.apply_patches.__wrapped__()
    assert schemapi._deep_copy is deep_copy


def test_changed_streamlit_signature_is_reported(monkeypatch):
    monkeypatch.setattr(net_util, "get_external_ip", lambda timeout: None)
    with pytest.raises(PatchTargetError, match="get_external_ip has 1 parameters, expected 0"):
        streamlit_patches.apply_patches()
