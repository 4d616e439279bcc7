"""The normalizing flows page."""

from ....view import Page
from . import density, diagram, interpolation, invertibility, lab, samples, timing, trajectories

PAGE = Page(
    "flows",
    "Normalizing flows",
    (
        samples.VIEW,
        trajectories.VIEW,
        density.VIEW,
        lab.VIEW,
        interpolation.VIEW,
        timing.VIEW,
        invertibility.VIEW,
    ),
).prepend_diagram(diagram.VIEW, menu_path="coupling")
