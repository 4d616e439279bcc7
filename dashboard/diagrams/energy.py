"""Three energy architectures side by side, each above the relief of its energy surface."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zoo.analysis.energy.architecture_trace import OUTPUT_YS, RELIEF_XS, EnergyTrace
from zoo.analysis.landscape import FLAT_GAP, X_RANGE, Y_RANGE
from zoo.array_types import Floats

from .. import palette
from . import parts
from .parts import create_arrow, create_heading, create_note, format_number
from .scene import (
    WIDTH,
    Box,
    Control,
    Dynamic,
    Heatmap,
    Layer,
    Line,
    Mesh,
    Scene,
    Select,
    Shape,
    Text,
    encode_tensor,
    select_by,
)

Y = "y"  # a variable
INPUT_STEP, RELIEF_STEP, SLICE_STEP = 0, 4, 5  # steps 1 to 3 are the architectures
COLUMN_WIDTH = WIDTH / 3
X_ROW, MIDDLE_ROW, Y_ROW = 88, 134, 180
# Offsets from a column's left edge.
INPUT_X, NETWORK_X, NETWORK_WIDTH, OPERATOR_X, ENERGY_X = 30, 70, 110, 208, 274
INPUT_RADIUS = 24
RELIEF_HEIGHT = 74
MIN_ENERGY_SCALE = 1.0  # of a relief's height, so that a collapsed surface looks flat
INITIAL_Y = 1.0


def create_energy_scene(x: float, traces: Sequence[EnergyTrace]) -> Scene:
    """Draw the regression, two-tower and free-form `traces`, in that order, at the input `x`."""
    columns = [_Column(index * COLUMN_WIDTH, x, trace) for index, trace in enumerate(traces)]
    regression, two_tower, free_form = columns
    titles = (
        ("Regression", "E = |g(x) − y|"),
        ("Two towers", "E = ‖g₁(x) − g₂(y)‖₁"),
        ("Free-form", "E = |g(x, y)|"),
    )
    layers = [
        *(
            Layer(INPUT_STEP, column.create_inputs(*title))
            for column, title in zip(columns, titles, strict=True)
        ),
        Layer(1, regression.create_regression()),
        Layer(2, two_tower.create_two_towers()),
        Layer(3, free_form.create_free_form()),
        *(Layer(RELIEF_STEP, column.create_relief()) for column in columns),
        *(Layer(SLICE_STEP, column.create_slice()) for column in columns),
    ]
    captions = [
        "An energy function takes an input x and a candidate output y. It returns one number, "
        "which should be low if they are compatible. In the data, y = x².",
        "Regression predicts y from x, and the energy is the error. It has one minimum for each x, "
        "whatever the weights are.",
        "Two towers embed x and y, and the energy is the distance. If both output the same "
        "constant, it is zero everywhere: a collapse.",
        "A free-form network reads x and y together. It can represent any surface, including a "
        "flat one.",
        "The energy of every pair (x, y) is a surface. Training should make it low along the data, "
        "which is dashed, and high elsewhere.",
        "Inference fixes x, and searches the green line for the y of lowest energy. Move y: in "
        f"the data, x = {format_number(x, 2)} has y = {x * x:.2f}.",
    ]
    initial_index = int(np.abs(OUTPUT_YS - INITIAL_Y).argmin())
    labels = [format_number(y, 2) for y in OUTPUT_YS]
    slider = Control("slider", Y, "Candidate y", labels, initial_index)
    return Scene(captions, layers, [slider])


def _format_each(values: Floats) -> Select[str]:
    return Select(Y, [format_number(value, 2) for value in values.ravel()])


class _Column:
    """The shapes of one architecture, in the column whose left edge is `left`."""

    def __init__(self, left: float, x: float, trace: EnergyTrace) -> None:
        self.left, self.x, self.trace = left, x, trace
        self.energy_scale = max(MIN_ENERGY_SCALE, float(trace.surface.max()))

    def _create_arrow(self, *points: tuple[float, float]) -> Line:
        return create_arrow(*((self.left + x, y) for x, y in points))

    def create_inputs(self, title: str, formula: str) -> list[Shape]:
        shapes: list[Shape] = [
            create_heading(self.left + 6, 16, title),
            Text(self.left + 116, 16, formula, 17, anchor="start"),
        ]
        inputs: list[tuple[float, str, Dynamic[str], str]] = [
            (X_ROW, "x", format_number(self.x, 2), palette.SELECTED),
            (Y_ROW, "y", _format_each(OUTPUT_YS), palette.WARNING),
        ]
        for y, name, value, color in inputs:
            x, radius = self.left + INPUT_X, INPUT_RADIUS
            shapes += [
                Box(x - radius, y - radius, 2 * radius, 2 * radius, color, 0.18, 2, radius),
                Text(x, y - 11, name, 16, color, is_bold=True),
                Text(x, y + 7, value, 15),
            ]
        return shapes

    def _create_network(self, index: int, y: float, height: float, name: str) -> list[Shape]:
        """Return network `index`: a strip for each hidden layer, and then its output."""
        left, top = self.left + NETWORK_X, y - height / 2
        output = self.trace.network_outputs[index]
        layers = self.trace.hidden_layers[2 * index : 2 * index + 2]
        strips = [
            (f"hidden layer {i + 1}, unit", layer, (-1.0, 1.0)) for i, layer in enumerate(layers)
        ]
        shapes: list[Shape] = [Box(left, top, NETWORK_WIDTH, height, palette.MODEL)]
        if output.shape[1] == 1:
            shapes.append(Text(left + 83, y - 10, name, 15, is_bold=True))
            shapes.append(Text(left + 83, y + 10, _format_each(output), 15))
        else:
            domain = parts.compute_symmetric_domain(*self.trace.network_outputs)
            strips.append((f"{name}, dimension", output, domain))
            shapes.append(Text(left + 96, y, name[:2], 15, is_bold=True))
        for strip_index, (label, values, domain) in enumerate(strips):
            x, tensor = left + 8 + 26 * strip_index, encode_tensor(values, Y)
            shapes.append(
                Heatmap(x, top + 6, 20, height - 12, tensor, label, domain, palette.SIGNED_RAMP)
            )
        return shapes

    def _create_energy(self, from_x: float) -> list[Shape]:
        x, y = self.left + ENERGY_X, MIDDLE_ROW
        fill_opacity = select_by(Y, 0.05 + 0.55 * self.trace.energies / self.energy_scale)
        return [
            self._create_arrow((from_x, y), (ENERGY_X - 31, y)),
            Box(x - 29, y - 30, 58, 60, palette.MODEL, fill_opacity, 2),
            Text(x, y - 14, "energy", 15),
            Text(x, y + 10, _format_each(self.trace.energies), 21, is_bold=True),
        ]

    def _create_difference(self, y_from_x: float) -> list[Shape]:
        """Subtract the lower row, which ends at `y_from_x`, from the output of the upper one."""
        network_right = NETWORK_X + NETWORK_WIDTH + 1
        return [
            self._create_arrow(
                (network_right, X_ROW), (OPERATOR_X, X_ROW), (OPERATOR_X, MIDDLE_ROW - 16)
            ),
            self._create_arrow(
                (y_from_x, Y_ROW), (OPERATOR_X, Y_ROW), (OPERATOR_X, MIDDLE_ROW + 16)
            ),
            *parts.create_operator((self.left + OPERATOR_X, MIDDLE_ROW), "−", palette.MODEL, 14),
            *self._create_energy(OPERATOR_X + 15),
        ]

    def _connect_inputs(self, *rows: float) -> list[Line]:
        return [self._create_arrow((INPUT_X + INPUT_RADIUS, y), (NETWORK_X - 1, y)) for y in rows]

    def create_regression(self) -> list[Shape]:
        return [
            *self._connect_inputs(X_ROW),
            *self._create_network(0, X_ROW, 84, "g(x)"),
            *self._create_difference(INPUT_X + INPUT_RADIUS),
        ]

    def create_two_towers(self) -> list[Shape]:
        return [
            *self._connect_inputs(X_ROW, Y_ROW),
            *self._create_network(0, X_ROW, 84, "g₁(x)"),
            *self._create_network(1, Y_ROW, 84, "g₂(y)"),
            *self._create_difference(NETWORK_X + NETWORK_WIDTH + 1),
        ]

    def create_free_form(self) -> list[Shape]:
        return [
            *self._connect_inputs(X_ROW, Y_ROW),
            *self._create_network(0, MIDDLE_ROW, 176, "g(x, y)"),
            *self._create_energy(NETWORK_X + NETWORK_WIDTH + 1),
        ]

    def _project_points(self, x: ArrayLike, y: ArrayLike, energy: ArrayLike) -> NDArray[np.float64]:
        """Return the canvas coordinates (..., 2) of points, seen from above the lowest y."""
        across = (np.asarray(x, float) - X_RANGE[0]) / np.ptp(X_RANGE)
        depth = (np.asarray(y, float) - Y_RANGE[0]) / np.ptp(Y_RANGE)
        height = RELIEF_HEIGHT * np.asarray(energy, float) / self.energy_scale
        coordinates = (
            self.left + 12 + 216 * across + 72 * depth,
            466 + 16 * across - 154 * depth - height,
        )
        return np.stack(np.broadcast_arrays(*coordinates), -1).round(1)

    def create_relief(self) -> list[Shape]:
        xs, ys = np.meshgrid(RELIEF_XS, OUTPUT_YS[::-1])  # the farthest row is painted first
        energies = self.trace.surface.T[::-1]
        (left, right), (near, far) = X_RANGE, Y_RANGE
        data_curve = self._project_points(RELIEF_XS, RELIEF_XS**2, self.trace.data_energies)
        floor = self._project_points([left, right, right, left], [near, near, far, far], 0).tolist()
        return [
            Line(floor[:2], palette.REFERENCE, 1.5),
            Line(floor[1:3], palette.REFERENCE, 1.5),
            Line([floor[0], floor[3], floor[2]], palette.REFERENCE, 0.6, has_arrowhead=False),
            Text(floor[1][0] - 14, floor[1][1] + 12, "x", 17, palette.SELECTED, is_bold=True),
            Text(floor[2][0] + 2, floor[2][1] + 24, "y", 17, palette.WARNING, is_bold=True),
            create_note(
                self.left + 8, 244, f"height: energy\nfrom 0 to {self.energy_scale:.1f}", "start"
            ),
            Mesh(
                encode_tensor(self._project_points(xs, ys, energies)),
                encode_tensor(np.stack([xs, ys, energies], -1)),
                ("x", "y", "energy"),
                (0, self.energy_scale),
                palette.ENERGY_RAMP,
            ),
            Line(data_curve.tolist(), palette.DATA, 2, has_arrowhead=False, is_dashed=True),
        ]

    def create_slice(self) -> list[Shape]:
        trace = self.trace
        points = self._project_points(self.x, OUTPUT_YS, trace.energies)
        best_y = format_number(OUTPUT_YS[trace.best_index], 2)
        x, y = (select_by(Y, coordinates - 8) for coordinates in points.T)
        is_flat = np.ptp(trace.energies) < FLAT_GAP
        result = "flat: every y fits equally" if is_flat else f"lowest energy near y = {best_y}"
        return [
            Line(points.tolist(), palette.SELECTED, 3.5, has_arrowhead=False),
            Box(x, y, 16, 16, palette.WARNING, 1, 0, 8),
            Text(self.left + 14, 508, result, 17, anchor="start"),
        ]
