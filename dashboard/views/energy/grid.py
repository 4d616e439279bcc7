"""The architecture-by-loss grid, and the training replay of one configuration."""

from collections.abc import Iterable

import altair as alt
import pandas as pd
import streamlit as st
from tabulate import tabulate

from zoo import ZooError
from zoo.analysis.energy import collapse
from zoo.analysis.energy.collapse import (
    LOSS_MARGINS,
    ConfigurationSummary,
    FailureDiagnosis,
    FailureMode,
)
from zoo.analysis.energy.replay import build_replay
from zoo.analysis.energy.surfaces import compute_relative_surface
from zoo.analysis.landscape import FLAT_GAP, HEALTHY_ERROR_RATE
from zoo.tasks import EnergyModel

from ... import charts, model_cache, palette, provenance, study_cache, view_state
from ...caching import call_cached
from ...components.player import add_frame_parameter
from ...formatting import escape_markdown
from ...view import View, ViewResult
from . import heatmaps, replay, widgets
from .formulas import ARCHITECTURE_FORMULAS, LOSS_DEFINITIONS, format_loss_reference

REPLAY_VIEW_ID = "One cell"
TILE_SIZE, ROW_HEIGHT = 98, 140
STATUS_SHAPES = {"healthy": "circle", "stalled": "triangle-up", "collapsed": "square"}
STATUS_DEFINITIONS = (
    "A **healthy** surface (●) has its minima, in dark, along y = x². A **collapsed** one (■) is "
    f"flat: its energy gap is below {FLAT_GAP}. A **stalled** one (▲) is not flat, but its minimum "
    f"is wrong for over {HEALTHY_ERROR_RATE:.0%} of inputs, or its gap is negative."
)


def describe_failure(diagnosis: FailureDiagnosis) -> str:
    """Return a clause, without a capital or a period, that explains `diagnosis`."""
    error_clause = f"the inference error is {diagnosis.error_rate:.0%}"
    match diagnosis.mode:
        case FailureMode.COLLAPSE:
            return (
                f"the energy gap ends at {diagnosis.max_abs_gap:.3f} or less while the loss falls "
                f"from {diagnosis.initial_loss:.2f} to {diagnosis.final_loss:.3f}"
            )
        case FailureMode.TIE:
            return (
                f"{error_clause} although the loss is down to {diagnosis.final_loss:.4f}: "
                "negatives tie with positives, and a tie has no loss"
            )
        case FailureMode.SATURATION:
            return (
                f"{error_clause}, because the loss saturates on its worst errors: its gradient "
                f"there is {diagnosis.gradient_on_errors:.0e}, where that of a hinge is 1"
            )
        case FailureMode.SPURIOUS_MINIMUM:
            return (
                f"a spurious minimum is the lowest at {diagnosis.error_rate:.0%} of inputs when "
                "training ends, although the loss still has a gradient there "
                f"({diagnosis.gradient_on_errors:.2f})"
            )


def render_grid() -> ViewResult:
    study = study_cache.load_study(collapse.STUDY_NAME)
    runs = study_cache.load_study_table(collapse.STUDY_NAME, "runs")
    summaries = collapse.summarize_grid(runs)
    exceptions = "".join(
        f"\n- **{result.architecture} with {result.loss}** ({result.status_counts}): "
        f"{describe_failure(result.diagnosis)}."
        for result in collapse.find_unexpected_results(runs)
    )
    columns = ["architecture", "loss", "seed", "verdict", "gap", "error_rate"]
    outcomes = collapse.select_grid_runs(runs)[columns].rename(columns={"verdict": "status"})
    return ViewResult(
        _create_grid_chart(_tabulate_tiles(summaries), outcomes),
        "Each tile is a trained energy surface over x and y, relative to its minimum at each x. "
        "Its label is the status of that run, and the symbols are the statuses of all seeds. "
        f"{STATUS_DEFINITIONS} Click a tile to replay its training."
        "\n\nThe theory predicts that regression never collapses, that the energy loss "
        "collapses the other two rows, that a zero margin can go either way, and that a positive "
        f"margin prevents collapse. Of these {len(outcomes)} runs, the exceptions are"
        + (f":\n{exceptions}" if exceptions else " none."),
        f"The surfaces and labels are those of seed 0. {provenance.describe_study(study)}",
        on_click=_open_replay,
        table=outcomes,
    )


def _tabulate_tiles(summaries: Iterable[ConfigurationSummary]) -> pd.DataFrame:
    """Return one row per configuration. A model that fails to load gets a warning instead."""
    rows = []
    for summary in summaries:
        try:
            model = model_cache.load_model(summary.model_name, EnergyModel)
            surface = compute_relative_surface(model, x_stride=2, y_stride=2)
        except ZooError as error:
            st.warning(escape_markdown(str(error)))
            continue
        rows.append(
            (
                summary.architecture,
                summary.loss,
                heatmaps.encode_surface_url(surface),
                summary.statuses[0],
                summary.status_counts,
            )
        )
    return pd.DataFrame(rows, columns=["architecture", "loss", "url", "status", "seeds"])


