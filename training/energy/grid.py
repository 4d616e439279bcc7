"""One configuration of the architecture-by-loss grid: an energy function trained with one loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from zoo.analysis.landscape import (
    EPSILON,
    FLAT_GAP,
    IDENTITY_SCALER,
    X_RANGE,
    Y_RANGE,
    AffineScaler,
    CollapseMetrics,
    compute_collapse_metrics,
)
from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.energy.architectures import ARCHITECTURES
from zoo.tasks import EnergyModel

from ..data.store import DatasetStore
from ..engine import (
    Data,
    Export,
    PositiveFloat,
    PositiveInt,
    Step,
    SyntheticSplit,
    TensorColumns,
    validate_choice,
)
from .curves import (
    CurveRecipe,
    CurveSettings,
    compute_negative_mask,
    create_point_specs,
    select_recorded_points,
)
from .entries import EnergyEntry, Float64EnergyEntry, Float64InferenceEntry, InferenceEntry
from .losses import LOSSES, Energies

TRAINING_CANDIDATES = torch.linspace(*Y_RANGE, 41)
INFERENCE_CANDIDATES = torch.linspace(*Y_RANGE, 401)
RECORDED_X, RECORDED_Y = torch.linspace(*X_RANGE, 49), torch.linspace(*Y_RANGE, 61)
GRADIENT_QUANTILES = torch.linspace(0.03, 0.97, 9)  # of x: the examples with recorded gradients

# Maps x (N, 1) and y (N or 1, K) to energies (N, K).
type EnergyFunction = Callable[[Tensor, Tensor], Tensor]


class EnergyGridSettings(CurveSettings, frozen=True, kw_only=True):
    architecture: str
    loss: str
    curve: str = "parabola"
    margin: PositiveFloat = 1.0
    beta: PositiveFloat = 1.0  # inverse temperature
    epochs: PositiveInt = 50
    learning_rate: PositiveFloat = 0.03
    reports: PositiveInt = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_choice("architecture", self.architecture, ARCHITECTURES)
        validate_choice("loss", self.loss, LOSSES)


@dataclass(frozen=True)
class EnergyGridRecipe(CurveRecipe[EnergyGridSettings, nn.Module, EnergyModel]):
    """Trains in normalized coordinates. The export converts from the data's units by `scaler`."""

    scaler: AffineScaler = IDENTITY_SCALER

    task = "energy"

    def get_summary(self) -> str:
        settings = self.settings
        return (
            f"A {settings.architecture} energy trained with the {settings.loss} loss "
            f"on the {settings.curve}."
        )

    def build_data(self, train_points: Tensor, validation_points: Tensor) -> Data:
        """Add a third column: the negative mask (N, K) over `TRAINING_CANDIDATES`."""
        all_points = torch.cat([train_points, validation_points])
        negative_mask = compute_negative_mask(all_points, TRAINING_CANDIDATES)
        return Data(
            (*train_points.split(1, dim=1), negative_mask[: len(train_points)]),
            (*validation_points.split(1, dim=1), negative_mask[len(train_points) :]),
        )

    def build_network(self) -> nn.Module:
        return ARCHITECTURES[self.settings.architecture](self.settings.width)

    def compute_energies(self, network: nn.Module, batch: TensorColumns, step: Step) -> Energies:
        x, y, negative_mask = batch
        return Energies(
            positive=network(x, y)[:, 0],
            candidates=network(x, TRAINING_CANDIDATES[None]),
            negative_mask=negative_mask,
            margin=self.settings.margin,
            beta=self.settings.beta,
            positive_index=(y - TRAINING_CANDIDATES).abs().argmin(1),
            generator=step.generator,
        )

    def compute_loss(
        self, network: nn.Module, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        energies = self.compute_energies(network, batch, step)
        return {"loss": LOSSES[self.settings.loss](energies).mean()}

    def run_validation(self, network: nn.Module, data: Data, step: Step) -> dict[str, Tensor]:
        """Record the collapse metrics, the energy surface, and the gradients dLoss/dE."""
        x, y, negative_mask = data.validation
        energies = self.compute_energies(network, data.validation, step)
        metrics = compute_collapse_metrics(
            energies.positive.numpy(), energies.candidates.numpy(), negative_mask.numpy()
        )
        with torch.enable_grad():
            leaves = energies.detach_as_leaves()
            loss = LOSSES[self.settings.loss](leaves)
            positive_gradient, candidate_gradient = torch.autograd.grad(
                loss.sum(), (leaves.positive, leaves.candidates), materialize_grads=True
            )
        is_error = negative_mask.gather(1, energies.candidates.argmin(1, keepdim=True))[:, 0]
        recorded_indices = x[:, 0].argsort()[(GRADIENT_QUANTILES * len(x)).long()]
        return {
            "validation_loss": loss.mean().detach(),
            "gap": torch.tensor(metrics.gap),
            "error_rate": torch.tensor(metrics.error_rate),
            "floor_share": (energies.candidates < FLAT_GAP).float().mean(),
            "push_on_mistakes": positive_gradient[is_error].mean().nan_to_num(),
            "surface": network(RECORDED_X[:, None], RECORDED_Y[None]),
            "points": select_recorded_points(data),
            "probes": torch.cat([x, y], 1)[recorded_indices],
            "push_down": positive_gradient[recorded_indices],
            "push_up": -candidate_gradient[recorded_indices],
            "offending": TRAINING_CANDIDATES[energies.negatives.argmin(1)][recorded_indices],
        }

    def build_export(self, network: nn.Module) -> Export:
        x_spec, y_spec = create_point_specs(self.scaler)
        energy_entry = Entry(
            "energy",
            "The energy E(x, y): the incompatibility of output y with input x.",
            (x_spec, y_spec),
            (TensorSpec("energy", "float32", ("N",), "lower is better; never negative"),),
            tolerance=1e-3,
            min_match_fraction=1.0,
        )
        # Without a distinct minimum, rounding decides the argmin, so the backends need not agree
        # on y. The parity check still requires the same energy at the inferred y, on every row.
        is_healthy = self.evaluate_collapse(network).status == "healthy"
        infer_entry = Entry(
            "infer",
            f"The y of lowest energy among {len(INFERENCE_CANDIDATES)} evenly spaced candidates.",
            (x_spec,),
            (y_spec,),
            tolerance=0.01 * self.scaler.y_scale,
            min_match_fraction=0.75 if is_healthy else 0.0,
        )
        is_float64 = self.scaler.needs_float64
        energy_class = Float64EnergyEntry if is_float64 else EnergyEntry
        inference_class = Float64InferenceEntry if is_float64 else InferenceEntry
        entries = (
            (energy_entry, energy_class(network, self.scaler)),
            (infer_entry, inference_class(network, self.scaler, INFERENCE_CANDIDATES)),
        )
        return Export(entries, storage="float32")

    @torch.no_grad()
    def evaluate_collapse(self, energy_function: EnergyFunction) -> CollapseMetrics:
        """Compute the collapse metrics of `energy_function` on the test split."""
        points = self.sample_points(SyntheticSplit.TEST)
        x, y = points.split(1, dim=1)
        return compute_collapse_metrics(
            energy_function(x, y)[:, 0].numpy(),
            energy_function(x, INFERENCE_CANDIDATES[None]).numpy(),
            compute_negative_mask(points, INFERENCE_CANDIDATES).numpy(),
        )

    def evaluate_export(self, model: EnergyModel, store: DatasetStore) -> list[Metric]:
        def run_model(x: Tensor, y: Tensor) -> Tensor:
            normalized = (
                axis.numpy().astype(model.card.get_input("energy", "x").dtype) for axis in (x, y)
            )
            xs, ys = np.broadcast_arrays(*self.scaler.inverse_transform(*normalized))
            return torch.from_numpy(model.energy(xs.ravel(), ys.ravel()).reshape(xs.shape))

        metrics, split = self.evaluate_collapse(run_model), self.describe_test_split()
        gap_protocol = (
            f"Mean energy of negatives (more than {EPSILON} from a correct y) minus that of "
            "positives."
        )
        error_protocol = f"Inputs whose lowest-energy y is more than {EPSILON} from a correct y."
        return [
            Metric("Energy gap", metrics.gap, "", split, gap_protocol),
            Metric("Inference error", 100 * metrics.error_rate, "%", split, error_protocol),
        ]
