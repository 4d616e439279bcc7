"""Process-wide changes are applied when a model is loaded, and never on import."""

import os
import subprocess
import sys

import zoo
from zoo.paths import PROJECT_ROOT
from zoo.runtime.onnxruntime_compat import TELEMETRY_ENV_VAR, import_onnxruntime

IMPORT_ONLY_PROGRAM = """
import logging, os, sys, threading, warnings
import msgspec, numpy, numpy.random, PIL.Image  # their own side effects are not under test

def get_global_state():
    return {
        "environment": dict(os.environ),
        "warning filters": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "import system": (list(sys.path), list(sys.meta_path)),
        "threads": threading.active_count(),
        "Pillow limit": PIL.Image.MAX_IMAGE_PIXELS,
    }

before = get_global_state()
import zoo, zoo.cli, zoo.runtime.onnxruntime_compat, zoo.subpackages
zoo.read_card(zoo.list_models()[0])
after = get_global_state()
assert before == after, [name for name in before if before[name] != after[name]]
heavy_modules = {"onnxruntime", "torch", "pandas", "streamlit", "altair", "training", "dashboard"}
assert not heavy_modules & set(sys.modules), heavy_modules & set(sys.modules)
"""

WITHOUT_TORCH_PROGRAM = """
import os, sys

class TelemetryGuard:
    def find_spec(self, name, path=None, target=None):
        if name == "onnxruntime":
            assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
            print("imported with telemetry disabled")

sys.meta_path.insert(0, TelemetryGuard())
sys.modules["torch"] = None
import zoo
zoo.load("seq2seq-transformer").translate(["Hello."])
try:
    zoo.load("resnet-20", "torchscript")
except zoo.ZooError as error:
    print(error)
"""


def run_program(program):
    environment = {name: value for name, value in os.environ.items() if name != TELEMETRY_ENV_VAR}
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=PROJECT_ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_import_changes_no_global_state_and_loads_no_runtime():
    run_program(IMPORT_ONLY_PROGRAM)


def test_onnx_backend_runs_without_telemetry_or_torch():
    output = run_program(WITHOUT_TORCH_PROGRAM)
    assert "imported with telemetry disabled" in output
    assert '".[torch]"' in output


def test_telemetry_is_disabled_if_onnxruntime_was_imported_first(monkeypatch):
    calls = []
    monkeypatch.setattr(import_onnxruntime(), "disable_telemetry_events", lambda: calls.append(1))
    monkeypatch.delenv(TELEMETRY_ENV_VAR)
    zoo.load("ebm-regression-hinge").infer([0.5])
    assert calls and os.environ[TELEMETRY_ENV_VAR] == "1"
