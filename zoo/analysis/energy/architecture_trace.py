"""The activations of an energy function at one input x, for each candidate output y."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats
from ...runtime.graphs import load_graph
from ...tasks.energy import EnergyModel
from ..landscape import X_RANGE, Y_RANGE

OUTPUT_YS = np.linspace(*Y_RANGE, 41, dtype=np.float32)
RELIEF_XS = np.linspace(*X_RANGE, 29, dtype=np.float32)


@dataclass(frozen=True)
class EnergyTrace:
    """K is the length of `OUTPUT_YS`.

    Attributes:
        hidden_layers: (K, units) for each hidden layer, those of the x tower first.
        network_outputs: (K, size) for each network: g(x), both towers, or g(x, y).
        energies: (K,).
        surface: The energy at `RELIEF_XS` by `OUTPUT_YS`.
        data_energies: The energy at `RELIEF_XS`, along the training data's curve y = x^2.
    """

    hidden_layers: list[Floats]
    network_outputs: list[Floats]
    energies: Floats
    surface: Floats
    data_energies: Floats

    @property
    def best_index(self) -> int:
        """The index in `OUTPUT_YS` of the lowest energy."""
        return int(self.energies.argmin())


def trace_energy(model: EnergyModel, x: float) -> EnergyTrace:
    """Evaluate a regression, two-tower or free-form `model` at `x`, and over its whole domain."""
    graph = load_graph(model, "energy")
    hidden_names = [node.output for node in graph.find_nodes("Tanh")]
    # Each network has two hidden layers, and then a linear layer with a bias.
    output_type = "Gemm" if graph.find_nodes("Gemm") else "Add"
    output_names = [graph.find_descendant(name, output_type).output for name in hidden_names[1::2]]
    inputs = {"x": np.full_like(OUTPUT_YS, x), "y": OUTPUT_YS}
    energies, *values = graph.compute_values(["energy", *hidden_names, *output_names], inputs)
    layers = [value.reshape(len(OUTPUT_YS), -1) for value in values]
    return EnergyTrace(
        hidden_layers=layers[: len(hidden_names)],
        network_outputs=layers[len(hidden_names) :],
        energies=energies,
        surface=model.surface(RELIEF_XS, OUTPUT_YS),
        data_energies=model.energy(RELIEF_XS, RELIEF_XS**2),
    )
