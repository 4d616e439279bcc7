"""Protected spans: finding them in a sentence, and verifying that a translation keeps them."""

import re
from dataclasses import dataclass
from typing import Literal

from . import patterns
from .glossary import ACRONYM_TRANSLATIONS, GREETINGS, MONTHS, WEEKDAYS
from .quantities import (
    NUMBER_END,
    NUMBER_START,
    QUANTITY,
    TIME,
    describe_ordinal,
    describe_quantity,
    describe_time,
    has_no_unit,
)
from .vocabulary import Vocabulary

type SpanKind = Literal[
    "name", "symbol", "slash", "number", "price", "year", "ordinal", "time", "date", "weekday",
    "month", "greeting",
]  # fmt: skip

_FRACTION = "[²³¹⁰-₉¼-¾⅐-⅞]"
_MONTH_NAMES = "|".join(MONTHS)
_SPAN = re.compile(
    "|".join(
        [
            f"(?P<verbatim>{patterns.CODE}|{patterns.TAG}|{patterns.URL}|{patterns.IDENTIFIER})",
            f"(?P<emoji>{patterns.EMOJI})",
            f"(?P<script>{patterns.OTHER_SCRIPT})",
            f"(?P<time>{TIME})",
            r"(?P<range>\d++[-–]\d++(?![-–/:.,]?\d))",
            # A date, version, phone number, ratio, fraction or power.
            rf"(?P<compound>\+\d++(?:[ .-]\(?\d++\)?){{2,}}|(?:\(\d{{3}}\) )\d++-\d++"
            r"|\d++(?:[/:-]\d++){2,}(?:[.,]\d++)?|\d++(?:\.\d++){2,}|\d++[/:^]\d++(?:\.\d++)?"
            rf"|(?:(?<!\S)-)?\d++,(?:\d\d?|\d{{4,}})(?!\d)|\d*+{_FRACTION}++|(?<![\w.])\.\d++)",
            r"(?P<ordinal>\d++)(?i:st|nd|rd|th)\b",
            r"(?P<decade>(?:1\d|20)?\d0)'?s\b",
            r"(?P<code_name>\b(?!(?:USD|EUR|GBP)\d)(?:[A-Za-z]++\d|\d++[A-Za-z]++\d|\d++[A-Z])"
            r"[A-Za-z\d]*+(?:\.\d++)*|\b[A-Z]{2,}+-\d++\b|\b(?!US)[A-Z]{1,2}\$[\d,.]*\d)",
            f"(?P<quantity>{QUANTITY})",
            r"\b(?P<accented>(?=[A-ZÀ-ÖØ-ÞĀ-ɏḀ-ỿ])[A-Za-z]*+[À-ÖØ-öø-ɏḀ-ỿ][^\W\d_]*+)",
            r"\b(?P<acronym>[A-Z]{3,}+)s?\b",
            rf"\b(?P<weekday>(?i:{'|'.join(WEEKDAYS)}))\b",
            rf"\b(?P<month>{_MONTH_NAMES})\b",
            r"\b(?P<etcetera>etc)\b",
            r"(?P<slash>\band/or\b|(?<=[a-z])/(?=[a-z]))",
            rf"(?P<symbol>(?:[^{patterns.ORDINARY}])(?:[^{patterns.ORDINARY}$€£`<{{\\])*+)",
        ]
    )
)
# Most sentences have no span, and this is several times faster than `_SPAN`.
_SPAN_HINT = re.compile(
    rf"""[^A-Za-z .,;!?'"-]|[A-Z]{{3}}|\.\w|;\S|--|[nsri]day|etc\b|{_MONTH_NAMES}|\w{{40}}"""
)
_MONTH_CONTEXT = re.compile(
    r"(?i)(?:\b(?:in|on|of|since|until|by|from|to|last|next|early|late|this|before|after|during"
    r"|between|and|is|for)|\d(?:st|nd|rd|th)?)[ -]$"
)
_DATE_CONTEXT = re.compile(r"(?i)\b(?:on|until|by|before|after|since|from) $")
_VERSION_CONTEXT = re.compile(r"(?:\b[Vv]ersion|\b[Ss]ection|\w [A-Z]\w*[a-z]) $")
_NUMBER_WORD = re.compile(
    r"(?i)\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|dozen|noon"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ies)|hundred|thousand|\w+illion|midnight"
    r"|first|second|third|\w*(?:[frxn]|gh|ie)th|half|quarter|decade|fortnight)s?\b"
)
_UNEXPECTED = re.compile(rf"\d+(?:[\s.,:]\d+)*|%|[^{patterns.ORDINARY}\0°º/]")
_UNEXPECTED_HINT = re.compile(rf"[\d%]|\.\w|--|[^{patterns.ORDINARY}]")


