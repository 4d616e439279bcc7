"""The dashboard in an installation without the `torch` extra."""

import re
import subprocess
import sys
import tomllib

import pytest
import streamlit as st

from dashboard.routes import PAGES
from tests.support.app import run_app
from zoo.paths import PROJECT_ROOT

PROJECT = tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text())["project"]
EXTRA_MODULES = [
    re.match(r"[\w-]+", requirement)[0].replace("-", "_")
    for requirement in PROJECT["optional-dependencies"]["torch"]
]
SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))  # None makes an import fail
from tests.support.app import run_app
assert not run_app("landscape").error
"""


@pytest.fixture
def hide_extra_modules(monkeypatch):
    """Make the extra's imports fail, and unload the project's modules that have imported it."""
    packages = (*EXTRA_MODULES, "training", "zoo.networks")
    for name in list(sys.modules):
        if f"{name}.".startswith(tuple(f"{package}." for package in packages)):
            monkeypatch.delitem(sys.modules, name)
    for name in EXTRA_MODULES:
        monkeypatch.setitem(sys.modules, name, None)
    st.cache_data.clear()
    module_names = set(sys.modules)
    yield
    for name in sys.modules.keys() - module_names:
        if name.startswith(packages):
            del sys.modules[name]


def test_new_process_imports_the_dashboard_and_runs_a_model():
    subprocess.run([sys.executable, "-c", SCRIPT, *EXTRA_MODULES], cwd=PROJECT_ROOT, check=True)


def test_only_views_that_run_training_code_need_torch(hide_extra_modules):
    errors = [
        (page.path, view.id, error.value)
        for page in PAGES
        for view in page.views
        for error in run_app(page.path, view=view.id).error
    ]
    assert [(path, view_id) for path, view_id, _ in errors] == [
        ("collapse", "Live lab"),
        ("flows", "Live lab"),
        ("depth", "Identity"),
    ]
    assert all("requires PyTorch" in message for *_, message in errors)
