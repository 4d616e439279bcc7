"""One affine coupling layer, forwards and inverted, with its Jacobian and log-determinant."""

import numpy as np

from zoo.analysis.likelihood.coupling_trace import CouplingTrace
from zoo.array_types import Floats

from .. import palette
from . import parts
from .parts import create_arrow, create_heading, create_note, format_number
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

DIRECTION = "direction"  # a variable
SPLIT_STEP, CONDITIONER_STEP, TRANSFORM_STEP, JACOBIAN_STEP, SUM_STEP = range(5)
IDENTITY_COLOR, TRANSFORMED_COLOR = palette.POSITIVE, palette.SELECTED
IDENTITY_Y, MIDDLE_Y, TRANSFORMED_Y = 52, 156, 258
# Centers. The two sides are symmetric about the middle of the canvas.
WHOLE_XS, HALF_XS = (72, 928), (232, 768)
CONDITIONER_X, SHIFT_X, SCALE_X = 366, 506, 630
WHOLE_SIZE, HALF_SIZE, PARAMETER_SIZE = 126, 98, 84
PANEL_Y, JACOBIAN_SIZE = 362, 152
JACOBIAN_RAMP = (palette.WARNING, "#a8a8a8", "#6a4fe0")  # visible on either theme's background
SUM_X, SUM_WIDTH, SUM_HEIGHT = 440, 550, 100


def create_coupling_scene(trace: CouplingTrace, layer_index: int) -> Scene:
    """Draw `trace`, which is of layer `layer_index`."""
    passes = [_Pass(trace, is_inverse) for is_inverse in (False, True)]
    splits, conditioners, merges = (
        Select(DIRECTION, [create_shapes(each) for each in passes])
        for create_shapes in (_Pass.create_split, _Pass.create_conditioner, _Pass.create_merge)
    )
    log_det, total = map(format_number, (trace.log_dets[layer_index], trace.log_dets.sum()))
    shared_captions = [
        "The outputs a do not depend on b, so the Jacobian is triangular. Its determinant is the "
        f"product of its diagonal, and the logarithm of that is the sum of s: {log_det}.",
        f"The flow stacks {len(trace.log_dets)} such layers. Their log-determinants add up to "
        f"{total}, and give the exact density.",
    ]
    forward_captions = [
        "A fixed mask splits the layer's input x into two halves, a and b.",
        "A network reads only a. It outputs a shift t and a log-scale s for each value of b.",
        "b is shifted and scaled, and a is copied. Together they are the output z.",
    ]
    inverse_captions = [
        "To invert the layer, split z with the same mask. Its half a is still unchanged.",
        "The same network reads the same a, so it outputs the same t and s. It is never inverted.",
        "Dividing and subtracting recovers b. The result differs from the original x by at most "
        f"{trace.reconstruction_error:.0e}.",
    ]
    return Scene(
        Select(DIRECTION, [forward_captions + shared_captions, inverse_captions + shared_captions]),
        [
            Layer(SPLIT_STEP, splits),
            Layer(CONDITIONER_STEP, conditioners),
            Layer(TRANSFORM_STEP, merges),
            Layer(JACOBIAN_STEP, _create_jacobian(trace)),
            Layer(SUM_STEP, _create_log_det_sum(trace, layer_index)),
        ],
        [Control("buttons", DIRECTION, "Direction", ["Forward", "Inverse"])],
    )


def _create_map(
    center: Point, size: float, values: Floats, name: str, *scale: Floats
) -> list[Shape]:
    """The colors span the arrays `scale`, by default `values`. NaN has the color of zero."""
    domain = parts.compute_symmetric_domain(*(scale or [values]), quantile=0.99)
    x, y, tensor = center[0] - size / 2, center[1] - size / 2, encode_tensor(values)
    return [
        Box(x, y, size, size, palette.SIGNED_RAMP[2], 1, 0, 0),
        Heatmap(x, y, size, size, tensor, name, domain, palette.SIGNED_RAMP, group="layer"),
    ]


