"""The recipe of a GAN, which samples but has no density."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.artifacts.card import Metric
from zoo.networks.likelihood.gan import GAN, NOISE_DIM, Generator
from zoo.tasks import GAN2D

from ...data.store import DatasetStore
from ...engine import Export, Step, SyntheticSplit, TensorColumns
from ..recipe_2d import TEST_POINT_COUNT, Recipe2D, Settings2D, sample_noise_like
from .sampling import SampleOutput, create_sample_entry

GENERATOR_LR_MULTIPLIER = 0.25


class SampleEntry(nn.Module):
    """`sample`: standard normal noise (N, NOISE_DIM) to points (N, 2)."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, noise: Tensor) -> SampleOutput:
        return SampleOutput(self.generator(noise))


class GANRecipe(Recipe2D[Settings2D, GAN, GAN2D]):
    """Trains both networks simultaneously with the non-saturating loss."""

    task = "plane-gan"

    def get_summary(self) -> str:
        return f"A GAN of the {self.settings.shape}. It samples points, and has no density."

    def build_network(self) -> GAN:
        return GAN(self.settings.width)

    def create_optimizers(self, network: GAN) -> list[torch.optim.Optimizer]:
        learning_rates = {
            network.generator: GENERATOR_LR_MULTIPLIER * self.settings.learning_rate,
            network.discriminator: self.settings.learning_rate,
        }
        return [
            torch.optim.Adam(module.parameters(), learning_rate, betas=(0.5, 0.99), fused=True)
            for module, learning_rate in learning_rates.items()
        ]

    def compute_loss(self, network: GAN, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        """Sum both networks' losses. Each term has a gradient for one network only."""
        (points,) = batch
        noise = torch.randn(len(points), NOISE_DIM, generator=step.generator)
        # Annealed instance noise keeps the discriminator from saturating early.
        noise_std = max(0.05, 0.5 - step.progress)
        real, fake = (
            samples + noise_std * sample_noise_like(samples, step.generator)
            for samples in (points, network.generator(noise))
        )
        discriminator = network.discriminator
        real_logits, fake_logits = discriminator(real), discriminator(fake.detach())
        discriminator_loss = F.softplus(-real_logits) + F.softplus(fake_logits)
        frozen = {name: parameter.detach() for name, parameter in discriminator.named_parameters()}
        generator_loss = F.softplus(-torch.func.functional_call(discriminator, frozen, fake))
        return {
            "loss": (discriminator_loss + generator_loss).mean(),
            "critic": discriminator_loss.mean(),
        }

    def build_export(self, network: GAN) -> Export:
        return Export(((create_sample_entry(NOISE_DIM), SampleEntry(network.generator)),))

    def count_parameters(self, network: GAN) -> int:
        """Count the generator's parameters. The discriminator is not exported."""
        return sum(parameter.numel() for parameter in network.generator.parameters())

    def evaluate_export(self, model: GAN2D, store: DatasetStore) -> list[Metric]:
        test_log_densities = self.distribution.log_prob(self.sample_split(SyntheticSplit.TEST))
        fifth_percentile = sorted(test_log_densities)[TEST_POINT_COUNT // 20]
        samples = model.sample(TEST_POINT_COUNT, seed=0)
        is_outlier = self.distribution.log_prob(samples) < fifth_percentile
        return [
            Metric(
                "Stray samples",
                100 * float(is_outlier.mean()),
                "%",
                f"{TEST_POINT_COUNT:,} samples",
                "Outside the highest-density region that holds 95 % of the data, so 5 % is ideal.",
            )
        ]
