"""Block ablation: the error of trained networks with some of their blocks skipped."""

from functools import partial

import altair as alt
import numpy as np

from zoo.analysis.depth.predictions import Evaluation, evaluate_ablation
from zoo.array_types import Pixels
from zoo.io.grid import make_grid
from zoo.tasks import Classifier

from ... import charts, model_cache, provenance
from ...caching import call_cached
from ...example_images import load_cifar10_examples
from ...progressive import Outputs, compute_progressively
from ...view import Chart, View, ViewResult
from .blocks import plot_blocks, render_block_multiselect, toggle_block
from .common import ARCHITECTURE_COLORS, describe_missing_counterpart, render_pair_selectbox

COLUMN_COUNT, ROW_COUNT = 10, 6
PENDING_INTENSITY = 128  # of the placeholder for an image that is not evaluated yet
MATHEMATICS = r"""
Expanded, $n$ residual blocks are a sum of $2^n$ paths, and half of them bypass any given block
(Veit et al. 2016). A plain network is a single path.
"""


def render_ablation() -> ViewResult:
    depth, pair = render_pair_selectbox("surgery.onnx")
    models = {
        architecture: model_cache.load_model(card.name, Classifier)
        for architecture, card in pair.items()
    }
    block_count, key = next(iter(models.values())).blocks, f"off-{depth}"
    default = [block_count // 2]
    ablated_blocks = render_block_multiselect(key, block_count, default)

    images, labels = load_cifar10_examples()

    def evaluate_rows(rows: slice) -> Outputs:
        outputs = {}
        for architecture, model in models.items():
            batch = model, images[rows], labels[rows]
            intact = call_cached(evaluate_ablation, *batch, [])
            ablated = evaluate_ablation(*batch, ablated_blocks)
            outputs[f"{architecture} intact"] = intact.is_misclassified
            outputs[architecture] = ablated.is_misclassified
        return outputs

    result = compute_progressively(evaluate_rows, len(labels), inputs=(models, ablated_blocks))

    panels, sentences = [], []
    for architecture in models:
        intact = Evaluation(result.outputs[f"{architecture} intact"])
        ablated = Evaluation(result.outputs[architecture])
        panels.append(_plot_errors(architecture, images, ablated))
        sentences.append(
            f"The {architecture.lower()} network's error goes from {intact.error_percent:.1f} % to "
            f"**{ablated.error_percent:.1f} %**."
        )
    return ViewResult(
        alt.vconcat(
            plot_blocks(block_count, ablated_blocks), alt.hconcat(*panels, spacing=14), center=True
        ),
        f"{' '.join(sentences)} That is on {result.row_count} test images, where the chance error "
        "is 90 %, and misclassified images are darkened. An ablated block passes its input "
        f"through, and nothing is retrained. Blocks {block_count // 3} and {2 * block_count // 3} "
        f"also downsample and add channels.{describe_missing_counterpart(pair)}",
        provenance.describe_computation(result.seconds, *models.values()),
        on_click=partial(toggle_block, key, default),
        complete=result.complete,
    )


def _plot_errors(architecture: str, images: Pixels, evaluation: Evaluation) -> Chart:
    """Plot the first `images`, with the misclassified ones darkened."""
    evaluated_count = len(evaluation.is_misclassified)
    evaluated, shaded = images[:evaluated_count], np.full_like(images, PENDING_INTENSITY)
    is_darkened = evaluation.is_misclassified[:, None, None, None]
    shaded[:evaluated_count] = np.where(is_darkened, evaluated // 6, evaluated)
    suffix = f" on {evaluated_count} images…" if evaluated_count < len(images) else ""
    title = charts.create_dynamic_title(
        f"{architecture}: {evaluation.error_percent:.1f} % error{suffix}",
        color=ARCHITECTURE_COLORS[architecture],
        font_size=20,
    )
    grid = make_grid(shaded[: COLUMN_COUNT * ROW_COUNT], COLUMN_COUNT)
    return charts.create_image(grid, zoom=1.24) + title


VIEW = View(
    id="Surgery",
    label="Ablation",
    title="A residual network tolerates the removal of a block",
    render=render_ablation,
    mathematics=MATHEMATICS,
    code=("training/depth/export.py::AblationEntry.forward",),
)
