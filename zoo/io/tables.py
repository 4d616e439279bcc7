"""The reader of delimited text tables, as spreadsheets, pandas, R and NumPy write them.

`zoo.io.pairs` and `zoo.io.points` decide which row is the header, and which columns to use.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ..errors import InputError

# By priority, since the earlier ones are rarer inside a cell. Each pattern matches a use that is
# neither punctuation nor part of a number.
DELIMITERS = {
    "\t": re.compile("\t"),
    ";": re.compile(";(?! )"),
    "|": re.compile(r"\|"),
    ",": re.compile(r"(?<!\d),(?! )|,(?![ \d])"),
}
SAMPLE_ROW_COUNT = 200
MIN_DELIMITED_FRACTION = 0.8
MAX_LISTED_LINES = 5


class Row(NamedTuple):
    line_number: int  # of its first line, from 1
    cells: list[str]

    @property
    def value_count(self) -> int:
        return sum(map(bool, self.cells))

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass
class Table:
    """The data `rows` of a file, its `header` if it has one, and the lines that were skipped."""

    rows: list[Row]
    header: Row | None = None
    skipped_lines: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self.column_count = _get_modal_width(self.rows)
        header = self.header
        if header and len(header.cells) == self.column_count - 1 > 1 and self._has_row_numbers():
            self.header = Row(header.line_number, ["", *header.cells])  # R's index has no name
        if self.header:
            self.column_count = max(self.column_count, len(self.header.cells))

    @classmethod
    def split(cls, rows: list[Row], data_start: int, header: Row | None) -> Table:
        """Return the table of `rows[data_start:]`. The other earlier rows are titles."""
        repeats = [row for row in rows[data_start:] if header and row.cells == header.cells]
        repeated_lines = {row.line_number for row in repeats}
        data_rows = [row for row in rows[data_start:] if row.line_number not in repeated_lines]
        table = cls(data_rows, header)
        for row in rows[:data_start]:
            if row is not header:
                table.skip_row(row, "above the data")
        for row in repeats:
            table.skip_row(row, "repeating the header")
        return table

    def copy(self) -> Table:
        """Return a table with the same rows, which can skip others."""
        skipped_lines = {reason: list(lines) for reason, lines in self.skipped_lines.items()}
        return Table(self.rows, self.header, defaultdict(list, skipped_lines))

    def get_name(self, index: int) -> str:
        """Return the header's name for the column `index`, or "" if there is none."""
        return self.header.get_cell(index) if self.header else ""

    def get_values(self, index: int) -> list[str]:
        """Return the non-empty cells of the column `index`."""
        return [cell for row in self.rows if (cell := row.get_cell(index))]

    def describe_column(self, index: int) -> str:
        name = " ".join(self.get_name(index).split())
        return f"column {index + 1}" + (f" ({name[:30]})" if name else "")

    def find_column(self, reference: str) -> int:
        """Return the index of the column whose name, or else number from 1, is `reference`."""
        names = [self.get_name(index).casefold() for index in range(self.column_count)]
        if not reference.isdecimal() and names.count(reference.casefold()) == 1:
            return names.index(reference.casefold())
        if reference.isdecimal() and 1 <= int(reference) <= self.column_count:
            return int(reference) - 1
        columns = ", ".join(map(self.describe_column, range(self.column_count)))
        raise InputError(f"{reference!r} does not identify one column. The file has {columns}.")

    def is_index_column(self, index: int) -> bool:
        """Return whether the column `index` only labels the rows, as a pandas index does."""
        name = self.get_name(index).casefold()
        if re.fullmatch(r"unnamed: \d+|index|idx|id|row|no\.?|#", name):
            return True
        if index > 0 or name:
            return False
        return self.header is not None or self._has_row_numbers()

    def validate_width(self, row: Row) -> None:
        """Raise `InputError` if `row` has more values than there are columns."""
        if any(row.cells[self.column_count :]):
            raise InputError(
                f"Line {row.line_number} has {row.value_count} values, and the table has "
                f"{self.column_count} columns. Put a value that contains the delimiter in quotes."
            )

    def skip_row(self, row: Row, reason: str) -> None:
        self.skipped_lines[reason].append(row.line_number)

    def describe_rows(self) -> list[str]:
        """Return sentences that account for every non-empty line that is not data."""
        header = self.header
        return [
            f"Line {header.line_number} is the header." if header else "There is no header.",
            *(
                f"Skipped {len(lines):,} row{'s' * (len(lines) > 1)} {reason}: "
                f"{format_line_numbers(lines)}."
                for reason, lines in self.skipped_lines.items()
            ),
        ]

    def _has_row_numbers(self) -> bool:
        cells = [row.cells[0] for row in self.rows]
        return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def format_line_numbers(line_numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, line_numbers[:MAX_LISTED_LINES]))
    remainder = len(line_numbers) - MAX_LISTED_LINES
    plural = "s" * (len(line_numbers) > 1)
    return f"line{plural} {listed}" + (f" and {remainder:,} more" if remainder > 0 else "")


