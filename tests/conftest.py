"""Loads the shared fixtures, limits each process to one thread, and groups the tests."""

import gc
import os
import sys
from pathlib import Path

import pytest

# pytest-xdist workers share the cores. This must precede the first import of NumPy or
# PyTorch, and is inherited by subprocesses.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Some tests import ONNX Runtime before `zoo` has loaded a model and disabled its telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# The models that a developer has imported are not part of the tests.
os.environ["LANDMARK_ZOO_MODELS"] = str(Path(__file__).parent / "no-imported-models")
# Each subprocess would otherwise compile the project's modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.data_fixtures", "tests.support.browser_fixtures"]

# The longest groups, which start first so that the workers finish together.
BROWSER_GROUP, APP_GROUP = "browser", "app"
MAIN_MODULE = sys.modules["__main__"]
GC_THRESHOLD = 100_000  # allocations; the default of 2,000 keeps rescanning PyTorch's objects


def get_group_name(item):
    """Tests that share a server, loaded models or a module's fixtures run on one worker."""
    if "dashboard_server" in item.fixturenames:
        return BROWSER_GROUP
    if item.nodeid.startswith("tests/dashboard/") or hasattr(item.module, "run_app"):
        return APP_GROUP
    return item.module.__name__


def pytest_configure():
    gc.set_threshold(GC_THRESHOLD)


@pytest.hookimpl(tryfirst=True)  # pytest-xdist reads the marks in the same hook
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(get_group_name(item)))
    items.sort(key=lambda item: {BROWSER_GROUP: 0, APP_GROUP: 1}.get(get_group_name(item), 2))
    gc.freeze()


@pytest.fixture(autouse=True)
def restore_main_module():
    """Streamlit's AppTest replaces `__main__`, which a spawned process would then run again."""
    sys.modules["__main__"] = MAIN_MODULE
