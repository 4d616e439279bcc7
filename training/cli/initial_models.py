"""Finds the model that `--pretrained` or `--weights` names."""

from collections.abc import Iterable
from pathlib import Path

from zoo.artifacts.card import CARD_FILE, Card
from zoo.artifacts.store import ArtifactStore
from zoo.registry import open_model


def open_initial_model(
    reference: str, zoo_directories: Iterable[Path]
) -> tuple[Card, ArtifactStore]:
    """Open `reference`: a model's directory, a name in `zoo_directories`, or a bundled name."""
    path = Path(reference).expanduser()
    for directory in (path, *(zoo_directory / path for zoo_directory in zoo_directories)):
        if (directory / CARD_FILE).is_file():
            return open_model(directory.resolve().name, directory.resolve().parent)
    return open_model(reference)
