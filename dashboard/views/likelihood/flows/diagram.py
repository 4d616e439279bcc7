"""The diagram of one coupling layer of an image flow."""

from functools import partial

import pandas as pd

import zoo
from zoo.analysis.likelihood.coupling_trace import count_couplings, trace_coupling

from .... import controls, provenance
from ....backend import BACKEND_LABELS
from ....components.diagram import render_diagram
from ....diagrams.coupling import create_coupling_scene
from ....diagrams.parts import format_number
from ....view import DIAGRAM_VIEW_ID, View, ViewResult
from ..image_input import get_matching_source, render_image_input
from .common import AFFINE_COUPLING_CODE, CHANGE_OF_VARIABLES, render_image_flow_selectbox


def render_coupling_diagram() -> ViewResult:
    model = render_image_flow_selectbox()
    index = controls.render_slider("Coupling layer", "layer", 1, count_couplings(model), 1) - 1
    [image] = zoo.read_image(render_image_input([get_matching_source(model)]), like=model)
    trace, source = provenance.run_timed(
        lambda: trace_coupling(model, image, index), model, runtime=BACKEND_LABELS["onnx"]
    )
    return ViewResult(
        partial(render_diagram, create_coupling_scene(trace, index)),
        f"This layer adds **{format_number(trace.log_dets[index])} nats** to the log-density of "
        "the dequantized image, and its inverse recovers x to within "
        f"**{trace.reconstruction_error:.0e}**. Amber is negative, and violet is positive. The "
        "later layers transform only the even rows: the odd rows go directly to the latent.",
        source,
        table=pd.DataFrame(enumerate(trace.log_dets, 1), columns=["layer", "log-determinant"]),
    )


VIEW = View(
    id=DIAGRAM_VIEW_ID,
    label="Diagram",
    title="A coupling layer is invertible, whatever network is inside it",
    render=render_coupling_diagram,
    mathematics=CHANGE_OF_VARIABLES,
    code=(AFFINE_COUPLING_CODE,),
)
