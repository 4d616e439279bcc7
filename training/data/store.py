"""The directory that holds the public datasets."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from tarfile import TarError
from zipfile import BadZipFile

from zoo.artifacts.atomic import WAIT_FOREVER, atomic_write, lock_path
from zoo.errors import ZooError

from .cache import get_cache_directory

# What the network, and unpacking an archive that is not the expected one, can raise.
DOWNLOAD_ERRORS = (
    OSError,
    HTTPException,
    EOFError,
    KeyError,
    ValueError,
    BadZipFile,
    TarError,
    zlib.error,
)


class DataError(ZooError):
    """A dataset is missing or unreadable."""


@dataclass(frozen=True)
class DatasetStore:
    """Where loaders find their files, and how many rows of each split they return.

    Attributes:
        directory: The value of `--data`.
        max_rows: The row limit of each split in a smoke test. None loads every row.
    """

    directory: Path = field(default_factory=lambda: get_cache_directory("data"))
    max_rows: int | None = None

    @property
    def is_smoke_test(self) -> bool:
        return self.max_rows is not None

    def fetch_file(self, name: str, download: Callable[[], bytes], description: str) -> Path:
        """Return the path of the file `name`, calling `download` for its contents if it is missing.

        If the download fails, the `DataError` asks the user to put `description` at that path.
        """
        path = self.directory / name
        if path.exists():
            return path
        with lock_path(path, WAIT_FOREVER):  # parallel jobs download only once
            if not path.exists():
                try:
                    content = download()
                except DOWNLOAD_ERRORS as error:
                    reason = " ".join(str(error).split())
                    raise DataError(
                        f"Could not download {name} ({reason}). "
                        f"To work offline, put {description} at {path}"
                    ) from error
                with atomic_write(path) as stream:
                    stream.write(content)
        return path
