"""The PixelCNN page."""

from ....view import Page
from . import (
    code_lengths,
    completion,
    conditionals,
    diagram,
    receptive_field,
    samples,
    sampling_cost,
)

PAGE = Page(
    "pixelcnn",
    "PixelCNN",
    (
        samples.VIEW,
        conditionals.VIEW,
        completion.VIEW,
        receptive_field.VIEW,
        code_lengths.VIEW,
        sampling_cost.VIEW,
    ),
).prepend_diagram(diagram.VIEW, menu_path="autoregressive")
