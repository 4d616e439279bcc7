"""Interrupts, `--restart`, and checkpoints that other code saved."""

import inspect
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest

from training.catalogue import RECIPES
from training.cli import jobs
from training.energy import grid, losses
from training.engine import Run, code_hashes

MODELS = ["ebm-regression-hinge", "ebm-regression-log"]


@pytest.fixture(autouse=True)
def raise_on_sigint(monkeypatch):
    """Call SIGINT's handler directly. The worker's signal state depends on the earlier tests."""
    monkeypatch.setattr(
        signal, "raise_signal", lambda number: signal.getsignal(number)(number, None)
    )
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.fixture
def run_recorded(run_training, tmp_path, monkeypatch):
    """A function that trains 10 steps of each model, and returns the status and the steps run."""
    monkeypatch.setenv("LANDMARK_ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(jobs, "export_run", lambda *arguments: SimpleNamespace(metrics=()))
    train_step = Run._train_step

    def run_recorded(*arguments, interrupt_after=None):
        steps = []

        def record_step(run, indices):
            steps.append(run.step)
            if len(steps) == interrupt_after:
                signal.raise_signal(signal.SIGINT)
            train_step(run, indices)

        monkeypatch.setattr(Run, "_train_step", record_step)
        options = "--set", "epochs=1", "--set", "reports=1", "--out", tmp_path / "zoo"
        return run_training(*arguments, *options), steps

    return run_recorded


@pytest.fixture
def edit_source(tmp_path, monkeypatch):
    """A function that makes the hashes see a module with `old` replaced by `new`."""

    def edit_source(module, old, new):
        source = Path(module.__file__).read_text("utf-8")
        assert old in source
        (path := tmp_path / f"{module.__name__}.py").write_text(source.replace(old, new), "utf-8")
        monkeypatch.setattr(module, "__file__", str(path))
        code_hashes._analyze_module.cache_clear()

    yield edit_source
    code_hashes._analyze_module.cache_clear()


def test_interrupted_restart_resumes_with_the_same_command(run_recorded):
    all_steps = list(range(10))
    assert run_recorded(*MODELS) == (0, 2 * all_steps)
    assert run_recorded(*MODELS, "--restart", interrupt_after=13) == (130, [*all_steps, 0, 1, 2])
    assert run_recorded(*MODELS, "--restart") == (0, all_steps[3:])
    assert run_recorded(*MODELS, "--restart") == (0, 2 * all_steps)


def test_changed_loss_needs_restart_or_resume(run_recorded, edit_source, capsys):
    assert run_recorded(MODELS[0], interrupt_after=4)[0] == 130
    edit_source(losses, "relu", "softplus")
    assert run_recorded(MODELS[0]) == (1, [])
    assert "training.energy.losses has changed" in capsys.readouterr().err
    assert run_recorded(MODELS[0], "--resume") == (0, list(range(4, 10)))


def test_hashes_cover_the_network_but_not_comments_or_the_export(edit_source):
    recipe = RECIPES[MODELS[0]]
    network = recipe.build_network()
    expected = code_hashes.hash_training_code(recipe, network)
    assert "training.energy.entries" not in expected
    for old, new in (("# inverse", "# the inverse"), ("Add a", "Adds a"), ("1e-3", "1e-2")):
        edit_source(grid, old, new)
    assert code_hashes.hash_training_code(recipe, network) == expected
    edit_source(inspect.getmodule(network), "abs()", "square()")
    assert code_hashes.hash_training_code(recipe, network) != expected
