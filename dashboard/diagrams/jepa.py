"""A JEPA's two branches, with the point at which each collapse-prevention method acts."""

from collections.abc import Mapping

from zoo.analysis.energy.jepa_branches import BranchTrace
from zoo.array_types import Pixels

from .. import palette
from . import parts
from .parts import create_arrow, create_heading, create_node, create_note
from .scene import (
    Box,
    Control,
    Heatmap,
    Layer,
    Line,
    Point,
    Scene,
    Select,
    Shape,
    Text,
    encode_tensor,
)

METHOD = "method"  # a variable
VIEW_STEP, ENCODER_STEP, ENERGY_STEP, BATCH_STEP, METHOD_STEP = range(5)
NAIVE, EMA, INFO_NCE, VICREG = range(4)
TOP_Y, MIDDLE_Y, BOTTOM_Y = 78, 190, 302
IMAGE_X, VIEW_X, ENCODER_X, EMBEDDING_X, ENERGY_X = 48, 160, 296, 436, 600  # centers
TILE_SIZE = 96
BATCH_X, BATCH_Y, BATCH_WIDTH, BATCH_HEIGHT, BATCH_DIMENSIONS = 806, 46, 186, 320, 16
METHOD_COLOR = palette.SELECTED
METHOD_CAPTIONS = (
    "With nothing to prevent it, the encoder maps every image to almost the same embedding. "
    "A constant is the easiest target to predict.",
    "An EMA target acts on the lower branch: no gradient reaches its encoder, which only follows "
    "a moving average of the upper one.",
    "InfoNCE acts on the energy: the other images of the batch are negative samples, whose energy "
    "it raises.",
    "VICReg acts on the embeddings: each dimension must vary over the batch, and be uncorrelated "
    "with the others.",
)


def create_jepa_scene(
    image: Pixels, views: Pixels, batch: Pixels, traces: Mapping[str, BranchTrace]
) -> Scene:
    """Draw the two `views` of `image`, and the other images `batch`.

    `traces` has the naive, EMA, InfoNCE and VICReg models, in that order, by label.
    """
    embeddings = [_create_embeddings(trace) for trace in traces.values()]
    layers = [
        Layer(VIEW_STEP, _create_views(image, views)),
        Layer(ENCODER_STEP, Select(METHOD, embeddings)),
        Layer(ENERGY_STEP, _create_energy()),
        Layer(BATCH_STEP, Select(METHOD, [_create_batch(batch, t) for t in traces.values()])),
        Layer(BATCH_STEP, _create_distances(traces)),
        Layer(METHOD_STEP, _create_methods()),
    ]
    captions: list[str | Select[str]] = [
        "Two augmented views, a and b, are made from one image. No label is used.",
        "An encoder f maps each view to an embedding.",
        "A predictor g maps one embedding to the other. Its error is the energy, which training "
        "lowers.",
        "The same encoder embeds other images. If it has collapsed, all their rows are equal.",
        Select(METHOD, METHOD_CAPTIONS),
    ]
    return Scene(captions, layers, [Control("buttons", METHOD, "Method", list(traces), VICREG)])


def _create_image(center: Point, size: float, image: Pixels) -> Heatmap:
    x, y = center[0] - size / 2, center[1] - size / 2
    return Heatmap(x, y, size, size, encode_tensor(image), "intensity", (0, 255), parts.GRAY_RAMP)


def _create_views(image: Pixels, views: Pixels) -> list[Shape]:
    shapes: list[Shape] = [_create_image((IMAGE_X, MIDDLE_Y), 84, image)]
    for y, view, name, sign in ((TOP_Y, views[0], "a", -1), (BOTTOM_Y, views[1], "b", 1)):
        shapes += [
            create_arrow((IMAGE_X, MIDDLE_Y + 44 * sign), (IMAGE_X, y), (VIEW_X - 51, y)),
            _create_image((VIEW_X, y), TILE_SIZE, view),
            Text(VIEW_X, y + 64 * sign, f"view {name}", 18, is_bold=True),
        ]
    return shapes


def _create_embeddings(trace: BranchTrace) -> list[Shape]:
    shapes: list[Shape] = []
    domain = parts.compute_symmetric_domain(trace.views, quantile=0.99)
    for index, (y, name, sign) in enumerate(((TOP_Y, "f(a)", -1), (BOTTOM_Y, "f(b)", 1))):
        center, vector = (EMBEDDING_X, y), trace.views[index]
        shapes += [
            create_arrow((VIEW_X + 50, y), (ENCODER_X - 50, y)),
            *create_node((ENCODER_X, y), 96, 60, "encoder f", palette.MODEL),
            create_arrow((ENCODER_X + 49, y), (EMBEDDING_X - 51, y)),
            parts.create_vector_tile(center, TILE_SIZE, vector, name, domain, group="views"),
            Text(EMBEDDING_X, y + 64 * sign, name, 18, is_bold=True),
        ]
    return shapes