class _Pass:
    """The shapes of one direction. x is always on the left, and z on the right."""

    def __init__(self, trace: CouplingTrace, is_inverse: bool) -> None:
        self.trace, self.is_inverse = trace, is_inverse

    def _create_arrow(self, *points: Point, color: str) -> Line:
        """Return an arrow along `points`, which run from left to right, in this direction."""
        return Line(points[::-1] if self.is_inverse else points, color, 3)

    def _create_side(self, is_right: bool) -> list[Shape]:
        """Return x or z, its two halves, and the arrows between them."""
        trace, whole_x, half_x = self.trace, WHOLE_XS[is_right], HALF_XS[is_right]
        x = trace.reconstruction if self.is_inverse else trace.x
        values, name = (trace.z, "z") if is_right else (x, "x")
        shapes: list[Shape] = [
            *_create_map((whole_x, MIDDLE_Y), WHOLE_SIZE, values, name, trace.x, trace.z),
            Text(whole_x, MIDDLE_Y + WHOLE_SIZE / 2 + 16, name, 22, is_bold=True),
        ]
        sign = -1 if is_right else 1
        for y, is_shown, label, color in (
            (IDENTITY_Y, ~trace.is_transformed, "a", IDENTITY_COLOR),
            (TRANSFORMED_Y, trace.is_transformed, "b′" if is_right else "b", TRANSFORMED_COLOR),
        ):
            half, corner_x = np.where(is_shown, values, np.nan), whole_x + sign * 84
            start_y = MIDDLE_Y + (y - MIDDLE_Y) / 8
            points = [
                (whole_x + sign * (WHOLE_SIZE / 2 + 2), start_y),
                (corner_x, start_y),
                (corner_x, y),
                (half_x - sign * (HALF_SIZE / 2 + 2), y),
            ]
            label_y = y + np.sign(MIDDLE_Y - y) * (HALF_SIZE / 2 + 15)
            shapes += [
                self._create_arrow(*points[::sign], color=color),
                *_create_map((half_x, y), HALF_SIZE, half, label, trace.x, trace.z),
                Text(half_x, label_y, label, 22, color, is_bold=True),
            ]
        return shapes

    def create_split(self) -> list[Shape]:
        return self._create_side(is_right=self.is_inverse)

    def create_conditioner(self) -> list[Shape]:
        left, right = HALF_XS[0] + HALF_SIZE / 2 + 2, HALF_XS[1] - HALF_SIZE / 2 - 2
        shapes: list[Shape] = [
            self._create_arrow((left, IDENTITY_Y), (right, IDENTITY_Y), color=IDENTITY_COLOR),
            Text(540, IDENTITY_Y - 17, "identity half: copied", 17, IDENTITY_COLOR),
            Line([(CONDITIONER_X, IDENTITY_Y), (CONDITIONER_X, MIDDLE_Y - 32)], IDENTITY_COLOR, 3),
            *parts.create_node(
                (CONDITIONER_X, MIDDLE_Y), 100, 60, "neural\nnetwork", palette.MODEL
            ),
            create_arrow((CONDITIONER_X + 51, MIDDLE_Y), (SHIFT_X - 58, MIDDLE_Y)),
            Box(SHIFT_X - 56, MIDDLE_Y - 72, SCALE_X - SHIFT_X + 112, 124, palette.MODEL, 0.08),
        ]
        for x, values, label in (
            (SHIFT_X, self.trace.shift, "shift t"),
            (SCALE_X, self.trace.log_scale, "log-scale s"),
        ):
            half = np.where(self.trace.is_transformed, values, np.nan)
            shapes += [
                *_create_map((x, MIDDLE_Y), PARAMETER_SIZE, half, label),
                Text(x, MIDDLE_Y - 56, label, 17, is_bold=True),
            ]
        return shapes

    def create_merge(self) -> list[Shape]:
        y, color = TRANSFORMED_Y, TRANSFORMED_COLOR
        symbols = "−÷" if self.is_inverse else "+×"
        formula = "b = b′ ÷ exp(s) − t" if self.is_inverse else "b′ = (b + t) × exp(s)"
        shapes: list[Shape] = [
            self._create_arrow((HALF_XS[0] + HALF_SIZE / 2 + 2, y), (SHIFT_X - 18, y), color=color),
            self._create_arrow((SHIFT_X + 18, y), (SCALE_X - 18, y), color=color),
            self._create_arrow((SCALE_X + 18, y), (HALF_XS[1] - HALF_SIZE / 2 - 2, y), color=color),
            Text(500, y + 38, formula, 20, color, is_bold=True),
        ]
        for x, symbol in zip((SHIFT_X, SCALE_X), symbols, strict=True):
            shapes.append(create_arrow((x, MIDDLE_Y + 53), (x, y - 18)))
            shapes += parts.create_operator((x, y), symbol, color)
        return shapes + self._create_side(is_right=not self.is_inverse)


