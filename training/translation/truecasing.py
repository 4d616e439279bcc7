"""A unigram truecaser: the most frequent capitalization of each word in a corpus."""

import re
from collections import Counter
from collections.abc import Iterable

WORD_PATTERN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")


def fit_truecaser(sentences: Iterable[str]) -> dict[str, str]:
    """Map each lowercased word to its most frequent mid-sentence form: "paris" to "Paris"."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        words = WORD_PATTERN.findall(sentence.replace("’", "'"))
        counts.update(3 * words[1:])
        # Every sentence-initial word is capitalized, so it counts once in total, in lowercase.
        for first_word in words[:1]:
            counts[first_word.lower()] = max(1, counts[first_word.lower()])
    return {word.lower(): word for word, _ in reversed(counts.most_common())}
