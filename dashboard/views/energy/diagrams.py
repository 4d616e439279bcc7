"""The diagrams of the three energy architectures, and of a JEPA."""

from functools import partial

import numpy as np
import pandas as pd

import zoo
from zoo.analysis.energy.architecture_trace import OUTPUT_YS, trace_energy
from zoo.analysis.energy.collapse import LOSS_MARGINS
from zoo.analysis.energy.jepa_branches import create_views, trace_branches
from zoo.tasks import Embedder, EnergyModel

from ... import model_cache, provenance
from ...components.diagram import render_diagram
from ...diagrams.energy import create_energy_scene
from ...diagrams.jepa import create_jepa_scene
from ...example_images import load_fashion_mnist_examples
from ...view import DIAGRAM_VIEW_ID, View, ViewResult
from ..likelihood.image_input import FASHION_MNIST, render_image_input
from . import jepa, widgets
from .formulas import ARCHITECTURE_FORMULAS, format_loss_reference

ARCHITECTURES_PATH = "zoo/networks/energy/architectures.py"


def render_architecture_diagram() -> ViewResult:
    x = widgets.render_input_slider()
    loss = widgets.render_loss_selectbox(LOSS_MARGINS, "square-square")
    models = [
        model_cache.load_recorded_model(f"ebm-{architecture}-{loss}", EnergyModel)
        for architecture in ARCHITECTURE_FORMULAS
    ]
    traces, source = provenance.run_timed(lambda: [trace_energy(m, x) for m in models], *models)
    energies = {
        name: trace.energies for name, trace in zip(ARCHITECTURE_FORMULAS, traces, strict=True)
    }
    ranges = [f"{np.ptp(values):.2f}" for values in energies.values()]
    return ViewResult(
        partial(render_diagram, create_energy_scene(x, traces)),
        "The three networks were trained on the same data, with the selected loss. A strip is one "
        "layer's activations. Along the green lines, the energy varies by "
        f"**{', '.join(ranges[:-1])} and {ranges[-1]}**. Select the energy loss, which has no "
        "negative samples, to see which architectures can collapse.",
        source,
        table=pd.DataFrame({"x": x, "y": OUTPUT_YS} | energies),
    )


def render_jepa_diagram() -> ViewResult:
    models = {
        label: model_cache.load_recorded_model(name, Embedder)
        for name, label in jepa.METHOD_LABELS.items()
    }
    [image] = zoo.read_image(render_image_input([FASHION_MNIST]), like=models[jepa.NAIVE])
    examples, labels = load_fashion_mnist_examples()
    # The second image of each class, because the control offers the first.
    views, batch = create_views(image), examples[np.unique(labels, return_index=True)[1] + 1]
    traces, source = provenance.run_timed(
        lambda: {label: trace_branches(model, views, batch) for label, model in models.items()},
        *models.values(),
    )
    return ViewResult(
        partial(render_diagram, create_jepa_scene(image, views, batch, traces)),
        "The buttons switch between four trained encoders. The mean distance from this image to "
        f"the others is **{traces[jepa.NAIVE].batch_distance:.2g}** without collapse prevention, "
        f"and **{traces[jepa.VICREG].batch_distance:.2g}** with VICReg. Embeddings are "
        "L2-normalized. The predictor and the EMA copy are not exported, so both branches show "
        "the trained encoder.",
        source,
        table=pd.DataFrame(
            [(label, trace.view_distance, trace.batch_distance) for label, trace in traces.items()],
            columns=["method", "distance to the other view", "mean distance to the other images"],
        ),
    )


ARCHITECTURE_VIEW = View(
    id=DIAGRAM_VIEW_ID,
    label="Diagram",
    title="An energy function scores how well y fits x",
    render=render_architecture_diagram,
    mathematics=format_loss_reference(),
    code=tuple(
        f"{ARCHITECTURES_PATH}::{name}Energy" for name in ("Regression", "TwoTower", "FreeForm")
    ),
)
JEPA_VIEW = View(
    id=DIAGRAM_VIEW_ID,
    label="Diagram",
    title="A JEPA predicts one view's embedding from another's",
    render=render_jepa_diagram,
    mathematics=jepa.MATHEMATICS,
    code=jepa.CODE,
)
