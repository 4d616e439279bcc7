"""Writes a model or study directory into a zoo. A failure leaves the previous one intact."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from zoo.array_types import Arrays
from zoo.artifacts.atomic import atomic_write, atomic_write_directory, lock_path, recover_directory
from zoo.artifacts.card import CARD_FILE, README_FILE, Card, FileRecord, Record
from zoo.artifacts.readme import generate_readme
from zoo.artifacts.store import compute_checksum, read_record
from zoo.errors import DamagedError, InputError
from zoo.io.directories import is_system_file
from zoo.paths import BUNDLED_MODELS_DIRECTORY
from zoo.studies import STUDY_FILE, StudyCard


def encode_npz(arrays: Arrays) -> bytes:
    """Return the contents of a compressed `.npz` file."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def write_files(directory: Path, files: Mapping[str, bytes]) -> tuple[FileRecord, ...]:
    """Write `files` (name to contents) into `directory`, and return their checksum records."""
    for name, content in files.items():
        with atomic_write(directory / name) as stream:
            stream.write(content)
    return tuple(FileRecord(name, compute_checksum(files[name])) for name in sorted(files))


def write_record(path: Path, record: Record) -> None:
    """Write a model card or a study card as indented JSON."""
    write_files(path.parent, {path.name: msgspec.json.format(msgspec.json.encode(record)) + b"\n"})


@contextmanager
def claim_directory(
    directory: Path,
    command: str | None,
    *,
    force: bool,
    is_smoke_test: bool = False,
    data_checksum: str | None = None,
) -> Iterator[None]:
    """Reserve the model or study `directory` until the block exits, or raise `InputError`.

    Without `force`, only the unmodified result of the same `command` may be replaced, and only if
    it was trained on the same data. A `command` of None matches no result, and a `data_checksum`
    of None postpones the comparison of the data.
    """
    _validate_location(directory, is_smoke_test)
    with lock_path(directory):
        recover_directory(directory.resolve())
        previous = validate_replaceable(directory, is_smoke_test)
        if previous and not force:
            difference = _describe_difference(directory, previous, command, data_checksum)
            if difference:
                raise InputError(
                    f"{directory} exists, and {difference}. Choose another --name or --out, or "
                    "pass --force to replace it."
                )
        yield


def validate_replaceable(directory: Path, is_smoke_test: bool) -> Card | StudyCard | None:
    """Return the card in `directory`, or None if there is nothing to replace.

    Raises:
        InputError: If replacing it would lose a file that no export wrote, or a full run.
    """
    _validate_location(directory, is_smoke_test)
    if not directory.exists():
        return None
    if not directory.is_dir():
        raise InputError(f"{directory} exists, and is not a directory. Choose another --out.")
    if not os.access(directory, os.W_OK):
        raise InputError(f"{directory} is read-only. Choose another --out.")
    file_names = {path.name for path in directory.iterdir() if not is_system_file(path)}
    if not file_names:
        return None
    card: Card | StudyCard
    try:
        if STUDY_FILE in file_names:
            card = read_record(directory / STUDY_FILE, StudyCard)
        else:
            card = read_record(directory / CARD_FILE, Card)
    except DamagedError:
        raise InputError(
            f"{directory} exists, and has no card that this release can read. "
            "Move it, or choose another --out."
        ) from None
    if is_smoke_test and not (card.training if isinstance(card, Card) else card).smoke_test:
        raise InputError(
            f"--quick would replace the full run in {directory}. Choose another --out."
        )
    expected_files = {CARD_FILE, STUDY_FILE, *(file.name for file in card.files)}
    if isinstance(card, Card) and card.format_version > 1:
        expected_files.add(README_FILE)
    if unexpected_files := sorted(file_names - expected_files):
        raise InputError(
            f"Replacing {directory} would delete {', '.join(unexpected_files)}. Move that first."
        )
    return card


@contextmanager
def replace_directory_atomically(directory: Path, is_smoke_test: bool) -> Iterator[Path]:
    """Yield an empty staging directory of the same name, which replaces `directory` on success."""
    with atomic_write_directory(directory) as staging_directory:
        yield staging_directory
        validate_replaceable(directory, is_smoke_test)


def _validate_location(directory: Path, is_smoke_test: bool) -> None:
    if is_smoke_test and _is_bundled(directory):
        raise InputError("--quick cannot write into the bundled zoo. Choose another --out.")


def _is_bundled(directory: Path) -> bool:
    return directory.resolve().is_relative_to(BUNDLED_MODELS_DIRECTORY)


def _describe_difference(
    directory: Path, previous: Card | StudyCard, command: str | None, data_checksum: str | None
) -> str | None:
    """Return what `command` would not reproduce of the `previous` result, if anything."""
    origin = previous.training if isinstance(previous, Card) else previous
    if command not in (origin.command, origin.command.removesuffix(" --quick")):
        return f"was made by another command ({origin.command})"
    if isinstance(previous, StudyCard) or _is_bundled(directory):
        return None
    readme_path = directory / README_FILE
    if readme_path.exists() and readme_path.read_bytes() != generate_readme(previous).encode():
        return f"its {README_FILE} has been edited"
    if command != origin.command:  # the full run that follows a smoke test
        return None
    previous_checksum = previous.training.data_sha256
    if previous_checksum is None:
        return "its card does not identify its training data" if "--from" in command else None
    return None if data_checksum in (None, previous_checksum) else "was trained on other data"
