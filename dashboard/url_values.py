"""Conversion between a control's value and the text of its query parameter."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


def format_values(value: object) -> list[str]:
    """Return the URL texts of `value`: one per element of a list, and one blank if it is empty."""
    if isinstance(value, list):
        return [text for element in value for text in format_values(element)] or [""]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def _parse_number(text: str) -> float:
    """Return NaN, which equals no option and is in no range, if `text` is not a number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


class Domain[T](Protocol):
    """The values that a control accepts."""

    def parse_values(self, texts: Sequence[str]) -> T | None:
        """Return the value of a parameter that has the URL `texts`, or None if it is invalid."""


@dataclass(frozen=True)
class Text:
    def parse_values(self, texts: Sequence[str]) -> str:
        return texts[-1]


@dataclass(frozen=True)
class Pattern:
    """The texts that match the regular expression `pattern` as a whole."""

    pattern: str

    def parse_values(self, texts: Sequence[str]) -> str | None:
        return texts[-1] if re.fullmatch(self.pattern, texts[-1]) else None


@dataclass(frozen=True)
class Boolean:
    def parse_values(self, texts: Sequence[str]) -> bool | None:
        return {"true": True, "false": False}.get(texts[-1].lower())


@dataclass(frozen=True)
class Range[Number: (int, float)]:
    """The numbers from `minimum` to `maximum`, inclusive. Integer bounds admit only integers."""

    minimum: Number
    maximum: Number
    step: Number | None

    def parse_values(self, texts: Sequence[str]) -> Number | None:
        number = _parse_number(texts[-1])
        if not self.minimum <= number <= self.maximum:
            return None
        value = type(self.minimum)(number)
        return value if value == number else None


@dataclass(frozen=True)
class Choice[T]:
    """One of `options`. A numeric option matches any spelling of its number."""

    options: Sequence[T]

    def parse_values(self, texts: Sequence[str]) -> T | None:
        text, number = texts[-1], _parse_number(texts[-1])
        matches = (option for option in self.options if str(option) == text or option == number)
        return next(matches, None)


@dataclass(frozen=True)
class Subset[T]:
    """Any number of `options`. A blank text selects none, and an unknown text is skipped."""

    options: Sequence[T]

    def parse_values(self, texts: Sequence[str]) -> list[T] | None:
        if not any(texts):
            return []
        matches = (Choice(self.options).parse_values([text]) for text in texts)
        return list(dict.fromkeys(match for match in matches if match is not None)) or None
