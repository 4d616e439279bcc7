"""A study: a measurement across models, seeds or settings, stored as tidy tables."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from torch import nn

import zoo
from zoo.artifacts.card import STUDY_FORMAT_VERSION
from zoo.model import Model
from zoo.registry import open_model
from zoo.studies import STUDIES_DIRECTORY, STUDY_FILE, StudyCard

from ..data.store import DatasetStore
from ..engine import Run, Trainable
from ..engine.checkpoint import DEFAULT_RESUME_POLICY, ResumePolicy, resume_run
from ..engine.hardware import FLOAT32_CPU
from ..export.files import replace_directory_atomically, write_files, write_record

Table = Sequence[Mapping[str, object]]
"""Rows, each a mapping from column name to value."""


@dataclass
class StudyContext:
    """Loads a study's models and trains its runs, and records their provenance for its card.

    Attributes:
        zoo_directory: The zoo that the study reads models from and is written to.
        store: The datasets.
        resume_policy: Which checkpoints the runs continue from.
        fingerprints: The fingerprint of each loaded model, by name.
        hardware_descriptions: The hardware of each run.
        resumed_seconds: The training time that checkpoints already contained.
    """

    zoo_directory: Path
    store: DatasetStore
    resume_policy: ResumePolicy = DEFAULT_RESUME_POLICY
    fingerprints: dict[str, str] = field(default_factory=dict)
    hardware_descriptions: list[str] = field(default_factory=list)
    resumed_seconds: float = 0.0

    @property
    def is_smoke_test(self) -> bool:
        return self.store.is_smoke_test

    def load_model[M: Model](self, name: str, model_class: type[M], backend: str = "onnx") -> M:
        """Load the model `name`, which must be a `model_class`, and record its fingerprint."""
        model = zoo.load(name, backend, self.zoo_directory, task=model_class)
        self.fingerprints[name] = model.card.fingerprint
        return model

    def train_recipe[N: nn.Module](self, recipe: Trainable[Any, N]) -> Run[N]:
        """Train `recipe` to its end, with checkpoints unless this is a smoke test."""
        run = Run(recipe, recipe.load_data(self.store))
        with resume_run(run, self.resume_policy, not self.is_smoke_test) as remaining_steps:
            self.resumed_seconds += run.elapsed_seconds
            for _ in remaining_steps:
                pass
        self.hardware_descriptions += run.hardware_descriptions
        return run


@dataclass(frozen=True)
class Study:
    """A named measurement.

    Attributes:
        name: The name on the command line, and of the directory.
        method: The description of the measurement, for the card.
        compute_tables: Returns the tables by name. Each is written as a CSV file.
        model_names: The models that `compute_tables` loads.
        data_loaders: Calls that fetch the data which `compute_tables` reads only after some work.
    """

    name: str
    method: str
    compute_tables: Callable[[StudyContext], Mapping[str, Table]]
    model_names: Sequence[str] = ()
    data_loaders: Sequence[Callable[[DatasetStore], object]] = ()

    def validate_inputs(self, zoo_directory: Path, store: DatasetStore) -> None:
        """Raise `ZooError` if a model or a dataset is missing or corrupt."""
        for name in self.model_names:
            open_model(name, zoo_directory)
        for load_data in self.data_loaders:
            load_data(store)

    def run(
        self,
        output_directory: Path,
        store: DatasetStore,
        command: str,
        resume_policy: ResumePolicy = DEFAULT_RESUME_POLICY,
    ) -> StudyCard:
        """Compute the tables, and write them with their card into the zoo `output_directory`."""
        self.validate_inputs(output_directory, store)
        context = StudyContext(output_directory, store, resume_policy)
        start_time = time.perf_counter()
        directory = output_directory / STUDIES_DIRECTORY / self.name
        with replace_directory_atomically(directory, store.is_smoke_test) as staging_directory:
            tables = self.compute_tables(context)
            files = {f"{name}.csv": _encode_csv(table) for name, table in tables.items()}
            hardware = "; ".join(dict.fromkeys(context.hardware_descriptions))
            card = StudyCard(
                format_version=STUDY_FORMAT_VERSION,
                name=self.name,
                method=self.method,
                command=command,
                seconds=round(time.perf_counter() - start_time + context.resumed_seconds, 1),
                hardware=hardware or str(FLOAT32_CPU),
                smoke_test=store.is_smoke_test,
                models=context.fingerprints,
                files=write_files(staging_directory, files),
            )
            write_record(staging_directory / STUDY_FILE, card)
        return card


def _encode_csv(table: Table) -> bytes:
    frame = pd.DataFrame(list(table))
    return frame.to_csv(index=False, float_format="%.5g", lineterminator="\n").encode()
