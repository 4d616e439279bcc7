"""Generative models of 2-D points. Each class has only the methods that its family can compute."""

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Floats, Seed
from ..model import Model
from ..runtime.rng import create_rng
from ..runtime.validation import MAX_SAMPLES, TEMPERATURE_SPEC, validate_array, validate_integer

DEFAULT_IMPORTANCE_SAMPLES = 64
MAX_IMPORTANCE_SAMPLES = 1024
DEFAULT_ODE_STEPS = 16
MAX_ODE_STEPS = 256


class Flow2D(Model):
    """A normalizing flow, whose density is exact and takes one forward pass."""

    def log_prob(self, points: ArrayLike) -> Floats:
        """Return the log-density (N,) of `points` (N, 2), in nats."""
        return self.run("encode", points=points)["log_prob"]

    def encode(self, points: ArrayLike) -> Floats:
        """Return the latent vectors (N, 2) of `points` (N, 2). `decode` is the inverse."""
        return self.run("encode", points=points)["latent"]

    def decode(self, latent: ArrayLike) -> Floats:
        """Return the points (N, 2) of the `latent` vectors (N, 2)."""
        return self.run("decode", latent=latent)["points"]

    def sample(self, n: int, *, seed: Seed = None, temperature: float = 1.0) -> Floats:
        """Return `n` samples (n, 2). `temperature`, 0 to 2, is the latent standard deviation."""
        std = validate_array(TEMPERATURE_SPEC, temperature)
        return self.decode(std * _sample_normal_noise(n, 2, seed))


class GAN2D(Model):
    """A generator network, which samples but has no density."""

    def sample(self, n: int, *, seed: Seed = None) -> Floats:
        """Return `n` samples, (n, 2)."""
        noise_dim = int(self.card.get_input("sample", "noise").shape[1])
        return self.run("sample", noise=_sample_normal_noise(n, noise_dim, seed))["points"]


class VAE2D(GAN2D):
    """A variational autoencoder: it samples as a GAN does, and also bounds its density."""

    max_batch_size = 256
    min_chunk_size = 64

    def bounds(
        self, points: ArrayLike, draws: int = DEFAULT_IMPORTANCE_SAMPLES, *, seed: Seed = 0
    ) -> tuple[Floats, Floats]:
        """Return the ELBO and the importance-weighted log-density estimate, each (N,), in nats.

        `points` is (N, 2), and `draws` is the number of posterior samples for each point.
        """
        points = validate_array(self.card.get_input("score", "points"), points)
        draws = validate_integer("draws", draws, 1, MAX_IMPORTANCE_SAMPLES)
        shared_noise = _sample_normal_noise(draws, 2, seed)
        noise = np.broadcast_to(shared_noise, (len(points), *shared_noise.shape))
        outputs = self.run("score", points=points, noise=noise)
        return outputs["bound"], outputs["estimate"]


class Energy2D(Model):
    """An energy-based model, whose density is unnormalized."""

    def energy(self, points: ArrayLike) -> Floats:
        """Return the negative log-density (N,) of `points` (N, 2), up to an unknown constant."""
        return self.run("energy", points=points)["energy"]


class ODE2D(Model):
    """A diffusion or flow-matching model, which integrates a velocity field in `steps` steps."""

    max_batch_size = 1024
    min_chunk_size = 128

    def log_prob(self, points: ArrayLike, steps: int = DEFAULT_ODE_STEPS) -> Floats:
        """Return the log-density (N,) of `points` (N, 2), in nats, up to discretization error."""
        return self.run("score", points=points, steps=steps)["log_prob"]

    def sample(self, n: int, *, seed: Seed = None, steps: int = DEFAULT_ODE_STEPS) -> Floats:
        """Return `n` samples, (n, 2)."""
        return self.run("sample", noise=_sample_normal_noise(n, 2, seed), steps=steps)["points"]


def _sample_normal_noise(n: int, noise_dim: int, seed: Seed) -> Floats:
    shape = validate_integer("n", n, 0, MAX_SAMPLES), noise_dim
    return create_rng(seed).standard_normal(shape, np.float32)
