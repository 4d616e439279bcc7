"""Locations of the project's directories: beside `zoo` in a checkout, inside it in a wheel."""

import os
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
IS_INSTALLED = (_PACKAGE_DIRECTORY / "exported").is_dir()
PROJECT_ROOT = _PACKAGE_DIRECTORY if IS_INSTALLED else _PACKAGE_DIRECTORY.parent
BUNDLED_MODELS_DIRECTORY = PROJECT_ROOT / "exported"
DEFAULT_TALK_PATH = PROJECT_ROOT / "dashboard" / "talk.md"

# A zoo directory that the dashboard shows in addition to the bundled one.
CUSTOM_ZOO_ENV_VAR = "LANDMARK_ZOO_OWN"
# A slide deck that the dashboard presents instead of DEFAULT_TALK_PATH.
TALK_ENV_VAR = "LANDMARK_ZOO_TALK"
# Replaces the platform's default for `get_user_models_directory`.
USER_MODELS_ENV_VAR = "LANDMARK_ZOO_MODELS"


def get_user_models_directory() -> Path:
    """Return the zoo directory of the user's imported models, which may not exist yet."""
    if directory := os.environ.get(USER_MODELS_ENV_VAR):
        return Path(directory).expanduser().absolute()
    import platformdirs  # not at the top, to keep `import zoo` fast

    return platformdirs.user_data_path("landmark-zoo", appauthor=False) / "models"
