"""The controls that several energy views share."""

from collections.abc import Iterable

from ... import controls
from .formulas import ARCHITECTURE_FORMULAS, LOSS_DEFINITIONS

BETAS = (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)


def render_input_slider() -> float:
    return controls.render_slider("Input x", "x", -1.0, 1.0, 0.6, 0.05)


def render_beta_slider() -> float:
    return controls.render_select_slider("Inverse temperature β", "beta", BETAS, 1.0)


def render_architecture_selectbox(default: str) -> str:
    options = list(ARCHITECTURE_FORMULAS)
    return controls.render_selectbox("Architecture", "architecture", options, default)


def render_loss_selectbox(losses: Iterable[str], default: str) -> str:
    options = {loss: LOSS_DEFINITIONS[loss].label for loss in losses}
    return controls.render_selectbox("Loss", "loss", options, default)
