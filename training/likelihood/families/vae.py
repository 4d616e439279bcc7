"""The recipe of a VAE, which gives a lower bound on the log-density."""

from typing import NamedTuple

from torch import Tensor, nn

from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.likelihood.vae import LATENT_DIM, VAE
from zoo.tasks.generative_2d import DEFAULT_IMPORTANCE_SAMPLES, VAE2D

from ...data.store import DatasetStore
from ...engine import Export, Step, SyntheticSplit, TensorColumns
from ..recipe_2d import POINTS_SPEC, Recipe2D, Settings2D, sample_noise_like
from .sampling import SampleOutput, create_sample_entry


class ScoreOutput(NamedTuple):
    bound: Tensor
    estimate: Tensor


class ScoreEntry(nn.Module):
    """`score`: points (N, 2) and noise (N, K, 2) to the ELBO and an estimate of log p(x)."""

    def __init__(self, vae: VAE) -> None:
        super().__init__()
        self.vae = vae

    def forward(self, points: Tensor, noise: Tensor) -> ScoreOutput:
        elbo, estimate = self.vae(points, noise)
        return ScoreOutput(elbo, estimate)


class SampleEntry(nn.Module):
    """`sample`: standard normal noise (N, 4) to points (N, 2)."""

    def __init__(self, vae: VAE) -> None:
        super().__init__()
        self.vae = vae

    def forward(self, noise: Tensor) -> SampleOutput:
        return SampleOutput(self.vae.sample(noise))


class VAERecipe(Recipe2D[Settings2D, VAE, VAE2D]):
    """Trains a VAE on the evidence lower bound (ELBO), with one latent sample for each point."""

    task = "plane-vae"

    def get_summary(self) -> str:
        return f"A VAE of the {self.settings.shape}. It gives a lower bound on the density."

    def build_network(self) -> VAE:
        return VAE(self.settings.width)

    def compute_loss(self, network: VAE, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        (points,) = batch
        noise = sample_noise_like(points, step.generator).unsqueeze(1)
        log_likelihood, log_prior_ratio = network.compute_elbo_terms(points, noise)
        # KL annealing: at full weight from the first step, the posterior collapses to the prior.
        kl_weight = min(1.0, 0.2 + 3 * step.progress) if network.training else 1.0
        return {"loss": -(log_likelihood + kl_weight * log_prior_ratio).mean()}

    def build_export(self, network: VAE) -> Export:
        noise = TensorSpec(
            "noise", "float32", ("N", "K", LATENT_DIM), "standard normal: K samples for each point"
        )
        score = Entry(
            "score",
            "Bounds each point's log-density, and estimates it by importance sampling.",
            (POINTS_SPEC, noise),
            (
                TensorSpec("bound", "float32", ("N",), "the ELBO, in nats"),
                TensorSpec(
                    "estimate", "float32", ("N",), "converges to the model's log-density as K grows"
                ),
            ),
            tolerance=1e-2,
            min_match_fraction=1.0,
        )
        sample = create_sample_entry(LATENT_DIM + 2)
        return Export(((score, ScoreEntry(network)), (sample, SampleEntry(network))))

    def evaluate_export(self, model: VAE2D, store: DatasetStore) -> list[Metric]:
        elbo, estimate = model.bounds(self.sample_split(SyntheticSplit.TEST))
        return [
            self.compute_error_metric("Error", elbo, "Uses the ELBO."),
            self.compute_error_metric(
                "Refined error",
                estimate,
                f"Uses {DEFAULT_IMPORTANCE_SAMPLES} importance samples.",
            ),
        ]
