"""The diagram of one residual block, beside the plain block."""

from functools import partial

import pandas as pd

from zoo import ZooError
from zoo.analysis.depth.architectures import PLAIN, RESIDUAL, is_imagenet_architecture
from zoo.analysis.depth.block_trace import BlockTrace, trace_block, trace_without_shortcut
from zoo.tasks import Classifier

from ... import controls, model_cache, provenance
from ...components.diagram import render_diagram
from ...diagrams.residual import create_residual_scene, describe_prediction
from ...formatting import escape_markdown
from ...view import DIAGRAM_VIEW_ID, View, ViewResult
from .common import (
    BLOCK_CODE,
    BLOCK_MATHEMATICS,
    describe_missing_counterpart,
    render_pair_selectbox,
)

DEFAULT_BLOCK_NUMBER = 3


def render_block_diagram() -> ViewResult:
    depth, pair = render_pair_selectbox("surgery.onnx")
    if RESIDUAL not in pair or is_imagenet_architecture(pair[RESIDUAL]):
        raise ZooError(f"The zoo has no residual network of {depth} layers for 32 x 32 images.")
    models = {
        architecture: model_cache.load_recorded_model(card.name, Classifier)
        for architecture, card in pair.items()
    }
    model, labels = models[RESIDUAL], models[RESIDUAL].card.labels
    index = controls.render_slider("Block", "block", 1, model.blocks, DEFAULT_BLOCK_NUMBER) - 1
    [image] = controls.render_photo_input(model, "horse")

    def trace_blocks() -> tuple[BlockTrace, BlockTrace, BlockTrace | None]:
        intact = trace_block(model, image, index)
        plain = trace_block(models[PLAIN], image, index) if PLAIN in models else None
        return intact, trace_without_shortcut(model, image, index, intact), plain

    (intact, cut, plain), source = provenance.run_timed(trace_blocks, *models.values())
    scene = create_residual_scene(image, labels, index, model.blocks, intact, cut, plain)
    before, after = (escape_markdown(describe_prediction(labels, trace)) for trace in (intact, cut))
    traces = {"residual": intact, "shortcut cut": cut, "plain": plain}
    return ViewResult(
        partial(render_diagram, scene),
        f"In this block, F(x) is **{intact.branch_ratio:.2f} times** as large as x. The network "
        f"predicts {before}, and **{after}** when this one shortcut is cut, which it was not "
        "trained for. Hover over a map to follow one position through the block. Where a block "
        "halves the resolution, x is shown subsampled and padded with channels of zeros."
        f"{describe_missing_counterpart(pair)} {model.class_notice}",
        source,
        table=pd.DataFrame(
            {"class": labels}
            | {name: trace.probabilities for name, trace in traces.items() if trace}
        ),
    )


VIEW = View(
    id=DIAGRAM_VIEW_ID,
    label="Diagram",
    title="A residual block adds a correction to its input",
    render=render_block_diagram,
    mathematics=BLOCK_MATHEMATICS,
    code=(BLOCK_CODE,),
)
