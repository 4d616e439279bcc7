"""The training loop. The command line, the studies and the live labs all iterate a `Run`."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from zoo.errors import ZooError

from ..data.splits import Data, TensorColumns
from .cuda_graph import CudaGraphCache
from .distributed import SINGLE_PROCESS, DistributedContext
from .hardware import FLOAT32_CPU, select_hardware
from .randomness import RandomStream, create_generator, derive_seed, seed_global_rng
from .trainable import Step, Trainable

MIN_COMPILED_STEPS = 1000  # a shorter run would end before compiling pays
MAX_RECOMPILATIONS = 64  # blocks of different widths share one `forward`

EvalRecord = dict[str, float | Tensor]
"""The step, the epoch, the mean training metrics since the last record, and validation results."""


class DivergedError(ZooError):
    """The loss is NaN or infinite."""


@dataclass(frozen=True)
class StepResult:
    step: int
    record: EvalRecord | None  # set if a validation followed the step


class _LossModule(nn.Module):
    """Runs the loss as one forward call, which DistributedDataParallel requires."""

    def __init__(self, recipe: Trainable[Any, Any], network: nn.Module) -> None:
        super().__init__()
        self.recipe, self.network = recipe, network

    def forward(self, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        return self.recipe.compute_loss(self.network, batch, step)


class Run[N: nn.Module = nn.Module]:
    """The training of one recipe. It can stop after any step, and resume from its `state_dict`."""

    def __init__(
        self,
        recipe: Trainable[Any, N],
        data: Data,
        distributed: DistributedContext = SINGLE_PROCESS,
    ) -> None:
        self.recipe, self.distributed = recipe, distributed
        self.hardware = FLOAT32_CPU if recipe.force_cpu else select_hardware()
        self.data = replace(
            data,
            train=self._move_to_device(data.train),
            validation=self._move_to_device(data.validation),
        )
        with seed_global_rng(recipe.settings.seed):
            self.network: N = recipe.build_network()
            if recipe.initial_model:
                recipe.init_from_model(self.network, data, recipe.initial_model)
            else:
                recipe.init_weights(self.network, data)
        self.network.to(self.hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._loss_module = distributed.wrap_module(_LossModule(recipe, self.network))
        self.optimizers = recipe.create_optimizers(self.network)
        self._peak_learning_rates = [group["lr"] for group in self._get_param_groups()]
        self._steps_per_epoch = len(self._create_epoch_batches(epoch=0))
        self._main_phase_steps: int = self._steps_per_epoch * recipe.settings.epochs
        self.total_steps = round(self._main_phase_steps * (1 + recipe.finetune_fraction))
        self.step = 0
        self.elapsed_seconds = 0.0
        self.records: list[EvalRecord] = []
        self.hardware_descriptions: list[str] = []  # a run can resume on other hardware
        self._metric_sums: dict[str, Tensor] = {}  # over the steps since the last record
        is_cuda = self.hardware.device.type == "cuda"
        self._is_compiled = is_cuda and self.total_steps >= MIN_COMPILED_STEPS
        if self._is_compiled:
            torch.compiler.config.recompile_limit = MAX_RECOMPILATIONS
            recipe.compile_network(self.network)
        use_graphs = is_cuda and recipe.supports_cuda_graph and distributed.world_size == 1
        self._step_generator = torch.Generator("cuda" if use_graphs else "cpu")
        self._cuda_graphs = CudaGraphCache(self._step_generator) if use_graphs else None

    @property
    def is_finished(self) -> bool:
        return self.step >= self.total_steps

    def iterate_steps(self) -> Iterator[StepResult]:
        """Train the remaining steps, yielding after each. A new run first validates at step 0."""
        if not self.records:
            yield StepResult(0, self._record_evaluation())
        description = self._describe_hardware()
        if not self.is_finished and description not in self.hardware_descriptions:
            self.hardware_descriptions.append(description)
        while not self.is_finished:
            epoch, batch_index = divmod(self.step, self._steps_per_epoch)
            batches = self._create_epoch_batches(epoch)[batch_index:]
            for indices in batches[: self.total_steps - self.step]:
                start_time = time.perf_counter()
                self._train_step(indices)
                self.step += 1
                record = self._record_evaluation() if self._is_evaluation_due() else None
                self.elapsed_seconds += time.perf_counter() - start_time
                yield StepResult(self.step, record)

    def train_to_next_record(self) -> EvalRecord | None:
        """Train until the next validation, and return its record. A finished run returns None."""
        return next((result.record for result in self.iterate_steps() if result.record), None)

    def train_to_end(self) -> Self:
        for _ in self.iterate_steps():
            pass
        return self

    def state_dict(self) -> dict[str, Any]:
        """Return the contents of a checkpoint. Its keys are a stored format."""
        self._raise_if_diverged()
        return {
            "network": self.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            "step": self.step,
            "seconds": self.elapsed_seconds,
            "reports": self.records,
            "trained_on": self.hardware_descriptions,
            "sums": self._metric_sums,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimizer, optimizer_state in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(optimizer_state)
        self.step = state["step"]
        self.elapsed_seconds = state["seconds"]
        self.records = state["reports"]
        self.hardware_descriptions = state["trained_on"]
        device = self.hardware.device
        self._metric_sums = {name: total.to(device) for name, total in state["sums"].items()}

    def _describe_hardware(self) -> str:
        world_size = self.distributed.world_size
        return (f"{world_size} processes, each on " if world_size > 1 else "") + str(self.hardware)

    def _move_to_device(self, columns: TensorColumns) -> TensorColumns:
        return tuple(column.to(self.hardware.device) for column in columns)

    def _get_param_groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def _create_generator(self, stream: RandomStream, position: int = 0) -> torch.Generator:
        return create_generator(self.recipe.settings.seed, stream, position)

    def _create_epoch_batches(self, epoch: int) -> list[Tensor]:
        generator = self._create_generator(RandomStream.ORDER, epoch)
        return self.recipe.create_batches(self.data.train, generator)

    def _train_step(self, indices: Tensor) -> None:
        indices, loss_weight = self.distributed.shard_batch(indices)
        position = self.step * self.distributed.world_size + self.distributed.rank
        seed = derive_seed(self.recipe.settings.seed, RandomStream.STEP, position)
        progress = (self.step + 0.5) / self._main_phase_steps
        step = Step(self._step_generator.manual_seed(seed), progress)
        param_groups = self._get_param_groups()
        multiplier = self.recipe.compute_lr_multiplier(progress)
        for group, peak in zip(param_groups, self._peak_learning_rates, strict=True):
            group["lr"] = peak * multiplier
        update = partial(self._update_weights, step=step, loss_weight=loss_weight)
        if self._cuda_graphs:
            phase = self.recipe.get_phase(progress)
            metrics = self._cuda_graphs.run_update(update, indices, phase, param_groups)
        else:
            metrics = update(indices)
        for name, value in metrics.items():
            mean = self.distributed.reduce_mean(loss_weight * value)
            self._metric_sums[name] = self._metric_sums.get(name, 0) + mean

    def _update_weights(self, indices: Tensor, step: Step, loss_weight: float) -> dict[str, Tensor]:
        batch = tuple(column[indices] for column in self.data.train)
        with self.hardware.autocast():
            metrics = self._loss_module(batch, step)
        (loss_weight * metrics["loss"]).backward()
        if self.recipe.max_grad_norm:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.max_grad_norm)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        self.recipe.on_step_end(self.network)
        return {name: value.detach().float() for name, value in metrics.items()}

    def _disable_compilation(self) -> AbstractContextManager[object]:
        """Validation has other shapes and no gradients, so it would compile everything again."""
        return torch.compiler.set_stance("force_eager") if self._is_compiled else nullcontext()

    def _is_evaluation_due(self) -> bool:
        record_count: int = self.recipe.settings.reports
        return self.step * record_count % self._main_phase_steps < record_count or self.is_finished

    def _record_evaluation(self) -> EvalRecord:
        self._raise_if_diverged()
        record: EvalRecord = {"step": self.step, "epoch": self.step / self._steps_per_epoch}
        for name, total in self._metric_sums.items():
            record[f"train_{name}"] = total.item() / (self.step - self.records[-1]["step"])
        self._metric_sums = {}
        self.network.eval()
        with torch.no_grad(), self.hardware.autocast(), self._disable_compilation():
            generator = self._create_generator(RandomStream.VALIDATION)
            step = Step(generator, self.step / self._main_phase_steps)
            results = self.recipe.run_validation(self.network, self.data, step)
        self.network.train()
        for name, value in results.items():
            record[name] = value.float().cpu().clone() if value.ndim else value.item()
        self.records.append(record)
        return record

    def _raise_if_diverged(self) -> None:
        loss = float(self._metric_sums.get("loss", 0))
        if not math.isfinite(loss):
            raise DivergedError(
                f"The loss of {self.recipe.name} is {loss} by step {self.step}. "
                f"Reduce learning_rate (currently {self.recipe.settings.learning_rate:g})."
            )
