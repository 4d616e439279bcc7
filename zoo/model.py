"""The base class of every loaded model."""

import io
import math
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import ClassVar

import msgspec
import numpy as np

from .array_types import Arrays
from .artifacts.card import CARD_FILE, HISTORY_FILE, README_FILE, RECORDING_FILE, Card, Entry
from .artifacts.readme import generate_readme
from .artifacts.store import ArtifactStore, read_file
from .errors import InputError
from .runtime.backends import Backend
from .runtime.batching import concatenate_padded, slice_batch
from .runtime.validation import validate_inputs

Progress = Callable[[range], Iterable[int]]  # wraps a range of batches, as `tqdm` does


class Model:
    """An exported model: its `card`, its files in `store`, and the `backend` that runs them.

    The subclasses in `zoo.tasks` add the methods of each task.
    """

    max_batch_size: ClassVar[int] = 4096  # rows in progress at a time, which bounds peak memory
    min_chunk_size: ClassVar[int] = 1024  # fewest rows that repay the cost of another thread
    max_chunk_sizes: ClassVar[Mapping[str, int]] = {}  # of the entries with large activations

    def __init__(self, card: Card, store: ArtifactStore, backend: Backend) -> None:
        self.card = card
        self.store = store
        self.backend = backend

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.card.name} on {self.backend.name}>"

    def _repr_markdown_(self) -> str:
        """Display the card in Jupyter."""
        return f"`{type(self).__name__}` on `{self.backend.name}`\n\n{self.card._repr_markdown_()}"

    def __getstate__(self) -> dict[str, object]:
        """A pickle or a copy refers to the model's directory, and has no weights or caches."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def require_task[M: Model](self, task: type[M]) -> M:
        """Return this model typed as `task`, a class of `zoo.tasks`, or raise `InputError`."""
        if not (isinstance(task, type) and issubclass(task, Model)):
            raise InputError(f"task must be a class from zoo.tasks, not {task!r:.40}.")
        if not isinstance(self, task):
            raise InputError(
                f"{self.card.name} has the task {self.card.task!r} and loads as "
                f"{type(self).__name__}, not {task.__name__}."
            )
        return self

    def run(self, entry: str, /, **arrays: object) -> Arrays:
        """Run the entry point `entry` on the named input `arrays`, and return its named outputs.

        `card.entries` lists the names, dtypes and shapes. The batch may have any size.
        """
        entry_spec = self.card.get_entry(entry)
        inputs = validate_inputs(entry_spec, arrays)
        row_count = next(len(array) for array in inputs.values() if array.ndim)
        if row_count == 0:
            return _create_empty_outputs(entry_spec)
        chunk_size = min(
            self._compute_chunk_size(row_count), self.max_chunk_sizes.get(entry, row_count)
        )
        chunks = [
            slice_batch(inputs, slice(start, start + chunk_size))
            for start in range(0, row_count, chunk_size)
        ]
        chunk_outputs = self.backend.run(entry_spec, chunks)
        return {
            spec.name: concatenate_padded([outputs[index] for outputs in chunk_outputs])
            for index, spec in enumerate(entry_spec.outputs)
        }

    def zipped(self) -> bytes:
        """Return the model's self-contained directory as a zip archive."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(
                f"{self.card.name}/{CARD_FILE}", read_file(self.store.path / CARD_FILE)
            )
            archive.writestr(f"{self.card.name}/{README_FILE}", generate_readme(self.card))
            for file in self.card.files:
                archive.writestr(f"{self.card.name}/{file.name}", self.store.read(file.name))
        return buffer.getvalue()

    def history(self) -> list[dict[str, float]]:
        """Return the training and validation metrics, at evenly spaced steps of the run."""
        return msgspec.json.decode(self.store.read(HISTORY_FILE))

    def recording(self) -> Arrays:
        """Return the arrays recorded during training, with one frame for each row of `history`.

        The result is empty if the recipe recorded none.
        """
        return self.store.read_arrays(RECORDING_FILE) if self.store.contains(RECORDING_FILE) else {}

    def _compute_chunk_size(self, row_count: int) -> int:
        rows_per_worker = math.ceil(min(row_count, self.max_batch_size) / self.backend.worker_count)
        return min(self.max_batch_size, max(rows_per_worker, self.min_chunk_size))


def _create_empty_outputs(entry: Entry) -> Arrays:
    return {
        spec.name: np.zeros(
            [0 if isinstance(axis, str) else axis for axis in spec.shape], spec.dtype
        )
        for spec in entry.outputs
    }
