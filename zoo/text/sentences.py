"""Translating sentences so that their protected spans survive, whatever the network outputs.

Each attempt is verified, and only the sentences that fail go on to the next:

1. The sentence as written. The best hypothesis that keeps every span wins.
2. Placeholders for the spans that the first hypothesis lost, and then for all spans.
3. Each clause alone.
4. The text between the spans, with the spans inserted between its translations.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .patterns import LATIN_LETTER, OTHER_LETTER, mask_verbatim
from .placeholders import MaskedSentence, mask_spans
from .quantities import has_no_unit
from .segmentation import copy_initial_case, find_clause_gap
from .spans import Span, blank_spans, find_spans, match_spans, remove_invented_text
from .vocabulary import Vocabulary

# French is longer than English, so a much shorter translation has lost a clause.
MIN_LENGTH_RATIO = 0.6
MIN_LENGTH_FOR_RATIO = 60  # characters

type Search = Callable[[list[str]], list[Iterable[str]]]
"""Maps sentences to their hypotheses, best first. A sentence over the token limit has none."""

_TRANSLATED_KINDS = ("weekday", "month", "greeting")
_MISSING_FRENCH_SPACE = re.compile(r"(?<=[\w»)%])(?=[?!;:]+(?:\s|$))|(?<=«)(?=\S)|(?<=\S)(?=»)")
_CANADIAN_PERCENT = re.compile(r" p\. ?100\b|(?<=\d) p(?=\.$)")
_UNDECODED = re.compile(r"(?<=\w) ⁇ (?=\w)| ?⁇|\ufffd")  # the unknown token, and invalid UTF-8
_BLOCK_MARK = re.compile(r"^(?:[-–—]\s+)+")
_FRAGMENT = re.compile(r"""([\s.,;:!?…)"”–—-]*+)(.*[^\s,;:("“–—-]|)(.*)""", re.DOTALL)


@dataclass
class _Sentence:
    source: str
    text: str  # `source` truecased
    spans: list[Span]
    translation: str | None = None
    best_hypothesis: str | None = None  # of the first attempt that was within the token limit
    short_translation: str | None = None  # keeps the spans, but seems to have lost a clause
    repaired_translation: str | None = None  # keeps the spans without its undecoded characters
    attempted_texts: set[str] = field(default_factory=set)


class SentenceTranslator:
    """Applies the attempts of this module to the hypotheses that `search` returns."""

    def __init__(self, vocabulary: Vocabulary, search: Search) -> None:
        self.vocabulary, self.search = vocabulary, search

    def translate(self, sources: Iterable[str]) -> dict[str, str]:
        """Map each of `sources` to its translation, which is never empty."""
        sentences = [self._analyze(source) for source in dict.fromkeys(sources)]
        pending = [sentence for sentence in sentences if sentence.translation is None]
        for mask in (_mask_no_spans, _mask_lost_spans, _mask_all_spans):
            self._attempt([(sentence, mask(sentence)) for sentence in pending])
            pending = [sentence for sentence in pending if sentence.translation is None]
        if pending:
            self._translate_in_parts(pending)
        return {sentence.source: sentence.translation or sentence.source for sentence in sentences}

    def _analyze(self, source: str) -> _Sentence:
        text = self.vocabulary.truecase(_compose_accents(source))
        sentence = _Sentence(source, text, find_spans(text, self.vocabulary))
        if not self._has_translatable_words(sentence):
            sentence.translation = source
        return sentence

    def _has_translatable_words(self, sentence: _Sentence) -> bool:
        text = sentence.text
        if sentence.spans and "illion" not in text:  # an English billion is a French milliard
            copied_spans = [span for span in sentence.spans if span.kind not in _TRANSLATED_KINDS]
            text = blank_spans(text, copied_spans)
        if not self.vocabulary.is_latin:
            return any(map(str.isalpha, text))
        if sentence.text.isascii():
            return bool(LATIN_LETTER.search(text))
        # A sentence in another script can quote a Latin word or two.
        other_letter_count = len(OTHER_LETTER.findall(sentence.text))
        latin_word_count = len(re.findall(f"{LATIN_LETTER.pattern}+", text))
        starts_with_other_script = OTHER_LETTER.match(sentence.text)
        return latin_word_count > (other_letter_count / 4 if starts_with_other_script else 0)

    def _attempt(self, masked_sentences: list[tuple[_Sentence, MaskedSentence]]) -> None:
        attempts = [
            (sentence, masked)
            for sentence, masked in masked_sentences
            if masked.text not in sentence.attempted_texts
        ]
        if not attempts:
            return
        results = self.search([masked.text for _, masked in attempts])
        for (sentence, masked), hypotheses in zip(attempts, results, strict=True):
            sentence.attempted_texts.add(masked.text)
            for raw_hypothesis in hypotheses:
                hypothesis = self._normalize_hypothesis(masked.text, raw_hypothesis)
                if sentence.best_hypothesis is None:
                    sentence.best_hypothesis = hypothesis
                restored = masked.restore_spans(hypothesis) if masked.placeholders else hypothesis
                if restored and self._accept(sentence, restored):
                    break

    def _accept(self, sentence: _Sentence, translation: str) -> bool:
        """Record `translation` as a result or a fallback. Return whether `sentence` is done."""
        is_short = (
            self.vocabulary.is_english_french
            and len(sentence.text) >= MIN_LENGTH_FOR_RATIO
            and len(translation) < MIN_LENGTH_RATIO * len(sentence.text)
        )
        if not self._keeps_spans(sentence, translation):
            if not (is_short or sentence.repaired_translation):
                repaired = _UNDECODED.sub("", translation).strip()
                if repaired != translation and self._keeps_spans(sentence, repaired):
                    sentence.repaired_translation = repaired
        elif is_short:
            sentence.short_translation = sentence.short_translation or translation
        else:
            sentence.translation = translation
        return sentence.translation is not None

    def _normalize_hypothesis(self, source: str, hypothesis: str) -> str:
        """Apply French spacing, and drop a dialogue dash or final period that `source` lacks."""
        hypothesis = _BLOCK_MARK.sub("", " ".join(hypothesis.split()))
        is_informal = source[0].islower() and len(source.split()) > 2
        if source[-1].isalnum() and not is_informal:
            hypothesis = hypothesis.rstrip(".! ")
        elif source[-1] in ":,;":
            hypothesis = hypothesis.rstrip(".!:,; ") + source[-1]
        if self.vocabulary.is_english_french:
            if "p." in hypothesis and not has_no_unit(source, "%"):
                hypothesis = _CANADIAN_PERCENT.sub(" %", hypothesis)
            hypothesis = _MISSING_FRENCH_SPACE.sub(" ", hypothesis)
        return hypothesis

    def _keeps_spans(self, sentence: _Sentence, translation: str) -> bool:
        text, spans = sentence.text, sentence.spans
        missing_spans, remainder = match_spans(spans, translation)
        return (
            not missing_spans
            and any(map(str.isalnum, translation))
            and not any(span.kind == "name" and span.replacement in remainder for span in spans)
            and remove_invented_text(text, spans, remainder, self.vocabulary) == remainder
        )

    def _translate_in_parts(self, sentences: list[_Sentence]) -> None:
        """Translate strictly shorter parts of `sentences` recursively, and join the results."""
        all_parts = [self._split(sentence) for sentence in sentences]
        translations = self.translate(
            part.text for parts in all_parts for part in parts if isinstance(part, _Fragment)
        )
        for sentence, parts in zip(sentences, all_parts, strict=True):
            sentence.translation = "".join(
                part if isinstance(part, str) else part.adapt(translations[part.text])
                for part in parts
            )

    def _split(self, sentence: _Sentence) -> list[str | _Fragment]:
        """Return final text and fragments to translate, which together cover `sentence`."""
        text, spans = sentence.text, sentence.spans
        if sentence.repaired_translation:
            return [sentence.repaired_translation]
        is_too_long = sentence.best_hypothesis is None
        if gap := find_clause_gap(blank_spans(text, spans), allow_any_word=is_too_long):
            start, end = gap
            return [*_parse_fragment(text[:start]), text[start:end], *_parse_fragment(text[end:])]
        if sentence.short_translation:
            return [sentence.short_translation]
        if not spans:
            hypothesis = sentence.best_hypothesis or ""
            cleaned = remove_invented_text(text, spans, hypothesis, self.vocabulary)
            cleaned = _BLOCK_MARK.sub("", " ".join(cleaned.replace("\0", "").split()))
            return [cleaned if any(map(str.isalpha, cleaned)) else sentence.source]
        parts, position = [], 0
        for span in spans:
            replacement = span.replacement
            if span.start == 0 and span.kind in _TRANSLATED_KINDS:
                replacement = replacement[0].upper() + replacement[1:]
            parts += [*_parse_fragment(text[position : span.start]), replacement]
            position = span.end
        ending = text[position:] or "." * (text[-1] == "." and spans[-1].kind == "time")
        if self.vocabulary.is_english_french and ending in ("!", "?"):
            ending = f" {ending}"
        return [*parts, *_parse_fragment(ending)]


@dataclass(frozen=True)
class _Fragment:
    """Part of a sentence. A network translates it as if it were a whole one."""

    text: str

    def adapt(self, translation: str) -> str:
        """Give `translation` the initial case and the lack of final punctuation of the source."""
        if translation == self.text:
            return translation
        if self.text[-1] not in ".!?…":
            translation = translation.rstrip(".!? ") or translation
        return copy_initial_case(self.text, translation)


def _parse_fragment(text: str) -> list[str | _Fragment]:
    """Separate the spaces and punctuation at the edges of `text` from the words between them."""
    match = _FRAGMENT.fullmatch(text)
    if not match or not any(map(str.isalpha, match[2])):
        return [text]
    return [match[1], _Fragment(match[2]), match[3]]


def _compose_accents(text: str) -> str:
    """Apply NFC to the Latin letters of `text` that are outside code and addresses."""
    if text.isascii():
        return text
    for match in reversed(list(re.finditer("[A-Za-z][\u0300-\u036f]+", mask_verbatim(text)))):
        text = text[: match.start()] + unicodedata.normalize("NFC", match[0]) + text[match.end() :]
    return text


def _mask_no_spans(sentence: _Sentence) -> MaskedSentence:
    return MaskedSentence(sentence.text, [])


def _mask_lost_spans(sentence: _Sentence) -> MaskedSentence:
    return mask_spans(sentence.text, match_spans(sentence.spans, sentence.best_hypothesis or "")[0])


def _mask_all_spans(sentence: _Sentence) -> MaskedSentence:
    return mask_spans(sentence.text, sentence.spans)
