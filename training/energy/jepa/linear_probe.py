"""Linear evaluation of frozen features on Fashion-MNIST."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.array_types import Floats, Pixels

from ...data.images import FASHION_MNIST
from ...data.store import DatasetStore

VALIDATION_SIZE = 2000
L2_PENALTIES = (1e-3, 1e-4, 1e-5)
BIAS_PRECONDITIONER = 5
PROBE_PROTOCOL = (
    "Logistic regression on standardized features of the training images, with its L2 penalty "
    f"chosen on {VALIDATION_SIZE:,} validation images."
)


class LinearProbe(NamedTuple):
    weights: Tensor  # (D, classes)
    bias: Tensor  # (classes,)

    def compute_accuracy(self, features: Tensor, labels: Tensor) -> float:
        """Return the accuracy, in percent, on `features` (N, D) and `labels` (N,)."""
        predictions = (features @ self.weights + self.bias).argmax(1)
        return 100 * float((predictions == labels).float().mean())


def evaluate_linear_probe(
    extract_features: Callable[[Pixels], Floats], store: DatasetStore
) -> float:
    """Return the test accuracy, in percent, of a probe fitted by `PROBE_PROTOCOL`.

    `extract_features` maps images (N, 28, 28) to features (N, D).
    """
    data = FASHION_MNIST.load_train_data(store, VALIDATION_SIZE)
    train_features = torch.from_numpy(extract_features(data.train[0].numpy()))
    mean, std = train_features.mean(0), train_features.std(0) + 1e-12
    train_features = (train_features - mean) / std

    def extract_standardized(images: Pixels) -> Tensor:
        return (torch.from_numpy(extract_features(images)) - mean) / std

    # Preconditioning by the approximate Hessian speeds up L-BFGS without moving the optimum.
    covariance = train_features.T @ train_features / len(train_features)
    eigenvalues, eigenvectors = torch.linalg.eigh(covariance.double())
    probes = []
    for l2_penalty in L2_PENALTIES:
        curvature = 0.03 * eigenvalues.clamp(min=0) + l2_penalty
        preconditioner = (eigenvectors / curvature.sqrt()).float()
        probes.append(_fit_probe(train_features, data.train[1], preconditioner, l2_penalty))

    validation = extract_standardized(data.validation[0].numpy()), data.validation[1]
    best_probe = max(probes, key=lambda probe: probe.compute_accuracy(*validation))
    images, labels = FASHION_MNIST.load_test_split(store)
    return best_probe.compute_accuracy(extract_standardized(images), torch.from_numpy(labels))


def _fit_probe(
    features: Tensor, labels: Tensor, preconditioner: Tensor, l2_penalty: float
) -> LinearProbe:
    class_count = len(FASHION_MNIST.labels)
    raw_weights = torch.zeros(features.shape[1], class_count, requires_grad=True)
    raw_bias = torch.zeros(class_count, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [raw_weights, raw_bias], max_iter=100, line_search_fn="strong_wolfe"
    )

    def compute_loss() -> Tensor:
        optimizer.zero_grad()
        weights = preconditioner @ raw_weights
        logits = features @ weights + BIAS_PRECONDITIONER * raw_bias
        loss = F.cross_entropy(logits, labels) + l2_penalty / 2 * (weights**2).sum()
        loss.backward()
        return loss.detach()

    optimizer.step(compute_loss)
    return LinearProbe(
        (preconditioner @ raw_weights).detach(), BIAS_PRECONDITIONER * raw_bias.detach()
    )


def flatten_pixels(images: Pixels) -> Floats:
    """The baseline feature extractor: (N, height, width) -> (N, height * width)."""
    return images.reshape(len(images), -1).astype(np.float32)
