"""The results of the `thousand-layers` study, and the sentences that state them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .architectures import PLAIN, RESIDUAL, add_architecture_column
from .degradation import EVALUATION, TRAINING, LearningCurve, create_study_curve

LOG10_FLOAT32_MAX = float(np.log10(np.finfo(np.float32).max))  # bfloat16 has the same range
MAX_LEARNING_ERROR = 80  # in percent; chance is 90 on CIFAR-10


@dataclass(frozen=True)
class ThousandLayerResult:
    """The runs of the study, which share a budget of `epochs`.

    Attributes:
        curves: Of the runs that finished, shallowest first.
        diverged: The architecture and depth of each run whose loss became NaN or infinite.
        gradients: For the deepest networks before training, the columns `architecture`, `layer`
            and `weight_gradient` (log10).
    """

    epochs: int
    max_depth: int
    curves: tuple[LearningCurve, ...]
    diverged: tuple[tuple[str, int], ...]
    gradients: pd.DataFrame

    def describe_outcome(self) -> str:
        """Return Markdown that compares the deepest networks with each other and with the rest."""
        sentences = [self._describe_divergence(*run) for run in self.diverged]
        for curve in self.curves:
            if curve.depth == self.max_depth:
                sentences.append(self._describe_curve(curve))
        return " ".join([*sentences, *self._compare_depths(), *self._find_contradiction()])

    def _describe_divergence(self, architecture: str, depth: int) -> str:
        sentence = f"The {architecture.lower()} network of {depth:,} layers diverged"
        peak = self.gradients.loc[self.gradients["architecture"] == architecture, "weight_gradient"]
        if depth < self.max_depth or not peak.max() > LOG10_FLOAT32_MAX:
            return f"{sentence}: its loss became NaN or infinite."
        return f"{sentence}: its first gradient reaches **1e{peak.max():.0f}**, which overflows."

    def _describe_curve(self, curve: LearningCurve) -> str:
        error = curve.final_errors[EVALUATION]
        outcome = "learns" if error < MAX_LEARNING_ERROR else "does not learn"
        return (
            f"The {curve.architecture.lower()} network of {curve.depth:,} layers {outcome}: its "
            f"test error is **{error:.1f} %** after {self.epochs} epochs."
        )

    def _select_curves(self, architecture: str) -> Sequence[LearningCurve]:
        return [curve for curve in self.curves if curve.architecture == architecture]

    def _compare_depths(self) -> list[str]:
        if len(curves := self._select_curves(RESIDUAL)) < 2:
            return []
        shallow, deep = curves[0].final_errors, curves[-1].final_errors
        baseline = f"{curves[0].depth:,} layers ({shallow[EVALUATION]:.1f} %)"
        if deep[EVALUATION] <= shallow[EVALUATION]:
            return [f"That is no worse than {baseline}."]
        if deep[TRAINING] <= shallow[TRAINING]:
            return [f"That is worse than {baseline}, but not on training data: it overfits."]
        return [
            f"That is worse than {baseline}, on training data too, so on this budget skip "
            "connections do not remove all degradation."
        ]

    def _find_contradiction(self) -> list[str]:
        errors = {
            curve.architecture: curve.final_errors[TRAINING]
            for curve in self.curves
            if curve.depth == self.max_depth
        }
        if PLAIN in errors and errors[PLAIN] <= errors.get(RESIDUAL, np.inf):
            return ["The plain network is no worse than the residual one, unlike in the paper."]
        return []


def summarize_thousand_layers(
    runs: pd.DataFrame, history: pd.DataFrame, initial_layers: pd.DataFrame
) -> ThousandLayerResult:
    """Combine the study's `runs` and `history` with the table `layers` of `at-the-start`."""
    runs = add_architecture_column(runs).sort_values(["depth", "architecture"])
    history, max_depth = add_architecture_column(history), int(runs["depth"].max())
    curves, diverged = [], []
    for run in runs.to_dict("records"):
        architecture, depth = str(run["architecture"]), int(run["depth"])
        if run["diverged"]:
            diverged.append((architecture, depth))
        else:
            rows = history[(history["depth"] == depth) & (history["architecture"] == architecture)]
            curves.append(create_study_curve(architecture, depth, rows))
    deepest = initial_layers[(initial_layers["depth"] == max_depth) & initial_layers["batch_norm"]]
    gradients = add_architecture_column(deepest)[["architecture", "layer", "weight_gradient"]]
    epochs = int(runs["epochs"].max())
    return ThousandLayerResult(epochs, max_depth, tuple(curves), tuple(diverged), gradients)
