"""Reading sentence pairs from a table."""

import re
import unicodedata
from typing import NamedTuple

from ..errors import InputError
from .tables import SAMPLE_ROW_COUNT, Row, Table, format_line_numbers, is_default_header, parse_rows

MAX_HEADER_INDEX = 10
MIN_FRACTION = 0.9  # of the rows, for a property to count as one of the whole column


def _create_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCE_WORDS = _create_word_set("source src input original from prompt question")
TARGET_WORDS = _create_word_set(
    "target tgt trg output translation translated to reference response answer cible traduction"
)
LANGUAGE_WORDS = _create_word_set(
    "english french german spanish italian portuguese dutch russian polish chinese japanese "
    "anglais français francais allemand espagnol englisch französisch deutsch español "
    "en fr de es it pt nl ru pl zh ja eng fra fre deu ger spa ita"
)
METADATA_WORDS = _create_word_set("id index lang language code url file")
HEADER_WORDS = SOURCE_WORDS.union(
    TARGET_WORDS,
    LANGUAGE_WORDS,
    METADATA_WORDS,
    _create_word_set("text texte sentence sentences phrase phrases word words segment column col"),
)
SENTENCE_END = re.compile(r"[.!?…。！？]\W*$")


class SentencePairs(NamedTuple):
    pairs: list[tuple[str, str]]  # source, then target
    summary: list[str]  # what was read and what was skipped, for the user


def parse_pairs(
    text: str, columns: tuple[str, str] | None = None, has_header: bool | None = None
) -> SentencePairs:
    """Return the source and target sentences of a table, or raise `InputError`.

    Args:
        text: The content of a CSV or TSV file.
        columns: The name or number of the source column, and of the target column. By default the
            header decides, or else the order of the two columns that hold sentences.
        has_header: Whether the table has a header. None detects it.
    """
    rows, _ = parse_rows(unicodedata.normalize("NFC", text))
    if not rows:
        return SentencePairs([], [])
    table = _split_header(rows, columns, has_header)
    for row in table.rows:
        table.validate_width(row)
    source, target = map(table.find_column, columns) if columns else _select_columns(table)
    if source == target:
        raise InputError(f"--columns names {table.describe_column(source)} twice.")
    pairs, multiline_rows = [], []
    for row in table.rows:
        cells = row.get_cell(source), row.get_cell(target)
        if not all(cells):
            table.skip_row(row, "with an empty source or target")
            continue
        pairs.append((" ".join(cells[0].split()), " ".join(cells[1].split())))
        if any("\n" in cell for cell in row.cells):
            multiline_rows.append(row.line_number)
    summary = [
        f"Translating {table.describe_column(source)} into {table.describe_column(target)}"
        + (f", as in {pairs[0][0][:60]!r} -> {pairs[0][1][:60]!r}." if pairs else "."),
        *table.describe_rows(),
    ]
    if unused := [index for index in _list_filled_columns(table) if index not in (source, target)]:
        summary.append(f"Ignored {', '.join(map(table.describe_column, unused))}.")
    if multiline_rows:
        summary.append(
            f"A quoted cell spans several lines at {format_line_numbers(multiline_rows)}."
        )
    return SentencePairs(pairs, summary)


def _split_words(name: str) -> set[str]:
    """Return the lowercase words of a column name such as "sourceText", "text_1" or "en-US"."""
    name = re.sub(r"\b([a-z]{2})[-_][A-Z]{2}\b", r"\1", name)
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _is_known_name(cell: str) -> bool:
    words = _split_words(cell)
    return bool(words) and words <= HEADER_WORDS and not SENTENCE_END.search(cell)


