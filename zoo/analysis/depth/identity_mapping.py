"""A plain network deepened with identity layers, compared with the original."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...array_types import Floats
from ...artifacts.card import Card
from ...errors import ZooError
from .architectures import PLAIN, get_architecture
from .predictions import evaluate_scores

STAGE_COUNT = 3
DEPTH_STEP = 2 * STAGE_COUNT  # one two-layer block in each stage


@dataclass(frozen=True)
class DeepeningEffect:
    """Both networks' errors in percent, and the largest absolute change of any logit."""

    original_error: float
    deepened_error: float
    max_logit_change: float


def select_deepenable_cards(cards: Iterable[Card]) -> list[Card]:
    """Return the plain post-activation networks among `cards`.

    Only their blocks have non-negative inputs, on which ReLU is the identity.

    Raises:
        ZooError: There is none.
    """
    selected = [
        card
        for card in cards
        if get_architecture(card.training.settings) == PLAIN
        and not card.training.settings.get("pre_activation")
    ]
    if not selected:
        raise ZooError("The zoo has no usable plain network.")
    return selected


def get_identity_layer_mask(original_depth: int, depth: int) -> list[bool]:
    """Return, for each of the `depth` layers, whether deepening from `original_depth` added it."""
    trained_per_stage = (original_depth - 2) // STAGE_COUNT  # excludes the stem and the head
    added_per_stage = (depth - original_depth) // STAGE_COUNT
    stage = [False] * trained_per_stage + [True] * added_per_stage
    return [False, *stage * STAGE_COUNT, False]


def compare_logits(
    original_logits: Floats, deepened_logits: Floats, labels: NDArray[np.integer]
) -> DeepeningEffect:
    """Compare two arrays of logits (N, classes) on images with the given `labels` (N,)."""
    return DeepeningEffect(
        evaluate_scores(original_logits, labels).error_percent,
        evaluate_scores(deepened_logits, labels).error_percent,
        float(np.abs(deepened_logits - original_logits).max()),
    )
