"""The base class of the dashboard's live labs, which train a recipe one record at a time."""

import threading
from typing import ClassVar

import torch

from zoo.array_types import Arrays

from .data.store import DatasetStore
from .engine import AnyRecipe, Run
from .export.exporter import export_run_to_zip


class Lab[R: AnyRecipe]:
    """An interactive training session: a sequence of phases on the same data and weights.

    Attributes:
        recipe: The recipe of the current phase.
        run: The run of the current phase.
        data: The data of every phase.
        completed_phases: The recipe and the step count of each earlier phase.
        history: The scalars of the latest evaluation records. "step" counts across phases. The
            list is replaced rather than mutated, so another thread can read it.
    """

    max_history_length: ClassVar[int] = 500

    def __init__(self, recipe: R) -> None:
        self.recipe = recipe
        self.data = recipe.load_data(DatasetStore())
        self.run = Run(recipe, self.data)
        self.completed_phases: list[tuple[R, int]] = []
        self.history: list[dict[str, float]] = []
        self._lock = threading.Lock()  # Streamlit calls `export_zip` on another thread
        self.advance_frame()

    @property
    def is_finished(self) -> bool:
        return self.run.is_finished

    @property
    def total_steps(self) -> int:
        """The length of the current phase."""
        return self.run.total_steps

    def advance_frame(self) -> None:
        """Train until the next evaluation record, and append it to `history`."""
        with self._lock:
            record = self.run.train_to_next_record()
            if record:
                row = {name: value for name, value in record.items() if not torch.is_tensor(value)}
                row["step"] += sum(step_count for _, step_count in self.completed_phases)
                self.history = [*self.history, row][-self.max_history_length :]

    def start_phase(self, recipe: R) -> None:
        """Continue from the current weights with `recipe`, new optimizers and a new schedule."""
        with self._lock:
            run = Run(recipe, self.data)
            run.network.load_state_dict(self.run.network.state_dict())
            self.completed_phases.append((self.recipe, self.run.step))
            self.recipe, self.run = recipe, run
        self.advance_frame()

    def get_recording_frame(self) -> Arrays:
        """Return the latest record's arrays as a one-frame recording: with a leading axis of 1."""
        record = self.run.records[-1]
        return {
            name: value[None].numpy() for name, value in record.items() if torch.is_tensor(value)
        }

    def export_zip(self) -> bytes:
        """Export the current weights, and return the model directory as a ZIP archive."""
        with self._lock:
            return export_run_to_zip(self.recipe, self.run, self.describe_run())

    def describe_run(self) -> str:
        """Return the text for the card's `command` field."""
        return "# The live lab"
