"""A replay of the magnitude of each block's branch F(x), next to that of its input x."""

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.depth.residuals import BlockMagnitudes, read_block_magnitudes
from zoo.artifacts.card import RECORDING_FILE

from ... import charts, model_cache, palette, provenance
from ...components.player import CURRENT_FRAME, add_frame_parameter
from ...view import View, ViewResult
from .common import (
    ARCHITECTURE_COLORS,
    BLOCK_CODE,
    BLOCK_MATHEMATICS,
    describe_missing_counterpart,
    render_pair_selectbox,
)

INPUT, BRANCH = "block input x", "branch output F(x)"


def render_residuals() -> ViewResult:
    _, pair = render_pair_selectbox(RECORDING_FILE)
    models = {
        architecture: model_cache.load_recorded_model(card.name)
        for architecture, card in pair.items()
    }

    epochs = [record["epoch"] for record in next(iter(models.values())).history()]
    magnitudes = {
        architecture: read_block_magnitudes(model, len(epochs))
        for architecture, model in models.items()
    }

    height = 330 if len(pair) == 1 else 140
    panels = [_plot_magnitudes(*item).properties(height=height) for item in magnitudes.items()]
    return ViewResult(
        add_frame_parameter(
            alt.vconcat(*panels).resolve_scale(color="independent", xOffset="independent"),
            len(epochs),
        ),
        " ".join(_describe_magnitudes(*item) for item in magnitudes.items())
        + " A residual block adds F(x) to x, and a plain block replaces x with it. At "
        f"initialization, every F(x) has magnitude 1.{describe_missing_counterpart(pair)}",
        provenance.describe_training(*pair.values()),
        frame_captions=[f"Epoch {epoch:.3g}" for epoch in epochs],
    )


def _plot_magnitudes(architecture: str, magnitudes: BlockMagnitudes) -> alt.Chart:
    frames, blocks = np.indices(magnitudes.branch_rms.shape).reshape(2, -1)
    table = pd.concat(
        pd.DataFrame({"frame": frames, "block": blocks, "rms": rms.ravel(), "tensor": tensor})
        for tensor, rms in ((INPUT, magnitudes.shortcut_rms), (BRANCH, magnitudes.branch_rms))
    )
    colors = {INPUT: palette.REFERENCE, BRANCH: ARCHITECTURE_COLORS[architecture]}
    return (
        alt.Chart(table.round(3), width=820)
        .mark_bar()
        .encode(
            alt.X("block:O", title=f"Block of the {architecture.lower()} network").axis(
                labelAngle=0
            ),
            alt.XOffset("tensor:N", sort=list(colors)),
            alt.Y("rms:Q", title="Root mean square").axis(tickCount=4),
            charts.encode_color("tensor", colors),
            tooltip=["block:O", "tensor:N", "rms:Q"],
        )
        .transform_filter(CURRENT_FRAME)
    )


def _describe_magnitudes(architecture: str, magnitudes: BlockMagnitudes) -> str:
    return (
        f"In the trained {architecture.lower()} network, the median F(x) is "
        f"**{magnitudes.median_ratio:.2f} times** as large as x, and F(x) is smaller than x in "
        f"{magnitudes.small_branch_count} of {magnitudes.block_count} blocks."
    )


VIEW = View(
    id="Corrections",
    label="Residuals",
    title="A residual block learns a correction to its input",
    render=render_residuals,
    mathematics=BLOCK_MATHEMATICS,
    code=(BLOCK_CODE,),
)
