"""Paths in the checkout that tests read."""

from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
EXPORTED_DIRECTORY = PROJECT_ROOT / "exported"
FORMAT_1_DIRECTORY = PROJECT_ROOT / "tests" / "compatibility" / "format-1"
TABLES_DIRECTORY = PROJECT_ROOT / "tests" / "support" / "tables"
