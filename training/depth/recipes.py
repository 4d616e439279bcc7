"""Plain/residual pairs that share one recipe, seed, data order and parameter count."""

from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor

from zoo.networks.depth.resnet import CifarResNet

from ..data.augmentation import random_crop_and_flip
from ..data.images import CIFAR10
from ..data.store import DatasetStore
from ..engine import Data, Export, Step, TensorColumns
from .classifier_recipe import ClassifierRecipe, compute_classification_metrics
from .export import quantize_classify_entry
from .probes import collect_layer_statistics, compute_gradient_cosine_similarity
from .settings import DepthSettings

PROBE_IMAGE_COUNT = 32
EVAL_BATCH_SIZE = 100


class DepthRecipe(ClassifierRecipe[DepthSettings, CifarResNet]):
    supports_cuda_graph = True
    eval_sample_count: ClassVar[int] = 1500  # images per split, for each point of the curves
    final_eval_sample_count: ClassVar[int] = 10_000
    records_probes: ClassVar[bool] = True  # per-layer statistics and gradient similarity

    def get_summary(self) -> str:
        architecture = "residual" if self.settings.residual else "plain"
        dataset_name = self.dataset.credit.name
        return f"A {architecture} network of {self.settings.depth} layers for {dataset_name}."

    def load_data(self, store: DatasetStore) -> Data:
        """With `held_out` 0, evaluate on the test split.

        The test error is only recorded. Nothing is selected by it: the final weights are exported.
        """
        data = super().load_data(store)
        if self.settings.held_out:
            return data
        images, labels = map(torch.from_numpy, self.dataset.load_test_split(store))
        return replace(data, validation=(images, labels.long()))

    def build_network(self) -> CifarResNet:
        return CifarResNet(self.settings.network_config, len(self.dataset.labels))

    def compile_network(self, network: CifarResNet) -> None:
        for block in network.get_blocks():
            block.compile(dynamic=False)

    def get_phase(self, progress: float) -> bool:
        """Return whether training is still on small crops."""
        return progress < self.settings.small_crop_share

    def create_optimizers(self, network: CifarResNet) -> list[torch.optim.Optimizer]:
        return [
            torch.optim.SGD(
                network.parameters(),
                self.settings.learning_rate,
                momentum=0.9,
                nesterov=True,
                weight_decay=self.settings.weight_decay,
                fused=True,
            )
        ]

    def compute_lr_multiplier(self, progress: float) -> float:
        """Warm up for 15 % of training, then decay linearly. Deep networks diverge without it."""
        return min(progress / 0.15, (1 - progress) / 0.85)

    def compute_loss(
        self, network: CifarResNet, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, labels = batch
        if network.training:
            crop_size, padding = (24, 0) if self.get_phase(step.progress) else (32, 3)
            images = random_crop_and_flip(
                images, crop_size, padding, step.generator, self.dataset.is_flip_invariant
            )
        return compute_classification_metrics(network(images), labels)

    def run_validation(self, network: CifarResNet, data: Data, step: Step) -> dict[str, Tensor]:
        """Evaluate subsets of the evaluation and training splits, then probe training images."""
        sample_count = self.eval_sample_count if step.progress < 1 else self.final_eval_sample_count
        eval_split = "validation" if self.settings.held_out else "test"
        record: dict[str, Tensor] = {}
        # In history.json, the prefix "seen" marks the training subset.
        for prefix, columns in ((eval_split, data.validation), ("seen", data.train)):
            indices = torch.randperm(len(columns[0]), generator=step.generator)[:sample_count]
            images, labels = (column[indices] for column in columns)
            logits = torch.cat([network(batch) for batch in images.split(EVAL_BATCH_SIZE)])
            metrics = compute_classification_metrics(logits, labels)
            record |= {f"{prefix}_{name}": value for name, value in metrics.items()}
        if not self.records_probes:
            return record
        probe_batch = images[:PROBE_IMAGE_COUNT], labels[:PROBE_IMAGE_COUNT]
        record |= collect_layer_statistics(network, *probe_batch)
        record["gradient_agreement"] = compute_gradient_cosine_similarity(network, *probe_batch)
        return record

    def quantize_export(self, export: Export, network: CifarResNet, data: Data) -> Export:
        if self.settings.pre_activation:  # not every batch normalization follows a convolution
            return export
        return quantize_classify_entry(export, network, data.train[0])


RECIPES = [
    DepthRecipe(f"{kind}-{depth}", DepthSettings(depth=depth, residual=kind == "resnet"), CIFAR10)
    for kind in ("plain", "resnet")
    for depth in (20, 32, 56)
]
