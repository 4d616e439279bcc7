"""An exported TarFlow with random weights, through its methods, the command and the analyses."""

import numpy as np
import pytest
import torch

import zoo
from tests.support.networks import randomize_parameters
from training.data.store import DatasetStore
from training.engine import Run
from training.export.exporter import export_run
from training.likelihood.tarflow.recipes import RECIPES
from zoo.analysis.likelihood.generator_comparison import (
    group_generators_by_dataset,
    measure_generator,
)
from zoo.analysis.likelihood.tarflow import compare_denoising, trace_formation
from zoo.cli import main
from zoo.runtime.rng import create_image_noise
from zoo.tasks import TarFlow
from zoo.tasks.tarflow import convert_to_pixels

IMAGES = np.arange(3 * 28 * 28).astype(np.uint8).reshape(3, 28, 28)  # every intensity
MID_GRAY = 128


@pytest.fixture(scope="module")
def run(synthetic_data_directory):
    recipe = RECIPES[0].with_smoke_test_settings()
    run = Run(recipe, recipe.load_data(DatasetStore(synthetic_data_directory, max_rows=64)))
    run.train_to_next_record()
    randomize_parameters(run.network)
    return run


@pytest.fixture(scope="module")
def model(run, synthetic_data_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("zoo")
    export_run(run.recipe, run, directory, DatasetStore(synthetic_data_directory, max_rows=64), "")
    return zoo.load(run.recipe.name, root=directory, task=TarFlow)


@pytest.mark.parametrize("label", [None, 3, [0, 1, 2]])
def test_decode_inverts_encode(model, label):
    assert np.array_equal(model.decode(model.encode(IMAGES, label), label), IMAGES)


def test_log_prob_is_the_density_of_the_noised_image(model, run):
    noised = (
        IMAGES / np.float32(127.5) - 1 + run.recipe.settings.noise_std * create_image_noise(IMAGES)
    )
    _, expected = run.network.cpu()(torch.from_numpy(noised), torch.full((3,), 4))
    assert model.log_prob(IMAGES, 4) == pytest.approx(expected.numpy(), rel=0.005)
    assert model.log_prob(IMAGES[1:2], 4) == pytest.approx(model.log_prob(IMAGES, 4)[1], rel=1e-5)
    assert "not comparable with bits/dim" in model.card.limits


def test_seed_reproduces_samples_at_any_sample_count(model):
    samples = model.sample(5, seed=5)
    assert samples.dtype == np.uint8 and samples.shape == (5, 28, 28)
    assert np.abs(model.sample(1, seed=5).astype(int) - samples[:1]).max() <= 1
    assert np.array_equal(model.sample(5, seed=5, guidance=model.default_guidance), samples)
    for options in ({"seed": 6}, {"label": 1}, {"guidance": 4}, {"temperature": 0.5}):
        assert not np.array_equal(model.sample(5, **{"seed": 5} | options), samples)
    assert model.sample(0).shape == (0, 28, 28)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guidance": -1}, "guidance must be from 0 to 4"),
        ({"guidance": float("nan")}, "guidance must be from 0 to 4"),
        ({"label": 10}, "label must be from -1 to 9"),
        ({"label": "7"}, "label must be int64"),
        ({"label": [1, 2, 3]}, "latent and label must agree"),
    ],
)
def test_invalid_sampling_options_are_rejected(model, options, message):
    with pytest.raises(zoo.InputError, match=message):
        model.sample(2, **options)


def test_command_samples_match_the_python_api(model, tmp_path, capsys):
    path = tmp_path / "samples.npy"
    command = ["sample", "-n", "3", "--seed", "1", "--label", "7", "--guidance", "2"]
    selection = ["-m", model.card.name, "--zoo", str(model.store.path.parent)]
    assert main([*command, *selection, "-o", str(path)]) == 0
    assert np.array_equal(np.load(path), model.sample(3, seed=1, label=7, guidance=2))
    assert main([*command, "-o", str(tmp_path / "pixelcnn.npy")]) != 0
    assert "--guidance needs a TarFlow" in capsys.readouterr().err


def test_formation_alternates_direction_and_ends_in_the_sample(model):
    formation = trace_formation(model, seed=0, label=2)
    outputs = model.run_decoder("decode", model.sample_latent(1, 0), 2, None)
    assert np.array_equal(formation.block_frames[-1, -1], convert_to_pixels(outputs["pixels"])[0])
    first_block, last_block = formation.block_frames[:, 1] != MID_GRAY
    assert first_block.sum() == first_block[-4:, -4:].sum() > 0
    assert last_block.sum() == last_block[:4, :4].sum() > 0


def test_denoising_comparison_ends_in_the_samples(model):
    result = compare_denoising(model, 2, seed=0)
    assert np.array_equal(result.denoised_images, model.sample(2, seed=0, label=[0, 1]))
    assert not np.array_equal(result.noisy_images, result.denoised_images)


def test_comparison_lists_only_generators_with_quality_metrics(model):
    cards = [zoo.read_card("hopfield"), model.card]
    assert group_generators_by_dataset(cards) == {"MNIST": [model.card]}
    result = measure_generator(model, 2, seed=0)
    assert np.array_equal(result.samples, model.sample(2, seed=0)) and result.seconds_per_image > 0
