"""A joint SentencePiece BPE vocabulary, with built-in normalization and byte fallback."""

import hashlib
import io

import sentencepiece

from zoo.artifacts.atomic import atomic_write
from zoo.errors import InputError
from zoo.text.tokens import BOS_ID, EOS_ID, PAD_ID

from ..data.cache import get_cache_directory
from ..data.corpora import SentencePair
from .truecasing import WORD_PATTERN, fit_truecaser

PUNCTUATION_RULES = {"‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "‐": "-", "‑": "-"}


def load_or_train_tokenizer(pairs: list[SentencePair], vocab_size: int) -> bytes:
    """Return a serialized SentencePiece model of exactly `vocab_size` pieces, trained on `pairs`.

    The result is cached by a hash of the inputs, so that models and resumed runs share it.

    Raises:
        InputError: if `vocab_size` is too small for the text.
    """
    rules = PUNCTUATION_RULES | create_truecasing_rules(pairs)
    cache_key = hashlib.sha256(repr((vocab_size, pairs, rules)).encode()).hexdigest()
    path = get_cache_directory("tokenizers") / f"{cache_key[:16]}.model"
    if not path.exists():
        uppercase_sources = [source.upper() for source, _ in pairs[::16]]
        sentences = [text for pair in pairs for text in pair] + uppercase_sources
        try:
            normalizer = _create_normalizer(rules)
            model_proto = _train_sentencepiece(sentences, normalizer, vocab_size)
            # A small corpus yields fewer pieces, but every id that a network emits must decode.
            piece_count = len(sentencepiece.SentencePieceProcessor(model_proto=model_proto))
            if filler_count := vocab_size - piece_count:
                model_proto = _train_sentencepiece(sentences, normalizer, vocab_size, filler_count)
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"Cannot train a tokenizer on this text with vocabulary={vocab_size}. "
                f"Increase vocabulary. ({error})"
            ) from None
        with atomic_write(path) as stream:
            stream.write(model_proto)
    return path.read_bytes()


def create_truecasing_rules(pairs: list[SentencePair]) -> dict[str, str]:
    """Create normalization rules from uppercase source words to their usual case, except acronyms.

    Rules ignore word boundaries, and "NATO" must not become "NAto". So a word of 3 or 4 letters
    matches only after a space, and shorter words have no rule: the networks learn them uppercase.
    """
    # A word that occurs in uppercase in a target, such as "ADN", is an acronym.
    target_words = {word for _, target in pairs for word in WORD_PATTERN.findall(target)}
    return {
        prefix + word.upper().replace("'", apostrophe): prefix + word
        for word in fit_truecaser(source for source, _ in pairs).values()
        if word.isascii() and not word.isupper() and word.upper() not in target_words
        for prefix, min_length in (("", 5), (" ", 3))
        if len(word) >= min_length
        for apostrophe in "'’"
    }


def _create_normalizer(rules: dict[str, str]) -> sentencepiece.SentencePieceNormalizer:
    """Compile `rules` on top of NFKC, which takes about a second."""
    sentencepiece.set_min_log_level(2)
    nfkc_rules = dict(sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc").decompile())
    return sentencepiece.SentencePieceNormalizer(
        norm_map=list((nfkc_rules | rules).items()),
        add_dummy_prefix=True,
        escape_whitespaces=True,
        remove_extra_whitespaces=True,
    )


def _train_sentencepiece(
    sentences: list[str],
    normalizer: sentencepiece.SentencePieceNormalizer,
    vocab_size: int,
    filler_count: int = 0,
) -> bytes:
    model_buffer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model_buffer,
        normalizer=normalizer,
        model_type="bpe",
        vocab_size=vocab_size,
        hard_vocab_limit=False,
        character_coverage=0.9999,
        byte_fallback=True,
        control_symbols=[f"<{i}>" for i in range(filler_count)],
        split_digits=True,
        pad_id=PAD_ID,
        bos_id=BOS_ID,
        eos_id=EOS_ID,
        unk_id=3,
        num_threads=1,
    )
    return model_buffer.getvalue()
