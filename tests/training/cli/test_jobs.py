"""Option validation, queues of jobs, and training in several processes."""

import socket
import subprocess
import sys

import numpy as np
import pytest

import zoo
from training.cli import main
from zoo.paths import PROJECT_ROOT

# Saves after every step, and exits in the middle of an epoch with no cleanup, as if it were killed.
CRASHING_PROGRAM = """
import os, sys
from training.cli import main
from training.engine import Run, checkpoint

checkpoint.SAVE_INTERVAL_SECONDS = -1
train_step = Run._train_step
Run._train_step = lambda run, indices: os._exit(9) if run.step == 15 else train_step(run, indices)
main(sys.argv[1:])
"""


def test_killed_queue_resumes_to_the_same_models(run_training, tmp_path, monkeypatch):
    monkeypatch.setenv("LANDMARK_ZOO_CACHE", str(tmp_path / "cache"))
    names = ["ebm-regression-hinge", "ebm-regression-log"]
    overrides = ["--set", "epochs=4", "--set", "reports=4"]
    arguments = [*names, *overrides, "--out", str(tmp_path / "resumed")]
    command = [sys.executable, "-c", CRASHING_PROGRAM, *arguments, "--jobs", "1"]
    assert subprocess.run(command, cwd=PROJECT_ROOT).returncode == 9
    assert len(list(tmp_path.glob("cache/runs/*.pt"))) == 1
    assert not zoo.list_models(root=tmp_path / "resumed")

    assert main([*arguments, "--jobs", "2"]) == 0
    assert zoo.list_models(root=tmp_path / "resumed") == names
    assert run_training(names[0], *overrides, "--restart", "--out", tmp_path / "restarted") == 0
    resumed = zoo.load(names[0], root=tmp_path / "resumed")
    assert resumed.history() == zoo.load(names[0], root=tmp_path / "restarted").history()


def test_failed_job_does_not_stop_the_queue(run_training, tmp_path, capsys):
    (tmp_path / "mnist.npz").write_text("not an archive")
    options = ["--quick", "--data", tmp_path, "--out", tmp_path / "zoo"]
    assert run_training("rbm-mnist", "hopfield", *options) == 1
    assert "mnist.npz is not" in capsys.readouterr().err
    assert zoo.list_models(root=tmp_path / "zoo") == ["hopfield"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hopfield resnet20", "Did you mean resnet-20"),
        ("hopfield --set epochs=0", "Invalid setting"),
        ("hopfield rbm-mnist --name both", "would train 2"),
        ("hopfield --name studies", "cannot name a model"),
        ("hopfield-capacity --set epochs=1", "is a study"),
        ("hopfield --from photos", "cannot train on custom data"),
    ],
)
def test_invalid_arguments_are_rejected_before_training(
    run_training, tmp_path, capsys, arguments, message
):
    assert run_training(*arguments.split(), "--out", tmp_path) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_two_processes_under_torchrun_match_one(run_training, tmp_path):
    name = "ebm-free-form-nll"  # no batch norm, and a deterministic loss
    overrides = ["--set", "epochs=3", "--set", "points=645", "--set", "reports=3"]
    arguments = [name, *overrides, "--restart", "--out"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [*torchrun, *rendezvous, "-m", "training", *arguments, tmp_path / "distributed"]
    subprocess.run(command, cwd=PROJECT_ROOT, check=True)
    assert run_training(*arguments, tmp_path / "single") == 0
    single = zoo.load(name, root=tmp_path / "single")
    distributed = zoo.load(name, root=tmp_path / "distributed")
    assert distributed.card.training.hardware.startswith("2 processes")
    assert distributed.history()[-1] == pytest.approx(single.history()[-1], abs=1e-3)
    grid = np.linspace(-1, 1, 9)
    assert distributed.surface(grid, grid) == pytest.approx(single.surface(grid, grid), abs=1e-3)
