"""How the latent capacity of an autoencoder limits its low-energy volume."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...array_types import Floats
from ...model import Model
from .surfaces import evaluate_on_grid


@dataclass(frozen=True)
class CapacityResult:
    """The mappings hold the percentage of points with an energy below 1, by latent capacity."""

    surface: Floats  # (len(GRID_X), len(GRID_Y)), at the chosen capacity
    low_energy_area: Mapping[str, float]  # of a grid over the plane
    low_energy_data: Mapping[str, float]  # of the test points


def evaluate_latent_capacity(model: Model, capacity: str) -> CapacityResult:
    """Evaluate an `autoencoder-energy` model at `capacity`, which is one of its card's labels."""
    card = model.card

    def read_percentages(metric_name: str) -> dict[str, float]:
        return {
            label: card.get_metric(f"{metric_name}, width {label}").value for label in card.labels
        }

    return CapacityResult(
        surface=evaluate_on_grid(model, "energies")[:, :, card.labels.index(capacity)],
        low_energy_area=read_percentages("Low volume"),
        low_energy_data=read_percentages("Data kept low"),
    )
