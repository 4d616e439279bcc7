"""The bundled PixelCNNs and image flows, through their public methods."""

from functools import cache

import numpy as np
import pytest

import zoo
from dashboard.example_images import list_example_paths, load_examples, load_fashion_mnist_examples
from zoo.analysis.likelihood import sample_quality
from zoo.analysis.ood import compute_auroc
from zoo.runtime.parity import create_random_inputs
from zoo.tasks.pixelcnn import NO_DEPENDENCY

load_model = cache(zoo.load)
PIXELCNNS = zoo.list_models("pixelcnn-*")
GATED_MNIST = "pixelcnn-gated-mnist"
MAX_BITS_PER_DIM = {
    "pixelcnn-gated-mnist": 0.82,
    "pixelcnn-gated-fashion": 2.95,
    "pixelcnn-mnist": 0.90,
    "pixelcnn-cifar": 3.35,
    "flow-mnist": 1.10,
    "flow-fashion": 3.25,
}


@cache
def load_in_distribution_images(name):
    if "fashion" in name:
        return load_fashion_mnist_examples()[0][::20]
    return load_examples("photo" if "cifar" in name else "digit", load_model(name))


@pytest.mark.parametrize("name", MAX_BITS_PER_DIM)
def test_bits_per_dim_match_the_card_and_are_deterministic(name):
    model, images = load_model(name), load_in_distribution_images(name)
    recorded_bits, bits = model.card.get_metric("Test bits/dim").value, model.bits_per_dim(images)
    assert recorded_bits <= MAX_BITS_PER_DIM[name]
    assert bits.mean() == pytest.approx(recorded_bits, rel=0.25)
    assert model.bits_per_dim(images[3:4]) == pytest.approx(bits[3], abs=1e-3)
    noise = np.random.default_rng(0).integers(0, 256, images[:2].shape, np.uint8)
    assert model.bits_per_dim(noise).min() > 8


@pytest.mark.parametrize("name", MAX_BITS_PER_DIM)
def test_seed_reproduces_samples_at_any_sample_count(name):
    model = load_model(name)
    samples = model.sample(5, seed=5)
    assert samples.dtype == np.uint8 and samples.shape == (5, *model.image_shape)
    assert np.abs(model.sample(1, seed=5).astype(int) - samples[:1]).max() <= 1
    assert not np.array_equal(samples[:1], model.sample(1, seed=6))


@pytest.mark.parametrize("name", PIXELCNNS)
def test_cached_sampler_follows_the_scored_distribution(name):
    model = load_model(name)
    inputs = create_random_inputs(model.card.get_entry("sample"), batch_size=3, length=1)
    outputs = model.run("sample", **inputs | {"temperature": 1, "known_rows": 0})
    images, labels = outputs["images"], inputs["label"]
    assert model.log_prob(images, labels) == pytest.approx(outputs["log_prob"], rel=1e-4)
    distributions = model.conditionals(images, labels)
    probabilities = np.take_along_axis(distributions, images[..., None], -1)[..., 0]
    assert np.allclose(-np.log2(probabilities), model.pixel_bits(images, labels), atol=0.01)
    assert np.allclose(distributions.sum(-1), 1, atol=1e-3)
    if images.ndim == 3:  # a grayscale pixel is the inverse CDF of its noise
        cdf = np.take_along_axis(distributions.cumsum(-1), images[..., None], -1)[..., 0]
        bin_centers = cdf - probabilities / 2
        assert (np.abs(inputs["noise"] - bin_centers) <= probabilities / 2 + 1e-4).all()


@pytest.mark.parametrize("name", PIXELCNNS)
def test_completion_keeps_the_known_rows(name):
    images = load_in_distribution_images(name)[:3]
    completions = load_model(name).complete(images, 12, seed=0, temperature=0)
    assert np.array_equal(completions[:, :12], images[:, :12])
    assert not np.array_equal(completions[:, 12:], images[:, 12:])


@pytest.mark.parametrize("temperature", [0, 0.5, 1.5])
@pytest.mark.parametrize("name", [name for name in PIXELCNNS if "cifar" not in name])
def test_grayscale_samples_are_neither_black_nor_white_at_any_temperature(name, temperature):
    brightness = load_model(name).sample(6, seed=0, temperature=temperature).mean((1, 2))
    real_brightness = load_in_distribution_images(name).mean()
    assert brightness.min() > 0.1 * real_brightness
    assert brightness.mean() == pytest.approx(real_brightness, rel=0.5)


