"""The one rule for a command's output: claim it before the work, and write it after.

A claim fails at once if the path cannot be written, if another process has claimed it, or if
writing it would replace something without `--force`.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .atomic import atomic_write, atomic_write_directory, lock_path


@dataclass(frozen=True)
class Output:
    """A claimed `path`. Each write validates it again, since other programs ignore the lock."""

    path: Path
    force: bool

    def write_bytes(self, content: bytes) -> None:
        with atomic_write(self.path) as stream:
            stream.write(content)
            self.validate_replaceable()

    @contextmanager
    def write_directory(self) -> Iterator[Path]:
        """Yield an empty staging directory, which becomes `path` if the block succeeds."""
        with atomic_write_directory(self.path) as staging_directory:
            yield staging_directory
            self.validate_replaceable(is_directory=True)

    def validate_replaceable(self, is_directory: bool = False) -> None:
        """Raise `InputError` if `path` exists, unless `force` replaces a file with a file."""
        if not self.path.exists():
            return
        if not self.path.is_file():
            raise InputError(f"{self.path} exists, and is not a file. Choose another --out.")
        if is_directory:
            raise InputError(f"{self.path} exists, and is not a directory. Choose another --out.")
        if not self.force:
            raise InputError(
                f"{self.path} exists. Choose another --out, or pass --force to replace it."
            )


@contextmanager
def claim_output(
    path: Path, *, force: bool, input_paths: Iterable[Path] = (), is_directory: bool = False
) -> Iterator[Output]:
    """Reserve `path` until the block exits, or raise `InputError`.

    `force` allows replacing a file, but never a directory, one of `input_paths`, or the file on
    standard input. `is_directory` states that the output will be a directory.
    """
    output = Output(path, force)
    if path.exists():
        input_stats = filter(None, [_stat_stdin(), *(path.stat() for path in input_paths)])
        if any(os.path.samestat(path.stat(), input_stat) for input_stat in input_stats):
            raise InputError(f"{path} is the input. Choose another --out.")
    output.validate_replaceable(is_directory)  # first, so that no lock file is created in /dev
    with lock_path(path):
        output.validate_replaceable(is_directory)  # the previous holder may have written it
        yield output


def _stat_stdin() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    except OSError, AttributeError:
        return None
