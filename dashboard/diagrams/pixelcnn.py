"""A gated PixelCNN at one pixel: the mask, the two stacks, and the predicted distribution."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo.analysis.likelihood.gated_stacks import StackTrace
from zoo.array_types import Floats

from .. import palette
from .parts import GRAY_RAMP, create_heading, create_note
from .scene import (
    Bars,
    Box,
    Control,
    Heatmap,
    Layer,
    Line,
    Scene,
    Select,
    Shape,
    Text,
    encode_tensor,
    select_by,
)

PIXEL = "pixel"  # a variable
MASK_STEP, VERTICAL_STEP, HORIZONTAL_STEP, OUTPUT_STEP = range(4)
VERTICAL_COLOR, HORIZONTAL_COLOR, TARGET_COLOR = palette.METHODS[0], palette.SELECTED, "#e0457b"
IMAGE_X, IMAGE_Y, IMAGE_SIZE = 10, 34, 308
ZOOM_Y, ZOOM_HEIGHT = 386, 128
STACK_X, STACK_WIDTH, MAX_CHANNELS = 378, 244, 20
VERTICAL_Y, VERTICAL_HEIGHT, HORIZONTAL_Y, HORIZONTAL_HEIGHT = 34, 226, 344, 170
PLOT_X, PLOT_Y, PLOT_WIDTH, PLOT_HEIGHT = 712, 140, 276, 262
PROBABILITY_DECADES = 4


def create_pixelcnn_scene(trace: StackTrace) -> Scene:
    image_size = len(trace.image)
    rows, columns = np.divmod(np.arange(trace.image.size), image_size)
    vertical_depth, _, column_count, vertical_width = trace.vertical.shape
    horizontal_depth, _, horizontal_width = trace.horizontal.shape
    positions = select_by(PIXEL, rows * column_count + columns * column_count // image_size)
    vertical = trace.vertical.reshape(vertical_depth, -1, vertical_width)

    middle_x, image_right = STACK_X + STACK_WIDTH / 2, IMAGE_X + IMAGE_SIZE + 4
    layers = [
        Layer(MASK_STEP, _create_masked_image(trace) + _create_zoomed_mask(trace)),
        Layer(
            VERTICAL_STEP,
            [
                Line([(image_right, 90), (STACK_X - 3, 90)], VERTICAL_COLOR, 4),
                *_create_stack(
                    "Vertical", VERTICAL_COLOR, VERTICAL_Y, VERTICAL_HEIGHT, vertical, positions
                ),
            ],
        ),
        Layer(
            HORIZONTAL_STEP,
            [
                Line([(middle_x, 262), (middle_x, HORIZONTAL_Y - 30)], VERTICAL_COLOR, 4),
                Line([(image_right, 496), (STACK_X - 3, 496)], HORIZONTAL_COLOR, 4),
                *_create_stack(
                    "Horizontal",
                    HORIZONTAL_COLOR,
                    HORIZONTAL_Y,
                    HORIZONTAL_HEIGHT,
                    trace.horizontal,
                    PIXEL,
                ),
            ],
        ),
        Layer(OUTPUT_STEP, _create_distribution(trace)),
    ]
    captions = [
        "The mask hides the pixel to predict, and every pixel after it. Click the image, or press "
        "Play to slide the mask.",
        f"The vertical stack, {vertical_depth} layers of {vertical_width} channels, reads the rows "
        "above. Each layer extends its receptive field.",
        f"The horizontal stack, {horizontal_depth} layers of {horizontal_width} channels, adds the "
        "pixels to the left. Together the two stacks have no blind spot.",
        "The preceding pixels give a probability for each of the 256 intensities. Click the image, "
        "or press Play.",
    ]
    labels = [f"row {row}, column {column}" for row, column in zip(rows, columns, strict=True)]
    slider = Control("slider", PIXEL, "Pixel", labels, trace.find_uncertain_pixel())
    return Scene(captions, layers, [slider], play_variable=PIXEL, play_interval_ms=70)


def _create_masked_image(trace: StackTrace) -> list[Shape]:
    image_size, (window_height, window_width) = len(trace.image), trace.window_shape
    rows, columns = np.divmod(np.arange(trace.image.size), image_size)
    cell_size, margin = IMAGE_SIZE / image_size, window_width // 2

    def create_region(
        edges: Sequence[object], color: str, fill_opacity: float, stroke_width: float = 0
    ) -> Box:
        """`edges` are the left, top, right and bottom in pixels, each a scalar or one per pixel."""
        left, top, right, bottom = cell_size * np.clip(np.broadcast_arrays(*edges), 0, image_size)
        geometry = (IMAGE_X + left, IMAGE_Y + top, right - left, bottom - top)
        x, y, width, height = (select_by(PIXEL, values) for values in geometry)
        return Box(x, y, width, height, color, fill_opacity, stroke_width, radius=0)

    window = (columns - margin, rows - window_height, columns + margin + 1, rows)
    return [
        create_heading(IMAGE_X, IMAGE_Y - 18, "Image"),
        create_note(IMAGE_X + IMAGE_SIZE, IMAGE_Y - 17, "gray pixels are hidden", "end"),
        Heatmap(
            IMAGE_X,
            IMAGE_Y,
            IMAGE_SIZE,
            IMAGE_SIZE,
            encode_tensor(trace.image),
            "intensity",
            (0, 255),
            GRAY_RAMP,
            click_variable=PIXEL,
        ),
        create_region((columns, rows, image_size, rows + 1), palette.REFERENCE, 0.85),
        create_region((0, rows + 1, image_size, image_size), palette.REFERENCE, 0.85),
        create_region((0, 0, image_size, rows), VERTICAL_COLOR, 0.16),
        create_region(window, VERTICAL_COLOR, 0.15, 2),
        create_region((0, rows, columns, rows + 1), HORIZONTAL_COLOR, 0.4, 2),
        create_region((columns, rows, columns + 1, rows + 1), TARGET_COLOR, 1, 2),
    ]


def _create_zoomed_mask(trace: StackTrace) -> list[Shape]:
    height, width = trace.window_shape
    margin = width // 2
    padded = np.pad(trace.image.astype(np.float32), ((height, 0), (margin, margin)))
    windows = sliding_window_view(padded, (height + 1, width)).reshape(-1, height + 1, width).copy()
    windows[:, -1, margin:] = np.nan
    cell_width, cell_height = IMAGE_SIZE / width, ZOOM_HEIGHT / (height + 1)
    x, y = IMAGE_X + margin * cell_width, ZOOM_Y + height * cell_height  # of the target pixel
    hidden_width = margin * cell_width
    return [
        create_heading(IMAGE_X, ZOOM_Y - 18, "The mask, enlarged"),
        Heatmap(
            IMAGE_X,
            ZOOM_Y,
            IMAGE_SIZE,
            ZOOM_HEIGHT,
            encode_tensor(windows, PIXEL),
            "intensity",
            (0, 255),
            GRAY_RAMP,
        ),
        Box(x + cell_width, y, hidden_width, cell_height, palette.REFERENCE, 0.5, 0, 0),
        Text(x + cell_width + hidden_width / 2, y + cell_height / 2, "hidden", 15),
        Box(IMAGE_X, ZOOM_Y, IMAGE_SIZE, y - ZOOM_Y - 1, VERTICAL_COLOR, 0.15, 3, 0),
        Box(IMAGE_X, y + 1, hidden_width, cell_height - 1, HORIZONTAL_COLOR, 0.2, 3, 0),
        Box(x, y + 1, cell_width, cell_height - 1, TARGET_COLOR, 0.45, 3, 0),
        Text(x + cell_width / 2, y + cell_height / 2, "?", 22, is_bold=True),
    ]


def _create_stack(
    name: str, color: str, top: float, height: float, activations: Floats, index: Select[int] | str
) -> list[Shape]:
    """Draw one strip for each layer of `activations` (layers, positions, channels)."""
    depth, _, width = activations.shape
    pitch, x = (height - 34) / depth, STACK_X + 12
    shapes: list[Shape] = [
        create_heading(STACK_X, top - 18, f"{name} stack", color),
        create_note(STACK_X + STACK_WIDTH, top - 17, f"{depth} layers ↓", "end"),
        Box(STACK_X, top, STACK_WIDTH, height, color, 0.1, 2),
        create_note(
            STACK_X + STACK_WIDTH / 2,
            top + height - 14,
            f"{min(width, MAX_CHANNELS)} of {width} channels",
        ),
    ]
    for layer_index, layer in enumerate(activations[..., :MAX_CHANNELS]):
        values, domain = encode_tensor(layer, index), (-1, 1)
        y, label = top + 10 + layer_index * pitch, f"layer {layer_index + 1}, channel"
        shapes.append(
            Heatmap(x, y, STACK_WIDTH - 24, 0.8 * pitch, values, label, domain, palette.SIGNED_RAMP)
        )
    return shapes


def _create_distribution(trace: StackTrace) -> list[Shape]:
    right, bottom, middle = PLOT_X + PLOT_WIDTH, PLOT_Y + PLOT_HEIGHT, PLOT_X + PLOT_WIDTH / 2
    shapes: list[Shape] = [
        create_heading(PLOT_X - 44, IMAGE_Y - 18, "256-way distribution", palette.MODEL),
        create_note(
            PLOT_X - 44, IMAGE_Y + 8, "p(intensity | preceding pixels), log scale", "start"
        ),
        Line(
            [(STACK_X + STACK_WIDTH + 2, 496), (middle, 496), (middle, bottom + 48)],
            HORIZONTAL_COLOR,
            4,
        ),
        Text(PLOT_X + 20, 480, "softmax", 17),
    ]
    for decade in range(PROBABILITY_DECADES + 1):
        y = PLOT_Y + PLOT_HEIGHT * decade / PROBABILITY_DECADES
        shapes += [
            Line([(PLOT_X, y), (right, y)], stroke_width=1, has_arrowhead=False, opacity=0.15),
            create_note(PLOT_X - 6, y, f"{100 / 10**decade:g}%", "end"),
        ]
    intensities, bits = trace.image.ravel(), trace.pixel_bits
    marker_x = select_by(PIXEL, PLOT_X + PLOT_WIDTH * (intensities + 0.5) / 256 - 1)
    probabilities = encode_tensor(np.exp(trace.log_probs), PIXEL)
    domain = (10.0**-PROBABILITY_DECADES, 1)
    outcomes = [f"p = {2.0**-length:.3g}, which costs {abs(length):.2f} bits" for length in bits]
    values = Select(PIXEL, [f"The pixel is {intensity}" for intensity in intensities])
    ramp, name = encode_tensor(range(256)), "probability of intensity"
    return [
        *shapes,
        Text(middle, PLOT_Y - 58, values, 20, TARGET_COLOR, is_bold=True),
        Text(middle, PLOT_Y - 32, Select(PIXEL, outcomes), 18),
        Bars(PLOT_X, PLOT_Y, PLOT_WIDTH, PLOT_HEIGHT, probabilities, name, domain, palette.MODEL),
        Heatmap(PLOT_X, bottom + 4, PLOT_WIDTH, 14, ramp, "", (0, 255), GRAY_RAMP),
        Box(marker_x, bottom, 2, 24, TARGET_COLOR, 1, 2, 0),
        create_note(PLOT_X, bottom + 34, "0", "start"),
        create_note(middle, bottom + 34, "intensity"),
        create_note(right, bottom + 34, "255", "end"),
    ]