def is_default_header(row: Row) -> bool:
    """Return whether `row` is what pandas writes for unnamed columns: "0,1" or ",0,1"."""
    names = row.cells if row.cells[0] else row.cells[1:]
    return len(names) > 1 and names == [str(index) for index in range(len(names))]


def parse_rows(
    text: str, is_number: Callable[[str], object] | None = None
) -> tuple[list[Row], str]:
    """Return the non-empty rows of `text`, and the detected delimiter.

    With `is_number`, spaces delimit a table whose cells all satisfy it. Raises `InputError`, with
    the line number, for a quotation mark that is not closed.
    """
    text = re.sub(r"\Asep=.", "", text)  # Excel's delimiter declaration
    lines = text.split("\n")
    if is_number and _is_space_delimited(lines, is_number):
        delimiter, rows = " ", _split_lines(lines, None)
    else:
        delimiter = _detect_delimiter(text)
        try:
            rows = list(_parse_quoted_rows(text, delimiter))
        except InputError:
            if delimiter != "\t":
                raise
            rows = _split_lines(lines, "\t")  # most TSV files do not escape quotation marks
    return [row for row in rows if any(row.cells)], delimiter


def _get_modal_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return min(widths, key=lambda width: (-widths[width], width), default=1)


def _is_space_delimited(lines: list[str], is_number: Callable[[str], object]) -> bool:
    sample = [line for line in lines if re.match(r"\s*[-+.]?\d", line)][:SAMPLE_ROW_COUNT]
    matches = [
        len(cells := line.split()) > 1
        and "\t" not in line
        and all(is_number(cell) and cell[-1] != "," for cell in cells)
        for line in sample
    ]
    return sum(matches) > MIN_DELIMITED_FRACTION * len(matches)


def _detect_delimiter(text: str) -> str:
    fractions = {}
    for delimiter in filter(text.__contains__, DELIMITERS):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            sample = list(islice(filter(None, reader), SAMPLE_ROW_COUNT))
        except csv.Error:  # an open quotation mark has exceeded the limit on a cell's size
            sample = [line.split(delimiter) for line in text.split("\n")[:SAMPLE_ROW_COUNT] if line]
        fractions[delimiter] = sum(len(cells) > 1 for cells in sample) / max(1, len(sample))
    candidates = [name for name, value in fractions.items() if value >= MIN_DELIMITED_FRACTION]
    lines = list(islice(filter(str.strip, io.StringIO(text)), SAMPLE_ROW_COUNT))
    for delimiter in candidates:
        if 2 * sum(bool(DELIMITERS[delimiter].search(line)) for line in lines) >= len(lines):
            return delimiter
    return candidates[0] if candidates else max(fractions, key=fractions.__getitem__, default=",")


def _split_lines(lines: list[str], delimiter: str | None) -> list[Row]:
    return [
        Row(line_number, [cell.strip() for cell in line.split(delimiter)])
        for line_number, line in enumerate(lines, 1)
    ]


def _parse_quoted_rows(text: str, delimiter: str) -> Iterator[Row]:
    # The strict parser rejects spaces after a closing quotation mark.
    text = re.sub(rf'(?m)" +(?={re.escape(delimiter)}|$)', '"', text)
    lines = text.split("\n")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    bare_delimiter = re.compile(re.escape(delimiter) + r"\S")  # prose has a space after a comma
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                # Two stray quotation marks make one valid cell of all the rows between them.
                is_swallowed = any("\n" in cell and bare_delimiter.search(cell) for cell in cells)
                if is_swallowed and all(map(bare_delimiter.search, lines[start : reader.line_num])):
                    raise csv.Error
            yield Row(start + 1, [cell.strip() for cell in cells])
            start = reader.line_num
    except csv.Error:
        raise InputError(
            f"Line {start + 1} has a quotation mark that does not enclose its cell. Put the whole "
            'cell in quotes, and write a quotation mark inside it as "".'
        ) from None
