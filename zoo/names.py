"""Wildcard matching, natural sort order and spelling suggestions for names."""

import difflib
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from .errors import UnknownNameError


def match_names(names: Iterable[str], pattern: str = "*") -> list[str]:
    """Return the `names` that match the wildcard `pattern`, with resnet-56 before resnet-110."""
    return sorted((name for name in names if fnmatchcase(name, pattern)), key=_get_natural_sort_key)


def expand_patterns(kind: str, patterns: Iterable[str], known_names: Collection[str]) -> list[str]:
    """Return the `known_names` that match `patterns`, in pattern order and without duplicates.

    Raises `UnknownNameError` if a pattern matches nothing. `kind`, such as "model", is the noun
    in that message.
    """
    names = []
    for pattern in patterns:
        matches = [pattern] if pattern in known_names else match_names(known_names, pattern)
        if not matches:
            raise create_unknown_name_error(kind, pattern, known_names)
        names += matches
    return list(dict.fromkeys(names))


def create_unknown_name_error(
    kind: str, name: object, known_names: Iterable[str]
) -> UnknownNameError:
    """Build an error that suggests the `known_names` closest to `name`, or else lists them all."""
    names = match_names(known_names)
    close_matches = difflib.get_close_matches(str(name).lower()[:100], names, n=3, cutoff=0.5)
    if close_matches:
        hint = f"Did you mean {' or '.join(close_matches)}?"
    else:
        hint = f"Choose from: {', '.join(names)}." if names else "There are none."
    return UnknownNameError(f"There is no {kind} named {name!r:.100}. {hint}")


def _get_natural_sort_key(name: str) -> list[str | int]:
    parts = re.split(r"(\d+)", name)  # the odd indices hold the numbers
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
