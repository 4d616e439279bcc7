"""Reading 2-D points from a table."""

import re
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .dates import convert_dates_to_iso
from .numbers import DECIMAL_SEPARATORS, Quantity, parse_digits, split_quantity
from .tables import SAMPLE_ROW_COUNT, Row, Table, is_default_header, parse_rows
from .text import decode_text

MAX_BYTES, MAX_POINTS = 10_000_000, 100_000
MAX_MAGNITUDE = 1e18
MISSING_VALUE = re.compile(r"(?i)|[-–—?.]+|[-+]?(nan|inf)|n/?a|nat|null|none|<na>|#.*")
TIME_UNIT = "Unix seconds"


class AmbiguousNumberError(InputError):
    """The file's numbers are valid with either decimal separator, and their values differ."""


class PointTable(NamedTuple):
    """A parsed file, from which `select_points` takes two columns."""

    table: Table
    delimiter: str
    numeric_columns: list[int]
    default_columns: tuple[int, int]  # of x and y


class Points(NamedTuple):
    values: NDArray[np.float64]  # (point_count, 2)
    summary: list[str]  # what was read and what was skipped, for the user


def parse_point_table(content: bytes, has_header: bool | None = None) -> PointTable:
    """Parse a file that has at least two numeric columns, or raise `InputError`.

    By default x and y are the columns of those names, or else the first two that are not an index.
    A `has_header` of None detects the header.
    """
    if len(content) > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    # Digits are ASCII in every encoding, so an undecodable byte is in a name or a unit.
    text = decode_text(content, errors="replace")
    text = re.sub(r"(?m)^# +(?=[^\W\d])", "", text)  # the header of `numpy.savetxt`
    rows, delimiter = parse_rows(text, is_number=_is_plain_number)
    convert_dates_to_iso(rows)
    sample = rows[-SAMPLE_ROW_COUNT:]
    width = max((len(row.cells) for row in sample), default=0)
    columns = [index for index in range(width) if _is_numeric_column(sample, index)]
    if len(columns) < 2:
        example = f" Line {rows[-1].line_number} has {rows[-1].cells[:5]!r:.100}." if rows else ""
        if re.search(r"\d+[/.]\d+[/.]\d+", example):
            example += " If those dates do not show which is the day, write them as 2024-01-31."
        raise InputError(
            f"The file has {len(columns)} numeric column{'s' * (len(columns) != 1)}, expected two "
            f"or more.{example}"
        )
    table = _split_header(rows, columns, has_header)
    columns = [index for index in columns if index < table.column_count] or columns
    return PointTable(table, delimiter, columns, _select_default_columns(table, columns))


def select_points(
    point_table: PointTable,
    columns: tuple[int, int] | None = None,
    decimal_separator: str | None = None,
) -> Points:
    """Return the x and y `columns`, without the rows in which either has no number.

    Raises:
        AmbiguousNumberError: If `decimal_separator` is None, and the file does not decide it.
        InputError: If a number is malformed, or a column mixes units.
    """
    table = point_table.table.copy()
    columns = columns or point_table.default_columns
    rows, quantities = [], []
    for row in table.rows:
        cells = [row.get_cell(index) for index in columns]
        parsed = [quantity for cell in cells if (quantity := _split_cell(cell))]
        if len(parsed) == len(columns):
            table.validate_width(row)
            rows.append(row)
            quantities += parsed
        else:
            is_missing = any(map(MISSING_VALUE.fullmatch, cells))
            table.skip_row(row, "with a missing value" if is_missing else "with text for a number")
    if not 2 <= len(rows) <= MAX_POINTS:
        problem = f"The file has {len(rows):,} rows of data, expected 2 to {MAX_POINTS:,}."
        raise InputError(" ".join([problem, *table.describe_rows()]))
    values = _parse_quantities(rows, quantities, point_table.delimiter, decimal_separator)
    if (magnitude := np.abs(values).max()) > MAX_MAGNITUDE:
        raise InputError(f"Magnitudes must be smaller than {MAX_MAGNITUDE:g}, got {magnitude:g}.")
    x_name, y_name = (
        table.describe_column(index) + _describe_unit(rows, quantities[axis::2])
        for axis, index in enumerate(columns)
    )
    overview = f"Read {len(rows):,} points: x is {x_name}, and y is {y_name}."
    return Points(values, [overview, *table.describe_rows()])


def _split_cell(cell: str) -> Quantity | None:
    if not re.match(r"\d{4}-\d\d-\d\d", cell):
        return split_quantity(cell)
    try:
        time = datetime.fromisoformat(cell)
    except ValueError:
        return None
    microseconds = round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6)
    return Quantity(f"{abs(microseconds)}e-6", -1 if microseconds < 0 else 1, TIME_UNIT)


