"""Data augmentation for parallel text: entity substitution, concatenation and casing noise.

Nearly every person in Tatoeba is Tom or Mary, so without substitution a network never learns to
copy an unseen name.
"""

import random
import re
import string
from collections import defaultdict
from collections.abc import Iterator

from ..data.corpora import SentencePair
from .truecasing import WORD_PATTERN, fit_truecaser

NUMBER_WORDS = {
    "two": "deux",
    "three": "trois",
    "four": "quatre",
    "five": "cinq",
    "six": "six",
    "seven": "sept",
    "eight": "huit",
    "ten": "dix",
    "twenty": "vingt",
    "thirty": "trente",
    "several": "plusieurs",
}
CONJUNCTIONS = [(", and", ", et"), (" and", " et"), (", but", ", mais"), (", so", ", donc")]
NUMBER_SUFFIXES = [(".", 1), (".", 2), (":", 2), (",", 3), ("-", 4)]  # separator, digit count
INTEGER_PATTERN = re.compile(r"(?<![\w.,:-])\d+(?![\w-]|[.,: ]\d)")
SUBJECT_PRONOUN_PATTERN = re.compile(r"He .*\tIl (?!y |lui |faut )|She .*\tElle ")
ACCENTED_LETTERS = "áàâäãåçéèêëíîïñóôöõøúûüýšžčřłńşğ"
UPPERCASE_VOWELS = "AEIOUÉÈÁÖ"
MAX_COPY_SOURCE_LENGTH = 42  # characters
MAX_CLAUSE_LENGTH = 60  # characters