def _create_jacobian(trace: CouplingTrace) -> list[Shape]:
    x, y, size, half = 34, PANEL_Y, JACOBIAN_SIZE, JACOBIAN_SIZE / 2
    values = encode_tensor(trace.jacobian)
    nonzero_values = encode_tensor(np.where(trace.jacobian == 0, np.nan, trace.jacobian))
    (rows, columns), (row_count, column_count) = trace.window, trace.x.shape
    cell_width, cell_height = WHOLE_SIZE / column_count, WHOLE_SIZE / row_count
    window = Box(
        WHOLE_XS[0] - WHOLE_SIZE / 2 + columns.start * cell_width,
        MIDDLE_Y - WHOLE_SIZE / 2 + rows.start * cell_height,
        (columns.stop - columns.start) * cell_width,
        (rows.stop - rows.start) * cell_height,
        palette.DATA,
        0,
        2,
        0,
    )
    text_x, axes = x + size + 16, ("output", "input")
    return [
        window,
        Heatmap(x, y, size, size, nonzero_values, "", (-1, 1), JACOBIAN_RAMP),
        # Invisible, so that the blank zeros have tooltips too.
        Heatmap(x, y, size, size, values, "∂z/∂x", (-1, 1), JACOBIAN_RAMP, axes, opacity=0),
        Line([(x, y + half), (x + size, y + half)], palette.REFERENCE, 1, has_arrowhead=False),
        Line([(x + half, y), (x + half, y + size)], palette.REFERENCE, 1, has_arrowhead=False),
        Text(x + 1.5 * half, y + half / 2, "0", 30, opacity=0.6),
        Text(x + half / 2, y - 13, "a", 17, IDENTITY_COLOR, is_bold=True),
        Text(x + 1.5 * half, y - 13, "b", 17, TRANSFORMED_COLOR, is_bold=True),
        Text(x - 14, y + half / 2, "a", 17, IDENTITY_COLOR, is_bold=True),
        Text(x - 14, y + 1.5 * half, "b′", 17, TRANSFORMED_COLOR, is_bold=True),
        create_heading(text_x, y - 13, "Triangular Jacobian"),
        create_note(
            text_x,
            y + 14,
            f"Measured on the {len(trace.jacobian)} outlined\nvalues of x. Blank is exactly 0.",
            "start",
        ),
        Text(text_x, y + 74, "Diagonal: 1 for a,\nand exp(s) for b", 17, anchor="start"),
        Text(text_x, y + 134, "log det = sum of s", 18, TRANSFORMED_COLOR, "start", is_bold=True),
    ]


def _create_log_det_sum(trace: CouplingTrace, layer_index: int) -> list[Shape]:
    """Return a waterfall chart of the layers' log-determinants, with their total last."""
    levels = np.concatenate([[0], trace.log_dets.cumsum()])
    ys = PANEL_Y + 20 + SUM_HEIGHT * (levels.max() - levels) / (np.ptp(levels) or 1)
    layer_count, total = len(trace.log_dets), levels[-1]
    pitch = SUM_WIDTH / (layer_count + 1)
    terms = map(format_number, (trace.base_log_prob, total, trace.base_log_prob + total))
    equation = "log p(x) = log N(latent) + total = {} + {} = {} nats".format(*terms)
    baseline = [(SUM_X, ys[0]), (SUM_X + SUM_WIDTH, ys[0])]
    shapes: list[Shape] = [
        create_heading(SUM_X, PANEL_Y - 13, "The layers' log-determinants add up"),
        Line(baseline, palette.REFERENCE, 1, has_arrowhead=False),
        Text(SUM_X, PANEL_Y + 144, equation, 17, anchor="start"),
    ]
    for index, value in enumerate([*trace.log_dets, total]):
        is_total = index == layer_count
        top, bottom = sorted((ys[0], ys[-1]) if is_total else ys[index : index + 2])
        color = {layer_index: TRANSFORMED_COLOR, layer_count: palette.MODEL}.get(index)
        x, text = SUM_X + index * pitch, format_number(value)
        tooltip = f"{'Total' if is_total else f'Layer {index + 1}'}: {text} nats"
        shapes.append(
            Box(
                x,
                top,
                0.85 * pitch,
                max(bottom - top, 2),
                color or palette.REFERENCE,
                1 if color else 0.5,
                0,
                2,
                tooltip=tooltip,
            )
        )
        if color:
            shapes.append(Text(x + 0.42 * pitch, top - 11, text, 15, color, is_bold=True))
    return shapes
