"""The layers of text processing, composed around a search for hypotheses."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from .inline import translate_passages
from .layout import translate_documents
from .sentences import Search, SentenceTranslator
from .vocabulary import Vocabulary

SENTENCES_PER_PROGRESS_STEP = 1024


def translate_texts(
    texts: Sequence[str],
    vocabulary: Vocabulary,
    search: Search,
    progress: Callable[[range], Iterable[int]] = iter,
) -> list[str]:
    """Translate the documents `texts`. `progress` wraps the offsets of the batches of sentences."""
    translator = SentenceTranslator(vocabulary, search)

    def translate_sentences(sources: Iterable[str]) -> dict[str, str]:
        unique_sources = list(dict.fromkeys(sources))
        translations: dict[str, str] = {}
        for start in progress(range(0, len(unique_sources), SENTENCES_PER_PROGRESS_STEP)):
            end = start + SENTENCES_PER_PROGRESS_STEP
            translations |= translator.translate(unique_sources[start:end])
        return translations

    return translate_documents(
        [text.replace("\r\n", "\n") for text in texts],
        partial(translate_passages, translate_sentences=translate_sentences),
    )
