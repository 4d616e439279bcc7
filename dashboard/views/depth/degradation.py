"""The degradation problem: learning curves of plain and residual networks by depth."""

from collections.abc import Sequence
from contextlib import suppress

import altair as alt
import pandas as pd

from zoo import ZooError
from zoo.analysis.depth.architectures import ARCHITECTURES, PLAIN, RESIDUAL
from zoo.analysis.depth.degradation import (
    EVALUATION,
    TRAINING,
    LearningCurve,
    RunGroup,
    add_study_runs,
    find_underperforming_depths,
    group_runs,
)
from zoo.analysis.depth.thousand_layers import (
    LOG10_FLOAT32_MAX,
    ThousandLayerResult,
    summarize_thousand_layers,
)

from ... import charts, controls, model_cache, palette, provenance, study_cache
from ...caching import cache_resource
from ...view import Chart, Comparison, MissingInputError, View, ViewResult
from .common import ARCHITECTURE_COLORS, BLOCK_CODE, BLOCK_MATHEMATICS, list_cifar10_cards

STUDY, THOUSAND_LAYERS_STUDY, GRADIENTS_STUDY = "very-deep", "thousand-layers", "at-the-start"
THOUSAND_LAYERS = "1,202 layers"  # a URL value
PUBLISHED_SOURCE = "He et al. 2015, after 182 epochs"
SHADES = {PLAIN: palette.NEGATIVE_SHADES, RESIDUAL: palette.POSITIVE_SHADES}
SHADE_MAX_DEPTHS = 20, 32, 56, 1000  # deeper networks get the first shade again
ERROR_TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]


def render_degradation() -> ViewResult:
    options = {name: name for name in load_run_groups()}
    if thousand_layers := _load_thousand_layers():
        options[THOUSAND_LAYERS] = f"{THOUSAND_LAYERS}, {thousand_layers.epochs} epochs"
    name = next(iter(options))
    if len(options) > 1:
        name = controls.render_selectbox("Training schedule", "training", options)
    if thousand_layers and name == THOUSAND_LAYERS:
        return _render_thousand_layers(thousand_layers)
    group, recorded_by = _load_group_with_study_runs(name)
    all_depths = sorted({curve.depth for curve in group.curves})
    depths = controls.render_pills("Layers", f"layers-{'-'.join(map(str, all_depths))}", all_depths)
    if not depths:
        raise MissingInputError("Select at least one depth.")

    curves = sorted(
        (curve for curve in group.curves if curve.depth in depths), key=lambda curve: curve.depth
    )
    columns = _split_by_architecture(curves)
    panels = [_plot_errors(group, column) for column in columns]
    explanation = (
        " ".join(map(_describe_training_errors, columns))
        + " Overfitting would lower the top row, and raise only the bottom one. The training "
        "curves are on random crops, and the legends give the final errors on uncropped images. "
        "Dashed lines are the paper's test errors after 182 epochs."
    )
    if underperforming := " and ".join(map(str, find_underperforming_depths(curves))):
        explanation += (
            f" Our plain networks are worse than the paper's at {underperforming} layers."
        )
    return ViewResult(
        alt.hconcat(*panels).resolve_scale(color="independent"),
        explanation,
        recorded_by,
        comparisons=[compare_with_published(curve) for curve in curves if curve.published_error],
        table=pd.concat(_tabulate_errors(group, curve) for curve in curves),
    )


def _render_thousand_layers(result: ThousandLayerResult) -> ViewResult:
    """The study has a shorter schedule than the other runs, so it cannot share their axes."""
    group = RunGroup(result.curves, (), frozenset(), uses_validation_split=False)
    panels = [_plot_errors(group, column) for column in _split_by_architecture(result.curves)]
    if len(panels) < len(ARCHITECTURES):
        panels.insert(0, _plot_initial_gradients(result))
    studies = map(study_cache.load_study, (THOUSAND_LAYERS_STUDY, GRADIENTS_STUDY))
    return ViewResult(
        alt.hconcat(*panels).resolve_scale(color="independent"),
        f"{result.describe_outcome()} The full schedule was not run. Dashed lines are the paper's "
        "test errors after 182 epochs.",
        " ".join(map(provenance.describe_study, studies)),
        comparisons=[
            compare_with_published(curve) for curve in group.curves if curve.published_error
        ],
        table=pd.concat(_tabulate_errors(group, curve) for curve in group.curves),
    )


