"""The page about out-of-distribution (OOD) detection: how likelihood fails, why, and what works."""

from ....view import Page
from . import causes, failure, scores

PAGE = Page("detect", "Out-of-distribution detection", (failure.VIEW, causes.VIEW, scores.VIEW))
