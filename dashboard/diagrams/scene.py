"""The description of a diagram that `components/diagram.js` draws.

A scene holds every state that the browser can show. Its state is a few integer variables: the
step, and one for each control. Any attribute that is typed `Dynamic` can depend on them.
Coordinates are in a `WIDTH` x `HEIGHT` canvas, from its top left.
"""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 1000, 520
STEP = "step"  # the variable that indexes `Scene.captions`
FOREGROUND = "currentColor"  # the theme's text color

type Anchor = Literal["start", "middle", "end"]
type Point = tuple[float, float]
type Dynamic[T] = T | Select[T]


class _Record(Struct, frozen=True, rename="camel"):
    pass


class Select[T](_Record, frozen=True):
    """The element of `options` at the index that `variable` has."""

    variable: str
    options: Sequence[Dynamic[T]]


class Tensor(_Record, frozen=True):
    """Little-endian float16 values. If `index` is set, it selects along the first axis."""

    data: bytes
    shape: tuple[int, ...]
    index: Select[int] | str | None  # a string is the name of a variable


class Shape(_Record, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    tooltip: Dynamic[str] = ""
    opacity: Dynamic[float] = 1


class Box(Shape, frozen=True):
    x: Dynamic[float]
    y: Dynamic[float]
    width: Dynamic[float]
    height: Dynamic[float]
    color: Dynamic[str] = FOREGROUND
    fill_opacity: Dynamic[float] = 0.12
    stroke_width: float = 1.5
    radius: float = 6
    is_dashed: bool = False


class Text(Shape, frozen=True):
    """Plain text. `y` is the middle of the first line."""

    x: Dynamic[float]
    y: Dynamic[float]
    text: Dynamic[str]
    size: float = 16
    color: Dynamic[str] = FOREGROUND
    anchor: Anchor = "middle"
    is_bold: bool = False


class Line(Shape, frozen=True):
    """A polyline or, if `is_curved`, the cubic Bézier curve with four control `points`."""

    points: Dynamic[Sequence[Point]]
    color: Dynamic[str] = FOREGROUND
    stroke_width: float = 2
    has_arrowhead: bool = True
    is_curved: bool = False
    is_dashed: bool = False


class Heatmap(Shape, frozen=True):
    """A matrix, an RGB image (height, width, 3), or a vector along the longer side.

    NaN is transparent.

    Attributes:
        name: What the tooltip calls the values. With no name, there is no tooltip.
        domain: The values that get the first and the last color of `ramp`.
        axes: What the tooltip calls the row index and the column index.
        group: The heatmaps of a group show their values at the hovered position together.
        click_variable: A click sets this variable to the cell's row-major index.
    """

    x: float
    y: float
    width: float
    height: float
    values: Dynamic[Tensor]
    name: str
    domain: Dynamic[tuple[float, float]]
    ramp: Sequence[str]
    axes: tuple[str, str] = ("row", "column")
    group: str = ""
    click_variable: str = ""


class Bars(Shape, frozen=True):
    """One bar for each element of a vector, on a logarithmic axis over `domain`."""

    x: float
    y: float
    width: float
    height: float
    values: Tensor
    name: str
    domain: tuple[float, float]
    color: str


class Mesh(Shape, frozen=True):
    """A projected surface, painted in row-major order.

    Attributes:
        vertices: Canvas coordinates, (rows, columns, 2).
        values: (rows, columns, len(names)). The last one sets the color.
        names: What the tooltip calls each value.
    """

    vertices: Tensor
    values: Tensor
    names: Sequence[str]
    domain: tuple[float, float]
    ramp: Sequence[str]


class Layer(_Record, frozen=True):
    """Shapes that are faint before `step`, and whose arrows are animated when it is reached."""

    step: Dynamic[int]
    shapes: Dynamic[Sequence[Shape]]


class Control(_Record, frozen=True):
    """A slider or a row of buttons, which sets `variable` to an index into `options`.

    `variable` is lowercase letters. It is stored in links, so it never changes.
    """

    kind: Literal["slider", "buttons"]
    variable: str
    label: str
    options: Sequence[str]
    initial_index: int = 0


class Scene(_Record, frozen=True):
    """A diagram. It opens on its last step.

    Attributes:
        captions: Plain text, one for each step.
        layers: In painting order.
        play_variable: The variable that the Play button advances.
        play_interval_ms: The time between two of its values.
    """

    captions: Dynamic[Sequence[Dynamic[str]]]
    layers: Sequence[Layer]
    controls: Sequence[Control] = ()
    play_variable: str = STEP
    play_interval_ms: int = 2000
    width: int = WIDTH
    height: int = HEIGHT


def encode_tensor(values: ArrayLike, index: Select[int] | str | None = None) -> Tensor:
    """Round `values` to float16. `index` selects along axis 0, and may be a variable's name."""
    limit = np.finfo(np.float16).max
    array = np.clip(np.asarray(values, np.float32), -limit, limit).astype("<f2")
    return Tensor(array.tobytes(), array.shape, index)


def select_by(variable: str, numbers: ArrayLike) -> Select[Any]:
    """Return the element of `numbers` that `variable` indexes, rounded to keep the JSON short."""
    array = np.asarray(numbers)
    return Select(
        variable, (array if array.dtype.kind == "i" else array.astype(float).round(2)).tolist()
    )


def serialize_scene(scene: Scene) -> dict[str, Any]:
    """Return `scene` as JSON types. Bytes become base64."""
    serialized: dict[str, Any] = msgspec.to_builtins(scene, enc_hook=lambda value: value.tolist())
    return serialized
