"""A job takes one recipe or study from the command line to its directory in a zoo."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from zoo.artifacts.card import FILE_NAME_PATTERN
from zoo.errors import InputError
from zoo.registry import open_model
from zoo.runtime.backends import require_torchscript
from zoo.studies import STUDIES_DIRECTORY

from ..catalogue import RECIPES, STUDIES
from ..data.custom import CustomData
from ..data.store import DatasetStore
from ..engine import AnyRecipe, Pretrained, Recipe, Run, StepResult
from ..engine.checkpoint import ResumePolicy, resume_run
from ..engine.distributed import SINGLE_PROCESS, DistributedContext
from ..engine.hardware import flush_denormals
from ..export.exporter import export_run
from ..export.files import claim_directory
from ..networks import load_pretrained
from .initial_models import open_initial_model


@dataclass(frozen=True)
class Job:
    """One name in the catalogue, with the command's options."""

    name: str
    output_directory: Path  # --out
    store: DatasetStore  # --data and --quick
    overrides: dict[str, str]  # --set
    resume_policy: ResumePolicy  # --restart and --resume
    force: bool = False
    custom_data: CustomData | None = None  # --from and the options of a table
    model_name: str | None = None  # --name
    pretrained: bool = False
    weights: str | None = None

    @property
    def is_study(self) -> bool:
        return self.name in STUDIES

    @property
    def directory(self) -> Path:
        """The directory of the model or the study."""
        if self.is_study:
            return self.output_directory / STUDIES_DIRECTORY / self.name
        data_path = self.custom_data.path if self.custom_data else None
        suffix = "-" + re.sub(r"\W+", "-", data_path.stem) if data_path else ""
        return self.output_directory / (self.model_name or self.name + suffix)

    def validate_options(self) -> None:
        """Raise now for anything that would otherwise fail after hours of training."""
        if not self.is_study:
            require_torchscript("Exporting a trained model")
            RECIPES[self.name].with_settings(**self.overrides)
        elif self.overrides or self.custom_data or self.model_name:
            raise InputError(f"{self.name} is a study, and takes no --set, --from or --name.")
        elif self.pretrained or self.weights is not None:
            raise InputError(f"{self.name} is a study, and takes no --pretrained or --weights.")
        name = self.model_name
        if name and (name == STUDIES_DIRECTORY or not re.match(FILE_NAME_PATTERN, name)):
            raise InputError(f"--name {name!r} cannot name a model. Use letters, digits and -.")

    def claim_directory(
        self, distributed: DistributedContext = SINGLE_PROCESS, data_checksum: str | None = None
    ) -> AbstractContextManager[None]:
        """Reserve `directory` for the main process, or raise if the job must not write it."""
        if not distributed.is_main_process:
            return nullcontext()
        return claim_directory(
            self.directory,
            self.format_command(),
            force=self.force,
            is_smoke_test=self.store.is_smoke_test,
            data_checksum=data_checksum,
        )

    def build_recipe(self) -> AnyRecipe:
        """Apply the options to the catalogue's recipe. `--set` takes precedence."""
        recipe = RECIPES[self.name]
        if self.custom_data:
            recipe = recipe.with_custom_data(replace(self.custom_data, report=_print_summary))
        if initial_model := self._load_initial_model():
            recipe = recipe.with_initial_model(initial_model)
            if self.store.is_smoke_test:  # a recipe's own smoke test has a smaller architecture
                recipe = Recipe.with_smoke_test_settings(recipe)
        elif self.store.is_smoke_test:
            recipe = recipe.with_smoke_test_settings()
        return replace(recipe.with_settings(**self.overrides), name=self.directory.name)

    def format_command(self) -> str:
        """Return the command for the card, which must contain no local paths."""
        arguments = ["python", "-m", "training", self.name]
        if self.custom_data:
            arguments += ["--from", self.custom_data.path.name]
            arguments += self.custom_data.format_table_options()
        if self.pretrained:
            arguments.append("--pretrained")
        if self.weights is not None:
            arguments += ["--weights", Path(self.weights).name]
        if self.model_name:
            arguments += ["--name", self.model_name]
        for key, value in self.overrides.items():
            arguments += ["--set", f"{key}={value}"]
        if self.store.is_smoke_test:
            arguments.append("--quick")
        return shlex.join(arguments)

    def _load_initial_model(self) -> Pretrained | None:
        if self.weights is not None:
            return load_pretrained(*open_initial_model(self.weights, [self.output_directory]))
        return load_pretrained(*open_model(self.name)) if self.pretrained else None


def run_job(
    job: Job, bar_position: int = 0, distributed: DistributedContext = SINGLE_PROCESS
) -> str:
    """Train and export a recipe, or run a study, and return the message for the user.

    `bar_position` is the terminal line of the progress bar. Only the main process writes files.
    """
    command = job.format_command()
    with job.claim_directory(distributed):
        if not job.is_study:
            return _train_and_export(job, bar_position, distributed)
        if distributed.is_main_process:
            STUDIES[job.name].run(job.output_directory, job.store, command, job.resume_policy)
        return f"{job.name}: written to {job.directory}"


def _train_and_export(job: Job, bar_position: int, distributed: DistributedContext) -> str:
    recipe = job.build_recipe()
    recipe.validate_test_data(job.store)
    data = recipe.load_data(job.store)
    with job.claim_directory(distributed, data.compute_checksum()):
        run = Run(recipe, data, distributed)
        with resume_run(run, job.resume_policy, not job.store.is_smoke_test) as steps:
            with flush_denormals() if recipe.initial_model else nullcontext():
                _train_with_progress_bar(run, steps, bar_position)
            if not distributed.is_main_process:
                return ""
            card = export_run(recipe, run, job.output_directory, job.store, job.format_command())
    metrics = "".join(f"\n  {metric.name}: {metric.text}" for metric in card.metrics)
    return f"{recipe.name}: written to {job.directory}{metrics}"


def _print_summary(lines: list[str]) -> None:
    if os.environ.get("RANK", "0") == "0":
        encoding = sys.stdout.encoding  # a legacy code page may lack the data's characters
        tqdm.write("\n  ".join(lines).encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()  # a pipe would otherwise show it only after training


def _train_with_progress_bar(run: Run, steps: Iterator[StepResult], bar_position: int) -> None:
    with tqdm(
        desc=run.recipe.name,
        total=run.total_steps,
        initial=run.step,
        unit="step",
        smoothing=0.02,
        mininterval=1,
        position=bar_position,
        leave=False,
        disable=not run.distributed.is_main_process,
    ) as bar:
        for result in steps:
            bar.update(result.step - bar.n)
            if result.record and "validation_loss" in result.record:
                bar.set_postfix(validation=result.record["validation_loss"], refresh=False)
