"""Cutting T5's four-language SentencePiece vocabulary down to English and French."""

from collections import Counter
from collections.abc import Iterable
from itertools import batched, chain

import torch
from sentencepiece import SentencePieceNormalizer, SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
from torch import Tensor

from zoo.errors import InputError
from zoo.text.tokens import BOS_ID, EOS_ID, PAD_ID

from ..tokenizer import PUNCTUATION_RULES
from .pretrained import PRETRAINED_EOS_ID, PRETRAINED_PAD_ID, fetch_pretrained_file

UNKNOWN_ID = 3  # SentencePiece requires one. With byte fallback, no text encodes to it.
Piece = ModelProto.SentencePiece


def load_pretrained_tokenizer(repository: str) -> SentencePieceProcessor:
    model_path = fetch_pretrained_file(repository, "spiece.model")
    return SentencePieceProcessor(model_proto=model_path.read_bytes())


def prune_vocabulary(
    pretrained: SentencePieceProcessor, sentences: Iterable[str], vocab_size: int
) -> bytes:
    """Return a SentencePiece model of the `vocab_size` pieces that `sentences` use most.

    Its special ids are the zoo's, and 256 byte pieces spell the characters that T5 lacks.
    """
    counts: Counter[int] = Counter()
    for chunk in batched(sentences, 10_000, strict=False):
        counts.update(chain.from_iterable(pretrained.encode(list(chunk))))
    model = ModelProto.FromString(pretrained.serialized_model_proto())
    special = {PAD_ID: "<pad>", BOS_ID: "<s>", EOS_ID: "</s>"}
    pieces = [Piece(piece=special[index], type=Piece.CONTROL) for index in range(len(special))]
    pieces.append(Piece(piece="<unk>", type=Piece.UNKNOWN))
    pieces += [Piece(piece=f"<0x{byte:02X}>", type=Piece.BYTE) for byte in range(256)]
    ordinary = {i: piece for i, piece in enumerate(model.pieces) if piece.type == Piece.NORMAL}
    kept_count = vocab_size - len(pieces)
    if not 0 < kept_count <= len(ordinary):
        raise InputError(
            f"vocabulary must be between {len(pieces) + 1} and {len(pieces) + len(ordinary)}, "
            f"not {vocab_size}."
        )
    # Single characters come first, so that a word whose piece is dropped can still be spelled.
    ranking = sorted(ordinary, key=lambda i: (len(ordinary[i].piece) > 1, -counts[i]))
    pieces += [ordinary[index] for index in ranking[:kept_count]]

    pruned = ModelProto(pieces=pieces)
    spec = pruned.trainer_spec
    spec.model_type, spec.vocab_size = model.trainer_spec.model_type, vocab_size
    spec.pad_id, spec.bos_id, spec.eos_id, spec.unk_id = PAD_ID, BOS_ID, EOS_ID, UNKNOWN_ID
    spec.byte_fallback = True
    standard_rules = dict(SentencePieceNormalizer(rule_name="nmt_nfkc").decompile())
    normalizer = SentencePieceNormalizer(
        norm_map=list((standard_rules | PUNCTUATION_RULES).items()),
        add_dummy_prefix=True,
        escape_whitespaces=True,
        remove_extra_whitespaces=True,
    )
    pruned.normalizer_spec.ParseFromString(normalizer.serialized_normalizer_spec())
    return bytes(pruned.SerializeToString())


def map_to_pretrained_ids(
    tokenizer: SentencePieceProcessor, pretrained: SentencePieceProcessor
) -> Tensor:
    """Return the pretrained id of each token (vocab_size,). Bytes map to the unknown token."""
    ids = torch.tensor(pretrained.piece_to_id(tokenizer.id_to_piece(list(range(len(tokenizer))))))
    ids[[PAD_ID, BOS_ID]], ids[EOS_ID] = PRETRAINED_PAD_ID, PRETRAINED_EOS_ID
    return ids
