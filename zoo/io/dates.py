"""Reading columns of dates as spreadsheets display them."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import product

from .tables import Row

DATE_START = re.compile(
    r"\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3,9})\1\d{1,4}\b|[A-Za-z]{3,9} \d\d?, \d{4}"
)
DATE_FORMATS = (
    *(f"%d{mark}%m{mark}%{year}" for mark, year in product("/-.", "Yy")),
    *(f"%m{mark}%d{mark}%{year}" for mark, year in product("/-", "Yy")),  # never with points
    *(f"%d{mark}%{month}{mark}%{year}" for mark, month, year in product(" -", "bB", "Yy")),
    *("%Y/%m/%d", "%Y.%m.%d", "%b %d, %Y", "%B %d, %Y"),
)
TIME_FORMATS = "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"


def convert_dates_to_iso(rows: list[Row]) -> None:
    """Rewrite, in place, each column whose dates have exactly one reading.

    A column such as 01/02/2024, 03/02/2024 does not say which number is the day, and is unchanged.
    """
    rows_by_column: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        for index, cell in enumerate(row.cells):
            if DATE_START.match(cell):
                rows_by_column[index].append(row)
    for index, date_rows in rows_by_column.items():
        cells = [row.cells[index] for row in date_rows]
        readings = set()
        for date_format in DATE_FORMATS:
            with suppress(ValueError):
                readings.add(tuple(_parse_date(cell, date_format) for cell in cells))
        if len(readings) == 1:
            for row, date in zip(date_rows, readings.pop(), strict=True):
                row.cells[index] = date.isoformat()


def _parse_date(cell: str, date_format: str) -> datetime:
    for time_format in TIME_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(cell, date_format + time_format)
    raise ValueError(f"{cell!r} does not match {date_format!r}")
