"""A character-level Transformer, trained with and without skip connections."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class FinalLosses:
    """The final validation losses, in bits per character, of two networks with `depth` layers."""

    depth: int
    with_skips: float
    without_skips: float


def compare_final_losses(history: pd.DataFrame) -> list[FinalLosses]:
    """Summarize the `history` table of the `transformer-skips` study, shallowest first."""
    losses = history.groupby(["depth", "residual"])["validation_loss"].last()
    return [
        FinalLosses(depth, float(losses[depth, True]), float(losses[depth, False]))
        for depth in sorted(set(history["depth"]))
    ]
