"""The TarFlow page."""

from ....view import Page
from . import comparison, denoising, formation, samples

PAGE = Page("tarflow", "TarFlow", (samples.VIEW, formation.VIEW, denoising.VIEW, comparison.VIEW))
