"""The text on the 1,202-layer study follows its data."""

import pandas as pd
import pytest

from zoo.analysis.depth.thousand_layers import summarize_thousand_layers

NETWORKS = (110, True), (1202, False), (1202, True)


def describe_runs(plain_errors, residual_errors, log_gradient=70.0):
    """Each of the errors is (training, test), or None for a run that diverged."""
    outcomes = dict(zip(NETWORKS, [(15, 20), plain_errors, residual_errors], strict=True))
    runs = pd.DataFrame(
        [(*network, 8, errors is None) for network, errors in outcomes.items()],
        columns=["depth", "residual", "epochs", "diverged"],
    )
    history = pd.DataFrame(
        [(*network, 8, 50, *errors) for network, errors in outcomes.items() if errors],
        columns=["depth", "residual", "epoch", "train_error", "seen_error", "test_error"],
    )
    layers = pd.DataFrame(
        [(1202, False, True, 1, log_gradient), (1202, True, False, 1, 99.0)],
        columns=["depth", "residual", "batch_norm", "layer", "weight_gradient"],
    )
    return summarize_thousand_layers(runs, history, layers).describe_outcome()


@pytest.mark.parametrize(
    ("plain_errors", "residual_errors", "expected"),
    [
        (None, (21, 24), "first gradient reaches **1e70**"),
        (None, (21, 24), "layers learns: its test error is **24.0 %** after 8 epochs"),
        (None, (21, 24), "worse than 110 layers (20.0 %), on training data too"),
        (None, (10, 24), "it overfits"),
        (None, (10, 19), "no worse than 110 layers"),
        (None, (90, 90), "residual network of 1,202 layers does not learn"),
        (None, None, "residual network of 1,202 layers diverged: its loss became NaN"),
        ((20, 25), (21, 24), "The plain network is no worse"),
        ((20, 25), None, "The plain network is no worse"),
    ],
)
def test_text_states_the_outcome(plain_errors, residual_errors, expected):
    assert expected in describe_runs(plain_errors, residual_errors)


def test_finite_gradient_is_not_called_an_overflow():
    assert "overflows" not in describe_runs(None, (21, 24), log_gradient=30.0)
