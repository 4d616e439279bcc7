"""The pages on energy-based models."""

from ...view import Page
from . import (
    autoencoders,
    contrastive,
    diagrams,
    gibbs,
    grid,
    hopfield,
    inference,
    jepa,
    lab,
    latent,
    rbm,
)

PAGES = (
    Page(
        "landscape",
        "Landscape and inference",
        (inference.VIEW, gibbs.DISTRIBUTION_VIEW, latent.VIEW, gibbs.CLASSIFIER_VIEW),
    ).prepend_diagram(diagrams.ARCHITECTURE_VIEW, menu_path="energy"),
    Page("collapse", "Collapse", (*grid.VIEWS, lab.VIEW)),
    Page("remedies", "Preventing collapse", (*contrastive.VIEWS, autoencoders.VIEW)),
    Page("jepa", "JEPA", jepa.VIEWS).prepend_diagram(
        diagrams.JEPA_VIEW, menu_path="joint-embedding"
    ),
    Page("ancestors", "Hopfield networks and RBMs", (*hopfield.VIEWS, rbm.VIEW)),
)
