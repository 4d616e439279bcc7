"""Hopfield networks."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Floats, Seed
from ..artifacts.card import TensorSpec
from ..model import Model
from ..runtime.rng import create_rng
from ..runtime.validation import validate_array, validate_integer

PATTERN_SIZE = 16
UNIT_COUNT = PATTERN_SIZE * PATTERN_SIZE
UPDATES_PER_FRAME = 16
MAX_SWEEPS = 100

_FLIP_FRACTION_SPEC = TensorSpec("share", "float32", (), "the fraction of units to flip", (0, 1))
_EXTRA_PATTERNS_SPEC = TensorSpec(
    "extra", "float32", ("P", UNIT_COUNT), "patterns of -1 and 1", (-1, 1)
)


class Hopfield(Model):
    """An associative memory. A pattern is a flattened 16 x 16 image of 256 units, each -1 or 1."""

    max_batch_size = 64

    @cached_property
    def patterns(self) -> Floats:
        """The stored patterns (P, 256), in the order of `card.labels`."""
        return self.recording()["patterns"][-1].astype(np.float32)

    def random_patterns(self, n: int, *, seed: Seed = None) -> Floats:
        """Return `n` uniformly random patterns, (n, 256)."""
        shape = validate_integer("n", n, 0, 4 * UNIT_COUNT), UNIT_COUNT
        return np.where(create_rng(seed).random(shape) < 0.5, np.float32(-1), np.float32(1))

    def damage(self, patterns: ArrayLike, share: float, *, seed: Seed = None) -> Floats:
        """Return `patterns` (N, 256) with a random fraction `share` of each one's units flipped."""
        originals = validate_array(self.card.get_input("recall", "cue"), patterns)
        permutations = create_rng(seed).random(originals.shape).argsort(1)
        flip_count = round(float(validate_array(_FLIP_FRACTION_SPEC, share)) * UNIT_COUNT)
        return np.where(permutations < flip_count, -originals, originals)

    def recall(
        self,
        cues: ArrayLike,
        *,
        extra: ArrayLike | None = None,
        sweeps: int = 4,
        seed: Seed = None,
    ) -> tuple[Floats, Floats]:
        """Update the units asynchronously, in random order.

        Args:
            cues: (N, 256): the initial states.
            extra: (P, 256): patterns to store in addition to `patterns`, for this call only.
            sweeps: The number of passes over all units.
            seed: Determines the update order.

        Returns:
            The states (N, frames, 256) and their energies (N, frames), every 16 updates.
        """
        cues = validate_array(self.card.get_input("recall", "cue"), cues)
        # The graph requires at least one extra pattern, and zeros leave the weights unchanged.
        extra_patterns = np.zeros((1, UNIT_COUNT), np.float32)
        if extra is not None:
            extra_patterns = np.concatenate(
                [extra_patterns, validate_array(_EXTRA_PATTERNS_SPEC, extra)]
            )
        sweeps = validate_integer("sweeps", sweeps, 1, MAX_SWEEPS)
        update_order = create_rng(seed).random((len(cues), sweeps, UNIT_COUNT)).argsort(2)
        frame_count = sweeps * UNIT_COUNT // UPDATES_PER_FRAME
        outputs = self.run(
            "recall",
            cue=cues,
            extra=np.broadcast_to(extra_patterns, (len(cues), *extra_patterns.shape)),
            order=update_order.reshape(len(cues), frame_count, UPDATES_PER_FRAME),
        )
        return outputs["states"], outputs["energies"]
