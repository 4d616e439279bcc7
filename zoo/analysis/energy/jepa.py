"""Collapse in the JEPA encoders: PCA projections, spectra, nearest neighbors and linear probes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...array_types import Pixels
from ...model import Model
from ...tasks.embedder import Embedder
from ..embeddings import find_nearest_neighbors

STUDY_NAME = "jepa-probes"


@dataclass(frozen=True)
class EmbeddingSummary:
    """The state of one encoder at the end of training."""

    prediction_error: float  # on the validation split
    total_std: float  # of the L2-normalized test embeddings
    effective_dimension: float
    embedding_dim: int


def summarize_embeddings(model: Model) -> EmbeddingSummary:
    """Read the final metrics of a JEPA model from its card and history."""
    return EmbeddingSummary(
        prediction_error=model.history()[-1]["validation_prediction_error"],
        total_std=model.card.get_metric("Spread").value,
        effective_dimension=model.card.get_metric("Effective dimension").value,
        embedding_dim=int(model.card.get_entry("embed").outputs[0].shape[1]),
    )


def find_lowest_error(summaries: Mapping[str, EmbeddingSummary]) -> str:
    """Return the key of the summary with the lowest prediction error."""
    return min(summaries, key=lambda name: summaries[name].prediction_error)


def tabulate_projections(model: Model) -> pd.DataFrame:
    """Return the recorded PCA projections, with the columns x, y, frame and label."""
    recording = model.recording()
    projections = recording["cloud"].astype(np.float32)  # (frames, samples, 2)
    frame_count, sample_count, _ = projections.shape
    return pd.DataFrame(projections.reshape(-1, 2), columns=["x", "y"]).assign(
        frame=np.arange(frame_count, dtype=np.int16).repeat(sample_count),
        label=np.array(model.card.labels)[recording["classes"].astype(int).ravel()],
    )


def tabulate_histories(models: Mapping[str, Model]) -> pd.DataFrame:
    """Concatenate the histories, adding the columns frame and method (the key in `models`)."""
    return pd.concat(
        pd.DataFrame(model.history()).reset_index(names="frame").assign(method=method)
        for method, model in models.items()
    )


def tabulate_spectra(models: Mapping[str, Model]) -> pd.DataFrame:
    """Return the recorded spectra, with the columns frame, component (from 1), std and method."""
    return pd.concat(
        pd.DataFrame(10 ** model.recording()["log_spectrum"].astype(np.float32))
        .rename(columns=lambda index: index + 1)
        .reset_index(names="frame")
        .melt("frame", var_name="component", value_name="std")
        .astype({"component": int})
        .assign(method=method)
        for method, model in models.items()
    )


@dataclass(frozen=True)
class Retrieval:
    neighbor_indices: NDArray[np.intp]  # nearest first, without the query
    same_class_count: int  # of those neighbors
    max_distance: float  # from the query to any image, between L2-normalized embeddings


def retrieve_neighbors(
    model: Embedder, images: Pixels, labels: NDArray[Any], query_index: int, neighbor_count: int
) -> Retrieval:
    """Find the `neighbor_count` of `images` (N, H, W) nearest to the one at `query_index`."""
    indices, distances = find_nearest_neighbors(model.embed(images), query_index)
    neighbor_indices = indices[:neighbor_count]
    same_class_count = int((labels[neighbor_indices] == labels[query_index]).sum())
    return Retrieval(neighbor_indices, same_class_count, float(distances[-1]))


@dataclass(frozen=True)
class ProbeComparison:
    accuracies: Mapping[str, float]  # in percent, by the name of the features
    best_model: str
    best_baseline: str

    @property
    def gain(self) -> float:
        """Of the best model over the best baseline, in percentage points."""
        return self.accuracies[self.best_model] - self.accuracies[self.best_baseline]


def compare_probes(probes: pd.DataFrame, model_names: Collection[str]) -> ProbeComparison:
    """Compare the rows of the study's `probes` table that are in `model_names` with the others."""
    accuracies: dict[str, float] = dict(zip(probes["features"], probes["accuracy"], strict=True))
    ranking = sorted(accuracies, key=accuracies.__getitem__, reverse=True)
    return ProbeComparison(
        accuracies=accuracies,
        best_model=next(name for name in ranking if name in model_names),
        best_baseline=next(name for name in ranking if name not in model_names),
    )
