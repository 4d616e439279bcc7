"""Analyses of the PixelCNN, the image flow and the codec."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.likelihood.autoregression import (
    compute_code_lengths,
    sample_completions,
    trace_sampling,
)
from zoo.analysis.likelihood.classification import compute_accuracy, compute_class_posterior
from zoo.analysis.likelihood.compression import rank_formats, run_round_trip
from zoo.analysis.likelihood.interpolation import interpolate_images, sample_image_pairs
from zoo.analysis.likelihood.receptive_field import PixelRole, compute_receptive_field
from zoo.analysis.likelihood.sampling_cost import (
    SamplingCost,
    extrapolate_sampling_cost,
    measure_sampling_cost,
)
from zoo.tasks.pixelcnn import NO_DEPENDENCY


@pytest.fixture(scope="module")
def pixelcnn():
    return zoo.load("pixelcnn-gated-mnist")


@pytest.fixture(scope="module")
def digits(pixelcnn):
    """Samples of the classes 0 and 7."""
    return pixelcnn.sample(2, seed=0, label=[0, 7])


def test_class_posterior_ranks_the_true_class_first(pixelcnn, digits):
    posterior = compute_class_posterior(pixelcnn, digits[1])
    ranking = posterior.ranking
    assert ranking["label"].iloc[0] == "7"
    assert ranking["probability"].sum() == pytest.approx(1, abs=1e-4)
    odds = ranking["probability"] / ranking["probability"].iloc[0]
    np.testing.assert_allclose(odds, 2.0 ** -ranking["excess_bits"], atol=1e-4)
    assert posterior.best_bits == pytest.approx(784 * pixelcnn.bits_per_dim(digits, label=7)[1])


def test_accuracy_weights_confusions_by_image_count():
    confusions = pd.DataFrame({"digit": [0, 0, 1], "chosen": [0, 1, 1], "images": [6, 1, 3]})
    assert compute_accuracy(confusions) == (0.9, 10)


def test_sampling_trace_matches_the_sampler_and_the_likelihood(pixelcnn):
    trace = trace_sampling(pixelcnn, seed=1, label=3)
    np.testing.assert_array_equal(trace.image, pixelcnn.sample(1, seed=1, label=3)[0])
    sampled = np.take_along_axis(trace.probabilities, trace.image[..., None].astype(int), 2)
    expected = pixelcnn.log_prob(trace.image[None], label=3)[0]
    assert np.log(sampled).sum() == pytest.approx(expected, rel=1e-3)
    confidence = trace.probabilities.max(2).ravel()
    assert confidence[trace.uncertain_pixel_index] == confidence[392:588].min()
    assert 0.5 < trace.confident_fraction < 1


def test_completions_keep_the_known_rows_and_differ_below(pixelcnn, digits):
    completions = sample_completions(pixelcnn, digits, 12, 2, seed=0, temperature=1.0)
    assert completions.shape == (2, *digits.shape)
    assert (completions[:, :, :12] == digits[:, :12]).all()
    assert (completions[0] != completions[1]).any()


def test_code_lengths_sum_to_the_negative_log_likelihood(pixelcnn, digits):
    lengths = compute_code_lengths(pixelcnn, digits[0])
    assert lengths.pixel_bits.shape == (28, 28)
    assert lengths.bits_per_dim == pytest.approx(pixelcnn.bits_per_dim(digits)[0], rel=1e-4)
    assert lengths.total_bytes == pytest.approx(784 * lengths.bits_per_dim / 8)
    assert 0.1 < lengths.top_decile_fraction <= 1


def test_naive_sampling_costs_one_pass_per_pixel(pixelcnn, digits):
    cost = measure_sampling_cost(pixelcnn, digits[0])
    assert cost.dimension == 784
    assert cost.naive_seconds == 784 * cost.scoring_seconds > 0


def test_only_naive_sampling_extrapolates_quadratically():
    cost = extrapolate_sampling_cost(SamplingCost(10, 1.0, 2.0, 10.0), 30)
    assert cost == SamplingCost(30, 3.0, 6.0, 90.0)
    assert cost.cache_speedup == 15


def test_receptive_field_assigns_every_role():
    first_depths = np.full((2, 3, 2, 3), NO_DEPENDENCY, np.uint8)
    first_depths[1, 1] = [[2, 1, NO_DEPENDENCY], [0, NO_DEPENDENCY, NO_DEPENDENCY]]
    field = compute_receptive_field(first_depths, row=1, column=1, depth=1)
    assert field.roles.tolist() == [
        [PixelRole.IN_DEEPER_FIELD, PixelRole.IN_FIELD, PixelRole.UNREACHED],
        [PixelRole.IN_FIELD, PixelRole.TARGET, PixelRole.FUTURE],
    ]
    assert (field.target_index, field.unreached_count) == (4, 1)


def test_image_pairs_are_seeded_and_repeat_a_short_input():
    images = np.arange(3, dtype=np.uint8).reshape(3, 1, 1)
    starts, ends = sample_image_pairs(images, pair_count=2, seed=0)
    assert starts.shape == ends.shape == (2, 1, 1)
    assert {*starts.ravel(), *ends.ravel()} == {0, 1, 2}
    np.testing.assert_array_equal(sample_image_pairs(images, 2, seed=0), (starts, ends))


def test_interpolation_recovers_its_endpoints(digits):
    interpolation = interpolate_images(zoo.load("flow-mnist"), digits[:1], digits[1:], 3)
    assert interpolation.images.shape == (1, 3, 28, 28)
    assert (interpolation.changed_pixel_count, interpolation.endpoint_pixel_count) == (0, 2 * 784)


@pytest.mark.parametrize(
    ("single_image", "expected"),
    [(False, [("codec", 80, True), ("PNG", 200, False)]), (True, [("PNG", 270, False)])],
)
def test_formats_are_ranked_by_their_best_layout(single_image, expected):
    sizes = pd.DataFrame(
        [("PNG", "alone", 270), ("PNG", "sheet", 200), ("codec", "one stream", 80)],
        columns=["format", "layout", "bytes"],
    )
    ranking = rank_formats(sizes, {"codec": "fingerprint"}, single_image=single_image)
    assert list(ranking[["format", "bytes", "is_model"]].itertuples(index=False)) == expected


def test_codec_round_trip_is_lossless(digits):
    decoded = run_round_trip(zoo.load("codec-mnist"), digits)
    np.testing.assert_array_equal(decoded.images, digits)
    assert decoded.bits_per_pixel == 8 * len(decoded.content) / (2 * 784) < 2
