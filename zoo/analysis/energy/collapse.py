"""The `collapse-verdicts` study, compared with the margin condition of LeCun et al. 2006.

`runs` is the study's table of that name, or a subset of its rows: one row per model and seed.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

import pandas as pd

from ..landscape import format_status_counts

STUDY_NAME = "collapse-verdicts"
CONVERGED_LOSS = 0.01  # below this, the loss counts as zero
SATURATED_GRADIENT = 0.1  # below this dLoss/dE, the loss counts as saturated; a hinge has 1

type Margin = Literal["none", "zero", "m", "positive"]

# The margin of each loss according to the tutorial. "m" is the loss's own margin parameter.
LOSS_MARGINS: dict[str, Margin] = {
    "energy": "none",
    "perceptron": "zero",
    "lvq2": "zero",
    "hinge": "m",
    "square-square": "m",
    "log": "positive",
    "mce": "positive",
    "square-exp": "positive",
    "nll": "positive",
    "mee": "positive",
}


class FailureMode(Enum):
    COLLAPSE = auto()  # the energy is constant
    TIE = auto()  # the loss is zero, with negatives as low as positives
    SATURATION = auto()  # the gradient vanishes on the errors
    SPURIOUS_MINIMUM = auto()  # a minimum at a negative remains, despite a gradient


@dataclass(frozen=True)
class FailureDiagnosis:
    """The failure mode of a group of runs, and the means that support it."""

    mode: FailureMode
    max_abs_gap: float
    initial_loss: float
    final_loss: float
    error_rate: float
    gradient_on_errors: float  # dLoss/dE at the positives of the inputs that are inferred wrongly


@dataclass(frozen=True)
class UnexpectedResult:
    architecture: str
    loss: str
    status_counts: str  # of the unexpected runs only
    diagnosis: FailureDiagnosis


@dataclass(frozen=True)
class ConfigurationSummary:
    model_name: str
    architecture: str
    loss: str
    run_count: int
    statuses: tuple[str, ...]  # by ascending seed; the first is that of the bundled model
    status_counts: str  # such as "3 healthy, 2 stalled"
    diagnosis: FailureDiagnosis | None  # of the runs that are not healthy, if there are any


def get_expected_statuses(architecture: str, loss: str) -> tuple[str, ...]:
    """Return the collapse statuses that the theory allows. `loss` is a key of `LOSS_MARGINS`."""
    margin = LOSS_MARGINS[loss]
    if architecture == "regression" or margin in ("m", "positive"):
        return ("healthy",)
    return ("collapsed",) if margin == "none" else ("healthy", "stalled", "collapsed")


def select_grid_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the runs of the tutorial's losses, without those that sample their negatives."""
    return runs[runs["loss"].isin(LOSS_MARGINS)]


def diagnose_failure(runs: pd.DataFrame) -> FailureDiagnosis:
    """Classify why `runs`, of which there is at least one, did not meet expectations."""
    gradient_on_errors = float(runs["push_on_mistakes"].mean())
    if (runs["verdict"] == "collapsed").all():
        mode = FailureMode.COLLAPSE
    elif runs["last_loss"].abs().max() < CONVERGED_LOSS:
        mode = FailureMode.TIE
    elif gradient_on_errors < SATURATED_GRADIENT:
        mode = FailureMode.SATURATION
    else:
        mode = FailureMode.SPURIOUS_MINIMUM
    return FailureDiagnosis(
        mode=mode,
        max_abs_gap=float(runs["gap"].abs().max()),
        initial_loss=float(runs["first_loss"].mean()),
        final_loss=float(runs["last_loss"].mean()),
        error_rate=float(runs["error_rate"].mean()),
        gradient_on_errors=gradient_on_errors,
    )


def select_model_runs(runs: pd.DataFrame, model_name: str) -> pd.DataFrame:
    return runs[runs["model"] == model_name]


def summarize_configuration(runs: pd.DataFrame) -> ConfigurationSummary:
    """Summarize `runs`, which are the seeds of one model."""
    model_name, architecture, loss = runs[["model", "architecture", "loss"]].to_numpy()[0]
    failed_runs = runs[runs["verdict"] != "healthy"]
    return ConfigurationSummary(
        model_name=model_name,
        architecture=architecture,
        loss=loss,
        run_count=len(runs),
        statuses=tuple(runs.sort_values("seed")["verdict"]),
        status_counts=format_status_counts(runs["verdict"]),
        diagnosis=diagnose_failure(failed_runs) if len(failed_runs) else None,
    )


def summarize_grid(runs: pd.DataFrame) -> list[ConfigurationSummary]:
    """Summarize each configuration of the architecture-by-loss grid."""
    return [summarize_configuration(group) for _, group in select_grid_runs(runs).groupby("model")]


def find_unexpected_results(runs: pd.DataFrame) -> list[UnexpectedResult]:
    """Return the configurations of the grid in which some run contradicts the theory."""
    results = []
    for keys, group in select_grid_runs(runs).groupby(["architecture", "loss"], sort=False):
        architecture, loss = map(str, keys)
        unexpected = group[~group["verdict"].isin(get_expected_statuses(architecture, loss))]
        if len(unexpected):
            status_counts = format_status_counts(unexpected["verdict"])
            diagnosis = diagnose_failure(unexpected)
            results.append(UnexpectedResult(architecture, loss, status_counts, diagnosis))
    return results


def count_reliable_losses(runs: pd.DataFrame) -> tuple[int, int]:
    """Count the losses that are healthy in every run: (as measured, as the theory predicts)."""
    failed_losses = set(runs["loss"][runs["verdict"] != "healthy"])
    predicted = [get_expected_statuses("free-form", loss) == ("healthy",) for loss in LOSS_MARGINS]
    return len(LOSS_MARGINS.keys() - failed_losses), sum(predicted)
