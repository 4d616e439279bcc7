"""The int8 entry points of seq2seq-large."""

from dataclasses import replace

from sentencepiece import SentencePieceProcessor

from zoo.networks.translation.t5 import T5
from zoo.tasks.translator import TOKENIZER_FILE
from zoo.text.tokens import pad_sequences

from ...engine import Data, Export
from ...export.quantization import replace_with_int8_entries, select_calibration_rows
from ..export import (
    GOLDEN_TRANSLATIONS,
    INT8_MIN_MATCH_FRACTION,
    INT8_TOLERANCE,
    AttentionEntry,
    ScoreEntry,
    create_golden_search_inputs,
)
from .quantization import quantize_t5
from .search import ShortlistSearch, TracedShortlistSearch, select_shortlist
from .utf8 import Utf8Constraint

CALIBRATION_PAIR_COUNT = 200


def quantize_all_entries(export: Export, network: T5, data: Data, shortlist_size: int) -> Export:
    """Return `export` with every entry on one int8 copy of `network`, which no file expands."""
    source, target = data.train[:2]
    calibration_columns = (
        select_calibration_rows(ids, CALIBRATION_PAIR_COUNT).long() for ids in (source, target)
    )
    quantized = quantize_t5(network, *calibration_columns)
    vocab_size = network.embedding.num_embeddings
    shortlist = select_shortlist(source, target, vocab_size, shortlist_size)
    tokenizer = SentencePieceProcessor(model_proto=data.files[TOKENIZER_FILE])
    constraint = Utf8Constraint(tokenizer, vocab_size)
    search_inputs = create_golden_search_inputs(tokenizer)
    pair_inputs = {
        "source": search_inputs["translate"]["source"],
        "target": pad_sequences(tokenizer.encode(GOLDEN_TRANSLATIONS, add_eos=True)),
    }
    export = replace_with_int8_entries(
        export,
        {
            "translate": ShortlistSearch(quantized, shortlist, constraint),
            "score": ScoreEntry(quantized),
            "trace": TracedShortlistSearch(quantized, shortlist, constraint),
            "attention": AttentionEntry(quantized),
        },
        tolerance=INT8_TOLERANCE,
        min_match_fraction=INT8_MIN_MATCH_FRACTION,
        golden_inputs=search_inputs | {"score": pair_inputs, "attention": pair_inputs},
    )
    return replace(export, quantized_network=quantized)
