"""Models as ordinary Python objects: pickled, copied, and used in other processes."""

import copy
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import zoo
from zoo.paths import PROJECT_ROOT
from zoo.runtime.parity import load_golden

ALL_START_METHODS = "fork forkserver spawn"


def copy_model(model):
    return pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_copies_made_before_and_after_use_give_the_same_result(backend):
    model = zoo.load("ebm-regression-hinge", backend)
    copies = copy_model(model)
    expected = model.infer([0.5])
    for other in (*copies, *copy_model(model)):
        assert other.backend.name == backend and other.infer([0.5]) == expected


def test_pickle_of_a_used_translator_has_no_weights_or_tokenizer():
    model = zoo.load("seq2seq-forward")
    expected = model.translate("I have a dog.")
    assert len(content := pickle.dumps(model)) < 20_000
    assert pickle.loads(content).translate("I have a dog.") == expected


@pytest.mark.release
@pytest.mark.parametrize("name", zoo.list_models())
def test_every_used_model_can_be_pickled(name):
    model = zoo.load(name)
    entry = model.card.entries[0]
    inputs, _ = load_golden(model, entry)
    expected = model.run(entry.name, **inputs)
    np.testing.assert_equal(pickle.loads(pickle.dumps(model)).run(entry.name, **inputs), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux supports fork fully")
@pytest.mark.parametrize(
    "arguments",
    [
        f"onnx pool {ALL_START_METHODS}",
        "onnx preforking_server fork",
        "onnx data_loader fork",
        *(
            pytest.param(arguments, marks=pytest.mark.release)
            for arguments in (
                "onnx data_loader forkserver spawn",
                f"torchscript pool {ALL_START_METHODS}",
                f"torchscript data_loader {ALL_START_METHODS}",
                "torchscript preforking_server fork",
            )
        ),
    ],
)
def test_used_model_works_in_child_processes(arguments):
    command = [sys.executable, Path(__file__).with_name("process_scenarios.py"), *arguments.split()]
    environment = os.environ | {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(PROJECT_ROOT)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            assert process.wait(timeout=180) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
