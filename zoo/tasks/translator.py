"""English-to-French sequence-to-sequence models."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import overload

import numpy as np

from ..array_types import Floats, TokenIds
from ..errors import InputError
from ..model import Model, Progress
from ..runtime.translation_search import pad_source, search_sources
from ..runtime.validation import validate_integer
from ..text.beam_tree import BeamTree, build_beam_nodes
from ..text.hypotheses import Hypothesis, decode_hypotheses, rerank_by_entity_copy
from ..text.tokens import EOS_ID, PAD_ID, Tokenizer, get_word_spans, pad_sequences
from ..text.vocabulary import Vocabulary

TOKENIZER_FILE = "tokenizer.model"
PHRASES_DATASET_NAME = "Short phrases"  # training pairs that include the glossary's greetings
MAX_TOKENS = 128
MAX_CANDIDATE_TOKENS = 3 * MAX_TOKENS  # long enough to score any output of the beam search
MAX_BEAM = 32
DEFAULT_BEAM = 4
# From this size, a decoding step mostly reads weights, so a fuller batch repays its padding.
MIN_PARAMETERS_FOR_PADDING = 20_000_000


@dataclass(frozen=True)
class Attention:
    """Word-level attention weights of a translation over its source."""

    source: list[str]  # the words, followed by "" for the end-of-sentence token
    target: list[str]
    weights: Floats  # (len(target), len(source)); each row sums to 1


class Translator(Model):
    """An encoder-decoder model with beam search. `beam`, the beam width, is from 1 to 32."""

    max_batch_size = 32
    min_chunk_size = 4

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The SentencePiece model of both languages, which also normalizes text."""
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=self.store.read(TOKENIZER_FILE))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        knows_greetings = any(dataset.name == PHRASES_DATASET_NAME for dataset in self.card.data)
        return Vocabulary(self.tokenizer, knows_greetings)

    @overload
    def translate(self, sentences: str, beam: int = ..., progress: Progress = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, sentences: Iterable[str], beam: int = ..., progress: Progress = ...
    ) -> list[str]: ...
    def translate(
        self, sentences: str | Iterable[str], beam: int = DEFAULT_BEAM, progress: Progress = iter
    ) -> str | list[str]:
        """Translate `sentences`: one English text to a string, or several to a list.

        A text can be a whole document. Its lines, markup, numbers and addresses are preserved, and
        hard-wrapped lines are translated together. `progress` wraps the range of batches, as `tqdm`
        does.
        """
        if isinstance(sentences, str):
            return self.translate([sentences], beam, progress)[0]
        from ..text.pipeline import translate_texts  # its patterns would slow `import zoo`

        texts = _validate_strings("sentences", sentences)
        search = partial(self._search_texts, beam=validate_integer("beam", beam, 1, MAX_BEAM))
        return translate_texts(texts, self._vocabulary, search, progress)

    def translate_lines(
        self, lines: Iterable[str], beam: int = DEFAULT_BEAM, progress: Progress = iter
    ) -> list[str]:
        """Translate each of `lines` alone, as for a corpus with one segment a line."""
        return self.translate(_validate_strings("lines", lines), beam, progress)

    def check(self, text: str) -> None:
        """Raise the `InputError` that `translate` would raise for `text`, without translating."""
        _validate_strings("text", [text])

    def hypotheses(self, sentence: str, beam: int = DEFAULT_BEAM) -> list[Hypothesis]:
        """Return the `beam` final hypotheses for `sentence`, best first."""
        beam = validate_integer("beam", beam, 1, MAX_BEAM)
        [source_ids] = self._tokenize("sentence", [sentence])
        output = self._search([tuple(source_ids)], beam)[tuple(source_ids)]
        tokens, log_probs = rerank_by_entity_copy(self._vocabulary, source_ids, *output)
        return decode_hypotheses(self.tokenizer, tokens, log_probs)

    def tree(self, sentence: str, beam: int = DEFAULT_BEAM, prefix: str = "") -> BeamTree:
        """Return the beam search tree for `sentence`, with `prefix` as a forced target prefix."""
        [source_ids] = self._tokenize("sentence", [sentence])
        [prefix_ids] = self._tokenize("prefix", [prefix])
        outputs = self.run(
            "trace",
            source=[self._pad_source(tuple(source_ids))],
            prefix=[[*prefix_ids[:-1], PAD_ID]],  # without its end-of-sentence token
            beam=validate_integer("beam", beam, 1, MAX_BEAM),
        )
        tokens, log_probs, trace, scores = (output[0] for output in outputs.values())
        tokens, log_probs = rerank_by_entity_copy(self._vocabulary, source_ids, tokens, log_probs)
        return BeamTree(
            decode_hypotheses(self.tokenizer, tokens, log_probs),
            build_beam_nodes(self.tokenizer, trace, scores, tokens[0]),
        )

    def score(self, source: str, candidates: Iterable[str]) -> Floats:
        """Return log p(candidate | `source`), (N,), in nats, for the French `candidates`."""
        [source_ids] = self._tokenize("source", [source])
        targets = self._tokenize("candidates", candidates, MAX_CANDIDATE_TOKENS)
        if not targets:
            return np.zeros(0, np.float32)
        sources = pad_sequences([source_ids] * len(targets))
        return self.run("score", source=sources, target=pad_sequences(targets))["log_probs"].sum(1)

    def attention(self, source: str, translation: str) -> Attention:
        """Return the attention of each word of `translation` over the words of `source`.

        Token weights are summed over a source word, and averaged over a target word.
        """
        [source_ids] = self._tokenize("source", [source])
        [target_ids] = self._tokenize("translation", [translation], MAX_CANDIDATE_TOKENS)
        [weights] = self.run("attention", source=[source_ids], target=[target_ids])["weights"]
        source_spans = [*get_word_spans(self.tokenizer, source_ids[:-1]), ("", slice(-1, None))]
        target_spans = get_word_spans(self.tokenizer, target_ids[:-1])
        word_weights = [
            [weights[rows, columns].sum(1).mean() for _, columns in source_spans]
            for _, rows in target_spans
        ]
        return Attention(
            [word for word, _ in source_spans],
            [word for word, _ in target_spans],
            np.array(word_weights, np.float32).reshape(len(target_spans), len(source_spans)),
        )

    def embed(self, sentences: Iterable[str]) -> Floats:
        """Return the context vectors (N, D) that the encoder passes to the decoder."""
        sequences = self._tokenize("sentences", sentences)
        vectors = self.run("embed", source=pad_sequences(sequences or [[EOS_ID]]))["vector"]
        return vectors[: len(sequences)]

    def _tokenize(
        self, parameter_name: str, texts: Iterable[str], max_tokens: int = MAX_TOKENS
    ) -> list[list[int]]:
        sentences = _validate_strings(parameter_name, texts)
        sequences = [self.tokenizer.encode(sentence, add_eos=True) for sentence in sentences]
        for sentence, sequence in zip(sentences, sequences, strict=True):
            if len(sequence) > max_tokens:
                raise InputError(
                    f"The sentence that starts {sentence[:40]!r} has {len(sequence):,} tokens, "
                    f"and the limit is {max_tokens}. Split it into shorter sentences."
                )
        return sequences

    def _search_texts(self, sentences: list[str], beam: int) -> list[Iterable[str]]:
        """Return the hypotheses of each of `sentences`, or none if it is over the token limit."""

        def decode_lazily(source: tuple[int, ...]) -> Iterator[str]:
            if source in results:
                tokens, _ = rerank_by_entity_copy(self._vocabulary, list(source), *results[source])
                yield from (self.tokenizer.decode(row.tolist()) for row in tokens)

        sources = [tuple(self.tokenizer.encode(sentence, add_eos=True)) for sentence in sentences]
        results = self._search([source for source in sources if len(source) <= MAX_TOKENS], beam)
        return [decode_lazily(source) for source in sources]

    def _search(
        self, sources: list[tuple[int, ...]], beam: int
    ) -> dict[tuple[int, ...], tuple[TokenIds, Floats]]:
        """Map each of `sources` to its tokens and log-probabilities, both (beam, T)."""
        sources = [source for source in sources if source != (EOS_ID,)]
        entry, padded_sources = self.card.get_entry("translate"), map(self._pad_source, sources)
        outputs = search_sources(self.backend, entry, list(padded_sources), beam)
        # An empty source has an empty translation.
        empty_output = np.array([[EOS_ID]]), np.zeros((1, 1), np.float32)
        return {(EOS_ID,): empty_output} | dict(zip(sources, outputs, strict=True))

    def _pad_source(self, source: tuple[int, ...]) -> tuple[int, ...]:
        return pad_source(source) if self.card.parameters >= MIN_PARAMETERS_FOR_PADDING else source


def _validate_strings(parameter_name: str, texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"{parameter_name} must be a list of strings, not {type(texts).__name__}.")
    texts = list(texts)
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"{parameter_name} must be text, not {type(text).__name__}.")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{parameter_name} must be valid Unicode: {error}") from None
    return texts