def _split_header(
    rows: list[Row], columns: tuple[str, str] | None, has_header: bool | None
) -> Table:
    first_index = next((index for index, row in enumerate(rows) if row.value_count > 1), 0)
    if has_header is False:
        return Table.split(rows, first_index, None)
    requested_names = {name.casefold() for name in columns or () if not name.isdecimal()}
    for index, row in enumerate(rows[:MAX_HEADER_INDEX]):
        is_requested = requested_names and requested_names <= set(map(str.casefold, row.cells))
        if is_requested or sum(map(_is_known_name, row.cells)) > 1 or is_default_header(row):
            return Table.split(rows, index + 1, row)
    first_row, later_rows = rows[first_index], rows[first_index + 1 :][:SAMPLE_ROW_COUNT]
    if has_header or _differs_like_a_header(first_row, later_rows):
        return Table.split(rows, first_index + 1, first_row)
    return Table.split(rows, first_index, None)


def _differs_like_a_header(row: Row, later_rows: list[Row]) -> bool:
    """Return whether `row` has short labels above sentences, or no number above an ID column."""

    def has_sentence(row: Row) -> bool:
        return any(map(SENTENCE_END.search, row.cells))

    if not later_rows or has_sentence(row) or any(len(cell.split()) > 3 for cell in row.cells):
        return False
    has_ids = all(later_row.cells[0].isdecimal() for later_row in later_rows)
    has_sentences = sum(map(has_sentence, later_rows)) >= MIN_FRACTION * len(later_rows)
    return has_sentences or (has_ids and not row.cells[0].isdecimal())


def _list_filled_columns(table: Table) -> list[int]:
    return [index for index in range(table.column_count) if table.get_values(index)]


def _select_columns(table: Table) -> tuple[int, int]:
    candidates = _list_filled_columns(table)
    if len(candidates) < 2:
        raise InputError(
            "Expected a source column and a target column, separated by tabs, commas or semicolons."
        )
    words = {index: _split_words(table.get_name(index)) for index in candidates}

    def find_named(vocabulary: frozenset[str]) -> list[int]:
        return [i for i in candidates if words[i] & vocabulary and not words[i] & METADATA_WORDS]

    if len(candidates) > 2:
        _reject_overflow(table, candidates[2:])
    sources, targets = find_named(SOURCE_WORDS), find_named(TARGET_WORDS)
    if len(sources) == len(targets) == 1 and sources != targets:
        return sources[0], targets[0]
    languages = find_named(LANGUAGE_WORDS)
    if len(languages) == 2:
        candidates = languages
    elif len(candidates) > 2:
        candidates = [index for index in candidates if not _is_metadata(table, index)]
    if len(candidates) != 2:
        examples = "; ".join(
            f"{table.describe_column(index)}: {table.get_values(index)[0][:30]!r}"
            for index in _list_filled_columns(table)
        )
        raise InputError(
            "The header does not say which columns are the source and the target. Name or number "
            f"them, as in --columns 1,2. The file has {examples}."
        )
    first, second = candidates
    is_reversed = (first in targets) + (second in sources) > (first in sources) + (
        second in targets
    )
    return (second, first) if is_reversed else (first, second)


def _reject_overflow(table: Table, indices: list[int]) -> None:
    """A spreadsheet pads every row to the widest, which hides a sentence split at a delimiter."""
    for index in indices:
        if not table.get_name(index) and len(table.get_values(index)) < len(table.rows) / 2:
            row = next(row for row in table.rows if row.get_cell(index))
            raise InputError(
                f"Line {row.line_number} has a value in column {index + 1}, which is empty in most "
                "rows. Remove it, or choose the source and the target, as in --columns 1,2."
            )


def _is_metadata(table: Table, index: int) -> bool:
    """Return whether the column holds IDs, numbers, categories, attributions or rare notes."""
    values = table.get_values(index)
    identifier_count = sum(bool(re.fullmatch(r"\S*\d\S*|[\W\d]+", value)) for value in values)
    return (
        table.is_index_column(index)
        or len(values) < len(table.rows) / 2
        or identifier_count >= MIN_FRACTION * len(values)
        or len(set(values)) <= max(3, len(values) // 50) < len(values)
        or all(re.search(r"CC[- ]BY|^https?://|©", value) for value in values)
    )
