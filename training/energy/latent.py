"""A latent-variable energy, trained by minimizing its free energy on a curve with branches."""

from torch import Tensor

from zoo import Model
from zoo.analysis.landscape import EPSILON
from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.energy.latent import LatentEnergy

from ..data.store import DatasetStore
from ..engine import Export, PositiveFloat, PositiveInt, Step, SyntheticSplit, TensorColumns
from .curves import CurveRecipe, CurveSettings, create_point_specs
from .entries import LatentEnergyEntry


class LatentSettings(CurveSettings, frozen=True, kw_only=True):
    curve: str = "branches"
    values: PositiveInt = 3  # number of values of the latent variable z
    beta: PositiveFloat = 4.0  # inverse temperature
    epochs: PositiveInt = 100
    learning_rate: PositiveFloat = 0.01


class LatentRecipe(CurveRecipe[LatentSettings, LatentEnergy, Model]):
    task = "latent-energy"

    def get_summary(self) -> str:
        return f"An energy whose latent variable selects one of {self.settings.values} outputs."

    def build_network(self) -> LatentEnergy:
        return LatentEnergy(self.settings.width, self.settings.values, scale=EPSILON)

    def compute_loss(
        self, network: LatentEnergy, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        x, y = batch
        _, _, free_energy = network(x[:, 0], y[:, 0], self.settings.beta)
        return {"loss": free_energy.mean()}

    def build_export(self, network: LatentEnergy) -> Export:
        beta_spec = TensorSpec("beta", "float32", (), "the inverse temperature", (0.005, 1000))
        entry = Entry(
            "energy",
            "The energy for each value of z, and z eliminated by minimization or marginalization.",
            (*create_point_specs(), beta_spec),
            (
                TensorSpec("energies", "float32", ("N", self.settings.values), "one for each z"),
                TensorSpec("minimum", "float32", ("N",), "the minimum over z"),
                TensorSpec("free_energy", "float32", ("N",), "a soft minimum over z"),
            ),
            tolerance=1e-3,
            min_match_fraction=1.0,
        )
        return Export(((entry, LatentEnergyEntry(network)),), storage="float32")

    def evaluate_export(self, model: Model, store: DatasetStore) -> list[Metric]:
        x, y = self.sample_points(SyntheticSplit.TEST).numpy().T
        distances = EPSILON * model.run("energy", x=x, y=y, beta=1.0)["minimum"] ** 0.5
        protocol = "The mean distance from each point to the nearest prediction."
        split = self.describe_test_split()
        return [Metric("Distance to the data", float(distances.mean()), "", split, protocol)]