def _split_by_architecture(curves: Sequence[LearningCurve]) -> list[list[LearningCurve]]:
    return [
        column
        for architecture in ARCHITECTURES
        if (column := [curve for curve in curves if curve.architecture == architecture])
    ]


def _tabulate_errors(group: RunGroup, curve: LearningCurve) -> pd.DataFrame:
    split_name = "validation" if group.uses_validation_split else "test"
    return pd.DataFrame(
        {
            "architecture": curve.architecture,
            "depth": curve.depth,
            "epoch": curve.history["epoch"],
            "training_error_percent": curve.history[TRAINING],
            f"{split_name}_error_percent": curve.history[EVALUATION],
        }
    )


@cache_resource
def load_run_groups() -> dict[str, RunGroup]:
    return group_runs(model_cache.load_recorded_model(card.name) for card in list_cifar10_cards())


def compare_with_published(curve: LearningCurve) -> Comparison:
    """Compare the final error of `curve`, which must have a `published_error`."""
    qualifier = "about " if curve.architecture == PLAIN else ""  # read from the paper's curves
    return Comparison(
        f"CIFAR-10 error, {curve.depth} {curve.architecture.lower()} layers",
        f"{curve.final_errors[EVALUATION]:.2f} %",
        f"{qualifier}{curve.published_error:g} %",
        PUBLISHED_SOURCE,
    )


@cache_resource
def _load_group_with_study_runs(name: str) -> tuple[RunGroup, str]:
    """Return the group `name`, extended by the study's matching runs, and its provenance."""
    group = load_run_groups()[name]
    recorded_by = provenance.describe_training(*group.cards)
    with suppress(ZooError):  # the study is optional
        runs, history = (study_cache.load_study_table(STUDY, key) for key in ("runs", "history"))
        group = add_study_runs(group, runs, history)
        if len(group.curves) > len(group.cards):
            recorded_by += f" {provenance.describe_study(study_cache.load_study(STUDY))}"
    return group, recorded_by


@cache_resource
def _load_thousand_layers() -> ThousandLayerResult | None:
    """Return None if the zoo lacks the studies, or no run finished."""
    with suppress(ZooError):
        result = summarize_thousand_layers(
            study_cache.load_study_table(THOUSAND_LAYERS_STUDY, "runs"),
            study_cache.load_study_table(THOUSAND_LAYERS_STUDY, "history"),
            study_cache.load_study_table(GRADIENTS_STUDY, "layers"),
        )
        return result if result.curves else None
    return None


def _describe_training_errors(curves: Sequence[LearningCurve]) -> str:
    errors = ", ".join(
        f"**{curve.final_errors[TRAINING]:.1f} %** at {curve.depth}" for curve in curves
    )
    return f"The {curves[0].architecture.lower()} networks' training error is {errors} layers."


def _get_color(curve: LearningCurve) -> str:
    shades = SHADES[curve.architecture]
    return shades[sum(curve.depth > limit for limit in SHADE_MAX_DEPTHS) % len(shades)]


def _encode_error(group: RunGroup, split: str, title: str) -> alt.Y:
    """Span every curve of `group`, so that the axis does not depend on the selected depths."""
    min_error = min(6, *(curve.history[split].min() for curve in group.curves))
    lower_limit = max(0.1, 0.85 * min_error)
    ticks = [tick for tick in ERROR_TICKS if tick >= lower_limit]
    return (
        alt.Y(f"{split}:Q", title=title)
        .scale(type="log", domain=(lower_limit, 100), nice=False, clamp=True)
        .axis(values=ticks, labelExpr="datum.value", labelOverlap=False)
    )


