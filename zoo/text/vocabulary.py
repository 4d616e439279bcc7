"""What a translator's tokenizer shows about its languages, and truecasing with it."""

import re

from .glossary import ACRONYMS, FUNCTION_WORDS, GREETINGS, MONTHS, WEEKDAYS
from .patterns import LATIN, OTHER_LETTER, mask_verbatim
from .tokens import Tokenizer

MAX_ACRONYM_LENGTH = 8
MIN_OTHER_SCRIPT_FRACTION = 0.05  # of the pieces, for a model that was trained on another script
SAMPLED_PIECE_COUNT = 400

_WORD = re.compile(rf"\b[{LATIN}]++(?:['’][{LATIN}]++)*\b")
_CAPITALS = re.compile("[A-ZÀ-Þ]{2}")
_CALENDAR_WORDS = (WEEKDAYS.keys() | MONTHS.keys()) - {"May", "March"}


class Vocabulary:
    """Properties of a tokenizer. A custom translator can have any pair of languages.

    `knows_greetings` says that the network was trained on them, so the glossary is not applied.
    """

    def __init__(self, tokenizer: Tokenizer, knows_greetings: bool = False) -> None:
        self.tokenizer, self.knows_greetings = tokenizer, knows_greetings
        self.is_english_french = all(map(self.has_word, ("the", "with", "une", "avec")))
        # Whether the tokenizer's normalizer lowercases the all-caps form of each known word.
        self.has_truecasing_rules = tokenizer.normalize("a THE AND YOU")[-11:].islower()
        token_ids = range(0, len(tokenizer), max(1, len(tokenizer) // SAMPLED_PIECE_COUNT))
        pieces = tokenizer.id_to_piece(list(token_ids))
        other_script_count = sum(bool(OTHER_LETTER.search(piece)) for piece in pieces)
        self.is_latin = other_script_count < MIN_OTHER_SCRIPT_FRACTION * len(pieces)

    def has_word(self, word: str) -> bool:
        """Return whether `word` is a single token."""
        return bool(self.tokenizer.piece_to_id(f"▁{word}") != self.tokenizer.unk_id())

    def has_letters(self, word: str) -> bool:
        """Return whether `word` is tokenized without byte fallback."""
        return not any(map(self.tokenizer.is_byte, self.tokenizer.encode(word)))

    def truecase(self, sentence: str) -> str:
        """Give the all-caps words of `sentence` their usual case, except acronyms."""
        if not _CAPITALS.search(sentence):
            return sentence
        matches = list(_WORD.finditer(mask_verbatim(sentence)))
        uppercase_matches = [match for match in matches if match[0].isupper()]
        is_all_caps = len(uppercase_matches) > 0.7 * len(matches) and any(
            len(match[0]) > 1 and match[0] not in ACRONYMS and self._is_known(match[0])
            for match in uppercase_matches
        )
        parts, position = [], 0
        for match in uppercase_matches:
            word = match[0]
            before = sentence[max(0, match.start() - 6) : match.start()]
            if word == "US" and before.upper().endswith("THE "):
                continue
            if word in ("MAY", "MARCH") and re.search(r"(?:\b(?:IN|OF)|\d) $", before):
                cased = word.capitalize()
            elif self._is_acronym(word, is_all_caps) or "." in before[-1:]:
                continue
            else:
                cased = self._get_usual_case(word)
            if match is matches[0]:
                cased = cased[0].upper() + cased[1:]
            parts += [sentence[position : match.start()], cased]
            position = match.end()
        return "".join(parts) + sentence[position:]

    def _is_acronym(self, word: str, is_all_caps: bool) -> bool:
        stem = re.split("['’]", word)[0]
        if stem in ACRONYMS or (len(word) == 1 and not (is_all_caps and word == "A")):
            return True
        if not is_all_caps and len(word) <= 3:
            return len(word) == 2 or word.lower() not in FUNCTION_WORDS
        if len(word) > MAX_ACRONYM_LENGTH or self._is_known(word):
            return False
        # Among other capitals, only a spelling that no word has marks an acronym.
        return not is_all_caps or not re.search("[AEIOUYÀ-Ü]", word)

    def _is_known(self, word: str) -> bool:
        """Return whether the all-caps `word` is a word in another case."""
        if "'" in word or "’" in word or word.capitalize() in _CALENDAR_WORDS:
            return True
        if word.lower() in GREETINGS:
            return True
        if self.has_truecasing_rules and self.tokenizer.normalize(f"a {word}")[4:].islower():
            return True
        return self.has_word(word.lower()) or self.has_word(word.capitalize())

    def _get_usual_case(self, word: str) -> str:
        stem, *suffix = re.split("(?=['’])", word, maxsplit=1)
        lowercase, capitalized = stem.lower(), stem.capitalize()
        if stem in ("I", "MR", "MS", "DR", "ST") or capitalized in _CALENDAR_WORDS:
            stem = capitalized
        elif len(stem) <= 2:
            stem = lowercase
        elif self.has_truecasing_rules and (
            (normalized := self.tokenizer.normalize(f"a {stem}")[3:]) in (lowercase, capitalized)
        ):
            stem = normalized
        else:
            stem = max(lowercase, capitalized, key=self._score_spelling)
        return stem + "".join(suffix).lower()

    def _score_spelling(self, word: str) -> tuple[int, float]:
        """Prefer fewer tokens, and then more frequent ones."""
        token_ids = self.tokenizer.encode(word)
        return -len(token_ids), sum(map(self.tokenizer.get_score, token_ids))