def _create_energy() -> list[Shape]:
    x, tooltip = ENERGY_X, "Only the encoder is exported, so this has no values."
    return [
        create_arrow((EMBEDDING_X + 50, TOP_Y), (x - 56, TOP_Y)),
        *create_node((x, TOP_Y), 108, 60, "predictor g", palette.MODEL, tooltip),
        create_arrow((x, TOP_Y + 31), (x, MIDDLE_Y - 33)),
        *create_node((x, MIDDLE_Y), 140, 62, "energy\n‖g(f(a)) − f(b)‖²", palette.MODEL, tooltip),
        create_arrow((EMBEDDING_X + 50, BOTTOM_Y), (x, BOTTOM_Y), (x, MIDDLE_Y + 33)),
    ]


def _create_batch(batch: Pixels, trace: BranchTrace) -> list[Shape]:
    pitch, values = BATCH_HEIGHT / len(batch), trace.batch[:, :BATCH_DIMENSIONS]
    domain = parts.compute_symmetric_domain(values, quantile=0.98)
    return [
        create_heading(BATCH_X - pitch - 2, 14, "Other images"),
        create_note(
            BATCH_X + BATCH_WIDTH,
            35,
            f"{values.shape[1]} of {trace.batch.shape[1]} dimensions",
            "end",
        ),
        *(
            _create_image((BATCH_X - pitch / 2 - 3, BATCH_Y + (i + 0.5) * pitch), pitch - 2, image)
            for i, image in enumerate(batch)
        ),
        Heatmap(
            BATCH_X,
            BATCH_Y,
            BATCH_WIDTH,
            BATCH_HEIGHT,
            encode_tensor(values),
            "embedding",
            domain,
            palette.SIGNED_RAMP,
            ("image", "dimension"),
        ),
    ]


def _select_opacity(method: int, other_opacity: float) -> Select[float]:
    """Return an opacity that is 1 while `method` is selected."""
    return Select(METHOD, [1 if index == method else other_opacity for index in range(4)])


def _create_distances(traces: Mapping[str, BranchTrace]) -> list[Shape]:
    """Return one card for each method, with the distances from f(a)."""
    shapes: list[Shape] = [
        create_heading(6, 440, "Distance from f(a)"),
        create_note(6, 470, "to the other view", "start"),
        create_note(6, 496, "to the other images", "start"),
    ]
    scale = 120 / max(max(t.view_distance, t.batch_distance, 1e-9) for t in traces.values())
    for method, (label, trace) in enumerate(traces.items()):
        x, opacity = 170 + 207 * method, _select_opacity(method, 0.75)
        color = palette.NEGATIVE if method == NAIVE else palette.POSITIVE
        shapes += [
            Box(x, 420, 199, 96, color, 0.08, 2, opacity=_select_opacity(method, 0.2)),
            Text(x + 10, 440, label, 17, color, "start", is_bold=True, opacity=opacity),
        ]
        for y, distance in ((470, trace.view_distance), (496, trace.batch_distance)):
            width = max(scale * distance, 1.5)
            shapes += [
                Box(x + 10, y - 8, width, 16, color, 0.8, 0, 2, opacity=opacity),
                Text(x + 16 + width, y, f"{distance:.2g}", 15, anchor="start", opacity=opacity),
            ]
    return shapes


def _create_methods() -> list[Shape]:
    """Mark where each method acts. The selected one is emphasized."""
    ema, info_nce, vicreg = (_select_opacity(method, 0.5) for method in (EMA, INFO_NCE, VICREG))
    color, x = METHOD_COLOR, ENCODER_X
    column_width, column_x = BATCH_WIDTH / BATCH_DIMENSIONS, BATCH_X + 5
    from_column = [(column_x, BATCH_Y + BATCH_HEIGHT), (column_x, 402), (EMBEDDING_X, 402)]
    return [
        Line([(x, TOP_Y + 32), (x, BOTTOM_Y - 33)], color, 3, is_dashed=True, opacity=ema),
        Text(x + 10, MIDDLE_Y - 12, "EMA target", 17, color, "start", is_bold=True, opacity=ema),
        Text(x + 10, MIDDLE_Y + 10, "moving average", 15, color, "start", opacity=ema),
        Text(540, BOTTOM_Y - 2, "//", 34, color, is_bold=True, opacity=ema),
        Text(544, BOTTOM_Y - 30, "stop-gradient", 15, color, opacity=ema),
        Line([(766, MIDDLE_Y), (ENERGY_X + 73, MIDDLE_Y)], color, 3, opacity=info_nce),
        Text(722, MIDDLE_Y - 20, "InfoNCE", 17, color, is_bold=True, opacity=info_nce),
        Text(722, MIDDLE_Y + 20, "negatives", 15, color, opacity=info_nce),
        Box(BATCH_X, BATCH_Y - 2, column_width, BATCH_HEIGHT + 4, color, 0, 3, 2, opacity=vicreg),
        Line([*from_column, (EMBEDDING_X, 379)], color, 3, opacity=vicreg),
        Text(510, 386, "VICReg", 17, color, "start", is_bold=True, opacity=vicreg),
        Text(576, 386, "variance and covariance terms", 15, color, "start", opacity=vicreg),
    ]
