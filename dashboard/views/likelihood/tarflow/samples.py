"""TarFlow samples by class, at a selected guidance."""

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.likelihood.sample_quality import CLASS_ACCURACY_METRIC, REAL_CLASS_ACCURACY_METRIC
from zoo.array_types import Pixels
from zoo.io.grid import make_grid
from zoo.tasks import TarFlow
from zoo.tasks.tarflow import MAX_GUIDANCE

from .... import charts, controls, provenance
from ....view import View, ViewResult
from .common import TRAINING_DIRECTORY, render_tarflow_selectbox

ROW_COUNT, MAX_CLASS_COUNT, ZOOM = 4, 10, 3
DEFAULT_GUIDANCE = 1.0
MATHEMATICS = r"""
Each block generates patch $t$ as $x_t = z_t \, e^{\alpha_t} + \mu_t$, where a causal Transformer
computes $\mu_t$ and $\alpha_t$ from the patches before it and from the class $c$. Training drops
some labels, so the same network also predicts them with no class, $\varnothing$. Classifier-free
guidance with weight $w$ extrapolates away from that prediction:

$$\tilde\mu_t = (1 + w) \, \mu_t(x_{<t}, c) - w \, \mu_t(x_{<t}, \varnothing)$$

The same formula gives $\tilde\alpha_t$. At $w = 0$ the samples follow the model's distribution.
"""


def render_samples() -> ViewResult:
    model = render_tarflow_selectbox()
    seed = controls.render_seed_slider()
    guidance = controls.render_slider(
        "Guidance", "guidance", 0.0, MAX_GUIDANCE, DEFAULT_GUIDANCE, 0.25
    )
    class_names = model.card.labels[:MAX_CLASS_COUNT]
    labels = np.tile(np.arange(len(class_names)), ROW_COUNT)

    samples, computed_by = provenance.run_timed(
        lambda: model.sample(len(labels), seed=seed, label=labels, guidance=guidance), model
    )

    return ViewResult(
        _create_class_grid(samples, class_names),
        "Each column is one class, and each image is a Gaussian latent vector decoded by the flow. "
        "Guidance moves every prediction away from the one made without the label, which trades "
        f"variety for more typical images. {_describe_accuracy(model)}",
        computed_by,
    )


def _create_class_grid(samples: Pixels, class_names: tuple[str, ...]) -> alt.LayerChart:
    column_width = ZOOM * (samples.shape[2] + 1)
    centers = column_width * (np.arange(len(class_names)) + 0.5)
    headers = (
        alt.Chart(pd.DataFrame({"class": class_names, "center": centers}))
        .mark_text(baseline="bottom", dy=-4, fontSize=14, limit=column_width, color="currentColor")
        .encode(alt.X("center:Q", scale=None, axis=None), text="class:N", y=alt.YValue(0))
    )
    return charts.create_image(make_grid(samples, len(class_names)), ZOOM) + headers


def _describe_accuracy(model: TarFlow) -> str:
    metrics = {metric.name: metric.value for metric in model.card.metrics}
    if CLASS_ACCURACY_METRIC not in metrics:  # a model of one class
        return ""
    return (
        f"At guidance {model.default_guidance:g}, a separately trained classifier assigns "
        f"**{metrics[CLASS_ACCURACY_METRIC]:.1%} of samples** to the requested class, and "
        f"{metrics[REAL_CLASS_ACCURACY_METRIC]:.1%} of real test images to theirs."
    )


VIEW = View(
    id="samples",
    label="Samples by class",
    title="A flow made of Transformers generates the class that it is asked for",
    render=render_samples,
    mathematics=MATHEMATICS,
    code=(f"{TRAINING_DIRECTORY}/inverse.py::FlowInverse",),
)
