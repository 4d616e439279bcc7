"""The receptive fields of the masked and the gated PixelCNN, and the blind spot of the first."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from PIL import ImageColor

from zoo.analysis.likelihood.receptive_field import (
    PixelRole,
    ReceptiveField,
    compute_receptive_field,
)
from zoo.tasks import PixelCNN

from .... import charts, controls, model_cache, palette, view_state
from ....view import View, ViewResult
from ..image_models import GATED_MNIST
from .common import NETWORK_DIRECTORY, TRAINING_DIRECTORY

MASKED, GATED = "Masked PixelCNN (masks A and B)", "Gated PixelCNN (two stacks)"
MODEL_NAMES = {MASKED: "pixelcnn-mnist", GATED: GATED_MNIST}
IMAGE_SIZE, ZOOM = 28, 13
ROLE_STYLES = {
    PixelRole.TARGET: ("target pixel", palette.SELECTED),
    PixelRole.IN_FIELD: ("receptive field", palette.POSITIVE),
    PixelRole.IN_DEEPER_FIELD: ("with more layers", palette.METHODS[0]),
    PixelRole.UNREACHED: ("never reached", palette.NEGATIVE),
    PixelRole.FUTURE: ("future (masked)", f"{palette.REFERENCE}33"),
}
MATHEMATICS = r"""
Each masked 3 × 3 convolution extends the receptive field by one row up and one column right, or
along the row to the left. Reaching $k$ columns to the right requires going $k$ rows up, so the
wedge under that diagonal is unreachable at any depth. The product of the conditionals is still a
normalized distribution, but a less expressive one.
"""


def render_receptive_field() -> ViewResult:
    models = {
        title: model_cache.load_recorded_model(name, PixelCNN)
        for title, name in MODEL_NAMES.items()
    }
    max_depth = max(int(str(model.card.training.settings["layers"])) for model in models.values())
    row = controls.render_slider("Row", "row", 0, IMAGE_SIZE - 1, 8)
    column = controls.render_slider("Column", "column", 0, IMAGE_SIZE - 1, 8)
    depth = controls.render_slider("Layers", "depth", 0, max_depth, 2)

    fields = {
        title: compute_receptive_field(model.reach(), row, column, depth)
        for title, model in models.items()
    }

    return ViewResult(
        _plot_fields(fields),
        "Click any pixel, and add layers to watch its receptive field grow. Of the "
        f"{fields[MASKED].target_index} pixels before this one, the masked network never reaches "
        f"**{fields[MASKED].unreached_count}**, and the gated network "
        f"{fields[GATED].unreached_count}. More layers would extend the field up and to the left, "
        "but never into the wedge on the right, under the diagonal: the blind spot. The gated "
        "network processes the rows above in a separate vertical stack, which needs no mask.",
        "Recorded at export, by perturbing each pixel of a random image and observing every layer "
        "of the trained networks. The gated network's running intensity histogram is excluded.",
        on_click=view_state.update_parameters,
        table=_tabulate_roles(fields),
    )


def _tabulate_roles(fields: Mapping[str, ReceptiveField]) -> pd.DataFrame:
    rows, columns = np.divmod(np.arange(IMAGE_SIZE**2), IMAGE_SIZE)
    labels = np.array([ROLE_STYLES[role][0] for role in PixelRole])
    return pd.concat(
        pd.DataFrame(
            {"model": title, "row": rows, "column": columns, "role": labels[field.roles.ravel()]}
        )
        for title, field in fields.items()
    )


def _encode_roles(field: ReceptiveField) -> str:
    """Return an image with one square for each pixel, and transparent gaps between the squares."""
    colors = [ImageColor.getcolor(ROLE_STYLES[role][1], "RGBA") for role in PixelRole]
    indices = field.roles.repeat(ZOOM, 0).repeat(ZOOM, 1)
    indices[ZOOM - 1 :: ZOOM] = indices[:, ZOOM - 1 :: ZOOM] = len(colors)
    return charts.encode_indexed_url(indices, np.array([*colors, (0, 0, 0, 0)], np.uint8))


def _plot_fields(fields: Mapping[str, ReceptiveField]) -> alt.HConcatChart:
    """Draw each field as one image, under click targets that the browser never has to update."""
    axis = alt.Axis(values=list(range(0, IMAGE_SIZE, 9)), labelAngle=0, grid=False)
    targets = (
        alt.Chart(alt.sequence(0, IMAGE_SIZE**2, as_="cell"))
        .transform_calculate(
            row=f"floor(datum.cell / {IMAGE_SIZE})", column=f"datum.cell % {IMAGE_SIZE}"
        )
        .mark_rect(opacity=0, cursor="pointer", aria=False, tooltip=False)
        .encode(
            alt.X("column:O", title="Column", axis=axis).scale(padding=0),
            alt.Y("row:O", title="Row", axis=axis).scale(padding=0),
        )
        .add_params(alt.selection_point(name="clicked", fields=["row", "column"]))
    )
    role_colors = dict(ROLE_STYLES.values())
    legend = alt.Chart(alt.InlineData([{"role": next(iter(role_colors))}])).mark_square(
        size=0, aria=False
    )
    panels = (
        alt.layer(
            charts.create_background_image(
                pd.DataFrame({"url": [_encode_roles(field)]}), IMAGE_SIZE * ZOOM
            ),
            legend.encode(charts.encode_color("role", role_colors)),
            targets.properties(name=f"targets_{index}"),
            title=charts.create_title(title),
        )
        for index, (title, field) in enumerate(fields.items())
    )
    return alt.hconcat(*panels)


VIEW = View(
    id="The blind spot",
    label="Receptive field",
    title="Masked convolutions have a blind spot, and the gated PixelCNN has none",
    render=render_receptive_field,
    mathematics=MATHEMATICS,
    code=(
        f"{NETWORK_DIRECTORY}/neighborhood.py::get_mask_offsets",
        f"{NETWORK_DIRECTORY}/gated.py::GatedPixelCNN.run_vertical_stack",
        f"{TRAINING_DIRECTORY}/receptive_field.py::measure_receptive_field",
    ),
)
