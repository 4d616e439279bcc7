"""The Gibbs distribution of an energy, over a continuous output and over classes."""

import math

import altair as alt
import pandas as pd

from zoo.analysis.energy.gibbs import GibbsSlice, compute_class_energies, compute_gibbs_slice
from zoo.analysis.energy.surfaces import CANDIDATES
from zoo.analysis.landscape import Y_RANGE
from zoo.tasks import EnergyModel

from ... import charts, controls, palette, provenance
from ...formatting import escape_markdown
from ...view import View, ViewResult
from . import heatmaps, widgets

NLL_LOSS, PERCEPTRON_LOSS = "NLL loss", "Perceptron loss"
LOSS_COLORS = {NLL_LOSS: palette.MODEL, PERCEPTRON_LOSS: palette.REFERENCE}
MIN_EXPONENT = -700  # exp underflows in float64 soon below this


def render_gibbs_distribution() -> ViewResult:
    model = controls.render_model_selectbox("energy", EnergyModel, "landscape-fork")
    x, beta = widgets.render_input_slider(), widgets.render_beta_slider()
    observed_y = controls.render_slider("Observed output y", "y", *Y_RANGE, 0.05, 0.05)
    result, source = provenance.run_timed(
        lambda: compute_gibbs_slice(model, x, observed_y, beta, widgets.BETAS), model
    )
    chart = alt.hconcat(_create_density_chart(result, observed_y), _create_loss_chart(result, beta))
    return ViewResult(
        chart.resolve_scale(color="independent"),
        f"At β = {beta:g} the partition function, the area under exp(−βE), is "
        f"**Z = {_format_exponential(result.log_partition)}**, and dividing by it gives a "
        "distribution. As β grows, the probability concentrates on the global minimum. The "
        f"negative log-likelihood (NLL) loss, now {result.nll_losses[beta]:.2f}, then approaches "
        f"the perceptron loss, {result.perceptron_loss:.2f}, which compares only with that "
        "minimum.",
        source,
    )


def _format_exponential(exponent: float) -> str:
    return f"{math.exp(exponent):.3g}" if exponent > MIN_EXPONENT else f"exp({exponent:.0f})"


def _create_density_chart(result: GibbsSlice, observed_y: float) -> alt.VConcatChart:
    density = (
        alt.Chart(pd.DataFrame({"y": CANDIDATES, "density": result.density}))
        .mark_area(color=palette.MODEL, opacity=0.8)
        .encode(heatmaps.encode_slice_axis(), alt.Y("density", title="Gibbs density"))
    )
    observation = (
        alt.Chart(pd.DataFrame({"y": [observed_y]}))
        .mark_rule(color=palette.SELECTED, strokeWidth=2)
        .encode(heatmaps.encode_slice_axis())
    )
    panels = heatmaps.create_slice_chart(result.energies), density
    return alt.vconcat(
        *((panel + observation).properties(width=400, height=160) for panel in panels)
    )


def _create_loss_chart(result: GibbsSlice, selected_beta: float) -> alt.LayerChart:
    table = pd.DataFrame(
        {"beta": beta, "loss": loss, "kind": kind, "is_selected": beta == selected_beta}
        for beta, nll_loss in result.nll_losses.items()
        for kind, loss in ((NLL_LOSS, nll_loss), (PERCEPTRON_LOSS, result.perceptron_loss))
    )
    base = alt.Chart(table, width=360, height=360).encode(
        alt.X("beta", title="Inverse temperature β")
        .scale(type="log", nice=False)
        .axis(values=[0.1, 1, 10, 100], format="~g"),
        alt.Y("loss", title="Loss of the observed output"),
        charts.encode_color("kind", LOSS_COLORS),
    )
    selection = base.transform_filter("datum.is_selected").mark_circle(size=160, opacity=1)
    return base.mark_line() + selection


def render_classifier_energies() -> ViewResult:
    model = controls.render_small_classifier_selectbox("resnet-20")
    images, beta = controls.render_photo_input(model, "ship"), widgets.render_beta_slider()
    result, source = provenance.run_timed(
        lambda: compute_class_energies(model, images, beta), model
    )
    labels = model.card.labels
    table = pd.DataFrame({"name": labels, "energy": result.energies})
    energy_bars = (
        alt.Chart(charts.add_row_index(table), width=230, height=360)
        .mark_bar(color=palette.REFERENCE)
        .encode(alt.X("energy", title="Energy"), alt.Y("name", sort=charts.ROW_ORDER, title=None))
        .properties(title=charts.create_title("Energy of each class"))
    )
    probability_bars = charts.create_probability_bars(labels, result.probabilities, palette.MODEL)
    return ViewResult(
        alt.hconcat(
            charts.create_image(images[0], 6, "Input x"),
            energy_bars,
            probability_bars.properties(width=230, height=360)
            + charts.create_dynamic_title(f"Gibbs distribution at β = {beta:g}"),
        ),
        "Negated logits are energies: the minimum is at "
        f"**{escape_markdown(result.predicted_label)}**. They are shifted here to start at zero, "
        "which changes no probability. At β = 1 their Gibbs distribution is the network's "
        f"softmax: the two differ by at most {result.max_softmax_difference:.0e}. "
        f"{model.class_notice}",
        source,
    )


MATHEMATICS = r"""
$$p(y \mid x) = \frac{e^{-\beta E(x, y)}}{Z}, \qquad Z = \int e^{-\beta E(x, y)} \, dy$$

The negative log-likelihood loss is $E(x, y) + \tfrac1\beta \log Z$. As $\beta \to \infty$, the
second term tends to $-\min_y E(x, y)$, which leaves the perceptron loss. Over classes, the
integral is a sum.
"""
CODE = (
    "zoo/analysis/landscape.py::compute_free_energy",
    "zoo/analysis/landscape.py::compute_gibbs_distribution",
)
DISTRIBUTION_VIEW = View(
    "Probabilities",
    "Gibbs distribution",
    "Energies become probabilities, at the cost of a partition function",
    render_gibbs_distribution,
    MATHEMATICS,
    CODE,
)
CLASSIFIER_VIEW = View(
    "A classifier",
    "Classifier as an EBM",
    "Every classifier is an energy-based model",
    render_classifier_energies,
    MATHEMATICS,
    CODE,
)
