"""The formulas of the energy architectures and losses, in LaTeX."""

from typing import NamedTuple

from tabulate import tabulate

from zoo.analysis.energy.collapse import LOSS_MARGINS


class LossDefinition(NamedTuple):
    label: str
    function_name: str  # in training/energy/losses.py
    formula: str

    @property
    def code_reference(self) -> str:
        return f"training/energy/losses.py::{self.function_name}"


ARCHITECTURE_FORMULAS = {
    "regression": r"E = |g(x) - y|",
    "two-tower": r"E = \| g_1(x) - g_2(y) \|_1",
    "free-form": r"E = |g(x, y)|",
}
LOSS_DEFINITIONS = {
    "energy": LossDefinition("energy", "energy_loss", "E"),
    "perceptron": LossDefinition("perceptron", "perceptron_loss", r"E - \min_y E(x, y)"),
    "lvq2": LossDefinition("LVQ2", "lvq2_loss", r"\min(m, \max(0, E - \bar E))"),
    "hinge": LossDefinition("hinge", "hinge_loss", r"\max(0, m + E - \bar E)"),
    "square-square": LossDefinition(
        "square-square", "square_square_loss", r"E^2 + \max(0, m - \bar E)^2"
    ),
    "log": LossDefinition("log", "log_loss", r"\log(1 + e^{E - \bar E})"),
    "mce": LossDefinition("minimum classification error", "mce_loss", r"1 / (1 + e^{\bar E - E})"),
    "square-exp": LossDefinition(
        "square-exponential", "square_exponential_loss", r"E^2 + m \, e^{-\bar E}"
    ),
    "nll": LossDefinition(
        "negative log-likelihood", "nll_loss", r"E + \tfrac1\beta \log \sum_y e^{-\beta E(x, y)}"
    ),
    "mee": LossDefinition(
        "minimum empirical error", "mee_loss", r"1 - e^{-\beta E} / \sum_y e^{-\beta E(x, y)}"
    ),
    "cd": LossDefinition(
        "contrastive divergence",
        "contrastive_divergence_loss",
        r"E - E(x, \tilde y), \; \tilde y \text{ from a short Markov chain}",
    ),
    "nce": LossDefinition(
        "noise-contrastive estimation",
        "nce_loss",
        r"\log(1 + e^{E - c}) + \sum_k \log(1 + e^{c - E(x, y_k)})",
    ),
}


def format_loss_reference() -> str:
    """Return the formula of every architecture and loss, as Markdown."""
    architectures = "; ".join(
        f"{name}, ${formula}$" for name, formula in ARCHITECTURE_FORMULAS.items()
    )
    rows = [
        (loss, definition.label, f"${definition.formula}$", LOSS_MARGINS.get(loss, "not stated"))
        for loss, definition in LOSS_DEFINITIONS.items()
    ]
    return (
        f"Architectures: {architectures}.\n\n$E$ is the energy of the positive, the observed $y$. "
        "$\\bar E$ is that of the most offending answer: the negative of lowest energy. The "
        "margins are those of LeCun et al. 2006.\n\n"
        + tabulate(rows, ("Loss", "Name", "Formula", "Margin"), tablefmt="github")
    )
