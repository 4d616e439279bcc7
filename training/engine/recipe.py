"""The hooks that the exporter calls."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from msgspec.structs import asdict
from torch import nn

from zoo.artifacts.card import DatasetInfo, Metric
from zoo.errors import InputError
from zoo.model import Model

from ..data.custom import CustomData
from ..data.splits import Data
from ..data.store import DatasetStore
from .export_spec import Export
from .pretrained import Pretrained
from .settings import Settings
from .trainable import Trainable

# The default length of a run on custom data.
MIN_STEPS = 1000
MAX_EPOCHS = 200

LEARNING_RATE_SETTINGS = "learning_rate", "adam_rate"
# The settings that describe a run and not its network, so that fine-tuning does not inherit them.
RUN_SETTINGS = {*Settings.__struct_fields__, *LEARNING_RATE_SETTINGS}


class Recipe[S: Settings, N: nn.Module, M: Model](Trainable[S, N]):
    """A `Trainable` that exports a model. `M` is the class that `zoo.load` returns for `task`."""

    task: ClassVar[str]
    pretrained_lr_multiplier: ClassVar[float] = 0.2  # of the learning rates, with `initial_model`

    @abstractmethod
    def get_summary(self) -> str:
        """Return the card's one-sentence description."""

    @abstractmethod
    def get_limitations(self) -> str:
        """Return the card's statement of what the model cannot do."""

    @abstractmethod
    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        """Return the authors and the terms of each training dataset."""

    @abstractmethod
    def build_export(self, network: N) -> Export:
        """Wrap `network`, a CPU copy in eval mode, in the model's entry points."""

    @abstractmethod
    def evaluate_export(self, model: M, store: DatasetStore) -> list[Metric]:
        """Compute the card's metrics on `model`, which runs the exported ONNX files."""

    def validate_test_data(self, store: DatasetStore) -> None:
        """Load the data that only `evaluate_export` reads, so that it fails before training."""

    def quantize_export(self, export: Export, network: N, data: Data) -> Export:
        """Return `export` with int8 entries, calibrated on `data`. The default has none."""
        return export

    def create_extra_artifacts(self, network: N, model: M, data: Data) -> Mapping[str, bytes]:
        """Return, by file name, the contents of files that depend on the exported `model`."""
        return {}

    def validate_replacement(self, previous_directory: Path, model: M) -> None:
        """Raise `ZooError` if `model` cannot read what the one in `previous_directory` wrote."""

    def count_parameters(self, network: N) -> int:
        """Return the parameter count for the card."""
        return sum(parameter.numel() for parameter in network.parameters())

    def with_custom_data(self, custom_data: CustomData) -> Self:
        """Return a copy that trains on `custom_data`, the value of `--from`."""
        raise InputError(f"{self.name} cannot train on custom data (--from).")

    def with_labels(self, labels: tuple[str, ...]) -> Self:
        """Return a copy whose network has the classes `labels`. The default has no classes."""
        return self

    def with_initial_model(self, model: Pretrained) -> Self:
        """Return a copy that fine-tunes `model`, with its architecture and lower learning rates."""
        settings = asdict(self.settings)
        if model.card.task != self.task or not model.overrides.keys() <= settings.keys():
            raise InputError(
                f"{self.name} cannot start from {model.card.name}, which was trained by "
                f"`{model.card.training.command}`."
            )
        overrides = {
            name: value for name, value in model.overrides.items() if name not in RUN_SETTINGS
        }
        for name in settings.keys() & LEARNING_RATE_SETTINGS:
            overrides[name] = float(f"{self.pretrained_lr_multiplier * settings[name]:.3g}")
        return replace(self, initial_model=model).with_settings(**overrides)

    def with_min_steps(self, batches_per_epoch: int) -> Self:
        """Return a copy with enough epochs for `MIN_STEPS` steps, up to `MAX_EPOCHS`."""
        required_epochs = min(MAX_EPOCHS, math.ceil(MIN_STEPS / max(1, batches_per_epoch)))
        return self.with_settings(epochs=max(self.settings.epochs, required_epochs))

    def with_smoke_test_settings(self) -> Self:
        """Return the shortest run that still exercises every stage, for `--quick`."""
        return self.with_settings(epochs=1, reports=2)


type AnyRecipe = Recipe[Any, Any, Any]
