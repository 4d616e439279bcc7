"""An energy with a latent variable, and its free energy."""

import altair as alt
import pandas as pd

from zoo import Model
from zoo.analysis.energy.latent import LatentSlice, compute_latent_slice
from zoo.analysis.energy.surfaces import CANDIDATES, load_data_points

from ... import charts, controls, palette, provenance
from ...view import View, ViewResult
from . import heatmaps, widgets

CHART_HEIGHT = 350
PER_LATENT, MINIMUM, FREE_ENERGY = "One value of z", "Minimum over z", "Free energy"
CURVE_COLORS = {
    PER_LATENT: palette.REFERENCE,
    MINIMUM: palette.POSITIVE,
    FREE_ENERGY: palette.MODEL,
}


def render_latent_energy() -> ViewResult:
    model = controls.render_model_selectbox("latent-energy", Model)
    x, beta = widgets.render_input_slider(), widgets.render_beta_slider()
    result, source = provenance.run_timed(lambda: compute_latent_slice(model, x, beta), model)
    heatmap = heatmaps.create_energy_heatmap(
        result.free_energy_surface, load_data_points(model), CHART_HEIGHT
    )
    chart = alt.hconcat(heatmap + heatmaps.create_slice_marker(x), _create_slice_chart(result))
    noun = "local minimum" if result.local_minimum_count == 1 else "local minima"
    return ViewResult(
        chart.resolve_scale(fill="independent", color="independent"),
        f"Each of the {result.energies.shape[1]} values of z gives one parabola, and the minimum "
        "over z keeps them all. The free energy, which the heatmap shows, is a soft minimum: at "
        f"β = {beta:g} it has **{result.local_minimum_count} {noun}** in this slice. Lower β, and "
        "they merge into one. Raise it, and the free energy converges to the minimum over z.",
        source,
    )


def _create_slice_chart(result: LatentSlice) -> alt.Chart:
    curves = [
        *((PER_LATENT, energies) for energies in result.energies.T),
        (MINIMUM, result.minimum),
        (FREE_ENERGY, result.free_energy),
    ]
    table = pd.concat(
        pd.DataFrame({"y": CANDIDATES, "energy": energies, "kind": kind, "curve": index})
        for index, (kind, energies) in enumerate(curves)
    )
    return (
        alt.Chart(table, width=400, height=CHART_HEIGHT)
        .mark_line(clip=True)
        .encode(
            heatmaps.encode_slice_axis(),
            alt.Y("energy", title="Energy").scale(domain=(0, heatmaps.MAX_ENERGY)),
            charts.encode_color("kind", CURVE_COLORS),
            alt.StrokeDash("kind:N", legend=None).scale(
                domain=list(CURVE_COLORS), range=[[3, 3], [1, 0], [1, 0]]
            ),
            detail="curve:N",
        )
    )


VIEW = View(
    "Latent variables",
    "Latent variables",
    "A latent variable lets one input have several correct outputs",
    render_latent_energy,
    r"$$E(x, y, z) = \frac{(y - g_z(x))^2}{\varepsilon^2}, \qquad F_\beta(x, y) = "
    r"-\frac1\beta \log \operatorname{mean}_z e^{-\beta E(x, y, z)}$$"
    "\n\n"
    r"$F_\beta$ ranges from the mean over $z$ at $\beta \to 0$ to the minimum at $\beta \to "
    r"\infty$.",
    ("zoo/networks/energy/latent.py::LatentEnergy.forward",),
)
