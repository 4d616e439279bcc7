"""Controls and published results that the views of image density models share."""

from zoo import Card
from zoo.analysis.likelihood.sample_quality import (
    CONFIDENT_FRACTION_METRIC,
    REAL_CONFIDENT_FRACTION_METRIC,
)
from zoo.tasks import ImageGenerator
from zoo.tasks.density import TEST_BITS_METRIC

from ... import controls
from ...view import Comparison

GATED_MNIST = "pixelcnn-gated-mnist"
ANY_CLASS = "any"
# Test bits per dimension and their source, by task and data set.
PUBLISHED_RESULTS = {
    ("pixelcnn", "MNIST"): ("0.808", "The University of Amsterdam tutorial's gated PixelCNN"),
    ("pixelcnn", "CIFAR-10"): ("3.14", "The original PixelCNN (van den Oord et al. 2016)"),
    ("image-flow", "MNIST"): ("1.06", "RealNVP"),
}


def render_temperature_slider(default: float) -> float:
    return controls.render_slider("Temperature", "temperature", 0.0, 1.5, default, 0.05)


def render_class_selectbox(model: ImageGenerator) -> int | None:
    """Return the selected class index, or None for unconditional sampling."""
    if not model.card.labels:
        return None
    label = controls.render_selectbox("Class", "class", [ANY_CLASS, *model.card.labels])
    return None if label == ANY_CLASS else model.card.labels.index(label)


def format_test_bits(card: Card) -> str:
    return f"{card.get_metric(TEST_BITS_METRIC).value:.3f}"


def describe_sample_quality(card: Card) -> str:
    """Return a sentence on the confident fraction, or "" if `card` has no such metric."""
    values = {metric.name: metric.value for metric in card.metrics}
    if CONFIDENT_FRACTION_METRIC not in values:
        return ""
    return (
        " At temperature 1, a separate classifier is confident about "
        f"**{100 * values[CONFIDENT_FRACTION_METRIC]:.0f} % of the unconditional samples**, and "
        f"{100 * values[REAL_CONFIDENT_FRACTION_METRIC]:.0f} % of real images."
    )


def compare_with_published(card: Card) -> list[Comparison]:
    """Return the comparison for the task and data set of `card`, or none if none is published."""
    dataset_name = card.data[0].name
    if (card.task, dataset_name) not in PUBLISHED_RESULTS:
        return []
    published, source = PUBLISHED_RESULTS[card.task, dataset_name]
    metric = f"{dataset_name} test bits/dim (ours after {card.training.epochs} epochs)"
    return [Comparison(metric, format_test_bits(card), published, f"{source}, as reported")]
