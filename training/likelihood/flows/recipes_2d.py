"""Recipes of the flows on 2-D toy distributions."""

from torch import Tensor

from zoo.artifacts.card import Metric
from zoo.networks.likelihood.flows.vector import FLOW_KINDS, VectorFlow
from zoo.shapes import SHAPES, integrate_density, make_grid_points
from zoo.tasks import Flow2D

from ...data.store import DatasetStore
from ...engine import (
    AnyRecipe,
    Export,
    PositiveInt,
    Step,
    SyntheticSplit,
    TensorColumns,
    validate_choice,
)
from ..recipe_2d import Recipe2D, Settings2D
from .entries_2d import build_flow_2d_export

INTEGRATION_RESOLUTION = 400  # grid cells along each axis


def compute_integral_metric(model: Flow2D) -> Metric:
    """Integrate the density of `model` over the domain, to check that it is normalized."""
    integral = integrate_density(model.log_prob(make_grid_points(INTEGRATION_RESOLUTION)))
    grid_description = f"{INTEGRATION_RESOLUTION} x {INTEGRATION_RESOLUTION} grid"
    return Metric("Integral", integral, "", grid_description, "A density integrates to 1.")


class Flow2DSettings(Settings2D, frozen=True, kw_only=True):
    kind: str = "coupling"  # one of FLOW_KINDS
    layers: PositiveInt = 4
    epochs: PositiveInt = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_choice("kind", self.kind, FLOW_KINDS)


class Flow2DRecipe(Recipe2D[Flow2DSettings, VectorFlow, Flow2D]):
    """Trains a spline flow by maximum likelihood."""

    task = "plane-flow"

    def get_summary(self) -> str:
        settings = self.settings
        return (
            f"A flow of {settings.layers} {settings.kind} layers between the {settings.shape} and "
            "a Gaussian."
        )

    def build_network(self) -> VectorFlow:
        return VectorFlow(self.settings.kind, 2, self.settings.width, self.settings.layers)

    def compute_loss(
        self, network: VectorFlow, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        """Return the mean negative log-likelihood, in nats, by the change of variables formula."""
        (points,) = batch
        _, base_log_prob, log_det = network(points)
        return {"loss": -(base_log_prob + log_det).mean()}

    def build_export(self, network: VectorFlow) -> Export:
        return build_flow_2d_export(network)

    def evaluate_export(self, model: Flow2D, store: DatasetStore) -> list[Metric]:
        log_density = model.log_prob(self.sample_split(SyntheticSplit.TEST))
        return [self.compute_error_metric("Error", log_density), compute_integral_metric(model)]


RECIPES: list[AnyRecipe] = [
    *(Flow2DRecipe(f"flow-{shape}", Flow2DSettings(shape=shape)) for shape in SHAPES),
    *(
        Flow2DRecipe(f"flow-{kind.lower()}", Flow2DSettings(kind=kind, layers=3, epochs=3))
        for kind in ("MAF", "IAF")
    ),
]
