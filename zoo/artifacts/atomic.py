"""Atomic writes of files and directories, under a lock that all processes respect.

A write to `path` uses a hidden lock file and a hidden staging directory beside it. If the process
is killed, the next write in the same directory removes both.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .store import get_backup_path

TEMPORARY_PREFIX = ".landmark-zoo-"
WAIT_FOREVER = -1.0
# Not zero, because a process that looks for leftovers holds other locks for an instant.
LOCK_TIMEOUT_SECONDS = 0.25


class LockedError(InputError):
    """Another process is writing the same path."""


@contextmanager
def lock_path(path: Path, timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Hold the exclusive right to write `path`. The lock is reentrant within a thread.

    Raises:
        LockedError: If another process or thread still holds it after `timeout` seconds.
        InputError: If the directory of `path` cannot be written.
    """
    from filelock import Timeout  # slow to import, and most commands write no file

    lock_file = _get_lock_file(path)
    is_locked = False
    try:
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        with _hold_lock(lock_file, timeout):
            is_locked = True
            _remove_leftovers(lock_file.parent)
            yield
    except OSError as error:
        if is_locked:
            raise
        if isinstance(error, Timeout):
            raise LockedError(f"Another process is already writing {path}.") from None
        reason = "a parent is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path} cannot be written ({reason}).") from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block exits without an exception.

    A concurrent reader sees either the old content or the new content, never a partial file. The
    permissions of `path` are kept, and a symbolic link is followed.
    """
    target = path.resolve()
    with _stage(path) as staging_path:
        with staging_path.open("wb") as stream:
            _copy_permissions(target, staging_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        staging_path.replace(target)


@contextmanager
def atomic_write_directory(path: Path) -> Iterator[Path]:
    """Yield an empty directory of the same name, which replaces `path` as `atomic_write` does."""
    target = path.resolve()
    with _stage(path) as staging_directory:
        recover_directory(target)
        staging_directory.mkdir()
        _copy_permissions(target, staging_directory)
        yield staging_directory
        for file in staging_directory.iterdir():
            _copy_permissions(target / file.name, file)
        if target.exists():
            target.rename(get_backup_path(target))  # the registry falls back to it after a crash
        staging_directory.rename(target)
        recover_directory(target)


def recover_directory(path: Path) -> None:
    """Undo or complete a replacement of `path` that was killed. The caller holds its lock."""
    backup_directory = get_backup_path(path)
    if path.exists():
        shutil.rmtree(backup_directory, ignore_errors=True)
    elif backup_directory.exists():
        backup_directory.rename(path)


def _get_lock_file(path: Path) -> Path:
    """The name is a hash, because a suffix could exceed the file system's limit on names."""
    target = path.resolve()
    digest = hashlib.sha256(os.fsencode(os.path.normcase(target.name))).hexdigest()
    return target.with_name(f"{TEMPORARY_PREFIX}{digest[:16]}.lock")


@contextmanager
def _hold_lock(lock_file: Path, timeout: float) -> Iterator[None]:
    """The outermost holder removes the staging directory, on entry and on exit."""
    from filelock import FileLock

    with FileLock(lock_file, is_singleton=True).acquire(timeout) as lock:
        if lock.lock_counter > 1:
            yield
            return
        shutil.rmtree(lock_file.with_suffix(".partial"), ignore_errors=True)
        try:
            yield
        finally:
            shutil.rmtree(lock_file.with_suffix(".partial"), ignore_errors=True)
            with suppress(OSError):  # Windows cannot unlink an open file
                lock_file.unlink()
    if sys.platform == "win32":
        with suppress(OSError):
            lock_file.unlink()


def _remove_leftovers(directory: Path) -> None:
    """A lock file that nobody holds belongs to a killed process."""
    for lock_file in directory.glob(f"{TEMPORARY_PREFIX}*.lock"):
        with suppress(OSError), _hold_lock(lock_file, timeout=0):
            pass


@contextmanager
def _stage(path: Path) -> Iterator[Path]:
    with lock_path(path, WAIT_FOREVER):
        staging_root = _get_lock_file(path).with_suffix(".partial")
        shutil.rmtree(staging_root, ignore_errors=True)
        staging_root.mkdir()
        yield staging_root / path.name


def _copy_permissions(source: Path, destination: Path) -> None:
    if not source.exists():
        return
    with suppress(PermissionError):  # FAT has no modes, and a user cannot assign every group
        shutil.copymode(source, destination)
        if sys.platform != "win32":
            os.chown(destination, -1, source.stat().st_gid)
