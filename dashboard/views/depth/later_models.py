"""Skip connections beyond CIFAR-10: published ImageNet results, and a small Transformer."""

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.depth.transformer_skips import compare_final_losses

from ... import charts, palette, provenance, study_cache
from ...view import View, ViewResult
from .common import BLOCK_MATHEMATICS

STUDY = "transformer-skips"
# Network, layer count and top-5 test error in percent.
IMAGENET_RESULTS = (
    ("AlexNet, 2012", 8, 16.4),
    ("VGG, 2014", 19, 7.32),
    ("GoogLeNet, 2014", 22, 6.66),
    ("ResNet, 2015", 152, 3.57),
)
WITHOUT_SKIPS, WITH_SKIPS = "Without skips", "With skips"
SKIP_COLORS = {WITHOUT_SKIPS: palette.NEGATIVE, WITH_SKIPS: palette.POSITIVE}


def render_later_models() -> ViewResult:
    history = study_cache.load_study_table(STUDY, "history")
    unigram_bits = float(study_cache.load_study_table(STUDY, "counts")["bits"].iloc[0])

    final_losses = compare_final_losses(history)

    shallow, deep = final_losses[0], final_losses[-1]
    chart = alt.hconcat(_plot_imagenet_results(), _plot_transformer_losses(history, unigram_bits))
    return ViewResult(
        chart.resolve_scale(color="independent", strokeWidth="independent"),
        "Residual networks of up to 152 layers won the ImageNet challenge of 2015, and a "
        f"Transformer has a skip connection around each sublayer. Ours, with {deep.depth} layers, "
        f"ends at **{deep.with_skips:.2f} bits** per character with them and "
        f"**{deep.without_skips:.2f}** without. With {shallow.depth} layers, the losses are "
        f"{shallow.with_skips:.2f} and {shallow.without_skips:.2f}. The dashed line, at "
        f"{unigram_bits:.2f}, is the unigram baseline.",
        "The left chart is from He et al. 2015 and Krizhevsky et al. 2012. "
        + provenance.describe_study(study_cache.load_study(STUDY)),
    )


def _plot_imagenet_results() -> alt.LayerChart:
    table = pd.DataFrame(IMAGENET_RESULTS, columns=["network", "layers", "error"])
    table["label"] = [f"{error:g} %, {depth} layers" for _, depth, error in IMAGENET_RESULTS]
    bars = charts.create_labeled_bars(
        table,
        "network",
        alt.X("error:Q", title="Top-5 test error (%)").scale(domain=(0, 28)),
        label="label",
        color=palette.REFERENCE,
        bar_size=44,
        font_size=13,
    )
    title = charts.create_title("ImageNet", "Published results of ensembles")
    return bars.properties(width=270, height=330, title=title)


def _plot_transformer_losses(history: pd.DataFrame, unigram_bits: float) -> alt.LayerChart:
    table = history[history["step"] > 0]
    table = table.assign(architecture=np.where(table["residual"], WITH_SKIPS, WITHOUT_SKIPS))
    y = alt.Y("validation_loss:Q", title="Bits per character").scale(zero=False)
    legend = alt.Legend(orient="top", titleOrient="left", symbolStrokeColor=palette.REFERENCE)
    title = charts.create_title("Character-level Transformer", "Our own short run")
    curves = (
        alt.Chart(table, width=420, height=330, title=title)
        .mark_line()
        .encode(
            alt.X("step:Q", title="Step"),
            y,
            charts.encode_color("architecture", SKIP_COLORS),
            alt.StrokeWidth("depth:O", title="Layers", legend=legend).scale(range=(1.5, 4.5)),
            tooltip=["architecture", "depth", alt.Tooltip("validation_loss", format=".2f")],
        )
    )
    baseline = alt.Chart(pd.DataFrame({"validation_loss": [unigram_bits]})).mark_rule(
        strokeDash=[5, 4], color=palette.REFERENCE
    )
    return curves + baseline.encode(y)


VIEW = View(
    id="The legacy",
    label="Later models",
    title="Skip connections made later deep networks trainable",
    render=render_later_models,
    mathematics=BLOCK_MATHEMATICS,
    code=("zoo/networks/depth/char_transformer.py::TransformerBlock.forward",),
    has_controls=False,
)
