"""Reads the records in tests/compatibility/released/, which describe the released interface."""

import json
from typing import Any

from .paths import PROJECT_ROOT

RELEASED_DIRECTORY = PROJECT_ROOT / "tests" / "compatibility" / "released"


def read_released_records(name: str) -> list[dict[str, Any]]:
    """Parse `<name>.jsonl`, which has one JSON object on each line."""
    lines = (RELEASED_DIRECTORY / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]
