"""Periodic checkpoints of a run, and resuming from them."""

import io
import math
import pickle
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import msgspec
import torch
from tqdm import tqdm

from zoo.artifacts.atomic import atomic_write, lock_path
from zoo.errors import DamagedError, ZooError

from ..data.cache import get_cache_directory
from .code_hashes import hash_training_code
from .hardware import retain_freed_memory
from .run import Run, StepResult
from .signals import defer_termination

SAVE_INTERVAL_SECONDS = 30.0
LOAD_ERRORS = (RuntimeError, OSError, EOFError, LookupError, ValueError, pickle.PickleError)


@dataclass(frozen=True)
class ResumePolicy:
    """Which checkpoint a run may continue from.

    Attributes:
        restart_id: If set, a checkpoint that was saved under another ID is ignored (`--restart`).
        allows_other_code: Whether a checkpoint that other code saved is accepted (`--resume`).
    """

    restart_id: str | None = None
    allows_other_code: bool = False


DEFAULT_RESUME_POLICY = ResumePolicy()


class Checkpoint:
    """A run's file in the cache. Its name hashes the settings, initial weights and data."""

    def __init__(self, run: Run[Any], policy: ResumePolicy = DEFAULT_RESUME_POLICY) -> None:
        self.run, self.policy = run, policy
        key = msgspec.json.encode(run.recipe.settings, order="sorted")
        if run.recipe.initial_model:
            key += run.recipe.initial_model.card.fingerprint.encode()
        digest = run.data.compute_checksum(key)
        self.path = get_cache_directory("runs") / f"{run.recipe.name}-{digest[:12]}.pt"
        self._code_hashes = hash_training_code(run.recipe, run.network)

    def acquire_lock(self) -> AbstractContextManager[None]:
        """Hold the file's lock. Raises `ZooError` if another process has it."""
        return lock_path(self.path)

    def load(self) -> None:
        """Restore the run, if the file exists. Only the main process reads the disk."""
        distributed = self.run.distributed
        is_readable = distributed.is_main_process and self.path.exists()
        content = distributed.broadcast_object(self.path.read_bytes() if is_readable else None)
        if content is None:
            return
        try:
            state = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
            if self.policy.restart_id not in (None, state.get("restart_id")):
                return
            if not self._is_code_accepted(state.get("code")):
                return
            self.run.load_state_dict(state)
        except LOAD_ERRORS as error:
            if self.policy.restart_id:
                return
            raise DamagedError(
                f"The checkpoint {self.path} is corrupt, or belongs to a different network. "
                "Pass --restart to train from the beginning."
            ) from error
        if distributed.is_main_process:
            progress = f"step {self.run.step:,} of {self.run.total_steps:,}"
            caveat = "" if "code" in state else " It does not record the code that saved it."
            message = f"{self.run.recipe.name}: resuming from the checkpoint at {progress}."
            tqdm.write(message + caveat, sys.stderr)

    def save(self) -> None:
        provenance = {"code": self._code_hashes, "restart_id": self.policy.restart_id}
        with atomic_write(self.path) as stream:
            torch.save(self.run.state_dict() | provenance, stream)

    def iterate_steps(self) -> Generator[StepResult]:
        """Train the remaining steps, saving every `SAVE_INTERVAL_SECONDS` and after the last.

        Ctrl-C and SIGTERM take effect after the current step has been saved.
        """
        # After `--restart`, the first result must replace the checkpoint that was ignored.
        last_save_time = -math.inf if self.policy.restart_id else time.monotonic()
        # The other ranks get the signal too, so a distributed step could not finish.
        is_single_process = self.run.distributed.world_size == 1
        deferral: AbstractContextManager[list[int]] = (
            defer_termination() if is_single_process else nullcontext([])
        )
        with deferral as pending_signals:
            for result in self.run.iterate_steps():
                is_due = time.monotonic() - last_save_time > SAVE_INTERVAL_SECONDS
                if is_due or self.run.is_finished or pending_signals:
                    self.save()
                    last_save_time = time.monotonic()
                    if pending_signals:
                        break
                yield result

    def _is_code_accepted(self, saved_hashes: dict[str, str] | None) -> bool:
        """Raises `ZooError` if the code has changed, and the policy does not say what to do."""
        if saved_hashes in (None, self._code_hashes) or self.policy.allows_other_code:
            return True
        if self.policy.restart_id:
            return False
        changed = sorted(
            {name for name, _ in (saved_hashes or {}).items() ^ self._code_hashes.items()}
        )
        raise ZooError(
            f"The code of {', '.join(changed)} has changed since the checkpoint was saved. Pass "
            "--restart to train from the beginning, or --resume to use the checkpoint anyway."
        )


@contextmanager
def resume_run(
    run: Run[Any], policy: ResumePolicy = DEFAULT_RESUME_POLICY, use_checkpoint: bool = True
) -> Iterator[Iterator[StepResult]]:
    """Restore `run` from its checkpoint, and yield an iterator that trains the remaining steps.

    The main process holds the checkpoint's lock until the `with` block ends.

    Args:
        run: A run that has not started.
        policy: Which checkpoint to accept.
        use_checkpoint: False neither loads nor saves, as in a smoke test.
    """
    retain_freed_memory()
    if not use_checkpoint:
        yield run.iterate_steps()
        return
    checkpoint = Checkpoint(run, run.distributed.broadcast_object(policy))
    if not run.distributed.is_main_process:
        checkpoint.load()
        yield run.iterate_steps()
        return
    with checkpoint.acquire_lock(), closing(checkpoint.iterate_steps()) as steps:
        checkpoint.load()
        yield steps