@dataclass(frozen=True)
class Span:
    """The characters `start` to `end` of a sentence, whose value a translation must keep."""

    start: int
    end: int
    kind: SpanKind  # selects the placeholder
    pattern: str  # a regular expression for every acceptable form in a translation
    replacement: str  # the form to insert when the network gives none


def find_spans(sentence: str, vocabulary: Vocabulary) -> list[Span]:
    """Return the protected spans of `sentence`, in order and without overlap."""
    is_french = vocabulary.is_english_french
    phrase = sentence.rstrip(".!? ")
    if is_french and not vocabulary.knows_greetings and (forms := GREETINGS.get(phrase.lower())):
        pattern = rf"(?i)^(?:{forms})(?=\W*$)"
        return [Span(0, len(phrase), "greeting", pattern, forms.partition("|")[0])]
    if not _SPAN_HINT.search(sentence):
        return []
    spans = []
    for match in _SPAN.finditer(sentence):
        if not vocabulary.is_latin and patterns.OTHER_LETTER.match(match[0]):
            continue
        # A network copies a name badly if its letters are spelled as bytes.
        if match["accented"] and (match[0].islower() or vocabulary.has_letters(match[0])):
            continue
        if description := _describe_match(match, is_french):
            spans.append(Span(match.start(), match.end(), *description))
    return spans


def _describe_match(match: re.Match[str], is_french: bool) -> tuple[SpanKind, str, str] | None:
    """Return the kind, pattern and replacement for a match of `_SPAN`, or None for no span."""
    text, group = match[0], match.lastgroup
    before = match.string[max(0, match.start() - 24) : match.start()]
    after = match.string[match.end() : match.end() + 3]
    verbatim = _create_verbatim_pattern(text)
    if not is_french and group in ("weekday", "month", "ordinal", "decade", "slash"):
        return ("number", verbatim, text) if group in ("ordinal", "decade") else None
    if not is_french and group in ("time", "quantity"):
        return "number", verbatim, text
    match group:
        case "time":
            pattern, french = describe_time(match)
            return "time", f"{verbatim}|{pattern}", french
        case "quantity":
            if re.fullmatch(r"\d+\.\d+", text) and _VERSION_CONTEXT.search(before):
                return "number", verbatim, text
            if match["currency"] or re.search("[$€£¥]|dollar|euro|[A-Z]{3}", match["unit"] or ""):
                return "price", *describe_quantity(match)
            is_year = re.fullmatch(r"(?:1\d|20)\d\d", text)
            return "year" if is_year else "number", *describe_quantity(match)
        case "range":
            first, last = re.split("[-–]", text)
            pattern = rf"{NUMBER_START}{first}\s?(?:[-–/]|à|au|et|contre)\s?{last}{NUMBER_END}"
            return "number", pattern, text
        case "compound":
            is_date = _DATE_CONTEXT.search(before) and re.fullmatch(r"[\d/-]+", text)
            return "date" if is_date and is_french else "number", verbatim, text
        case "ordinal":
            pattern, french = describe_ordinal(match["ordinal"])
            if before.endswith(tuple(f"{month} " for month in MONTHS)):
                return "number", pattern, french.removesuffix("e")
            return "ordinal", pattern, french
        case "decade":
            digits = match["decade"]
            return "year", f"{NUMBER_START}(?:{digits}|{digits[-2:]}){NUMBER_END}", digits
        case "acronym":
            forms = filter(None, [match["acronym"], ACRONYM_TRANSLATIONS.get(match["acronym"])])
            acronym, *translations = forms
            pattern = "|".join([f"{acronym}s?", *(f"(?i:{form})" for form in translations)])
            return "name", rf"\b(?:{pattern})\b", text
        case "weekday" | "month":
            if re.match(r" [A-HJ-Z]| I\w", after):  # a name, as in "Sunday Times"
                return None
            if group == "weekday":
                if re.search(r"\b(?:Black|Bloody|Good|Super) $", before):
                    return None
                french = WEEKDAYS[text.capitalize()]
                return "weekday", rf"(?i)\b{french}s?\b", french
            is_ambiguous = text in ("March", "April", "May", "June", "August")
            has_context = _MONTH_CONTEXT.search(before) or re.match(r" \d", after)
            if is_ambiguous and (not has_context or after.startswith(("'", "’"))):
                return None
            return "month", rf"(?i)\b{MONTHS[text]}\b", MONTHS[text]
        case "slash":
            if after == "her":  # French needs no "his/her"
                return None
            return ("slash", "/", "/") if text == "/" else ("slash", r"et ?/ ?ou", "et/ou")
        case "etcetera":
            return ("symbol", r"\betc\b|ainsi de suite", text) if is_french else None
        case "symbol":
            return "symbol", re.escape(text), text
    return "name", verbatim, text


