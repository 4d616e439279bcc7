"""The evaluation classifier. It shares no weights with a generator, and never trains on samples."""

import hashlib
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.array_types import Floats, Pixels
from zoo.artifacts.atomic import atomic_write

from ...data.cache import get_cache_directory
from ...data.images import ImageDataset
from ...data.store import DatasetStore
from ...engine import Data, Run, Settings, Step, TensorColumns, Trainable

FEATURE_DIM = 128
BATCH_SIZE = 64
EPOCHS = 2
MIN_STEPS = 300  # a small dataset gets more epochs
INFERENCE_BATCH_SIZE = 250


class Predictions(NamedTuple):
    probabilities: Floats  # (N, classes)
    features: Floats  # (N, FEATURE_DIM): the input of the last layer


class EvaluationClassifier(nn.Module):
    """Two convolutions and a hidden layer, for uint8 images (N, *image_shape)."""

    def __init__(self, image_shape: tuple[int, ...], class_count: int) -> None:
        super().__init__()
        height, width, *channels = image_shape
        self.layers = nn.Sequential(
            nn.Conv2d(math.prod(channels), 16, 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * (height // 4) * (width // 4), FEATURE_DIM),
            nn.ReLU(),
        )
        self.head = nn.Linear(FEATURE_DIM, class_count)

    def forward_features(self, images: Tensor) -> Tensor:
        """Return the hidden layer's activations (N, FEATURE_DIM)."""
        pixels = images.reshape(*images.shape[:3], -1).permute(0, 3, 1, 2) / 127.5 - 1
        features: Tensor = self.layers(pixels)
        return features

    @torch.no_grad()
    def predict(self, images: Pixels) -> Predictions:
        """Return the class probabilities and the features of `images`."""
        batches = torch.tensor(images).split(INFERENCE_BATCH_SIZE)
        features = torch.cat([self.forward_features(batch) for batch in batches])
        return Predictions(self.head(features).softmax(1).numpy(), features.numpy())


@dataclass(frozen=True)
class _ClassifierTraining(Trainable[Settings, EvaluationClassifier]):
    dataset: ImageDataset

    force_cpu = True  # float32 on every machine, so that cards are comparable

    def load_data(self, store: DatasetStore) -> Data:
        return self.dataset.load_train_data(store, validation_size=0)

    def build_network(self) -> EvaluationClassifier:
        return EvaluationClassifier(self.dataset.shape, len(self.dataset.labels))

    def compute_loss(
        self, network: EvaluationClassifier, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, labels = batch
        return {"loss": F.cross_entropy(network.head(network.forward_features(images)), labels)}

    def run_validation(
        self, network: EvaluationClassifier, data: Data, step: Step
    ) -> dict[str, Tensor]:
        return {}


def load_evaluation_classifier(dataset: ImageDataset, store: DatasetStore) -> EvaluationClassifier:
    """Return the classifier of `dataset`. The first call trains it on the training split.

    The weights are cached under a hash of the training data, the settings and the architecture.
    """
    settings = Settings(epochs=EPOCHS, batch_size=BATCH_SIZE, learning_rate=0.001, reports=1)
    training = _ClassifierTraining("evaluation-classifier", settings, dataset)
    data = training.load_data(store)
    if not store.is_smoke_test:
        steps_per_epoch = max(1, len(data.train[0]) // BATCH_SIZE)
        training = training.with_settings(epochs=max(EPOCHS, MIN_STEPS // steps_per_epoch))
    run = Run(training, data)
    digest = hashlib.sha256(f"{training.settings} {run.network}".encode())
    for column in data.train:
        digest.update(np.ascontiguousarray(column).data)
    path = get_cache_directory("classifiers") / f"{digest.hexdigest()[:16]}.safetensors"
    if not path.exists():
        state = run.train_to_end().network.state_dict()
        with atomic_write(path) as stream:
            stream.write(safetensors.torch.save({k: v.contiguous() for k, v in state.items()}))
    run.network.load_state_dict(safetensors.torch.load_file(path))
    return run.network.eval()
