"""Two reasons why likelihood fails as an OOD score: the background, and typicality."""

import altair as alt
import pandas as pd

from zoo.analysis.likelihood.ood_results import (
    BLACK_PIXELS,
    compute_background_effect,
    compute_typical_range,
)
from zoo.analysis.ood import BLANK, LIKELIHOOD

from .... import charts, controls, study_cache
from ....view import View, ViewResult
from .common import (
    BITS_AXIS_TITLE,
    FASHION_MNIST,
    IMAGE_SET_COLORS,
    MATHEMATICS,
    MNIST,
    STUDY,
    describe_study,
    get_model_name,
    load_results,
)
from .histogram import plot_score_histogram

MODEL_NAME = get_model_name(FASHION_MNIST)
DATASETS = FASHION_MNIST, MNIST
TYPICAL_SET = "the typical set"
CAUSES = {"the black pixels": "Background pixels", TYPICAL_SET: "Typical set"}
BACKGROUND, FOREGROUND = "black", "inked"  # values of the study's `pixels` column
PIXEL_LABELS = {BACKGROUND: "background", FOREGROUND: "foreground"}
PLOTTED_IMAGE_COUNT = 400  # per data set


def render_causes() -> ViewResult:
    cause = controls.render_selectbox("Cause", "reason", CAUSES)
    return _explain_typical_set() if cause == TYPICAL_SET else _explain_background()


def _explain_background() -> ViewResult:
    scores = load_results(MODEL_NAME).scores
    costs = study_cache.load_study_table(STUDY, "costs")
    effect = compute_background_effect(scores, costs[costs["model"] == MODEL_NAME], DATASETS)

    bits, fraction = effect.pixel_costs["bits_per_pixel"], effect.pixel_costs["fraction"]
    return ViewResult(
        _plot_background(scores, effect.pixel_costs),
        f"The Fashion-MNIST model needs {bits[MNIST, FOREGROUND]:.1f} bits per foreground pixel "
        f"on MNIST and {bits[FASHION_MNIST, FOREGROUND]:.1f} on Fashion-MNIST, and almost none for "
        f"the black background. MNIST is **{fraction[MNIST, BACKGROUND]:.0%} background**, and "
        f"Fashion-MNIST {fraction[FASHION_MNIST, BACKGROUND]:.0%}. Over both data sets, the "
        f"background pixel count has a correlation of {effect.correlation:.2f} with the bits per "
        "dimension: the likelihood mostly measures the background.",
        describe_study(),
    )


def _plot_background(scores: pd.DataFrame, pixel_costs: pd.DataFrame) -> alt.HConcatChart:
    color = charts.encode_color("images", {name: IMAGE_SET_COLORS[name] for name in DATASETS})
    subset = scores[scores["images"].isin(DATASETS)].groupby("images").head(PLOTTED_IMAGE_COUNT)
    scatter = (
        alt.Chart(subset[["images", BLACK_PIXELS, LIKELIHOOD]], width=470, height=360)
        .mark_circle(size=18, aria=False, tooltip=None)
        .encode(
            alt.X(BLACK_PIXELS, title="Background pixels, of 784"),
            alt.Y(LIKELIHOOD, title=BITS_AXIS_TITLE),
            color,
        )
    )
    cost_table = pixel_costs.rename(index=PIXEL_LABELS).reset_index()
    base = alt.Chart(cost_table, width=240, height=360).encode(
        alt.X("pixels", title="Pixel type").axis(labelAngle=0),
        alt.Y("bits_per_pixel", title="Bits per pixel"),
        color,
        xOffset="images",
    )
    labels = base.mark_text(dy=-8, fontSize=13).encode(alt.Text("bits_per_pixel", format=".2f"))
    return alt.hconcat(scatter, base.mark_bar() + labels)


def _explain_typical_set() -> ViewResult:
    results = load_results(MODEL_NAME)
    typical_range = compute_typical_range(results.scores, MNIST)

    blank_bits = results.mean_bits[BLANK]
    histogram = plot_score_histogram(
        MODEL_NAME, LIKELIHOOD, BITS_AXIS_TITLE, {"blank image": blank_bits}, (*IMAGE_SET_COLORS,)
    )
    return ViewResult(
        histogram.properties(width=780, height=360),
        "A model's samples come from its typical set, not from its mode. Nine in ten samples of "
        f"the Fashion-MNIST model have **{typical_range.low:.1f} to {typical_range.high:.1f} bits "
        f"per dimension**, although a blank image has {blank_bits:.2f}: there is only one blank "
        f"image, and there are countless garments. {typical_range.fraction_below:.0%} of MNIST "
        "digits fall below that range, so they are too likely to be typical.",
        describe_study(),
    )


VIEW = View(
    id="Why",
    label="Causes",
    title="Likely is not the same as typical",
    render=render_causes,
    mathematics=MATHEMATICS,
)
