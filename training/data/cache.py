"""The user's cache directory, which holds datasets, tokenizers and checkpoints."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def get_cache_directory(subdirectory: str) -> Path:
    """Return `subdirectory` of `$LANDMARK_ZOO_CACHE`, or of the platform's cache directory."""
    root = os.environ.get("LANDMARK_ZOO_CACHE") or user_cache_path("landmark-zoo")
    return Path(root) / subdirectory