class TextAugmenter:
    """Seeded augmentation of sentence pairs.

    Args:
        pairs: the training corpus, which supplies the known names and the material for new ones.
        seed: determines all random choices.
        is_english_french: enables the rules that need an English source and a French target.
    """

    def __init__(self, pairs: list[SentencePair], seed: int, is_english_french: bool) -> None:
        self.rng, self.is_english_french = random.Random(seed), is_english_french
        self.source_casing = fit_truecaser(source for source, _ in pairs)
        target_casing = fit_truecaser(target for _, target in pairs)
        self.words = sorted(filter(str.isalpha, self.source_casing.keys() | target_casing.keys()))

    def augment_pairs(self, pairs: list[SentencePair]) -> list[SentencePair]:
        """Apply every augmentation. Pairs with digits are rare, and are oversampled five times."""
        pairs = pairs + 4 * [pair for pair in pairs if INTEGER_PATTERN.search(pair[0])]
        pairs = [self.substitute_numbers(self.substitute_names(pair)) for pair in pairs]
        if self.is_english_french:
            pairs = list(self.concatenate_short_pairs(pairs))
        return [(self.perturb_source(source), target) for source, target in pairs]

    def generate_copy_pairs(self, pairs: list[SentencePair], pair_count: int) -> list[SentencePair]:
        """Sample `pair_count` short pairs that contain entities, and substitute the entities.

        An entity that occurs in n pairs is sampled in proportion to n ** 0.75.
        """
        pairs_by_entity = defaultdict(list)
        for source, target in pairs:
            if len(source) > MAX_COPY_SOURCE_LENGTH:
                continue
            for word in re.findall(r"\w+", source):
                is_number = word.isdigit() or word in NUMBER_WORDS
                if is_number or (self.is_name(word) and word in target):
                    pairs_by_entity[word].append((source, target))
        groups = pairs_by_entity.values()
        templates = [pair for group in groups for pair in group] or pairs
        weights = [len(group) ** -0.25 for group in groups for _ in group] or None
        return [
            self.substitute_numbers(self.substitute_names(pair, probability=1), word_probability=1)
            for pair in self.rng.choices(templates, weights, k=pair_count)
        ]

    def sample_bernoulli(self, probability: float) -> bool:
        return self.rng.random() < probability

    def is_name(self, word: str) -> bool:
        """Return whether `word` is usually capitalized in the middle of a source sentence."""
        return len(word) > 2 and word[0].isupper() and self.source_casing.get(word.lower()) == word

    def substitute_names(self, pair: SentencePair, probability: float = 0.8) -> SentencePair:
        """Replace each name that is on both sides, with `probability`, or a subject pronoun."""
        source, target = pair
        if (
            self.is_english_french
            and SUBJECT_PRONOUN_PATTERN.match(f"{source}\t{target}")
            and self.sample_bernoulli(0.3)
        ):
            name = self.sample_full_name()
            return f"{name} {source.partition(' ')[2]}", f"{name} {target.partition(' ')[2]}"
        for word in dict.fromkeys(re.findall(r"\w+", source)):
            target_forms = "Mary|Marie" if self.is_english_french and word == "Mary" else word
            target_pattern = rf"\b({target_forms})\b"
            if (
                self.is_name(word)
                and re.search(target_pattern, target)
                and self.sample_bernoulli(probability)
            ):
                name = self.sample_full_name()
                source = re.sub(rf"\b{word}\b", name, source)
                target = re.sub(target_pattern, name, target)
                if self.is_english_french:
                    target = apply_elision(target, name)
        return source, target

    def sample_full_name(self) -> str:
        """Sample an acronym, a single name, or a compound of two names."""
        if self.sample_bernoulli(0.03):
            return "".join(self.rng.choices(string.ascii_uppercase, k=self.rng.randint(2, 5)))
        separator = self.rng.choices([None, " ", "-", ""], [80, 16, 3, 1])[0]
        if separator is None:
            return self.sample_name()
        return self.sample_name() + separator + self.sample_name()

    def sample_name(self) -> str:
        """Sample a pseudo-word from fragments of corpus words and from random syllables.

        The fragments cover most subword tokens, and the syllables cover the rest.
        """
        first_word, second_word = self.rng.choices(self.words, k=2)
        if self.sample_bernoulli(0.1):
            return first_word[:9].capitalize()
        if self.sample_bernoulli(0.3):
            first_word = self.sample_syllables()
        name = first_word[: self.rng.randint(1, 4)] + second_word[-self.rng.randint(1, 5) :]
        if self.sample_bernoulli(0.3):
            name = name[:4] + self.sample_syllables()[: self.rng.randint(1, 4)]
        if self.sample_bernoulli(0.06):
            index = self.rng.randrange(len(name))
            name = name[:index] + self.rng.choice(ACCENTED_LETTERS) + name[index + 1 :]
        return name.capitalize()

    def sample_syllables(self) -> str:
        """Sample two syllables, each a letter followed by a vowel."""
        return "".join(
            self.rng.choice(string.ascii_lowercase) + self.rng.choice("aaeiiouy") for _ in range(2)
        )

    def substitute_numbers(self, pair: SentencePair, word_probability: float = 0.5) -> SentencePair:
        """Replace integers that are on both sides, and number words with `word_probability`."""
        source, target = pair
        for digits in dict.fromkeys(INTEGER_PATTERN.findall(source)):
            if digits in INTEGER_PATTERN.findall(target) and self.sample_bernoulli(0.8):
                number = self.sample_number()
                source, target = (re.sub(rf"\b{digits}\b", number, s) for s in (source, target))
        for english, french in NUMBER_WORDS.items() if self.is_english_french else ():
            if english in source.lower() and self.sample_bernoulli(word_probability):
                number = self.sample_number()
                new_source, source_count = _replace_word(source, english, number)
                new_target, target_count = _replace_word(target, french, number)
                if source_count == target_count == 1:
                    source, target = new_source, new_target
        return source, target

    def sample_number(self) -> str:
        """Sample an integer of 1 to 7 digits, sometimes rounded or with a suffix such as ".25"."""
        digit_count = self.rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 7])
        integer = str(self.rng.randrange(max(2, 10 ** (digit_count - 1)), 10**digit_count))
        if self.sample_bernoulli(0.1):
            integer = integer[:2] + "0" * (digit_count - 2)
        if self.sample_bernoulli(0.15):
            separator, suffix_length = self.rng.choice(NUMBER_SUFFIXES)
            suffix = "".join(self.rng.choices(string.digits, k=suffix_length))
            return integer[:3] + separator + suffix
        return integer

    def concatenate_short_pairs(self, pairs: list[SentencePair]) -> Iterator[SentencePair]:
        """Shuffle `pairs`, and join 10 % of the short declarative ones with a conjunction.

        Few corpus sentences have two clauses, so a network would learn to emit EOS after one.
        """
        first_clause = None
        for source, target in self.rng.sample(pairs, len(pairs)):
            is_clause = len(source) <= MAX_CLAUSE_LENGTH and source[-1] == target[-1] == "."
            if not (is_clause and self.sample_bernoulli(0.1)):
                yield source, target
            elif first_clause is None:
                first_clause = source[:-1], target[:-1]
            else:
                english, french = self.rng.choice(CONJUNCTIONS)
                first_word = WORD_PATTERN.search(source)
                if not (first_word and first_word[0] in target):  # a name stays capitalized
                    target = target[0].lower() + target[1:]
                    if not re.match(r"I\b", source):
                        source = source[0].lower() + source[1:]
                yield f"{first_clause[0]}{english} {source}", f"{first_clause[1]}{french} {target}"
                first_clause = None

    def perturb_source(self, source: str) -> str:
        """Randomly lowercase or uppercase `source`, and randomly drop its final punctuation."""
        source = self.rng.choices([source, source.lower(), source.upper()], [86, 8, 6])[0]
        return (source.rstrip(".?! ") or source) if self.sample_bernoulli(0.08) else source


def _replace_word(text: str, word: str, replacement: str) -> tuple[str, int]:
    """Replace `word`, in any case and outside compounds. Also return the number of matches."""
    return re.subn(rf"(?i)(?<![\w-]){word}(?![\w-])", replacement, text)


def apply_elision(french: str, name: str) -> str:
    """Elide "de" and "que" before `name` if it starts with a vowel, and restore them otherwise."""
    if name[0] in UPPERCASE_VOWELS:
        return re.sub(rf"\b(d|qu)e {name}\b", rf"\1'{name}", french)
    return re.sub(rf"\b(d|qu)['’]{name}\b", rf"\1e {name}", french)
