"""Captions that say whether a result was recorded or computed, and by what."""

import time
from collections.abc import Callable

from zoo import Card, Model
from zoo.studies import StudyResult

from .backend import BACKEND_LABELS
from .formatting import escape_markdown, format_duration


def run_timed[T](compute: Callable[[], T], *models: Model, runtime: str = "") -> tuple[T, str]:
    """Return the result of `compute()`, and a caption with `models`, the runtime and the duration.

    `runtime` defaults to the backend of the first model.
    """
    start_time = time.perf_counter()
    result = compute()
    return result, describe_computation(time.perf_counter() - start_time, *models, runtime=runtime)


def describe_computation(seconds: float, *models: Model, runtime: str = "") -> str:
    """Return the caption of `run_timed`, for a result that took `seconds` to compute."""
    names = escape_markdown(" and ".join(model.card.name for model in models))
    subject = names if len(models) <= 2 else f"{len(models)} models"
    runtime = runtime or BACKEND_LABELS[models[0].backend.name]
    return f"Computed just now by {subject} on {runtime}, in {format_duration(seconds)}."


def describe_training(*cards: Card) -> str:
    """Return the caption of a result that was recorded while training the models of `cards`."""
    if not any(card.training.steps for card in cards):
        return "The weights are imported, so there is no record of their training."
    duration = format_duration(sum(card.training.seconds for card in cards))
    names = escape_markdown(", ".join(card.name for card in cards))
    hardware = escape_markdown("; ".join(dict.fromkeys(card.training.hardware for card in cards)))
    return f"Recorded while training {names} ({duration} on {hardware})."


def describe_study(study: StudyResult) -> str:
    """Return the caption of a result from `study`. It names any models that changed afterwards."""
    stale_names = escape_markdown(", ".join(study.find_stale_models()))
    warning = f" Models have changed since: {stale_names}." if stale_names else ""
    return f"Recorded by `{study.card.command}`. {escape_markdown(study.card.method)}{warning}"
