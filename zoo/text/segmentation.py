"""Splitting English text into lines, sentences and clauses."""

import re
import unicodedata
from collections.abc import Iterator

from .glossary import SENTENCE_OPENERS
from .patterns import EMOJI, OTHER_LETTER, mask_verbatim

MIN_CLAUSE_WORD_COUNT = 3

_TITLE_END = re.compile(
    r"(?<![\w'’])(?:(?i:Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|e\.g|i\.e|cf|approx)"
    r"|Gen|Sen|Rep|Gov|Lt|Col|Sgt|Cpl|Pfc|Pvt|Capt|Maj|Det|Supt|Rev|Hon|Messrs|Ft|v)\.$"
)
# These end a sentence only if the next word is a typical first word.
_ABBREVIATION_END = re.compile(
    r"(?<![\w'’])(?:(?i:Jr|Sr|Inc|Ltd|Co|Corp|Bros|Dept|Ave|Blvd|Rd|Ph\.D)"
    r"|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|[A-HJ-Z]|\d*[^\W\d]\.[^\W\d])\.$"
)
_NUMBER_PREFIX_END = re.compile(r"(?i)(?<![\w'’])(?:nos?|figs?|vol|pp?|ch|art|sec|eq|tel|etc)\.$")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)*_]*$")
_AMBIGUOUS_END = re.compile(r"(\.\.|…|[\"'”’»)])$")  # as in: "Stop!" he said
_GAP = re.compile(r"(?<=[.!?…\"'”’»)])\s+|(?<=[。！？])\s*(?=[A-Z])")
_EMOJI_RUN = re.compile(rf"(?:(?:{EMOJI})\s*)++")
_OPENING_MARKS = "\"'“‘«(*_["
# In order of preference. A match is the gap between two clauses.
_CLAUSE_GAPS = tuple(
    map(
        re.compile,
        (
            r"[;:]\s+|(?<!\s)\s++(?:[–—]|--?)\s+|—",
            r",\s+(?=(?:and|but|or|so|yet|because|although|while|which|who|when|where)\b)",
            r"(?<!\d),\s+|,\s+(?!\d)",
            r"(?<!\s)\s++(?=(?:and|but|because|although|while|which|when)\b)",
        ),
    )
)


def is_title(word: str) -> bool:
    """Return whether `word` is an abbreviation that never ends a sentence, such as "Dr."."""
    return bool(_TITLE_END.search(word[-12:]))


def is_sentence_boundary(word: str, next_word: str, is_lowercase: bool = False) -> bool:
    """Return whether a sentence ends between two words. `is_lowercase` describes their line.

    A boundary requires terminal punctuation followed by an uppercase letter. After unambiguous
    punctuation, uppercase is not required before a digit or a typical first word, after "?" or "!",
    or in a lowercase line.
    """
    word = word[-12:]  # bounds the cost of the searches on a very long word
    if not _SENTENCE_END.search(word) or is_title(word):
        return False
    next_word = next_word.lstrip(_OPENING_MARKS)
    initial = next_word[:1]
    is_opener = re.split(r"[,'’]", next_word)[0].lower() in SENTENCE_OPENERS
    if _ABBREVIATION_END.search(word):
        return is_opener and initial.isupper()
    if initial.isupper() or OTHER_LETTER.match(initial):
        return True
    if _AMBIGUOUS_END.search(word) or _NUMBER_PREFIX_END.search(word):
        return False
    return is_opener or is_lowercase or word[-1] in "?!" or not initial.isalpha()


def find_sentence_gaps(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each run of spaces or emoji that separates two sentences."""
    masked = mask_verbatim(text)
    is_lowercase = text.islower()
    gaps = []
    for gap in _GAP.finditer(masked):
        start, end = gap.span()
        words, next_words = text[max(0, start - 12) : start].split(), text[end : end + 12].split()
        if _EMOJI_RUN.match(masked, end):
            continue
        if next_words and is_sentence_boundary(words[-1], next_words[0], is_lowercase):
            gaps.append((start, end))
    return sorted([*gaps, *_find_emoji_gaps(masked)])


def _find_emoji_gaps(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spaces after each run of emoji that is used as a period, and not as a word."""
    if text.isascii() and ":" not in text and ";" not in text:
        return
    position = 0
    for run in _EMOJI_RUN.finditer(text):
        before, after = text[position : run.start()][-80:], text[run.end() : run.end() + 80]
        words = re.split(r"[.!?](?:\s|$)", before)[-1].split()
        next_words = re.split(r"[.!?]", after)[0].split()
        is_between_clauses = min(len(words), len(next_words)) >= MIN_CLAUSE_WORD_COUNT
        if run.start() and next_words and (not words or after[0].isupper() or is_between_clauses):
            yield run.start() + len(run[0].rstrip()), run.end()
        position = run.end()


def split_sentences(line: str) -> list[str]:
    """Split `line` into sentences, with NFC normalization and single spaces between words."""
    line = " ".join(unicodedata.normalize("NFC", line).split())
    sentences, position = [], 0
    for start, end in find_sentence_gaps(line):
        if position < start < end:
            sentences.append(line[position:start])
            position = end
    return [*sentences, line[position:]] if line else []


def find_clause_gap(sentence: str, allow_any_word: bool = False) -> tuple[int, int] | None:
    """Return the start and end of the best gap between two clauses of `sentence`, if it has one.

    With `allow_any_word`, the last resort is the space nearest to the middle.
    """
    middle = len(sentence) / 2
    for pattern in _CLAUSE_GAPS:
        gaps = [gap.span() for gap in pattern.finditer(sentence)]
        gap = min(gaps, key=lambda gap: abs(gap[0] - middle), default=None)
        if gap and all(
            len(clause.split()) >= MIN_CLAUSE_WORD_COUNT and len(clause) >= len(sentence) / 8
            for clause in (sentence[: gap[0]], sentence[gap[1] :])
        ):
            return gap
    gaps = [gap.span() for gap in re.finditer(r"(?<=\S)\s+(?=\S)", sentence) if allow_any_word]
    return min(gaps, key=lambda gap: abs(gap[0] - middle), default=None)


def copy_initial_case(source: str, translation: str) -> str:
    """Lowercase the start of `translation` if `source` starts so, unless it is a copied name."""
    first_word = re.split(r"\W", translation)[0]
    if source[0].islower() and first_word.istitle() and first_word not in source:
        return translation[0].lower() + translation[1:]
    return translation


def split_lines(text: str) -> list[str]:
    """Split `text` at line feeds only. A trailing line feed does not add an empty line."""
    return text.removesuffix("\n").split("\n") if text else []
