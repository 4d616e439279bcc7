"""Replacing spans by words that every translator gets right, and restoring them afterwards."""

import re
from dataclasses import dataclass

from .spans import Span, SpanKind

_NAMES = ("Tom", "Paul", "Bob", "Boston", "Ken", "Jim", "Alice", "Bill")
_HOURS = {"7": "sept", "9": "neuf", "6": "six", "5": "cinq"}
# English text, and a pattern for its translation. A placeholder has the grammar of its span.
_PLACEHOLDERS: dict[SpanKind, dict[str, str]] = {
    "name": {name: name for name in _NAMES},
    "number": {number: number for number in ("12", "25", "40", "15", "50", "37", "18", "45")},
    "price": {f"{n} dollars": rf"{n} ?(?:dollars|\$)" for n in ("30", "20", "60", "80")},
    "year": {year: year for year in ("2013", "2003", "1990", "1980")},
    "time": {hour: rf"(?:{hour}|{word})(?: ?h(?:eures)?)?" for hour, word in _HOURS.items()},
    "date": {"Monday": "(?:le )?lundi", "Sunday": "(?:le )?dimanche"},
    "weekday": {"Monday": "lundi", "Sunday": "dimanche", "Saturday": "samedi"},
    "month": {"October": "octobre", "April": "avril", "June": "juin"},
    "ordinal": {"third": "troisième", "fifth": "cinquième"},
    "slash": {"or": "ou"},
}


@dataclass(frozen=True)
class MaskedSentence:
    text: str
    placeholders: list[tuple[Span, str]]  # each masked span, and its placeholder's French pattern

    def restore_spans(self, translation: str) -> str | None:
        """Put each span in place of its placeholder. Return None unless each occurs once."""
        replacements = []
        for span, pattern in self.placeholders:
            matches = list(re.finditer(rf"(?i)(?<!\w){pattern}(?!\w)", translation))
            if len(matches) != 1:
                return None
            replacements.append((matches[0].span(), span))
        for (start, end), span in sorted(replacements, key=lambda item: item[0], reverse=True):
            before, text, after = translation[:start], span.replacement, translation[end:]
            if span.kind == "date":
                text = f"le {text}"
            elif span.kind == "month":
                preposition = r"\1'" if text[0] in "ao" else r"\1e "
                before = re.sub(r"\b([Dd]|qu)(?:e |')$", preposition, before)
            elif text == "/":
                before, after = before.rstrip(), after.lstrip()
            if span.kind in ("date", "weekday", "month") and not before:
                text = text[0].upper() + text[1:]
            translation = before + text + after
        return translation


def mask_spans(sentence: str, spans: list[Span]) -> MaskedSentence:
    """Replace `spans` by placeholders that `sentence` does not contain, while there are some."""
    parts, position = [], 0
    placeholders: list[tuple[Span, str]] = []
    used_words = set(re.findall(r"\w+", sentence))
    for span in sorted(spans, key=lambda span: span.start):
        options = _PLACEHOLDERS.get(span.kind, {})
        word = next((word for word in options if word.split()[0] not in used_words), None)
        if word is None:
            continue
        used_words.add(word.split()[0])
        placeholders.append((span, options[word]))
        left_space = " " * sentence[span.start - 1 : span.start].isalnum()
        right_space = " " * sentence[span.end : span.end + 1].isalnum()
        parts += [sentence[position : span.start], left_space, word, right_space]
        position = span.end
    # A final "p.m." also holds the period of the sentence.
    ending = sentence[position:] or "." * sentence.endswith(".")
    return MaskedSentence("".join(parts) + ending, placeholders)
