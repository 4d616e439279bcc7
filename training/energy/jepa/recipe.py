"""One recipe, network and seed for all JEPA models. Only the collapse-prevention method differs."""

import torch
from torch import Tensor

from zoo.artifacts.card import DatasetInfo, Entry, Metric, TensorSpec
from zoo.networks.energy.jepa import JEPA
from zoo.tasks import Embedder

from ...data.images import FASHION_MNIST
from ...data.store import DatasetStore
from ...engine import (
    Data,
    Export,
    PositiveFloat,
    PositiveInt,
    Recipe,
    Settings,
    Step,
    TensorColumns,
    UnitInterval,
    create_muon_and_adam,
    validate_choice,
)
from ...export.batch_norm import fold_batch_norm
from ..entries import EmbeddingEntry
from .augmentation import augment_images
from .linear_probe import PROBE_PROTOCOL, VALIDATION_SIZE, evaluate_linear_probe
from .losses import JEPA_LOSSES, normalized_mse_loss
from .statistics import compute_embedding_statistics

EVAL_SAMPLE_COUNT = 1000  # validation images in the embedding statistics
PROJECTED_SAMPLE_COUNT = 300  # validation images in the recorded PCA projection
METHOD_DESCRIPTIONS = {
    "naive": "no collapse prevention",
    "ema": "a stop-gradient and an EMA target encoder",
    "infonce": "the contrastive InfoNCE loss",
    "vicreg": "the variance and covariance terms of VICReg",
}


class JEPASettings(Settings, frozen=True, kw_only=True):
    remedy: str  # the collapse-prevention method
    size: PositiveInt = 256  # embedding dimension
    view_strength: UnitInterval = 0.6  # augmentation strength
    momentum: UnitInterval = 0.98  # of the EMA target encoder
    epochs: PositiveInt = 6
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.02  # of Muon
    adam_rate: PositiveFloat = 0.003  # learning rate of Adam
    reports: PositiveInt = 40

    def __post_init__(self) -> None:
        validate_choice("remedy", self.remedy, JEPA_LOSSES)


class JEPARecipe(Recipe[JEPASettings, JEPA, Embedder]):
    task = "embedding"

    @property
    def uses_ema_target(self) -> bool:
        return self.settings.remedy == "ema"

    def get_summary(self) -> str:
        method = METHOD_DESCRIPTIONS[self.settings.remedy]
        return f"A self-supervised encoder of Fashion-MNIST images, trained with {method}."

    def get_limitations(self) -> str:
        return (
            "Trained only on centered grayscale clothing images on black. Without collapse "
            "prevention it collapses by design, and serves only to demonstrate that."
        )

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return (FASHION_MNIST.credit,)

    def load_data(self, store: DatasetStore) -> Data:
        return FASHION_MNIST.load_train_data(store, VALIDATION_SIZE)

    def build_network(self) -> JEPA:
        return JEPA(self.settings.size)

    def create_optimizers(self, network: JEPA) -> list[torch.optim.Optimizer]:
        return create_muon_and_adam(
            network,
            hidden_modules=[network.encoder.body[1:]],
            learning_rate=self.settings.learning_rate,
            adam_learning_rate=self.settings.adam_rate,
        )

    def compute_loss(self, network: JEPA, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        """Predict the embedding of each of two augmented views from that of the other."""
        images = batch[0]
        views = augment_images(images.repeat(2, 1, 1), step.generator, self.settings.view_strength)
        embeddings = network.encoder(views)  # (2N, D): view a, then view b
        targets = network.target_encoder(views) if self.uses_ema_target else embeddings
        prediction_a, prediction_b = network.predictor(embeddings).float().chunk(2)
        target_a, target_b = targets.float().chunk(2)
        criterion = JEPA_LOSSES[self.settings.remedy]
        with torch.autocast(images.device.type, enabled=False):
            losses = criterion(prediction_a, target_b), criterion(prediction_b, target_a)
            return {
                "loss": torch.stack(losses).mean(),
                "prediction_error": normalized_mse_loss(prediction_a, target_b),
            }

    @torch.no_grad()
    def on_step_end(self, network: JEPA) -> None:
        """Update the target encoder as an exponential moving average of the online encoder."""
        if self.uses_ema_target:
            for target, online in zip(
                network.target_encoder.parameters(), network.encoder.parameters(), strict=True
            ):
                target.lerp_(online, 1 - self.settings.momentum)

    def run_validation(self, network: JEPA, data: Data, step: Step) -> dict[str, Tensor]:
        images, labels = (column[:EVAL_SAMPLE_COUNT] for column in data.validation)
        # In bfloat16, rounding noise would exceed the variance of collapsed embeddings.
        with torch.autocast(images.device.type, enabled=False):
            losses = self.compute_loss(network, (images[: self.settings.batch_size],), step)
            embeddings = network.encoder(images).cpu().numpy()
            statistics = compute_embedding_statistics(embeddings, labels.cpu())
        return {
            **{f"validation_{name}": value for name, value in losses.items()},
            "spread": statistics.total_std,
            "effective_dimension": statistics.effective_dimension,
            "log_spectrum": statistics.log_spectrum,
            "cloud": statistics.projection[:PROJECTED_SAMPLE_COUNT],
            "classes": labels[:PROJECTED_SAMPLE_COUNT],
        }

    def count_parameters(self, network: JEPA) -> int:
        """Count the encoder only, since nothing else is exported."""
        return sum(parameter.numel() for parameter in network.encoder.parameters())

    def build_export(self, network: JEPA) -> Export:
        fold_batch_norm(network.encoder)
        entry = Entry(
            "embed",
            "The embedding of each image.",
            (FASHION_MNIST.input_spec,),
            (TensorSpec("embeddings", "float32", ("N", self.settings.size), "not normalized"),),
            tolerance=1e-3,
            min_match_fraction=1.0,
        )
        module = EmbeddingEntry(network.encoder)
        return Export(((entry, module),), storage="int8", labels=FASHION_MNIST.labels)

    def evaluate_export(self, model: Embedder, store: DatasetStore) -> list[Metric]:
        images, labels = FASHION_MNIST.load_test_split(store)
        statistics = compute_embedding_statistics(model.embed(images), torch.from_numpy(labels))
        split = FASHION_MNIST.describe_split("test", len(images))
        accuracy = evaluate_linear_probe(model.embed, store)
        std_protocol = "Square root of the total variance of L2-normalized embeddings. At most 1."
        dimension = float(statistics.effective_dimension)
        dimension_protocol = "Exponential of the entropy of that variance over the principal axes."
        return [
            Metric("Probe accuracy", accuracy, "%", split, PROBE_PROTOCOL),
            Metric("Spread", float(statistics.total_std), "", split, std_protocol),
            Metric("Effective dimension", dimension, "", split, dimension_protocol),
        ]
