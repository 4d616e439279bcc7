"""A replay of one TarFlow sample, patch by patch through each inverse block."""

import altair as alt

from zoo.analysis.likelihood.tarflow import Formation, trace_formation

from .... import charts, controls, provenance
from ....components.player import add_frame_parameter
from ....view import View, ViewResult
from ..image_models import render_class_selectbox
from .common import NETWORK_FILE, TRAINING_DIRECTORY, render_tarflow_selectbox

COLUMN_COUNT, ZOOM = 3, 5
MATHEMATICS = r"""
A block maps the patches $x_1, \dots, x_T$ to
$z_t = (x_t - \mu_t(x_{<t})) \, e^{-\alpha_t(x_{<t})}$. Its Jacobian is triangular, so

$$\log p(x) = \log \mathcal{N}(z; 0, I) - \sum_{\text{blocks}} \sum_{t} \mathbf{1}^\top \alpha_t$$

Encoding takes one causal Transformer pass for each block. The inverse needs $x_{<t}$ before it can
compute $x_t$, so it takes $T$ steps, and caches the keys and values of the earlier patches.
"""


def render_formation() -> ViewResult:
    model = render_tarflow_selectbox()
    seed = controls.render_seed_slider()
    label = render_class_selectbox(model)

    formation, computed_by = provenance.run_timed(
        lambda: trace_formation(model, seed, label), model
    )

    block_count, patch_count = len(formation.block_frames), len(formation.block_frames[0]) - 1
    captions = [
        f"Block {block + 1}, patch {patch + 1} of {patch_count}"
        for block in range(block_count)
        for patch in range(patch_count)
    ]
    return ViewResult(
        add_frame_parameter(_create_panels(formation), len(captions) + 1),
        f"Each of the {block_count} blocks shifts and scales the {patch_count} patches of its "
        "input, one at a time, by functions of the patches that it has already generated. The "
        "order reverses from block to block, so every patch can depend on every other. That is "
        f"**{len(captions)} sequential steps** for {formation.image.size:,} values. The contrast "
        "of the intermediate results is normalized.",
        computed_by,
        frame_captions=[*captions, "Denoised"],
    )


def _create_panels(formation: Formation) -> alt.VConcatChart:
    block_count, patch_count = len(formation.block_frames), len(formation.block_frames[0]) - 1
    panels = [charts.create_image(formation.latent, ZOOM, "Latent")]
    for index, frames in enumerate(formation.block_frames):
        generated_count = f"clamp(frame + 1 - {index * patch_count}, 0, {patch_count})"
        panel = charts.create_image_frames(frames, ZOOM, f"After block {index + 1}")
        panels.append(panel.transform_filter(f"datum.frame == {generated_count}"))
    blank = formation.block_frames[0, 0]
    denoised = charts.create_image_frames([blank, formation.image], ZOOM, "Denoised")
    is_finished = f"frame == {block_count * patch_count}"
    panels.append(denoised.transform_filter(f"datum.frame == ({is_finished} ? 1 : 0)"))
    starts = range(0, len(panels), COLUMN_COUNT)
    return alt.vconcat(*(alt.hconcat(*panels[start : start + COLUMN_COUNT]) for start in starts))


VIEW = View(
    id="formation",
    label="Patch by patch",
    title="Noise becomes an image one patch at a time, in alternating directions",
    render=render_formation,
    mathematics=MATHEMATICS,
    code=(f"{NETWORK_FILE}::TarFlowBlock", f"{TRAINING_DIRECTORY}/inverse.py::BlockInverse"),
)
