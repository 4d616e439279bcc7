"""Listing the files of a user's directory."""

from collections.abc import Iterator
from pathlib import Path

SYSTEM_FILE_NAMES = frozenset({".ds_store", ".directory", "desktop.ini", "thumbs.db", "__macosx"})


def is_system_file(path: Path) -> bool:
    """Return whether a file manager or an archiver creates `path` without being asked."""
    return path.name.lower() in SYSTEM_FILE_NAMES or path.name.startswith("._")


def list_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, sorted, without hidden files and system files.

    Symbolic links are followed, except one that leads back to its own ancestor. A broken link is
    listed as a file. An unreadable directory raises `OSError`.
    """
    return list(_iterate_files(directory, ancestors=frozenset()))


def _iterate_files(directory: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    ancestors |= {directory.resolve()}
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or is_system_file(path):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in ancestors:
            yield from _iterate_files(path, ancestors)
