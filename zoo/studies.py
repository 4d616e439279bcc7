"""Listing and loading studies: tidy tables measured across models, seeds or settings."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import field

from .artifacts.card import FileRecord, Record
from .artifacts.store import ArtifactStore, find_artifact_directories, read_record
from .names import create_unknown_name_error, match_names
from .registry import ZooRoot, list_models, read_card, resolve_zoo_directory

if TYPE_CHECKING:
    import pandas as pd

STUDIES_DIRECTORY = "studies"
STUDY_FILE = "study.json"


class StudyCard(Record, frozen=True):
    """The schema of `study.json`."""

    format_version: int
    name: str
    method: str
    command: str
    seconds: float
    hardware: str
    smoke_test: bool = field(name="quick")
    models: dict[str, str]  # the fingerprint of each model that was measured, by name
    files: tuple[FileRecord, ...]


@dataclass(frozen=True)
class StudyResult:
    """A stored study: its `card`, its tables in `store`, and the zoo directory `root`."""

    card: StudyCard
    store: ArtifactStore
    root: Path

    def table(self, name: str) -> pd.DataFrame:
        """Return the table stored as `<name>.csv`."""
        import pandas as pd  # slow to import, and models do not need it

        return pd.read_csv(io.BytesIO(self.store.read(f"{name}.csv")))

    def find_stale_models(self) -> list[str]:
        """Return the models that were changed or removed after this study measured them."""
        model_names = list_models(root=self.root)
        return [
            name
            for name, fingerprint in self.card.models.items()
            if name not in model_names or read_card(name, self.root).fingerprint != fingerprint
        ]


def list_studies(pattern: str = "*", root: ZooRoot = None) -> list[str]:
    """Return the study names in `root` that match the wildcard `pattern`, in natural order."""
    return match_names(_find_study_directories(root), pattern)


def load_study(name: str, root: ZooRoot = None) -> StudyResult:
    """Load the study `name` from the zoo directory `root`, after verifying its checksums."""
    directories = _find_study_directories(root)
    if name not in directories:
        raise create_unknown_name_error("study", name, directories)
    card = read_record(directories[name] / STUDY_FILE, StudyCard)
    store = ArtifactStore(directories[name], card.files)
    store.verify()
    return StudyResult(card, store, resolve_zoo_directory(root))


def _find_study_directories(root: ZooRoot) -> dict[str, Path]:
    return find_artifact_directories(resolve_zoo_directory(root) / STUDIES_DIRECTORY, STUDY_FILE)