def _create_grid_chart(tiles: pd.DataFrame, outcomes: pd.DataFrame) -> alt.LayerChart:
    loss_axis = alt.Axis(
        orient="top",
        labelAngle=0,
        labelFontSize=13,
        labelPadding=16,
        labelOverlap=False,
        labelFlush=False,
        labelExpr=f"[datum.value, 'margin: ' + {LOSS_MARGINS}[datum.value]]",
    )
    width, height = len(LOSS_MARGINS) * (TILE_SIZE + 8), len(ARCHITECTURE_FORMULAS) * ROW_HEIGHT
    base = alt.Chart(tiles, width=width, height=height).encode(
        alt.X("loss:N", title=None, axis=loss_axis).scale(domain=list(LOSS_MARGINS)),
        alt.Y("architecture:N", title=None)
        .scale(domain=list(ARCHITECTURE_FORMULAS))
        .axis(labelFontSize=13),
    )
    surfaces = (
        base.mark_image(width=TILE_SIZE, height=TILE_SIZE, yOffset=-16, cursor="pointer")
        .encode(url="url:N", tooltip=["architecture", "loss", "seeds"])
        .add_params(alt.selection_point(name="clicked", fields=["architecture", "loss"]))
    )
    statuses = base.mark_text(dy=TILE_SIZE / 2 - 6, fontSize=13, fontWeight="bold").encode(
        charts.encode_color("status", palette.COLLAPSE_STATUS, legend=False), text="status"
    )
    seeds = (
        base.properties(data=outcomes)
        .mark_point(
            filled=True,
            opacity=1,
            size=70,
            xOffset=alt.expr(f"13 * (datum.seed - {outcomes['seed'].mean()})"),
            yOffset=TILE_SIZE / 2 + 9,
        )
        .encode(
            charts.encode_color("status", palette.COLLAPSE_STATUS, legend=False),
            alt.Shape("status:N", legend=None).scale(
                domain=list(STATUS_SHAPES), range=list(STATUS_SHAPES.values())
            ),
            tooltip=["seed", "status"],
        )
    )
    chart = surfaces + statuses + seeds + heatmaps.create_energy_colorbar(200)
    return chart.properties(padding={"top": 12})


def _open_replay(fields: dict[str, str]) -> None:
    view_state.open_view(REPLAY_VIEW_ID, {key: fields[key] for key in ("architecture", "loss")})


def _tabulate_recording(model: EnergyModel) -> dict[str, pd.DataFrame]:
    return replay.tabulate_replay(build_replay(model.recording(), model.history()))


def render_training_replay() -> ViewResult:
    architecture = widgets.render_architecture_selectbox("two-tower")
    loss = widgets.render_loss_selectbox(LOSS_MARGINS, "square-exp")
    model = model_cache.load_recorded_model(f"ebm-{architecture}-{loss}", EnergyModel)
    all_runs = study_cache.load_study_table(collapse.STUDY_NAME, "runs")
    runs = collapse.select_model_runs(all_runs, model.card.name)
    seed_rows = runs[["seed", "verdict", "gap"]].to_numpy().tolist()
    st.markdown(
        f"${LOSS_DEFINITIONS[loss].formula}$\n\nTheoretical margin: **{LOSS_MARGINS[loss]}**\n\n"
        + tabulate(seed_rows, ("Seed", "Status", "Gap"), tablefmt="github", floatfmt=".2f")
    )
    summary, history = collapse.summarize_configuration(runs), model.history()
    tables = call_cached(_tabulate_recording, model)
    explanation = (
        "Press **Play**. The triangles show the gradient of the loss with respect to the energy "
        "at nine inputs, and grow with its magnitude. The energy gap is the mean energy of "
        f"negatives minus that of positives. Over {summary.run_count} seeds this configuration "
        f"ends **{summary.status_counts}**, and this replay is seed 0."
    )
    if summary.diagnosis:
        explanation += f" In the runs that are not healthy, {describe_failure(summary.diagnosis)}."
        explanation += f"\n\n{STATUS_DEFINITIONS}"
    return ViewResult(
        add_frame_parameter(replay.create_training_chart(tables), len(history)),
        explanation,
        provenance.describe_training(model.card),
        frame_captions=replay.format_step_captions(history),
    )


CODE = (
    "zoo/networks/energy/architectures.py::TwoTowerEnergy",
    "training/energy/losses.py::Energies",
    *(LOSS_DEFINITIONS[loss].code_reference for loss in LOSS_MARGINS),
)
VIEWS = (
    View(
        "The wall",
        "Architecture-by-loss grid",
        "Without a margin in the loss, a flexible energy function can collapse",
        render_grid,
        format_loss_reference(),
        CODE,
        has_controls=False,
    ),
    View(
        REPLAY_VIEW_ID,
        "Training replay",
        "Training lowers the energy of positives, and must raise that of negatives",
        render_training_replay,
        format_loss_reference(),
        CODE,
    ),
)
