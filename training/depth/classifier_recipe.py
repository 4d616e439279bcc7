"""The base recipe of the CIFAR and ImageNet classifiers."""

import torch.nn.functional as F
from torch import Tensor

from zoo.array_types import Pixels
from zoo.artifacts.card import Metric
from zoo.tasks import Classifier

from ..data.store import DatasetStore
from ..engine import Export, ImageRecipe, ImageSettings
from .export import ResNet, build_classifier_export


def compute_classification_metrics(logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """Return the mean cross-entropy in nats ("loss") and the error rate in percent ("error")."""
    is_misclassified = logits.argmax(1) != labels
    return {"loss": F.cross_entropy(logits, labels), "error": 100 * is_misclassified.float().mean()}


class ClassifierRecipe[S: ImageSettings, N: ResNet](ImageRecipe[S, N, Classifier]):
    """Exports a classifier's entry points, and measures its error rates."""

    task = "classification"
    requires_labels = True

    def get_limitations(self) -> str:
        image_size, class_count = self.dataset.shape[0], len(self.dataset.labels)
        return (
            f"It takes {image_size} x {image_size} images and predicts one of {class_count:,} "
            "classes, even for out-of-distribution inputs."
        )

    def build_export(self, network: N) -> Export:
        return build_classifier_export(network, self.dataset)

    def evaluate_export(self, model: Classifier, store: DatasetStore) -> list[Metric]:
        def measure_error(split: str, images: Pixels, labels: Pixels) -> Metric:
            error_rate = float((model.predict(images).argmax(1) != labels).mean())
            description = self.dataset.describe_split(split, len(images))
            return Metric(
                f"{split.title()} error", 100 * error_rate, "%", description, "No augmentation."
            )

        train_images, train_labels = (column.numpy() for column in self.load_data(store).train)
        return [
            measure_error("test", *self.dataset.load_test_split(store)),
            measure_error("training", train_images, train_labels),
        ]
