"""Parsing numbers as spreadsheets display them, in any locale."""

import re
from functools import cache
from typing import NamedTuple

DECIMAL_SEPARATORS = ".", ","
# U+FFFD replaces a currency or degree sign that was saved in a legacy encoding.
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽\ufffd]|[A-Z]{3}\s)"
# Minus signs, and the full-width forms of East Asian keyboards.
ASCII_FORMS = str.maketrans("−–", "--") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
QUANTITY = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)(?P<prefix>{CURRENCY})?\s*(?P<inner_sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’\s]*[\d.,])?(?:[eE][-+]?\d+)?)(?P<last_sign>-?)"
    r"\s*(?P<suffix>[%‰$€£¥₹₩₽\ufffd]|[°\ufffd]?[^\W\d_]{1,4}(?:/[^\W\d_]{1,3})?|°)?(?(open)\))"
)


class Quantity(NamedTuple):
    digits: str  # with its separators and its exponent
    sign: int
    unit: str


def split_quantity(cell: str) -> Quantity | None:
    """Split a cell such as "-1,5 €", "($2.00)" or "10%". Returns None if it holds no number."""
    match = QUANTITY.fullmatch(cell.translate(ASCII_FORMS).removeprefix("'"))
    if not match:
        return None
    is_negative = match["open"] or "-" in match.group("sign", "inner_sign", "last_sign")
    unit = (match["prefix"] or "").strip() + (match["suffix"] or "")
    return Quantity(match["digits"], -1 if is_negative else 1, unit)


def parse_digits(digits: str, decimal_separator: str) -> float | None:
    """Return the value of `digits`, or None if `decimal_separator` does not fit them."""
    number, group_separator = _compile_patterns(decimal_separator)
    if not number.fullmatch(digits):
        return None
    return float(group_separator.sub("", digits).replace(decimal_separator, "."))


@cache
def _compile_patterns(decimal: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    group = rf"[{',' if decimal == '.' else '.'}\s'’]"
    # India groups by two digits above the thousands.
    integer = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    number = rf"({integer}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    return re.compile(number), re.compile(group)