def _plot_curves(
    curves: Sequence[LearningCurve], split: str, y: alt.Y, x_title: str | None
) -> alt.Chart:
    """Labels and colors are table columns, so selecting other depths does not change the spec."""
    table = pd.concat(
        pd.DataFrame(
            {
                "epoch": curve.history["epoch"].to_numpy(),
                split: curve.history[split].to_numpy(),
                "depth": curve.depth,
                # The padding makes the legend's alphabetical order numerical.
                "network": f"{curve.depth:4}: {curve.final_errors[split]:.1f} %",
                "color": _get_color(curve),
            }
        )
        for curve in curves
    )
    legend = alt.Legend(
        orient="top", titleOrient="left", symbolType="stroke", symbolStrokeWidth=4, columnPadding=8
    )
    return (
        alt.Chart(table, width=440, height=175)
        .mark_line(strokeWidth=2.5)
        .encode(
            alt.X("epoch:Q", title=x_title).scale(nice=False).axis(tickCount=5),
            y,
            alt.Color("network:N", title="Layers", legend=legend).scale(
                range=alt.FieldRange("color")
            ),
            tooltip=["depth:Q", "epoch:Q", alt.Tooltip(f"{split}:Q", format=".1f")],
        )
    )


def _plot_errors(group: RunGroup, curves: Sequence[LearningCurve]) -> Chart:
    return alt.vconcat(
        _plot_training_errors(group, curves), _plot_evaluation_errors(group, curves)
    ).resolve_scale(color="independent")


def _plot_initial_gradients(result: ThousandLayerResult) -> Chart:
    title = charts.create_title(f"Gradients of {result.max_depth:,} layers, before training")
    y = alt.Y("weight_gradient:Q", title="Weight gradient").axis(labelExpr="'1e' + datum.value")
    lines = (
        alt.Chart(result.gradients, width=400, height=400, title=title)
        .mark_line(strokeWidth=2.5)
        .encode(
            alt.X("layer:Q", title="Layer, from the input").scale(nice=False).axis(tickCount=5),
            y,
            charts.encode_color("architecture", ARCHITECTURE_COLORS),
        )
    )
    limit = alt.Chart(pd.DataFrame({"weight_gradient": [LOG10_FLOAT32_MAX]})).encode(y)
    label = limit.mark_text(
        text="Largest float32", x="width", align="right", dy=-9, color=palette.REFERENCE
    )
    return lines + limit.mark_rule(color=palette.REFERENCE) + label


def _plot_training_errors(group: RunGroup, curves: Sequence[LearningCurve]) -> Chart:
    y = _encode_error(group, TRAINING, "Training error (%)")
    title = charts.create_title(f"{curves[0].architecture} networks")
    return _plot_curves(curves, TRAINING, y, x_title=None).properties(title=title)


def _plot_evaluation_errors(group: RunGroup, curves: Sequence[LearningCurve]) -> Chart:
    split_name = "Validation" if group.uses_validation_split else "Test"
    y = _encode_error(group, EVALUATION, f"{split_name} error (%)")
    published = pd.DataFrame(
        [(_get_color(curve), curve.published_error) for curve in curves if curve.published_error],
        columns=["color", EVALUATION],
    )
    rules = (
        alt.Chart(published)
        .mark_rule(strokeDash=[5, 4], strokeWidth=1.5)
        .encode(
            y,
            alt.Stroke("color:N", scale=None),
            tooltip=[alt.Tooltip(f"{EVALUATION}:Q", title="Published")],
        )
    )
    return _plot_curves(curves, EVALUATION, y, x_title="Epoch") + rules


VIEW = View(
    id="The paradox",
    label="Degradation",
    title="A deeper plain network is worse, even on its training data",
    render=render_degradation,
    mathematics=BLOCK_MATHEMATICS,
    code=(BLOCK_CODE,),
)
