"""One residual block above the plain block at the same depth."""

from collections.abc import Sequence

import numpy as np

from zoo.analysis.depth.block_trace import BlockTrace, find_most_similar_channel
from zoo.array_types import Floats, Pixels

from .. import palette
from . import parts
from .parts import create_arrow, create_heading, create_node, create_note
from .scene import Box, Control, Heatmap, Layer, Line, Scene, Select, Shape, Text, encode_tensor

CHANNEL, SHORTCUT = "channel", "shortcut"  # variables
INPUT_STEP, BRANCH_STEP, SUM_STEP, OUTPUT_STEP, PLAIN_STEP = range(5)
MAP_SIZE = 116
INPUT_X, BRANCH_X, SUM_X, OUTPUT_X, PREDICTION_X = 10, 252, 462, 660, 850  # left edges
ADDITION_X = 415
RESIDUAL_Y, PLAIN_Y = 218, 424  # middles of the rows
TOP_CLASS_COUNT = 4


def create_residual_scene(
    image: Pixels,
    labels: Sequence[str],
    block_index: int,
    block_count: int,
    residual: BlockTrace,
    cut: BlockTrace,
    plain: BlockTrace | None,
) -> Scene:
    """Draw block `block_index` of `block_count`, for the input `image` (H, W, 3).

    Args:
        labels: The class names.
        residual: The block of the residual network.
        cut: The same block without its shortcut.
        plain: The block of the plain network, if the zoo has one.
    """
    row = _Row(RESIDUAL_Y, palette.POSITIVE, residual)
    cases = (residual, cut)
    sum_names = ("x + F(x)", "0 + F(x)")
    sums = [
        [*_create_shortcut(row, trace is cut), *row.create_map(SUM_X, trace.total, name)]
        for trace, name in zip(cases, sum_names, strict=True)
    ]
    layers = [
        Layer(INPUT_STEP, _create_network_overview(image, block_index, block_count)),
        Layer(INPUT_STEP, row.create_input("Residual block")),
        Layer(BRANCH_STEP, row.create_branch()),
        Layer(SUM_STEP, Select(SHORTCUT, sums)),
        Layer(OUTPUT_STEP, Select(SHORTCUT, [row.create_output(SUM_X, c, labels) for c in cases])),
    ]
    if plain:
        row = _Row(PLAIN_Y, palette.NEGATIVE, plain)
        shapes = row.create_input("Plain block") + row.create_branch()
        layers.append(Layer(PLAIN_STEP, shapes + row.create_output(BRANCH_X, plain, labels)))

    channel_count = len(residual.branch)
    channels = [f"{index + 1} of {channel_count}" for index in range(channel_count)]
    return Scene(
        Select(SHORTCUT, [_write_captions(labels, residual, case, plain) for case in cases]),
        layers,
        [
            Control("buttons", SHORTCUT, "Shortcut", ["Connected", "Cut"]),
            Control(
                "slider",
                CHANNEL,
                "Channel",
                channels,
                find_most_similar_channel(residual.shortcut, image),
            ),
        ],
    )


class _Row:
    """The shapes of one network's block. A channel has one color scale along the row."""

    def __init__(self, y: float, color: str, trace: BlockTrace) -> None:
        self.y, self.color, self.trace = y, color, trace
        channels = zip(trace.shortcut, trace.branch, trace.total, strict=True)
        self.domains = [parts.compute_symmetric_domain(*maps, quantile=0.995) for maps in channels]

    def create_map(self, x: float, maps: Floats, name: str) -> list[Shape]:
        top = self.y - MAP_SIZE / 2
        other_channels = [
            Box(x + offset, top - offset, MAP_SIZE, MAP_SIZE, palette.REFERENCE, 0.2, 0, 2)
            for offset in (8, 4)
        ]
        values, domain = encode_tensor(maps, CHANNEL), Select(CHANNEL, self.domains)
        return [
            *other_channels,
            Heatmap(
                x,
                top,
                MAP_SIZE,
                MAP_SIZE,
                values,
                name,
                domain,
                palette.SIGNED_RAMP,
                group=self.color,
            ),
            Text(x + MAP_SIZE / 2, top + MAP_SIZE + 16, name, 19, is_bold=True),
        ]

    def create_input(self, title: str) -> list[Shape]:
        y = self.y - (118 if self.y == RESIDUAL_Y else 86)
        low, high = (
            Select(CHANNEL, [f"{domain[end]:+g}" for domain in self.domains]) for end in (0, 1)
        )
        return [
            create_heading(INPUT_X, y, title, self.color),
            *parts.create_color_legend(OUTPUT_X + MAP_SIZE / 2, self.y - 84, low, high),
            *self.create_map(INPUT_X, self.trace.shortcut, "x"),
        ]

    def create_branch(self) -> list[Shape]:
        start, y = INPUT_X + MAP_SIZE + 10, self.y
        tooltip = "Two 3 × 3 convolutions. Batch normalization is folded into their weights."
        return [
            create_arrow((start, y), (start + 20, y)),
            *create_node((start + 56, y), 68, 76, "conv\nReLU\nconv", self.color, tooltip),
            create_arrow((start + 91, y), (BRANCH_X - 3, y)),
            *self.create_map(BRANCH_X, self.trace.branch, "F(x)"),
        ]

    def create_output(self, from_x: float, trace: BlockTrace, labels: Sequence[str]) -> list[Shape]:
        """Return the activation of the map at `from_x`, its result, and the prediction."""
        y, end = self.y, OUTPUT_X + MAP_SIZE + 10
        ranking = np.argsort(-trace.probabilities)[:TOP_CLASS_COUNT]
        rows = [(labels[index], trace.probabilities[index]) for index in ranking]
        return [
            create_arrow((from_x + MAP_SIZE + 10, y), (OUTPUT_X - 3, y)),
            Text(OUTPUT_X - 38, y - 15, "ReLU", 15),
            *self.create_map(OUTPUT_X, trace.output, "output"),
            Line([(end, y), (PREDICTION_X - 5, y)], palette.REFERENCE, is_dashed=True),
            create_note(end + 29, y - 33, "later\nlayers"),
            *parts.create_probability_rows((PREDICTION_X, y - 56), 145, 29, rows, self.color),
            Text(PREDICTION_X + 72, y + MAP_SIZE / 2 + 16, "prediction", 19, is_bold=True),
        ]


