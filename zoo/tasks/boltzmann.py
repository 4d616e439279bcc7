"""Restricted Boltzmann machines."""

import numpy as np

from ..array_types import Floats, Seed
from ..io.batches import Images
from ..model import Model
from ..runtime.rng import create_rng
from ..runtime.validation import validate_array, validate_integer

MAX_GIBBS_STEPS = 1000


class BoltzmannMachine(Model):
    """A restricted Boltzmann machine over binarized 28 x 28 images."""

    max_batch_size = 64

    def chain(self, images: Images, steps: int, *, seed: Seed = None) -> tuple[Floats, Floats]:
        """Run `steps` steps of block Gibbs sampling from the binarized `images` (N, 28, 28).

        Returns the probabilities of the visible units (N, steps + 1, 28, 28) and the free
        energies (N, steps + 1). Index 0 along the second axis is the initial state.
        """
        images = validate_array(self.card.get_input("gibbs", "images"), images)
        steps = validate_integer("steps", steps, 1, MAX_GIBBS_STEPS)
        unit_count = int(self.card.get_input("gibbs", "noise").shape[2])
        noise = create_rng(seed).random((len(images), steps, unit_count), np.float32)
        outputs = self.run("gibbs", images=images, noise=noise)
        return outputs["chances"], outputs["free_energy"]
