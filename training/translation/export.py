"""The entry points of an exported translator."""

from typing import NamedTuple

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn

from zoo.array_types import Arrays
from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.translation.base import EncoderDecoder
from zoo.networks.translation.lstm import AttentionLSTMSeq2Seq, LSTMSeq2Seq
from zoo.tasks.translator import MAX_BEAM, TOKENIZER_FILE
from zoo.text.tokens import EOS_ID, PAD_ID, pad_sequences

from ..engine import Data, Export
from ..export.quantization import (
    quantize_matmul_inputs,
    replace_with_int8_entries,
    select_calibration_rows,
)
from .beam_search import BeamSearch, TracedBeamSearch
from .loss import trim_padding

# Golden inputs of the int8 entries, whose activation ranges are calibrated on real text.
GOLDEN_SENTENCES = [
    f"{subject} {predicate}."
    for subject in ("My brother", "The old man", "She")
    for predicate in ("is tired", "has a red car", "lives in a small house", "is reading a book")
]
GOLDEN_TRANSLATIONS = [
    f"{subject} {predicate}."
    for subject in ("Mon frère", "Le vieil homme", "Elle")
    for predicate in ("a sommeil", "a une voiture rouge", "vit dans une maison", "lit un livre")
]
CALIBRATION_SENTENCE_COUNT = 300
# Two runtimes can round an activation to different levels, which can also reorder a beam.
INT8_TOLERANCE, INT8_MIN_MATCH_FRACTION = 0.05, 0.7


class ScoreOutput(NamedTuple):
    log_probs: Tensor


class AttentionOutput(NamedTuple):
    weights: Tensor


class EmbedOutput(NamedTuple):
    vector: Tensor


class _NetworkEntry(nn.Module):
    def __init__(self, network: EncoderDecoder) -> None:
        super().__init__()
        self.network = network


class ScoreEntry(_NetworkEntry):
    """The log-probability of each target token under teacher forcing, (N, T); 0 for padding."""

    def forward(self, source: Tensor, target: Tensor) -> ScoreOutput:
        hidden_states, _ = self.network(self.network.encode(source), target)
        log_probs = self.network.compute_logits(hidden_states).log_softmax(2)
        target_log_probs = log_probs.gather(2, target.unsqueeze(2))[:, :, 0]
        return ScoreOutput(target_log_probs * (target != self.network.pad_id).to(torch.float32))


class AttentionEntry(_NetworkEntry):
    """The attention weights of each target token over the source tokens, (N, T, S)."""

    def forward(self, source: Tensor, target: Tensor) -> AttentionOutput:
        return AttentionOutput(self.network(self.network.encode(source), target)[1])


class EmbedEntry(_NetworkEntry):
    """The context vector of an LSTM encoder, (N, size)."""

    def forward(self, source: Tensor) -> EmbedOutput:
        return EmbedOutput(self.network.encode(source)[0])


def _create_entry(
    name: str,
    description: str,
    inputs: tuple[TensorSpec, ...],
    outputs: tuple[TensorSpec, ...],
    min_match_fraction: float = 1.0,
) -> Entry:
    return Entry(
        name, description, inputs, outputs, tolerance=1e-3, min_match_fraction=min_match_fraction
    )


