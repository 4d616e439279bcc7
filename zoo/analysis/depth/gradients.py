"""Per-layer activation and gradient magnitudes, at initialization and during training.

The columns `signal` (activations) and `weight_gradient` hold log10 of a root mean square (RMS).
`cosine` is the similarity between the input gradients of an image and of a perturbed copy, and
`nudge` is the size of that perturbation in 8-bit intensity levels.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import Model
from .architectures import ARCHITECTURES, RESIDUAL, add_architecture_column

REFERENCE_PERTURBATION = 1  # intensity level
REFERENCE_PERTURBATION_INDEX = 1  # its column in a recording's `gradient_agreement`


@dataclass(frozen=True)
class InitialGradients:
    """An untrained plain network and its residual counterpart.

    Attributes:
        layers: Includes the columns `architecture`, `layer`, `signal` and `weight_gradient`.
        similarities: Includes the columns `architecture`, `nudge` and `cosine`.
        log_gradient_growth: By architecture; see `compute_log_gradient_growth`.
        reference_similarity: By architecture, the cosine at `REFERENCE_PERTURBATION`.
        log_activation_growth: log10 of the residual network's peak RMS over its first layer's.
    """

    layers: pd.DataFrame
    similarities: pd.DataFrame
    log_gradient_growth: Mapping[str, float]
    reference_similarity: Mapping[str, float]
    log_activation_growth: float


@dataclass(frozen=True)
class GradientHistory:
    """The gradients of a plain/residual pair throughout training.

    Attributes:
        layers: Includes the columns `architecture`, `epoch`, `layer` and `weight_gradient`.
        similarities: Includes `architecture`, `epoch` and the `cosine` at `REFERENCE_PERTURBATION`.
        training_errors: The final training error in percent, by architecture.
    """

    layers: pd.DataFrame
    similarities: pd.DataFrame
    training_errors: Mapping[str, float]


def compute_log_gradient_growth(layers: pd.DataFrame) -> float:
    """Return log10 of the first convolution's gradient RMS over the last convolution's.

    `layers` has one network's rows at one epoch, in order from the input.
    """
    log_rms = layers["weight_gradient"]
    return float(log_rms.iloc[0] - log_rms.iloc[-1])


def summarize_initial_gradients(
    layers: pd.DataFrame, agreement: pd.DataFrame, depth: int, batch_norm: bool
) -> InitialGradients:
    """Select one configuration from the `layers` and `agreement` of the `at-the-start` study."""
    layers, similarities = (
        add_architecture_column(
            table[(table["depth"] == depth) & (table["batch_norm"] == batch_norm)]
        )
        for table in (layers, agreement)
    )
    layers_by_architecture = {
        architecture: layers[layers["architecture"] == architecture]
        for architecture in ARCHITECTURES
    }
    reference = similarities[similarities["nudge"] == REFERENCE_PERTURBATION]
    activations = layers_by_architecture[RESIDUAL]["signal"]
    return InitialGradients(
        layers,
        similarities,
        {name: compute_log_gradient_growth(rows) for name, rows in layers_by_architecture.items()},
        dict(zip(reference["architecture"], reference["cosine"], strict=True)),
        float(activations.max() - activations.iloc[0]),
    )


def select_study_gradients(
    layers: pd.DataFrame, agreement: pd.DataFrame, history: pd.DataFrame, batch_norm: bool
) -> GradientHistory:
    """Select the pair with or without `batch_norm` from the `without-batch-norm` study's tables."""
    layers, similarities, history = (
        add_architecture_column(table[table["batch_norm"] == batch_norm])
        for table in (layers, agreement, history)
    )
    final_rows = history.drop_duplicates("architecture", keep="last")
    return GradientHistory(
        layers,
        similarities[similarities["nudge"] == REFERENCE_PERTURBATION],
        dict(zip(final_rows["architecture"], final_rows["seen_error"], strict=True)),
    )


def read_recorded_gradients(models: Mapping[str, Model]) -> GradientHistory:
    """Read the training recordings of `models`, which are keyed by architecture."""
    layers, similarities, training_errors = [], [], {}
    for architecture, model in models.items():
        recording = model.recording()
        epochs = np.array([record["epoch"] for record in model.history()])
        log_rms = recording["weight_gradient"].astype(float)  # (frames, layers)
        frames, layer_indices = np.indices(log_rms.shape).reshape(2, -1)
        layers.append(
            pd.DataFrame(
                {
                    "architecture": architecture,
                    "epoch": epochs[frames],
                    "layer": layer_indices + 1,
                    "weight_gradient": log_rms.ravel(),
                }
            )
        )
        cosines = recording["gradient_agreement"][:, REFERENCE_PERTURBATION_INDEX].astype(float)
        similarities.append(
            pd.DataFrame({"architecture": architecture, "epoch": epochs, "cosine": cosines})
        )
        training_errors[architecture] = model.card.get_metric("Training error").value
    return GradientHistory(pd.concat(layers), pd.concat(similarities), training_errors)


def compute_growth_endpoints(history: GradientHistory, architecture: str) -> tuple[float, float]:
    """Return `compute_log_gradient_growth` at the first and the last epoch of one network."""
    layers = history.layers[history.layers["architecture"] == architecture]
    epochs = layers["epoch"]
    return (
        compute_log_gradient_growth(layers[epochs == epochs.min()]),
        compute_log_gradient_growth(layers[epochs == epochs.max()]),
    )
