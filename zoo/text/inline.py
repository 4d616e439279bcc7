"""Translating passages: runs of sentences with inline markup, such as emphasis and links.

A sentence is translated without its paired marks. The marked phrase is also translated alone, and
the marks go around the most similar words of the sentence's translation. An image is copied like a
tag, and its alt text is translated alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

from .patterns import CODE, EMOJI, IDENTIFIER, LINK_TARGET, TAG, URL, mask_verbatim
from .segmentation import copy_initial_case, find_sentence_gaps

POSITION_WEIGHT = 0.3  # the cost of moving marks across a sentence, against a similarity of 1
MAX_SHIFT = 150  # characters between the expected and the chosen position of a phrase
MAX_NESTING_DEPTH = 4

type TranslateBatch = Callable[[Iterable[str]], dict[str, str]]

_PAIR = re.compile(
    "|".join(
        [
            CODE,
            rf"(?=\[?!\[)(?:{TAG})",
            rf"!?\[(?!\^)(?P<link>(?:[^\[\]]|\[[^\[\]]*+\])++)\]{LINK_TARGET}",
            r"<(?P<name>[A-Za-z]\w*+)[^<>]*+>(?P<element>.{1,1000}?)</(?P=name)>",
            r"(?<![\w*\\])(?P<mark>\*{1,3}+|_{1,3}+|~~)(?=\S)"
            rf"(?P<emphasis>(?:{CODE.replace('ticks', 'inner_ticks')}|[^`]){{1,1000}}?)"
            r"(?<![\s\\])(?P=mark)(?![\w*])",
            TAG,
            URL,
            IDENTIFIER,
        ]
    )
)
_ALT_TEXT = re.compile(rf"{CODE}|(?<=!\[)(?P<alt>[^\[\]]++)(?=\]{LINK_TARGET})")
_MARKUP_HINT = re.compile(r"[*_\[<~]")
_DECORATION = rf"\s|{EMOJI}|{TAG}|[*_~=#♪•·→\u200b\ufeff]"
_LEADING_DECORATION = re.compile(rf"(?:(?![#_~]+[\w/])(?:{_DECORATION}))*+")
_TRAILING_DECORATION = re.compile(rf"(?:\s|{EMOJI}|{TAG})(?:{_DECORATION}|[.!?])*+")
_DECORATION_HINT = re.compile(r"""[^A-Za-z0-9 .,!?'"-]""")
_PHRASE_START = re.compile(r"(?<![\w-])(?<!\d[.,:/ ](?=\d))[^\s.,;:!?)»]")
_PHRASE_END = re.compile(r"[^\s(«](?![\w-]|(?<=\d)[.,:/ ]\d|(?<=\w)['’]\w)")


@dataclass(frozen=True)
class _Phrase:
    """Text without its paired marks, and the marked phrases directly inside it."""

    text: str
    children: tuple[_Phrase, ...]
    opening: str = ""
    closing: str = ""
    start: int = 0  # of `text` in the text of the parent

    def iterate_texts(self) -> Iterator[str]:
        yield self.text
        for child in self.children:
            yield from child.iterate_texts()


def translate_passages(
    passages: Iterable[str], translate_sentences: TranslateBatch
) -> dict[str, str]:
    """Map each of `passages`, which have no line breaks, to its translation."""
    passages = list(passages)
    alt_texts = [
        match["alt"]
        for passage in passages
        if "![" in passage
        for match in _ALT_TEXT.finditer(passage)
        if match["alt"]
    ]
    phrases = {passage: _parse_markup(passage) for passage in passages + alt_texts}
    all_parts = {
        text: _split_passage(text) for phrase in phrases.values() for text in phrase.iterate_texts()
    }
    sentences = translate_sentences(part for parts in all_parts.values() for part in parts[1::2])
    translations = {text: _join_passage(parts, sentences) for text, parts in all_parts.items()}
    results = {
        passage: _insert_marks(phrase, translations[phrase.text], translations)
        for passage, phrase in phrases.items()
    }
    if not alt_texts:
        return results
    return {
        passage: _ALT_TEXT.sub(lambda match: results.get(match["alt"], match[0]), results[passage])
        for passage in passages
    }


def _parse_markup(text: str, depth: int = 0) -> _Phrase:
    if depth == MAX_NESTING_DEPTH or not _MARKUP_HINT.search(text):
        return _Phrase(text, ())
    plain_text, position, children = "", 0, []
    for match in _PAIR.finditer(text):
        group = next((name for name in ("link", "element", "emphasis") if match[name]), None)
        if not group or not match[group].strip():
            continue
        start = match.start(group) + len(match[group]) - len(match[group].lstrip())
        end = start + len(match[group].strip())
        if match["name"] in ("code", "kbd"):
            continue
        inner = _parse_markup(text[start:end], depth + 1)
        plain_text += text[position : match.start()]
        marks = text[match.start() : start], text[end : match.end()]
        children.append(_Phrase(inner.text, inner.children, *marks, len(plain_text)))
        plain_text += inner.text
        position = match.end()
    return _Phrase(plain_text + text[position:], tuple(children))


def _split_passage(text: str) -> list[str]:
    """Split `text` into parts: the odd ones are sentences, and the even ones are copied."""
    bounds = [0, *(end for _, end in find_sentence_gaps(text)), len(text)]
    parts = [""]
    for start, end in pairwise(bounds):
        segment = text[start:end]
        sentence_start, sentence_end = 0, len(segment.rstrip())
        if segment[:1] == " " or _DECORATION_HINT.search(segment):
            leading = _LEADING_DECORATION.match(segment)
            sentence_start = leading.end() if leading else 0
            for trailing in _TRAILING_DECORATION.finditer(segment, sentence_start):
                if trailing.end() == len(segment) and trailing[0].strip(".!? "):
                    sentence_end = trailing.start()
        if sentence_start < sentence_end:
            parts[-1] += segment[:sentence_start]
            parts += [segment[sentence_start:sentence_end], segment[sentence_end:]]
        else:
            parts[-1] += segment
    return parts


def _join_passage(parts: list[str], sentences: dict[str, str]) -> str:
    """Join the `parts` of `_split_passage`, with each sentence replaced by its translation."""
    results = parts.copy()
    for index in range(1, len(parts), 2):
        results[index] = sentences[parts[index]]
        if index > 1 and parts[index - 2][-1].isalnum():  # a clause that follows an emoji
            results[index] = copy_initial_case(parts[index], results[index])
    return "".join(results)


def _insert_marks(phrase: _Phrase, translation: str, translations: dict[str, str]) -> str:
    """Return `translation`, of `phrase.text`, with the marks of the children of `phrase`."""
    if not phrase.children:
        return translation
    is_copied = translation == phrase.text
    masked = mask_verbatim(translation)
    placements = []
    for child in sorted(phrase.children, key=lambda child: -len(child.text)):
        if child.text == phrase.text:
            window = 0, len(translation)
        elif is_copied:
            window = child.start, child.start + len(child.text)
        else:
            expected_start = child.start * len(translation) / len(phrase.text)
            window = _find_window(translation, masked, translations[child.text], expected_start)
        start, end = window
        placements.append((start, end, child))
        masked = masked[:start] + "\0" * (end - start) + masked[end:]
    for start, end, child in sorted(placements, key=lambda item: item[:2], reverse=True):
        words = translation[start:end] or translations[child.text]
        marked = child.opening + _insert_marks(child, words, translations) + child.closing
        translation = translation[:start] + " " * (start == end) + marked + translation[end:]
    return translation


def _find_window(text: str, masked: str, phrase: str, expected_start: float) -> tuple[int, int]:
    """Return the start and end of the words of `text` that are most similar to `phrase`.

    `masked` is `text` with "0" for what cannot be split, and NUL for what is already marked. If no
    word is free, the result is the empty window at the end.
    """
    low, high = int(expected_start) - MAX_SHIFT, int(expected_start) + MAX_SHIFT
    starts = [match.start() for match in _PHRASE_START.finditer(masked, max(0, low), high)]
    all_ends = (match.end() for match in _PHRASE_END.finditer(masked, max(0, low)))
    ends = list(takewhile(lambda end: end <= high + 2 * len(phrase), all_ends))
    if phrase.endswith((":", ".", "!", "?")):
        ends = [end for end in ends if masked[end - 1] == phrase[-1]] or ends
    matcher = SequenceMatcher(b=phrase.lower(), autojunk=False)
    best_score, best_window = -1.0, (len(text), len(text))
    for start in sorted(starts, key=lambda start: abs(start - expected_start)):
        cost = POSITION_WEIGHT * abs(start - expected_start) / min(len(text), MAX_SHIFT)
        free_ends = (end for end in ends if start < end and "\0" not in masked[start:end])
        for end in sorted(free_ends, key=lambda end: abs(end - start - len(phrase)))[:4]:
            if not any(map(str.isalnum, text[start:end])) and text[start:end] != phrase:
                continue
            matcher.set_seq1(text[start:end].lower())
            if matcher.quick_ratio() - cost > best_score < (score := matcher.ratio() - cost):
                best_score, best_window = score, (start, end)
    return best_window
