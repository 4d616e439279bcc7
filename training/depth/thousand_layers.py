"""The study of networks with 1,202 layers, the deepest of He et al. 2015."""

from torch import Tensor

from ..data.images import CIFAR10
from ..engine import DivergedError
from ..reporting.study import Study, StudyContext, Table
from .recipes import DepthRecipe
from .settings import DepthSettings

NETWORKS = ((110, True), (1202, False), (1202, True))  # depth, residual
SMOKE_TEST_DEPTHS = {110: 8, 1202: 14}
SETTINGS = DepthSettings(
    depth=110, residual=True, epochs=8, batch_size=250, learning_rate=0.1, reports=16
)


class LearningCurveRecipe(DepthRecipe):
    eval_sample_count = 1000
    records_probes = False
    max_grad_norm = 1.0  # without it, 1,202 residual layers stay at chance after the first steps


def measure_thousand_layers(context: StudyContext) -> dict[str, Table]:
    runs: list[dict[str, object]] = []
    history: list[dict[str, object]] = []
    for depth, residual in NETWORKS:
        key: dict[str, object] = {"depth": depth, "residual": residual}
        recipe = LearningCurveRecipe("thousand-layers", SETTINGS, CIFAR10).with_settings(**key)
        if context.is_smoke_test:
            recipe = recipe.with_smoke_test_settings().with_settings(depth=SMOKE_TEST_DEPTHS[depth])
        try:
            records = context.train_recipe(recipe).records
        except DivergedError:
            records = []
        runs.append(key | {"epochs": recipe.settings.epochs, "diverged": not records})
        # Before the first step, batch normalization has no statistics, and activations overflow.
        history += [
            key | {name: value for name, value in record.items() if not isinstance(value, Tensor)}
            for record in records[1:]
        ]
    return {"runs": runs, "history": history}


STUDY = Study(
    "thousand-layers",
    "Residual networks of 110 and 1,202 layers and a plain one of 1,202 train from one seed on one "
    f"short budget: {SETTINGS.epochs} epochs at a peak learning rate of {SETTINGS.learning_rate}, "
    f"with the gradient's norm clipped to {LearningCurveRecipe.max_grad_norm:g}. "
    "Final errors are measured in PyTorch, on the whole test set and on 10,000 training images. "
    "A run whose loss becomes NaN or infinite is recorded as diverged.",
    measure_thousand_layers,
)
