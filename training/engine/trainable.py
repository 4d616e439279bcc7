"""The hooks that the training loop calls."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import msgspec
import torch
from torch import Tensor, nn

from zoo.errors import InputError
from zoo.names import create_unknown_name_error

from ..data.splits import Data, TensorColumns
from ..data.store import DatasetStore
from .pretrained import Pretrained
from .settings import Settings


@dataclass(frozen=True)
class Step:
    """Everything that a loss may depend on, besides the network and the batch.

    Attributes:
        generator: The only source of randomness that a resumed run reproduces. It is on the
            CPU, unless the step is captured in a CUDA graph.
        progress: The completed fraction of the epochs. It is above 1 in the fine-tuning phase.
    """

    generator: torch.Generator
    progress: float


@dataclass(frozen=True)
class Trainable[S: Settings, N: nn.Module](ABC):
    """A network of type `N`, its data, its settings of type `S` and its loss.

    A study that exports no weights subclasses this. A model subclasses `Recipe`.
    """

    name: str
    settings: S
    initial_model: Pretrained | None = field(default=None, kw_only=True)

    force_cpu: ClassVar[bool] = False  # for networks so small that float32 on a CPU is fastest
    max_grad_norm: ClassVar[float | None] = None
    # Whether `compute_loss` has static shapes, reads no value back from the device, samples on
    # `step.generator.device`, and depends on `step.progress` only through `get_phase`.
    supports_cuda_graph: ClassVar[bool] = False

    @abstractmethod
    def load_data(self, store: DatasetStore) -> Data:
        """Return the training and validation splits."""

    @abstractmethod
    def build_network(self) -> N:
        """Return an untrained network. The engine seeds the global generator first."""

    @abstractmethod
    def compute_loss(self, network: N, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        """Return scalar means over `batch`. The engine minimizes "loss", and logs them all."""

    @property
    def finetune_fraction(self) -> float:
        """The number of steps after the last epoch, as a fraction of the epochs' steps."""
        return 0.0

    def get_phase(self, progress: float) -> Hashable:
        """Return a value that changes wherever `compute_loss` takes another branch."""
        return progress > 1

    def init_weights(self, network: N, data: Data) -> None:  # noqa: B027
        """Replace the random weights of a new `network`, for example with pretrained ones."""

    def init_from_model(self, network: N, data: Data, model: Pretrained) -> None:
        """Load `model` into a new `network`. It replaces `init_weights`."""
        model.initialize_network(network, model.card.labels, class_axes={})

    def compile_network(self, network: N) -> None:  # noqa: B027
        """Call `compile` on `network`, or on its repeated blocks, before a long run on CUDA."""

    def create_optimizers(self, network: N) -> list[torch.optim.Optimizer]:
        """Return optimizers at their peak learning rates. The default is Adam."""
        return [torch.optim.Adam(network.parameters(), self.settings.learning_rate, fused=True)]

    def compute_lr_multiplier(self, progress: float) -> float:
        """Return the fraction of the peak learning rate: linear warmup, then linear decay to 0."""
        return min(progress / 0.03, (1 - progress) / 0.97)

    def on_step_end(self, network: N) -> None:  # noqa: B027
        """Update weights that have no gradient, such as an exponential moving average."""

    def create_batches(self, columns: TensorColumns, generator: torch.Generator) -> list[Tensor]:
        """Return the row indices of each batch of one epoch.

        Every epoch must have the same number of batches.
        """
        row_count = len(columns[0])
        permutation = torch.randperm(row_count, generator=generator)
        return list(permutation.tensor_split(max(1, row_count // self.settings.batch_size)))

    def run_validation(self, network: N, data: Data, step: Step) -> dict[str, Tensor]:
        """Evaluate `network`. Scalars go to `history.json`, and other tensors to `recording.npz`.

        The default averages the results of `compute_loss` over the validation split.
        """
        totals: dict[str, Tensor] = defaultdict(lambda: torch.tensor(0.0))
        for indices in self.create_batches(data.validation, step.generator):
            batch = tuple(column[indices] for column in data.validation)
            for name, mean in self.compute_loss(network, batch, step).items():
                totals[name] += mean.float().cpu() * len(indices)
        row_count = len(data.validation[0])
        return {f"validation_{name}": total / row_count for name, total in totals.items()}

    def with_settings(self, **overrides: object) -> Self:
        """Return a copy with `overrides` applied. A string is converted to its field's type."""
        current = msgspec.structs.asdict(self.settings)
        for name in overrides.keys() - current.keys():
            raise create_unknown_name_error(f"setting of {self.name}", name, current)
        try:
            settings = msgspec.convert(current | overrides, type(self.settings), strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"Invalid setting for {self.name}: {error}") from None
        return replace(self, settings=settings)
