"""What the loaders of `--from` share: the command's options, and the size of a held-out split."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from zoo.artifacts.card import DatasetInfo

MIN_EXAMPLES = 10
MAX_HOLDOUT_SIZE = 1000


@dataclass(frozen=True)
class CustomData:
    """The user's file or directory, and how to read it.

    Attributes:
        path: The value of `--from`.
        columns: The source column and the target column of a table, by name or number.
        has_header: Whether a table has a header. None detects it.
        encoding: The encoding of a table. None is UTF-8 or UTF-16.
        report: Receives the lines that say what was read and what was skipped.
    """

    path: Path
    columns: tuple[str, str] | None = None
    has_header: bool | None = None
    encoding: str | None = None
    report: Callable[[list[str]], None] | None = None

    @property
    def credit(self) -> DatasetInfo:
        supplier = "Supplied by whoever trained this model"
        return DatasetInfo(self.path.stem, supplier, "Those of that data.")

    def report_summary(self, lines: list[str]) -> None:
        if self.report:
            self.report(lines)

    def format_table_options(self) -> list[str]:
        """Return the command-line arguments that set the table's options."""
        arguments = ["--columns", ",".join(self.columns)] if self.columns else []
        if self.has_header is not None:
            arguments.append("--header" if self.has_header else "--no-header")
        return arguments + (["--encoding", self.encoding] if self.encoding else [])


def compute_holdout_size(example_count: int) -> int:
    """Return the size of the test split, and of the validation split: a tenth of the examples."""
    return min(MAX_HOLDOUT_SIZE, max(1, example_count // 10))
