"""The model catalogue: a gallery of all models, a comparison, and one model's card."""

from ...view import Page
from . import card, comparison, gallery

PAGE = Page("zoo", "Model zoo", (gallery.VIEW, comparison.VIEW, card.VIEW))