def _create_verbatim_pattern(text: str) -> str:
    """Match `text`, unless adjacent characters extend it to another word, number or address."""
    start = rf"(?<![{patterns.LATIN}\d])(?<!\w[.@])" if text[0].isalnum() else ""
    end = rf"(?![{patterns.LATIN}\d]|[.@]\w)" if text[-1].isalnum() or "//" in text else ""
    if text[0].isdigit():
        start += NUMBER_START
    if text[-1].isnumeric():
        end += NUMBER_END
    if "//" in text:
        end += r"(?![-/?#:_]\w)"
    return start + re.escape(text) + end


def match_spans(spans: list[Span], translation: str) -> tuple[list[Span], str]:
    """Return the `spans` that `translation` lacks, and `translation` with the others blanked out.

    Each occurrence counts for one span only.
    """
    missing_spans, remainder = [], translation
    for span in sorted(spans, key=lambda span: span.start - span.end):
        for match in re.finditer(span.pattern, translation):
            start, end = match.span()
            if "\0" not in remainder[start:end]:
                remainder = remainder[:start] + "\0" * (end - start) + remainder[end:]
                break
        else:
            missing_spans.append(span)
    return missing_spans, remainder


def blank_spans(text: str, spans: list[Span]) -> str:
    """Return `text` with each character of `spans` replaced by "0"."""
    characters = list(text)
    for span in spans:
        characters[span.start : span.end] = "0" * (span.end - span.start)
    return "".join(characters)


def remove_invented_text(
    sentence: str, spans: list[Span], translation: str, vocabulary: Vocabulary
) -> str:
    """Remove the numbers, addresses and symbols of `translation` that `sentence` does not have.

    `spans` are those of `sentence`, which `match_spans` must have blanked out in `translation`.
    """
    if not _UNEXPECTED_HINT.search(translation):
        return translation
    allowed_number_count = len(_NUMBER_WORD.findall(blank_spans(sentence, spans)))

    def filter_match(match: re.Match[str]) -> str:
        nonlocal allowed_number_count
        if match[0][0].isdigit():
            allowed_number_count -= 1
            return match[0] if allowed_number_count >= 0 else ""
        if match[0] in "%$€£¥":
            return "" if has_no_unit(sentence, "%" if match[0] == "%" else "$€£¥") else match[0]
        return match[0] if not vocabulary.is_latin and match[0].isalpha() else ""

    return _UNEXPECTED.sub(filter_match, patterns.mask_verbatim(translation, ""))
