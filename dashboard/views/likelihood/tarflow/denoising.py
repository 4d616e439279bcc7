"""TarFlow samples before and after score-based denoising."""

import altair as alt

from zoo.analysis.likelihood.tarflow import compare_denoising
from zoo.io.grid import make_grid

from .... import charts, controls, provenance
from ....view import View, ViewResult
from .common import TRAINING_DIRECTORY, render_tarflow_selectbox

SAMPLE_COUNT, ZOOM = 10, 3
MATHEMATICS = r"""
The flow is trained on $y = x + \sigma \varepsilon$ with $\varepsilon \sim \mathcal{N}(0, I)$, so
its samples are noisy too. Tweedie's formula gives the expected clean image from the score, which
is the gradient of the flow's own log-density:

$$\mathbb{E}[x \mid y] = y + \sigma^2 \, \nabla_y \log p(y)$$
"""


def render_denoising() -> ViewResult:
    model = render_tarflow_selectbox()
    seed = controls.render_seed_slider()

    result, computed_by = provenance.run_timed(
        lambda: compare_denoising(model, SAMPLE_COUNT, seed), model
    )

    rows = {
        "Before: the output of the flow": result.noisy_images,
        "The score, amplified": result.corrections,
        "After: one step along the score": result.denoised_images,
    }
    panels = [
        charts.create_image(make_grid(images, SAMPLE_COUNT), ZOOM, title)
        for title, images in rows.items()
    ]
    return ViewResult(
        alt.vconcat(*panels),
        "The flow was trained on pixels in [-1, 1] plus Gaussian noise of standard deviation "
        f"{float(model.card.training.settings['noise_std'] or 0):g}, so it generates that noise "
        "too. One step along the gradient of its own log-density removes it, with no second "
        f"network. Here that step has a **root mean square of {result.correction_rms:.3f}**.",
        computed_by,
    )


VIEW = View(
    id="denoising",
    label="Denoising",
    title="The gradient of the flow's own density removes the noise from its samples",
    render=render_denoising,
    mathematics=MATHEMATICS,
    code=(
        f"{TRAINING_DIRECTORY}/entries.py::SampleEntry",
        f"{TRAINING_DIRECTORY}/score.py::AffineScore",
    ),
)
