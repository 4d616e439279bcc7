import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from training.catalogue import RECIPES
from training.data.store import DatasetStore
from training.engine import DivergedError, Run
from training.engine.checkpoint import Checkpoint
from training.engine.hardware import select_hardware
from zoo import ZooError

SMALL_SETTINGS = {
    "contrastive-cd": {"epochs": 3, "reports": 4},
    "resnet-20": {"epochs": 2, "depth": 8, "batch_size": 16, "reports": 3},
    "jepa-ema": {"epochs": 2, "batch_size": 16, "reports": 3},
    "pixelcnn-gated-mnist": {"epochs": 1, "width": 4, "layers": 1, "row_width": 8, "reports": 1}
    | {"rival_share": 2 / 3, "held_out": 16, "batch_size": 16},
    "seq2seq-attention": {"epochs": 1, "width": 16, "cells": 16, "vocabulary": 320, "reports": 3},
    "seq2seq-transformer": {"epochs": 1, "width": 16, "vocabulary": 320, "reports": 3},
}


@pytest.fixture
def create_run(synthetic_data_directory):
    def create_run(name, **overrides):
        recipe = RECIPES[name].with_settings(**SMALL_SETTINGS[name] | overrides)
        return Run(recipe, recipe.load_data(DatasetStore(synthetic_data_directory)))

    return create_run


def assert_runs_equal(actual, expected):
    weights = actual.network.state_dict(), expected.network.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    torch.testing.assert_close(actual.records, expected.records, rtol=0, atol=0)


@pytest.mark.parametrize("name", SMALL_SETTINGS)
def test_resumed_run_equals_an_uninterrupted_run(create_run, name):
    if select_hardware().device.type != "cpu" and not RECIPES[name].force_cpu:
        pytest.skip("GPU kernels are not deterministic")
    uninterrupted, resumed, buffer = create_run(name), create_run(name), io.BytesIO()
    assert_runs_equal(resumed, uninterrupted)
    for result in uninterrupted.iterate_steps():
        if result.step == uninterrupted.total_steps // 2 + 1:
            torch.save(uninterrupted.state_dict(), buffer)
    resumed.load_state_dict(torch.load(io.BytesIO(buffer.getvalue()), weights_only=True))
    assert_runs_equal(resumed.train_to_end(), uninterrupted)


def test_finetuning_does_not_change_the_epochs_before_it(create_run):
    baseline, finetuned = (
        create_run("pixelcnn-gated-mnist", rival_share=fraction).train_to_end()
        for fraction in (0, 0.5)
    )
    assert (baseline.step, finetuned.step, finetuned.records[-1]["step"]) == (7, 10, 10)
    assert finetuned.records[:-1] == baseline.records
    assert "train_shortfall" in finetuned.records[-1]


def test_runs_neither_read_nor_advance_the_global_generator(create_run):
    rng_state = torch.get_rng_state()
    first, second = create_run("contrastive-cd"), create_run("contrastive-cd")
    for _ in zip(first.iterate_steps(), second.iterate_steps(), strict=True):
        pass
    assert torch.equal(rng_state, torch.get_rng_state())
    assert_runs_equal(first, second)
    reseeded = create_run("contrastive-cd", seed=1).train_to_end()
    assert reseeded.records[-1]["gap"] != first.records[-1]["gap"]


def test_plain_and_residual_runs_share_initial_weights_and_batches(create_run):
    plain, residual = (create_run("resnet-20", residual=value) for value in (False, True))
    torch.testing.assert_close(plain.network.state_dict(), residual.network.state_dict())
    torch.testing.assert_close(plain._create_epoch_batches(1), residual._create_epoch_batches(1))


def test_checkpoint_path_depends_on_the_settings(create_run):
    default, overridden = create_run("contrastive-cd"), create_run("contrastive-cd", beta=2)
    assert Checkpoint(default).path != Checkpoint(overridden).path


def test_corrupt_or_locked_checkpoint_is_rejected(create_run):
    checkpoint = Checkpoint(create_run("contrastive-cd", seed=7))
    with checkpoint.acquire_lock():
        checkpoint.path.write_bytes(b"truncated")
        with pytest.raises(ZooError, match="--restart"):
            checkpoint.load()
        with ThreadPoolExecutor() as pool, pytest.raises(ZooError, match="already writing"):
            pool.submit(Checkpoint(checkpoint.run).acquire_lock().__enter__).result()


def test_nan_loss_stops_the_run(create_run):
    run = create_run("contrastive-cd", learning_rate=0.1)
    run.train_to_next_record()
    torch.nn.init.constant_(next(run.network.parameters()), float("nan"))
    with pytest.raises(DivergedError, match=r"is nan by step .* learning_rate \(currently 0.1\)"):
        run.train_to_end()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"epoch": 3}, "Did you mean epochs"),
        ({"epochs": "many"}, "Expected `int`"),
        ({"epochs": 0}, ">= 1"),
        ({"depth": 21}, r"6n \+ 2"),
    ],
)
def test_invalid_settings_are_rejected(overrides, message):
    with pytest.raises(ZooError, match=message):
        RECIPES["resnet-20"].with_settings(**overrides)
