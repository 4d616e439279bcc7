"""The image generators of one data set: recorded sample quality against measured sampling time."""

import timeit
from collections.abc import Iterable
from dataclasses import dataclass

from ...array_types import Pixels
from ...artifacts.card import Card
from ...tasks import ImageGenerator, get_task_class
from .sample_quality import CONFIDENT_FRACTION_METRIC, FRECHET_DISTANCE_METRIC


@dataclass(frozen=True)
class GeneratorResult:
    """One generator, at its default settings and with no label. The quality is from its card."""

    name: str
    samples: Pixels
    seconds_per_image: float
    frechet_distance: float
    confident_fraction: float


def group_generators_by_dataset(cards: Iterable[Card]) -> dict[str, list[Card]]:
    """Return the `cards` of image generators that state their sample quality, by data set name."""
    groups: dict[str, list[Card]] = {}
    for card in cards:
        has_quality = any(metric.name == FRECHET_DISTANCE_METRIC for metric in card.metrics)
        if has_quality and issubclass(get_task_class(card.task), ImageGenerator):
            groups.setdefault(card.data[0].name, []).append(card)
    return groups


def measure_generator(model: ImageGenerator, sample_count: int, seed: int) -> GeneratorResult:
    """Sample one batch of `sample_count` images, and time a second, which loads no graph."""
    samples = model.sample(sample_count, seed=seed)
    seconds = timeit.timeit(lambda: model.sample(sample_count, seed=seed), number=1)
    return GeneratorResult(
        model.card.name,
        samples,
        seconds / sample_count,
        model.card.get_metric(FRECHET_DISTANCE_METRIC).value,
        model.card.get_metric(CONFIDENT_FRACTION_METRIC).value,
    )