def _create_shortcut(row: _Row, is_cut: bool) -> list[Shape]:
    start_x, y = INPUT_X + MAP_SIZE / 2, row.y
    top, middle = y - 92, (start_x + ADDITION_X) / 2 + 30
    points = [(start_x, y - 68), (start_x, top), (ADDITION_X, top), (ADDITION_X, y - 19)]
    color = palette.REFERENCE if is_cut else row.color
    shapes: list[Shape] = [
        Line(points, color, 2 if is_cut else 4, is_dashed=is_cut),
        Text(middle, top - 16, "shortcut cut" if is_cut else "shortcut: x, unchanged", 16, color),
        create_arrow((BRANCH_X + MAP_SIZE + 10, y), (ADDITION_X - 18, y)),
        *parts.create_operator((ADDITION_X, y), "+", row.color),
        create_arrow((ADDITION_X + 17, y), (SUM_X - 3, y)),
    ]
    if is_cut:
        shapes.append(Text(middle + 80, top, "×", 44, palette.NEGATIVE, is_bold=True))
    return shapes


def _create_network_overview(image: Pixels, block_index: int, block_count: int) -> list[Shape]:
    """Return the image, and one box for each block. A box's height shows its resolution."""
    left, pitch, y = 112, 724 / block_count, 36
    shapes: list[Shape] = [
        Heatmap(10, 2, 68, 68, encode_tensor(image), "RGB", (0, 255), parts.GRAY_RAMP),
        create_arrow((82, y), (left - 4, y)),
        create_arrow((left + 726, y), (left + 752, y)),
        Text(left + 758, y, f"block {block_index + 1} of {block_count}", 16, anchor="start"),
    ]
    for index in range(block_count):
        stage = 3 * index // block_count
        height, size = 48 - 12 * stage, len(image) >> stage
        is_selected = index == block_index
        shapes.append(
            Box(
                left + index * pitch,
                y - height / 2,
                0.78 * pitch,
                height,
                palette.SELECTED if is_selected else palette.REFERENCE,
                1 if is_selected else 0.3,
                0,
                3,
                tooltip=f"Block {index + 1}: {size} × {size} feature maps",
            )
        )
    return shapes


def describe_prediction(labels: Sequence[str], trace: BlockTrace) -> str:
    best = int(trace.probabilities.argmax())
    return f"{labels[best]} ({parts.format_probability(trace.probabilities[best])})"


def _write_captions(
    labels: Sequence[str], residual: BlockTrace, shown: BlockTrace, plain: BlockTrace | None
) -> list[str]:
    """Return the captions while the residual row shows `shown`, which may have no shortcut."""
    channel_count, height, width = residual.branch.shape
    prediction, is_cut = describe_prediction(labels, shown), shown is not residual
    captions = [
        f"The block receives x: {channel_count} feature maps of {height} × {width}, which the "
        "earlier layers computed from the image. One of them is shown.",
        f"Two convolutions compute F(x). Here it is {residual.branch_ratio:.2f} times as large "
        "as x.",
        "With the shortcut cut, x is lost, and only the correction F(x) is passed on."
        if is_cut
        else "The shortcut adds x to F(x), so the convolutions only have to learn a correction.",
        f"The later layers predict {prediction}"
        + (f", against {describe_prediction(labels, residual)} with it." if is_cut else "."),
    ]
    if is_cut:
        captions[-1] = f"Without the shortcut, t{captions[-1][1:]}"
    if plain:
        comparison = (
            f"Without its shortcut the residual block does too, and its network says {prediction}."
            if is_cut
            else "The residual block keeps x, and adjusts it."
        )
        captions.append(f"A plain block replaces x with F(x). {comparison}")
    return captions
