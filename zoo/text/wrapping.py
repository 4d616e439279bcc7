"""Detecting hard-wrapped lines, and wrapping a translation onto the same number of lines."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from .glossary import FUNCTION_WORDS
from .patterns import LATIN_LETTER, mask_verbatim
from .segmentation import is_sentence_boundary, is_title

MIN_WRAP_WIDTH, MAX_WRAP_WIDTH = 30, 132  # columns
WIDTH_TOLERANCE = 0.9  # a line that is wrapped by hand ends a little early

_TERMINAL = re.compile(r"[.!?…:][\"'”’»)*_]*(?:</\w+>)?$")
# No break inside a number or before French punctuation, nor before the mark of a block.
_BREAK = re.compile(
    r"(?<![«\s])(?!(?<=\d) (?:\d|h\b))(?<!\d h(?= \d)) "
    r"(?![\s?!:;»%$€£>#|=]|[-+*–—]+(?: |$)|\d+[.)](?: |$)|```|~~~)"
)
_LINK_TARGET = re.compile(r"\]\([^()]*\)")


def find_continuations(lines: Sequence[str], is_subtitle: bool = False) -> list[bool]:
    """Return whether each of the consecutive text `lines`, but the last, flows into the next.

    A list of words, an address or a file of one sentence a line does not flow. The lines of one
    subtitle need less evidence.
    """
    width = max(map(len, lines))
    continuations: list[bool] = []
    ends_sentence = bool(_TERMINAL.search(lines[-1][-24:]))  # at the end of the current run
    for line, next_line in reversed(list(pairwise(lines))):
        words, next_word = line.split(), next_line.split()[0]
        initial = next_word.lstrip("\"'“‘(*_[")[:1]
        is_terminal = bool(_TERMINAL.search(line[-24:]))
        is_full = (
            MIN_WRAP_WIDTH <= width <= MAX_WRAP_WIDTH
            and len(line) + 1 + len(next_word) > WIDTH_TOLERANCE * width
            and len(words) > 2
        )
        if is_sentence_boundary(words[-1], next_word) or not LATIN_LETTER.search(line):
            flows = False
        elif is_title(words[-1]):
            flows = True
        elif is_terminal:  # an abbreviation, a colon or a quotation
            flows = is_subtitle or (is_full and (initial.islower() or line[-1] != ":"))
        elif is_subtitle or (len(words) > 1 and words[-1] in FUNCTION_WORDS and ends_sentence):
            flows = True
        elif initial.islower():
            is_prose = len(words) > 2 and (ends_sentence or not line[0].islower())
            flows = is_prose or (is_full and width >= 2 * MIN_WRAP_WIDTH) or line[-1] == ","
        else:
            flows = is_full and ends_sentence
        continuations.append(flows)
        if not flows:
            ends_sentence = is_terminal
    return continuations[::-1]


def wrap_like(translation: str, source_lines: Sequence[str]) -> list[str] | None:
    """Wrap `translation` in proportion to `source_lines`. Return None if it has too few words."""
    masked = _LINK_TARGET.sub(lambda match: "0" * len(match[0]), mask_verbatim(translation))
    words = list(re.finditer(r"\w+", masked))
    first, last = (words[0].end(), words[-1].end()) if words else (0, 0)
    breaks = [match.start() for match in _BREAK.finditer(masked) if first <= match.start() < last]
    break_count = len(source_lines) - 1
    if len(breaks) < break_count:
        return None
    *offsets, source_length = accumulate(len(line) + 1 for line in source_lines)
    positions, index = [-1], 0
    for line_index, offset in enumerate(offsets):
        target = offset * len(translation) / source_length
        last_index = len(breaks) - (break_count - line_index)
        while index < last_index and abs(breaks[index + 1] - target) < abs(breaks[index] - target):
            index += 1
        positions.append(breaks[index])
        index += 1
    return [translation[start + 1 : end] for start, end in pairwise([*positions, len(translation)])]
