"""Contrastive collapse prevention: raise the energy of negative samples."""

from collections.abc import Collection

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from zoo.analysis.energy import collapse, negative_sampling
from zoo.analysis.energy.negative_sampling import PoolSizeGrowth, PoolSizeSummary
from zoo.analysis.energy.replay import build_replay

from ... import charts, controls, model_cache, palette, provenance, study_cache
from ...components.player import add_frame_parameter
from ...view import View, ViewResult
from . import replay
from .formulas import LOSS_DEFINITIONS, format_loss_reference
from .grid import describe_failure

MODEL_TITLES = {
    "ebm-free-form-hinge": "Hinge loss",
    "ebm-free-form-nll": "Negative log-likelihood",
    "contrastive-cd": "Contrastive divergence",
    "contrastive-nce": "Noise-contrastive estimation",
}
SAMPLER_LABELS = {"anywhere": "Uniform negatives", "near the data": "Hard negatives"}
SAMPLER_COLORS = dict(
    zip(SAMPLER_LABELS.values(), (palette.NEGATIVE, palette.POSITIVE), strict=True)
)


def render_contrastive_methods() -> ViewResult:
    runs = study_cache.load_study_table(collapse.STUDY_NAME, "runs")
    models = [model_cache.load_recorded_model(name) for name in MODEL_TITLES]
    panels, failures = [], []
    for model, title in zip(models, MODEL_TITLES.values(), strict=True):
        summary = collapse.summarize_configuration(
            collapse.select_model_runs(runs, model.card.name)
        )
        tables = replay.tabulate_replay(build_replay(model.recording(), model.history()))
        heatmap = replay.create_training_heatmap(tables, 235, show_most_offending=False)
        subtitle = f"{summary.run_count} seeds: {summary.status_counts}"
        panels.append(heatmap.properties(title=charts.create_title(title, subtitle)))
        if summary.diagnosis:
            failures.append(
                f" Where {title.lower()} is not healthy, {describe_failure(summary.diagnosis)}."
            )
    history = models[-1].history()
    return ViewResult(
        add_frame_parameter(alt.hconcat(*panels), len(history)),
        "One network and one data set, with four choices of negatives. The hinge loss raises the "
        "energy of the most offending answer, and the negative log-likelihood that of every "
        "candidate in proportion to its probability. Contrastive divergence uses the end of a "
        "short Markov chain from the data, so it never sees distant minima. Noise-contrastive "
        "estimation uses uniform samples." + "".join(failures),
        provenance.describe_training(*(model.card for model in models)),
        frame_captions=replay.format_step_captions(history),
    )


def render_pool_sizes() -> ViewResult:
    study = study_cache.load_study(negative_sampling.STUDY_NAME)
    trials = study_cache.load_study_table(negative_sampling.STUDY_NAME, "needed")
    samplers = controls.render_pills("Negative sampler", "drawn", SAMPLER_LABELS)
    st.caption("Dots are seeds, and lines their medians. A triangle failed with the largest pool.")
    summary = negative_sampling.summarize_pool_sizes(trials)
    return ViewResult(
        _create_pool_size_chart(trials, summary, samplers),
        " ".join(map(_describe_growth, summary.growth))
        + " In high dimensions almost every uniform sample is far from the data, so raising its "
        "energy says little about the hard negatives near the data.",
        provenance.describe_study(study),
    )


def _describe_growth(growth: PoolSizeGrowth) -> str:
    failure = ", and beyond that the largest pool fails" if growth.fails_in_some_dimension else ""
    return (
        f"With {SAMPLER_LABELS[growth.sampler].lower()}, **{growth.size_at_min_dimension:,.0f}** "
        f"are enough in {growth.min_dimension} dimensions and "
        f"**{growth.size_at_max_dimension:,.0f}** in {growth.max_dimension}{failure}."
    )


def _create_pool_size_chart(
    trials: pd.DataFrame, summary: PoolSizeSummary, samplers: Collection[str]
) -> alt.LayerChart:
    def select_samplers(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["source"].isin(samplers)].replace({"source": SAMPLER_LABELS})

    failure_level = 4 * summary.max_finite_size  # where failed trials are drawn
    base = alt.Chart(width=800, height=390).encode(
        alt.X("dimension:Q", title="Dimension of the space")
        .scale(type="log", nice=False, padding=20)
        .axis(values=sorted(set(trials["dimension"].tolist()))),
        alt.Y("needed:Q", title="Negative samples required")
        .scale(type="log", base=2)
        .axis(labelExpr=f"datum.value < {failure_level} ? datum.label : 'failed'"),
        charts.encode_color("source", SAMPLER_COLORS),
    )
    seeds = base.properties(
        data=select_samplers(trials).replace({"needed": {np.inf: failure_level}})
    )
    successes = seeds.transform_filter(alt.datum.needed < failure_level)
    failures = seeds.transform_filter(alt.datum.needed == failure_level)
    return (
        base.properties(data=select_samplers(summary.medians)).mark_line(strokeWidth=3)
        + successes.mark_circle(size=70, opacity=0.5)
        + failures.mark_point(shape="triangle-up", size=160)
    )


VIEWS = (
    View(
        "Counter-examples",
        "Negative sampling",
        "Contrastive methods differ in how they choose their negatives",
        render_contrastive_methods,
        format_loss_reference(),
        tuple(LOSS_DEFINITIONS[loss].code_reference for loss in ("hinge", "nll", "cd", "nce")),
        has_controls=False,
    ),
    View(
        "The cost of dimension",
        "Curse of dimensionality",
        "More dimensions require more negative samples",
        render_pool_sizes,
        r"A tube of radius $r$ around a line fills a fraction of the cube that shrinks faster than "
        r"$r^{D-1}$. That is the probability that a uniform sample is a hard negative.",
        ("training/energy/negative_sampling.py::NegativePoolTrial",),
    ),
)