def build_translator_export(network: EncoderDecoder) -> Export:
    """Declare `translate`, `score`, `trace`, and `attention` or, without attention, `embed`."""
    id_range = (0, network.embedding.num_embeddings - 1)
    layout = f"ids from tokenizer.model, then {EOS_ID} (EOS), then {PAD_ID} as padding"
    source = TensorSpec("source", "int64", ("N", "S"), f"source {layout}", id_range)
    target = TensorSpec("target", "int64", ("N", "T"), f"target {layout}", id_range)
    prefix = TensorSpec(
        "prefix", "int64", ("N", "P"), f"forced target ids, then {PAD_ID} as padding", id_range
    )
    beam = TensorSpec("beam", "int64", (), "beam width; 1 is greedy decoding", (1, MAX_BEAM))
    per_token = "of each token given those before it, in nats; 0 for padding"
    hypotheses = (
        TensorSpec("tokens", "int64", ("N", "K", "T"), f"target {layout}"),
        TensorSpec("log_probs", "float32", ("N", "K", "T"), per_token),
    )
    beam_history = (
        TensorSpec("steps", "int64", ("N", "T", "K", 2), "each token, and its parent's beam index"),
        TensorSpec(
            "totals",
            "float32",
            ("N", "T", "K"),
            "cumulative log-probabilities in nats; below -1e8 for an empty beam slot",
        ),
    )

    translate = _create_entry(
        "translate",
        "Beam search. Hypotheses are sorted best first, by mean log-probability per token.",
        (source, beam),
        hypotheses,
        min_match_fraction=0.9,
    )
    score = _create_entry(
        "score",
        "The log-probability of each token of a given translation.",
        (source, target),
        (TensorSpec("log_probs", "float32", ("N", "T"), per_token),),
    )
    trace = _create_entry(
        "trace",
        "Beam search from a forced prefix, with the state of the beam at every step.",
        (source, prefix, beam),
        (*hypotheses, *beam_history),
        min_match_fraction=0.9,
    )
    entries: list[tuple[Entry, nn.Module]] = [
        (translate, BeamSearch(network)),
        (score, ScoreEntry(network)),
        (trace, TracedBeamSearch(network)),
    ]
    if isinstance(network, LSTMSeq2Seq) and not isinstance(network, AttentionLSTMSeq2Seq):
        vector_shape = ("N", 2 * network.hidden_size * len(network.encoder))
        vector_layout = "each layer's hidden state, then its cell state"
        embed = _create_entry(
            "embed",
            "The context vector: the encoder's final state, and the decoder's only source input.",
            (source,),
            (TensorSpec("vector", "float32", vector_shape, vector_layout),),
        )
        entries.append((embed, EmbedEntry(network)))
    else:
        attention = _create_entry(
            "attention",
            "The decoder's attention weights over the source, for each target token.",
            (source, target),
            (TensorSpec("weights", "float32", ("N", "T", "S"), "each row sums to 1"),),
        )
        entries.append((attention, AttentionEntry(network)))
    return Export(tuple(entries), storage="int8")


def quantize_search_entries(export: Export, network: EncoderDecoder, data: Data) -> Export:
    """Quantize `translate` and `trace` to int8, calibrated on the validation sources of `data`.

    The other entries stay in float32, where both formats agree closely on any input.
    """
    sources = trim_padding(select_calibration_rows(data.validation[0], CALIBRATION_SENTENCE_COUNT))
    quantized_network = quantize_matmul_inputs(
        network, lambda network_copy: BeamSearch(network_copy)(sources, torch.tensor(2))
    )
    tokenizer = SentencePieceProcessor(model_proto=data.files[TOKENIZER_FILE])
    return replace_with_int8_entries(
        export,
        {"translate": BeamSearch(quantized_network), "trace": TracedBeamSearch(quantized_network)},
        tolerance=INT8_TOLERANCE,
        min_match_fraction=INT8_MIN_MATCH_FRACTION,
        golden_inputs=create_golden_search_inputs(tokenizer),
    )


def create_golden_search_inputs(tokenizer: SentencePieceProcessor) -> dict[str, Arrays]:
    """Return the inputs of `translate` and `trace` for `GOLDEN_SENTENCES`, by entry name."""
    inputs: Arrays = {
        "source": pad_sequences(tokenizer.encode(GOLDEN_SENTENCES, add_eos=True)),
        "beam": np.array(2),
    }
    empty_prefix = np.full((len(GOLDEN_SENTENCES), 1), PAD_ID)
    return {"translate": inputs, "trace": inputs | {"prefix": empty_prefix}}
