import pandas as pd
import pytest

import zoo
from zoo.analysis.energy import collapse
from zoo.analysis.energy.collapse import FailureMode


def create_runs(statuses, architecture="free-form", loss="hinge", **overrides):
    columns = {
        "model": f"ebm-{architecture}-{loss}",
        "architecture": architecture,
        "loss": loss,
        "seed": range(len(statuses)),
        "verdict": statuses,
        "gap": -0.01,
        "error_rate": 0.5,
        "first_loss": 2.0,
        "last_loss": 0.5,
        "push_on_mistakes": 1.0,
    }
    return pd.DataFrame(columns | overrides)


@pytest.mark.parametrize(
    ("statuses", "overrides", "expected"),
    [
        (["collapsed", "collapsed"], {"last_loss": 0.0}, FailureMode.COLLAPSE),
        (["collapsed", "stalled"], {"last_loss": 0.0}, FailureMode.TIE),
        (["stalled"], {"push_on_mistakes": 0.001}, FailureMode.SATURATION),
        (["stalled"], {}, FailureMode.SPURIOUS_MINIMUM),
    ],
)
def test_diagnosis_identifies_the_failure_mode(statuses, overrides, expected):
    diagnosis = collapse.diagnose_failure(create_runs(statuses, **overrides))
    assert (diagnosis.mode, diagnosis.max_abs_gap) == (expected, 0.01)


def test_summary_diagnoses_only_the_runs_that_are_not_healthy():
    runs = create_runs(["stalled", "healthy", "healthy"], error_rate=[0.4, 0.0, 0.0])
    summary = collapse.summarize_configuration(runs)
    assert (summary.statuses, summary.run_count) == (("stalled", "healthy", "healthy"), 3)
    assert summary.status_counts == "2 healthy, 1 stalled"
    assert summary.diagnosis.error_rate == 0.4
    assert collapse.summarize_configuration(runs[1:]).diagnosis is None


def test_only_results_that_contradict_the_theory_are_unexpected():
    runs = pd.concat(
        [
            create_runs(["collapsed"], loss="energy"),
            create_runs(["healthy"], "two-tower", "energy"),
            create_runs(["healthy"], "regression", "energy"),
            create_runs(["stalled", "collapsed"], loss="perceptron"),
            create_runs(["healthy", "stalled"], loss="mce"),
            create_runs(["stalled"], loss="cd"),
        ]
    )
    results = collapse.find_unexpected_results(runs)
    assert [(result.architecture, result.loss, result.status_counts) for result in results] == [
        ("two-tower", "energy", "1 healthy"),
        ("free-form", "mce", "1 stalled"),
    ]
    assert collapse.count_reliable_losses(runs) == (7, 7)


def test_the_shipped_study_covers_the_grid():
    summaries = collapse.summarize_grid(zoo.load_study(collapse.STUDY_NAME).table("runs"))
    assert [summary.model_name for summary in summaries] == sorted(zoo.list_models("ebm-*"))