@pytest.mark.parametrize("name", MAX_BITS_PER_DIM)
def test_card_states_sample_quality_beside_that_of_real_images(name):
    values = {metric.name: metric.value for metric in zoo.read_card(name).metrics}
    assert 0 < values[sample_quality.CONFIDENT_FRACTION_METRIC] < 1
    assert 0 < values[sample_quality.REAL_CONFIDENT_FRACTION_METRIC] < 1
    real_distance = values[sample_quality.REAL_FRECHET_DISTANCE_METRIC]
    assert 0 < real_distance < values[sample_quality.FRECHET_DISTANCE_METRIC]


@pytest.mark.parametrize("name", PIXELCNNS)
def test_receptive_field_is_causal_and_only_masked_models_have_a_blind_spot(name):
    model = load_model(name)
    pixel_count = model.image_shape[0] ** 2
    dependencies = model.reach().reshape(pixel_count, -1) != NO_DEPENDENCY
    assert not np.triu(dependencies).any()
    assert dependencies[np.tril_indices(pixel_count, -1)].all() == ("gated" in name)


def test_color_samples_do_not_diverge_into_noise():
    samples = load_model("pixelcnn-cifar").sample(48, seed=1).astype(float)
    chroma = samples - samples.mean(3, keepdims=True)
    assert (np.abs(np.diff(chroma, axis=1)).max(3) > 100).sum((1, 2)).max() < 30


def test_class_likelihoods_classify_real_and_sampled_digits():
    model, digits = load_model(GATED_MNIST), load_in_distribution_images(GATED_MNIST)
    expected_labels = [int(name[0]) for name in list_example_paths("digit")]
    assert (model.class_log_probs(digits).argmax(1) == expected_labels).sum() >= 9
    samples = model.sample(10, seed=0, label=np.arange(10))
    assert (model.class_log_probs(samples).argmax(1) == np.arange(10)).sum() >= 9
    confusions = zoo.load_study("choosing").table("confusions")
    assert confusions["images"].sum() == 10_000
    assert confusions.query("digit == chosen")["images"].sum() >= 9_700


@pytest.mark.parametrize("name", ["pixelcnn-gated-fashion", "flow-fashion"])
def test_fashion_model_assigns_higher_likelihood_to_digits_and_blank_images(name):
    digits = load_in_distribution_images(GATED_MNIST)
    blank_bits, digit_bits, in_distribution_bits = (
        load_model(name).bits_per_dim(images).mean()
        for images in (0 * digits[:1], digits, load_in_distribution_images(name))
    )
    assert blank_bits < digit_bits < in_distribution_bits


@pytest.mark.parametrize(
    ("name", "other_model_name", "ood_dataset"),
    [
        ("pixelcnn-gated-fashion", GATED_MNIST, "MNIST"),
        (GATED_MNIST, "pixelcnn-gated-fashion", "Fashion-MNIST"),
    ],
)
def test_novelty_detects_ood_images_in_both_directions(name, other_model_name, ood_dataset):
    model, ood_images = load_model(name), load_in_distribution_images(other_model_name)
    in_distribution_scores = model.novelty(load_in_distribution_images(name))
    assert compute_auroc(in_distribution_scores, model.novelty(ood_images)) > 0.95
    assert model.novelty(ood_images[:0]).shape == (0,)
    detector = model.ood_detector
    assert detector.validation_auroc[detector.scorer_name] == max(
        detector.validation_auroc.values()
    )
    table = zoo.load_study("strangers").table("auroc").set_index(["model", "strangers", "score"])
    assert table["auroc"][name, ood_dataset, detector.scorer_name] >= 0.97


@pytest.mark.parametrize("name", ["flow-mnist", "flow-fashion"])
def test_flow_round_trips_images(name):
    model, images = load_model(name), load_in_distribution_images(name)
    errors = np.abs(model.decode(model.encode(images)).astype(int) - images)
    assert errors.max() <= 1 and errors.mean() < 1e-3
