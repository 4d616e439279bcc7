"""The page that compares plain and residual networks."""

from ...view import Page
from . import (
    ablation,
    classification,
    degradation,
    diagram,
    identity_mapping,
    initial_gradients,
    later_models,
    loss_surface,
    photographs,
    residuals,
    training_gradients,
)

PAGE = Page(
    "depth",
    "Plain and residual networks",
    (
        degradation.VIEW,
        identity_mapping.VIEW,
        initial_gradients.VIEW,
        training_gradients.VIEW,
        residuals.VIEW,
        ablation.VIEW,
        loss_surface.VIEW,
        classification.VIEW,
        photographs.VIEW,
        later_models.VIEW,
    ),
).prepend_diagram(diagram.VIEW, menu_path="resnet")
