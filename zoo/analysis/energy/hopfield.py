"""Recall and storage capacity of the Hopfield network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...array_types import Floats, Pixels
from ...tasks.hopfield import PATTERN_SIZE, UNIT_COUNT, Hopfield

STUDY_NAME = "hopfield-capacity"
MIN_RECALL_ACCURACY = 98  # percent of units
RECALL_SWEEPS = 3
CUE_SEED_OFFSET = 100  # keeps the flipped units independent of the random patterns


@dataclass(frozen=True)
class PatternMatch:
    index: int
    is_inverted: bool  # the energy is symmetric, so a pattern's inverse is a minimum too
    hamming_distance: int


@dataclass(frozen=True)
class RecallResult:
    cue: Floats  # (UNIT_COUNT,)
    states: Floats  # (frames, UNIT_COUNT)
    energies: Floats  # (frames,)
    stored_patterns: Floats  # (P, UNIT_COUNT): the model's, the target if stored, the random ones
    match: PatternMatch  # of the final state among `stored_patterns`


def convert_image_to_pattern(image: Pixels) -> Floats:
    """Threshold `image` (PATTERN_SIZE, PATTERN_SIZE) to a pattern (UNIT_COUNT,) of -1 and 1."""
    return np.where(image.reshape(UNIT_COUNT) > 127, np.float32(1), np.float32(-1))


def convert_patterns_to_images(patterns: Floats) -> Pixels:
    """Convert `patterns` (..., UNIT_COUNT) to images (N, PATTERN_SIZE, PATTERN_SIZE)."""
    return (255 * (patterns > 0)).astype(np.uint8).reshape(-1, PATTERN_SIZE, PATTERN_SIZE)


def find_nearest_pattern(patterns: Floats, state: Floats) -> PatternMatch:
    """Find the row of `patterns` (P, D), or its inverse, that is nearest to `state` (D,)."""
    overlaps = patterns @ state
    index = int(np.abs(overlaps).argmax())
    hamming_distance = int(len(state) - abs(overlaps[index])) // 2
    return PatternMatch(index, bool(overlaps[index] < 0), hamming_distance)


def recall_pattern(
    model: Hopfield,
    target: Floats,
    *,
    flip_fraction: float,
    random_pattern_count: int,
    seed: int,
    store_target: bool = False,
) -> RecallResult:
    """Flip `flip_fraction` of the units of `target` (UNIT_COUNT,), and run recall from that cue.

    The network also stores `random_pattern_count` random patterns, and `target` if `store_target`.
    """
    extra_patterns = model.random_patterns(random_pattern_count, seed=seed)
    if store_target:
        extra_patterns = np.concatenate([target[None], extra_patterns])
    cues = model.damage(target[None], flip_fraction, seed=seed + CUE_SEED_OFFSET)
    [states], [energies] = model.recall(cues, extra=extra_patterns, sweeps=RECALL_SWEEPS, seed=seed)
    stored_patterns = np.concatenate([model.patterns, extra_patterns])
    match = find_nearest_pattern(stored_patterns, states[-1])
    return RecallResult(cues[0], states, energies, stored_patterns, match)


def estimate_capacity(trials: pd.DataFrame) -> int:
    """Return the largest pattern count in the study's `recall` table with accurate recall.

    That is a mean accuracy of at least `MIN_RECALL_ACCURACY`. Returns 0 if no count reaches it.
    """
    accuracies = trials.groupby("stored")["units_right"].mean()
    return int(max(accuracies[accuracies >= MIN_RECALL_ACCURACY].index, default=0))
