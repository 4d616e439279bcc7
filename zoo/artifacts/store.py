"""Finding and reading model and study directories. Every read verifies the file's checksum."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from ..array_types import Arrays
from ..errors import DamagedError
from .card import FORMAT_VERSION, FileRecord, Record

BACKUP_SUFFIX = ".previous"


class _VersionHeader(Record, frozen=True):
    format_version: int


@dataclass(frozen=True)
class ArtifactStore:
    """The directory `path` of a model or study, restricted to the `files` that its card lists."""

    path: Path
    files: tuple[FileRecord, ...]

    def contains(self, name: str) -> bool:
        """Return whether the card lists the file `name`."""
        return any(file.name == name for file in self.files)

    def read(self, name: str) -> bytes:
        """Return the content of the file `name`. Raises `DamagedError` on a checksum mismatch."""
        if not self.contains(name):
            raise create_corruption_error(self.path / name, "has no recorded checksum")
        content = read_file(self.path / name)
        self._validate_checksum(name, compute_checksum(content))
        return content

    def read_arrays(self, name: str) -> Arrays:
        """Return the arrays of the `.npz` file `name`."""
        return dict(np.load(io.BytesIO(self.read(name))))

    def verify(self) -> None:
        """Raise `DamagedError` if any listed file is missing or corrupt."""
        for file in self.files:
            path = self.path / file.name
            with _convert_read_errors(path), path.open("rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
            self._validate_checksum(file.name, checksum)

    def _validate_checksum(self, name: str, checksum: str) -> None:
        if FileRecord(name, checksum) not in self.files:
            raise create_corruption_error(self.path / name, "is corrupt (checksum mismatch)")


def compute_checksum(content: bytes) -> str:
    """Return the SHA-256 hash of `content` in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def get_backup_path(directory: Path) -> Path:
    """Return the path that holds the old content of `directory` while an export replaces it."""
    return directory.with_name(f".{directory.name}{BACKUP_SUFFIX}")


def find_artifact_directories(root: Path, *marker_files: str, name: str = "") -> dict[str, Path]:
    """Return the subdirectories of `root` that contain any of `marker_files`, by name.

    A non-empty `name` restricts the search to that one, which saves a system call for each other.
    """
    directories = {}
    for entry in os.scandir(root) if root.is_dir() else ():
        if name and entry.name not in (name, f".{name}{BACKUP_SUFFIX}"):
            continue
        if not any(os.access(f"{entry.path}/{file}", os.F_OK) for file in marker_files):
            continue
        if not entry.name.startswith("."):
            directories[entry.name] = root / entry.name
        elif entry.name.endswith(BACKUP_SUFFIX):  # an export was killed between its two renames
            directories.setdefault(entry.name[1:].removesuffix(BACKUP_SUFFIX), root / entry.name)
    return directories


def create_corruption_error(path: Path, problem: str) -> DamagedError:
    """Build an error that says "`path` `problem`" and how to restore the file."""
    return DamagedError(
        f"{path} {problem}. Restore the directory from its source (`git restore exported` in "
        f"a checkout), or regenerate it with `python -m training {path.parent.name}`."
    )


def read_file(path: Path) -> bytes:
    """Return the content of `path` unverified. Raises `DamagedError` instead of `OSError`."""
    with _convert_read_errors(path):
        return path.read_bytes()


@contextmanager
def _convert_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise create_corruption_error(path, "is missing") from None
    except OSError as error:
        raise create_corruption_error(path, f"cannot be read ({error.strerror})") from error


def read_record[R: Record](path: Path, schema: type[R]) -> R:
    """Decode the JSON file `path` as `schema`, after checking its `format_version`."""
    try:
        text = read_file(path).decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_VersionHeader).format_version
        if version > FORMAT_VERSION:
            raise DamagedError(
                f"{path} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade landmark-zoo to open it."
            )
        return msgspec.json.decode(text, type=schema)
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError) as error:
        raise create_corruption_error(path, f"is corrupt ({error})") from error
