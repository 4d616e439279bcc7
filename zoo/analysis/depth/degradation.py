"""Learning curves by depth, grouped so that only runs with equal hyperparameters are compared."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ...artifacts.card import Card
from ...model import Model
from .architectures import PLAIN, RESIDUAL, get_architecture, get_depth

type Hyperparameters = frozenset[tuple[str, object]]  # all settings but `depth` and `residual`

TRAINING, EVALUATION = "training", "evaluation"
# CIFAR-10 test error (%) by architecture and depth, after 182 epochs (He et al. 2015).
PUBLISHED_ERRORS = {
    RESIDUAL: {20: 8.75, 32: 7.51, 56: 6.97, 110: 6.43, 1202: 7.93},
    PLAIN: {20: 9.5, 32: 10.0, 56: 13.5},  # read from the paper's curves
}
PUBLISHED_ERROR_TOLERANCE = 1.1  # ratio


@dataclass(frozen=True)
class LearningCurve:
    """The errors of one run, in percent.

    Attributes:
        history: Columns `epoch`, `TRAINING` and `EVALUATION`.
        final_errors: By `TRAINING` and `EVALUATION`, on images without augmentation.
    """

    architecture: str
    depth: int
    history: pd.DataFrame
    final_errors: Mapping[str, float]

    @property
    def published_error(self) -> float | None:
        """The paper's test error for this architecture and depth, if it reports one."""
        return PUBLISHED_ERRORS[self.architecture].get(self.depth)


@dataclass(frozen=True)
class RunGroup:
    """Runs that differ only in depth and architecture.

    Attributes:
        cards: Of the runs that exported a model.
        uses_validation_split: Whether the `EVALUATION` curves use it, and not the test split.
    """

    curves: tuple[LearningCurve, ...]
    cards: tuple[Card, ...]
    hyperparameters: Hyperparameters
    uses_validation_split: bool


def group_runs(models: Iterable[Model]) -> dict[str, RunGroup]:
    """Group `models` by hyperparameters, under names such as "45 epochs".

    The longest schedule comes first, but groups with fewer than two plain networks come last,
    because they cannot show degradation.
    """
    members: defaultdict[Hyperparameters, list[Model]] = defaultdict(list)
    for model in sorted(models, key=lambda model: -model.card.training.epochs):
        members[_get_hyperparameters(model.card.training.settings)].append(model)
    groups: dict[str, RunGroup] = {}
    for hyperparameters, group_models in members.items():
        first_card = group_models[0].card
        name = f"{first_card.training.epochs} epochs"
        if name in groups:
            name += f", as {first_card.name}"
        groups[name] = RunGroup(
            tuple(_read_learning_curve(model) for model in group_models),
            tuple(model.card for model in group_models),
            hyperparameters,
            bool(first_card.training.settings["held_out"]),
        )
    return dict(sorted(groups.items(), key=lambda item: _count_plain_runs(item[1]) < 2))


def add_study_runs(group: RunGroup, runs: pd.DataFrame, history: pd.DataFrame) -> RunGroup:
    """Add the runs that match `group`, from the `runs` and `history` of the `very-deep` study.

    A run is skipped if `group` already has its architecture and depth.
    """
    existing = {(curve.architecture, curve.depth) for curve in group.curves}
    curves = list(group.curves)
    for run in runs.to_dict("records"):
        settings = {str(key): value for key, value in run.items()}
        key = get_architecture(settings), get_depth(settings)
        if _get_hyperparameters(settings) == group.hyperparameters and key not in existing:
            rows = history[history["residual"] == settings["residual"]]
            curves.append(create_study_curve(*key, rows))
    return replace(group, curves=tuple(curves))


def create_study_curve(architecture: str, depth: int, history: pd.DataFrame) -> LearningCurve:
    """Return the curve of one run, from its rows of a study's table `history`."""
    last_row = history.iloc[-1]
    final_errors = {TRAINING: last_row["seen_error"], EVALUATION: last_row["test_error"]}
    return LearningCurve(architecture, depth, _select_error_columns(history), final_errors)


def find_underperforming_depths(curves: Iterable[LearningCurve]) -> list[int]:
    """Return the depths of plain `curves` that exceed the published error beyond the tolerance."""
    return [
        curve.depth
        for curve in curves
        if curve.architecture == PLAIN
        and curve.published_error is not None
        and curve.final_errors[EVALUATION] > PUBLISHED_ERROR_TOLERANCE * curve.published_error
    ]


def select_deepest_curves(group: RunGroup) -> list[LearningCurve]:
    """Return the curves of `group` that have its maximum depth."""
    max_depth = max(curve.depth for curve in group.curves)
    return [curve for curve in group.curves if curve.depth == max_depth]


def find_best_comparable_curve(groups: Iterable[RunGroup]) -> LearningCurve:
    """Return the curve in `groups` with the lowest final error that has a published counterpart."""
    curves = (curve for group in groups for curve in group.curves)
    return min(
        (curve for curve in curves if curve.published_error is not None),
        key=lambda curve: curve.final_errors[EVALUATION],
    )


def _get_hyperparameters(settings: Mapping[str, object]) -> Hyperparameters:
    return frozenset(item for item in settings.items() if item[0] not in ("depth", "residual"))


def _count_plain_runs(group: RunGroup) -> int:
    return sum(curve.architecture == PLAIN for curve in group.curves)


def _select_error_columns(history: pd.DataFrame) -> pd.DataFrame:
    names = {"train_error": TRAINING, "test_error": EVALUATION, "validation_error": EVALUATION}
    return history.rename(columns=names)[["epoch", TRAINING, EVALUATION]].dropna()


def _read_learning_curve(model: Model) -> LearningCurve:
    card = model.card
    return LearningCurve(
        get_architecture(card.training.settings),
        get_depth(card.training.settings),
        _select_error_columns(pd.DataFrame(model.history())),
        {
            TRAINING: card.get_metric("Training error").value,
            EVALUATION: card.get_metric("Test error").value,
        },
    )
