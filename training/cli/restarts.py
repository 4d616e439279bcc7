"""`--restart` discards progress once: repeating an interrupted command continues its runs."""

import hashlib
import os
import uuid
from dataclasses import replace
from pathlib import Path

from zoo.artifacts.atomic import WAIT_FOREVER, atomic_write, lock_path

from ..data.cache import get_cache_directory
from ..engine.checkpoint import ResumePolicy
from .jobs import Job


def begin_restart(jobs: list[Job]) -> list[Job]:
    """Return `jobs` with a restart ID, which stays the same until `finish_restart`."""
    path = _get_id_path(jobs)
    with lock_path(path, WAIT_FOREVER):
        if not path.exists():
            with atomic_write(path) as stream:
                stream.write(uuid.uuid4().hex.encode())
        policy = ResumePolicy(restart_id=path.read_text("ascii"))
    return [replace(job, resume_policy=policy) for job in jobs]


def finish_restart(jobs: list[Job]) -> None:
    """Record that `jobs` have all succeeded, so that the next `--restart` starts from step 0."""
    if os.environ.get("LOCAL_RANK", "0") == "0":  # the other ranks end before the export
        _get_id_path(jobs).unlink(missing_ok=True)


def _get_id_path(jobs: list[Job]) -> Path:
    identity = [(job.format_command(), job.directory, job.custom_data) for job in jobs]
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()
    return get_cache_directory("runs") / f"{digest[:12]}.restart"
