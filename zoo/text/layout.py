"""The line structure of plain text, Markdown and subtitles, which translation preserves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .inline import TranslateBatch
from .patterns import mask_verbatim
from .wrapping import find_continuations, wrap_like

_LINE = re.compile(
    r"(?P<indent>[\s>\ufeff]*+)"
    r"(?P<marks>(?:(?:[-*+•◦‣–—>]|#{1,6}|\d{1,3}(?:\.\d{1,2})*[.)]|\(?[a-z]\)|\[[ xX]\]"
    r"|\[\^[^\]]+\]:)\s++|-(?=[A-Z]))*+)"
)
_CELL_SEPARATOR = re.compile(r"(?<!\\)\||\t")
_CUE_TIMING = re.compile(r"\s*[\d:.,]+ --> [\d:.,]+")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_RAW_BLOCK_ENDS = {
    "<!--": "-->", "<pre": "</pre>", "<script": "</script>", "<style": "</style>", "$$": "$$",
}  # fmt: skip
_COPIED_LINE = re.compile(r"\[[^\]^]+\]:\s*\S+(?:\s+[\"'(].*)?$|\[![A-Z]+\]$|WEBVTT\b")
_FRONT_MATTER_FIELD = re.compile(r"[\w-]+\s*[:=]")
# An indented line is code if it has the punctuation of code, or is a command.
_CODE = re.compile(
    r"[=_{}]|\w\(|[;\\]$|(?:^|\s)--?[a-z]|^[$#] |^(?:import|from|def|class|return|pip|python3?|cd"
    r"|git|make|npm|sudo|ls)\b"
)
CODE_INDENT = 4


@dataclass(frozen=True)
class _Line:
    """A line as its `text` to translate, between a `prefix` and a `suffix` that are copied."""

    prefix: str
    text: str = ""
    suffix: str = ""
    starts_block: bool = True  # the previous line cannot flow into this one
    ends_block: bool = True
    is_subtitle: bool = False


def translate_documents(texts: Sequence[str], translate_passages: TranslateBatch) -> list[str]:
    """Translate `texts`. Each result has the lines, marks and indentation of its source."""
    documents = [list(_group_lines(list(_parse_lines(text.split("\n"))))) for text in texts]
    groups = [group for document in documents for group in document]
    translations = translate_passages(
        cell for group in groups for cell in _split_cells(_join_lines(group))[1::2]
    )

    def translate_text(text: str) -> str:
        parts = _split_cells(text)
        parts[1::2] = (translations[cell] for cell in parts[1::2])
        return "".join(parts)

    def wrap_group(group: list[_Line]) -> list[str] | None:
        translation = translate_text(_join_lines(group))
        if len(group) == 1:
            return [translation]
        return wrap_like(translation, [line.text for line in group])

    wrapped_groups = list(map(wrap_group, groups))
    # A translation with fewer words than lines would leave a line empty, which ends a paragraph.
    if unwrapped_texts := [
        line.text
        for group, wrapped in zip(groups, wrapped_groups, strict=True)
        if wrapped is None
        for line in group
    ]:
        translations |= translate_passages(unwrapped_texts)
    lines = (
        line.prefix + text + line.suffix
        for group, wrapped in zip(groups, wrapped_groups, strict=True)
        for line, text in zip(
            group, wrapped or [translations[line.text] for line in group], strict=True
        )
    )
    return ["\n".join(next(lines) for group in document for _ in group) for document in documents]


def iterate_passages(text: str) -> Iterator[str]:
    """Yield the passages that `translate_documents` would translate in `text`."""
    for group in _group_lines(list(_parse_lines(text.split("\n")))):
        yield from _split_cells(_join_lines(group))[1::2]


def _parse_lines(lines: list[str]) -> Iterator[_Line]:
    front_matter_length = _count_front_matter_lines(lines)
    yield from map(_Line, lines[:front_matter_length])
    is_webvtt = lines[0].lstrip("\ufeff").startswith("WEBVTT")
    raw_block_end: re.Pattern[str] | None = None
    is_subtitle = is_indented_code = False
    previous_indent = ""
    for index in range(front_matter_length, len(lines)):
        line = lines[index]
        match = _LINE.match(line)
        assert match  # every part of the pattern is optional
        prefix, indent, marks = match[0], match["indent"], match["marks"]
        text = line[len(prefix) :].removesuffix("\\").rstrip()
        is_timing = bool(_CUE_TIMING.match(line))
        is_subtitle = is_timing or (is_subtitle and bool(text))
        is_indented_code = len(indent.expandtabs(CODE_INDENT)) >= CODE_INDENT and (
            is_indented_code
            or (
                not (index and lines[index - 1].strip())
                and not text.endswith((".", "!", "?"))
                and bool(_CODE.search(re.sub("`[^`]*`", "", line.strip())))
            )
        )
        if raw_block_end:
            raw_block_end = None if raw_block_end.search(line) else raw_block_end
            yield _Line(line)
        elif (
            (raw_block_end := _find_raw_block_end(text))
            or is_timing
            or is_indented_code
            or (is_webvtt and not is_subtitle)
            or _COPIED_LINE.match(text)
            or not any(map(str.isalpha, text))
        ):
            yield _Line(line)
        else:
            suffix = line[len(prefix) + len(text) :]
            is_single = "#" in marks or bool(_CELL_SEPARATOR.search(text))
            starts_block = (
                is_single or bool(marks) or indent.count(">") > previous_indent.count(">")
            )
            ends_block = is_single or suffix.endswith(("  ", "\\"))
            yield _Line(prefix, text, suffix, starts_block, ends_block, is_subtitle)
        previous_indent = indent


def _count_front_matter_lines(lines: list[str]) -> int:
    delimiter = lines[0].lstrip("\ufeff").rstrip()
    if delimiter in ("---", "+++") and len(lines) > 2 and _FRONT_MATTER_FIELD.match(lines[1]):
        for index, line in enumerate(lines[1:], 1):
            if line.rstrip() in (delimiter, "..."):
                return index + 1
    return 0


def _find_raw_block_end(text: str) -> re.Pattern[str] | None:
    """If `text` opens a code fence or another raw block, return a pattern for its last line."""
    if text[:1] not in "`~<$":
        return None
    if fence := _FENCE.match(text):
        return re.compile(rf"^[\s>]*{fence[0]}{fence[0][0]}*\s*$")
    for opening, closing in _RAW_BLOCK_ENDS.items():
        if text.startswith(opening) and closing not in text[len(opening) :]:
            return re.compile(re.escape(closing))
    return None


def _group_lines(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Yield each run of hard-wrapped lines, and each other line alone."""
    block: list[_Line] = []
    for index, line in enumerate(lines, 1):
        block.append(line)
        if line.ends_block or index == len(lines) or lines[index].starts_block:
            starts = [0]
            if len(block) > 1:
                continuations = find_continuations([line.text for line in block], line.is_subtitle)
                starts += [start for start, flows in enumerate(continuations, 1) if not flows]
            yield from (block[start:end] for start, end in pairwise([*starts, len(block)]))
            block = []


def _join_lines(group: list[_Line]) -> str:
    return " ".join(line.text for line in group)


def _split_cells(text: str) -> list[str]:
    """Split a table row into parts: the odd ones are cells, and the even ones separate them."""
    if not _CELL_SEPARATOR.search(text):
        return ["", text, ""]
    # In a table, "|" ends a cell even after a URL, but not inside a code span.
    masked = mask_verbatim(text.replace("|", "\t")) if "\\|" not in text else mask_verbatim(text)
    parts, position = [""], 0
    for separator in _CELL_SEPARATOR.finditer(masked):
        parts += [text[position : separator.start()], text[separator.start()]]
        position = separator.end()
    return [*parts, text[position:], ""]