def _is_plain_number(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i)[-+]?(\d*[.,]?\d*(e[-+]?\d+)?|nan|inf|na)", cell))


def _is_numeric_column(rows: list[Row], index: int) -> bool:
    """Only the rows that have a number count, so that titles and footnotes do not."""
    cells = [row.get_cell(index) for row in rows if any(map(_split_cell, row.cells))]
    values = [cell for cell in cells if not MISSING_VALUE.fullmatch(cell)]
    return 2 * sum(_split_cell(cell) is not None for cell in values) >= max(1, len(values))


def _split_header(rows: list[Row], columns: list[int], has_header: bool | None) -> Table:
    def is_data(row: Row) -> bool:
        cells = [row.get_cell(index) for index in columns]
        values = [cell for cell in cells if not MISSING_VALUE.fullmatch(cell)]
        return bool(values) and all(map(_split_cell, values))

    start = next((index for index, row in enumerate(rows) if is_data(row)), len(rows))
    headers = [row for row in rows[:start] if row.value_count > 1 or not row.cells[0]]
    if has_header is False:
        return Table.split(rows, start, None)
    if not headers and start < len(rows) and (has_header or _starts_with_labels(rows[start:])):
        return Table.split(rows, start + 1, rows[start])
    named = [row for row in headers if {"x", "y"} <= set(map(_get_axis_name, row.cells))]
    return Table.split(rows, start, (named or headers)[-1] if headers else None)


def _starts_with_labels(rows: list[Row]) -> bool:
    """A first row "0,1" is pandas' default header, unless its 0 begins evenly spaced x values."""
    if not is_default_header(rows[0]):
        return False
    x = [parse_digits(row.cells[0].replace(",", "."), ".") for row in rows[:4]]
    steps = {None if a is None or b is None else round(b - a, 6) for a, b in pairwise(x)}
    return len(x) < 3 or len(steps) > 1 or None in steps


def _get_axis_name(name: str) -> str:
    """Return "x" for a name such as "X", "x_value" or "x (cm)"."""
    return re.split(r"[\W_]", name.casefold())[0]


def _select_default_columns(table: Table, columns: list[int]) -> tuple[int, int]:
    if len(columns) < 2:  # the other numbers are in rows that are too wide
        return columns[0], columns[0] + 1
    data_columns = [index for index in columns if not table.is_index_column(index)]
    candidates = data_columns if len(data_columns) > 1 else columns
    names = {_get_axis_name(table.get_name(index)): index for index in reversed(columns)}
    x = names.get("x", next(index for index in candidates if index != names.get("y")))
    return x, names.get("y", next(index for index in candidates if index != x))


def _parse_quantities(
    rows: list[Row], quantities: list[Quantity], delimiter: str, decimal_separator: str | None
) -> NDArray[np.float64]:
    """Parse x0, y0, x1, y1, ... with the decimal separator that fits all of them."""
    separators = [decimal_separator] if decimal_separator else DECIMAL_SEPARATORS
    readings = [[parse_digits(item.digits, mark) for item in quantities] for mark in separators]
    valid = [values for values in readings if None not in values]
    if not valid:
        index = max(values.index(None) for values in readings)
        raise InputError(
            f"Line {rows[index // 2].line_number}: {quantities[index].digits[:30]!r} is not a "
            "valid number, or has another decimal separator than the rows above."
        )
    # Where commas or spaces delimit the cells, a point is the decimal separator.
    has_comma = any("," in quantity.digits for quantity in quantities)
    if valid[0] != valid[-1] and (has_comma or delimiter not in ", "):
        index = next(i for i, (a, b) in enumerate(zip(*valid, strict=True)) if a != b)
        raise AmbiguousNumberError(
            f"Line {rows[index // 2].line_number}: {quantities[index].digits} is ambiguous, as "
            "its separator could mark decimals or thousands. Choose the decimal separator."
        )
    signs = [quantity.sign for quantity in quantities]
    return (np.array(valid[0], np.float64) * signs).reshape(-1, 2)


def _describe_unit(rows: list[Row], quantities: list[Quantity]) -> str:
    """Return the column's unit for the summary. Raises `InputError` if it has several."""
    units = {
        quantity.unit: row
        for row, quantity in zip(reversed(rows), reversed(quantities), strict=True)
        if quantity.unit or quantity.digits.strip("0.,")
    }
    # A currency is often written once, but 10% beside 0.1 is another scale.
    named_units = [unit for unit in units if unit or {"%", TIME_UNIT} & units.keys()]
    if len(named_units) > 1:
        first, second = sorted(named_units, key=lambda unit: units[unit].line_number)[:2]
        raise InputError(
            f"Line {units[second].line_number} has the unit {second!r}, and line "
            f"{units[first].line_number} has {first!r}. Use one unit in each column."
        )
    return f" in {named_units[0]}" if named_units else ""
