"""The exported beam search of seq2seq-large, whose cost is nearly all in the decoder's matmuls.

It scores a vocabulary shortlist, and drops each sentence from the batch when its beam has finished.
Shapes are those of `beam_search`, with U for the unfinished sentences.
"""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from zoo.networks.translation.attention import create_additive_mask
from zoo.text.tokens import EOS_ID

from ..beam_search import BeamSearch, TraceOutput, reorder_hypotheses
from .quantization import QuantizedT5
from .utf8 import Utf8Constraint

COUNTING_BATCH_SIZE = 500


def select_shortlist(source: Tensor, target: Tensor, vocab_size: int, size: int) -> Tensor:
    """Return the sorted ids of EOS and the tokens that `target` has most often and `source` lacks.

    Both are ids (N, length). The result has at most `size` ids, and neither PAD nor BOS.
    """
    counts = torch.zeros(vocab_size, dtype=torch.int64)
    for start in range(0, len(source), COUNTING_BATCH_SIZE):
        rows = slice(start, start + COUNTING_BATCH_SIZE)
        source_ids, target_ids = source[rows].cpu().long(), target[rows].cpu().long()
        is_in_source = torch.zeros(len(source_ids), vocab_size, dtype=torch.bool)
        is_copied = is_in_source.scatter_(1, source_ids, True).gather(1, target_ids)
        counts += target_ids[~is_copied].bincount(minlength=vocab_size)
    counts[EOS_ID] = counts.max() + 1
    return EOS_ID + counts[EOS_ID:].argsort(descending=True, stable=True)[:size].sort().values


class ShortlistSearch(BeamSearch):
    """Beam search over the ids of `shortlist` and of each sentence's own source and prefix.

    Log-probabilities are normalized over those ids, which never depend on the rest of the batch.
    `constraint` then masks some of them, without renormalizing.
    """

    if TYPE_CHECKING:  # TorchScript rejects a module type as an annotation
        network: QuantizedT5
    shortlist: Tensor
    is_unlisted: Tensor

    def __init__(self, network: QuantizedT5, shortlist: Tensor, constraint: Utf8Constraint) -> None:
        super().__init__(network)
        self.constraint = constraint
        vocab_ids = torch.arange(len(network.embedding.weight))
        self.register_buffer("shortlist", shortlist)
        is_unlisted = ~torch.isin(vocab_ids, shortlist) & (vocab_ids > EOS_ID)
        self.register_buffer("is_unlisted", is_unlisted)

    def run_search(self, source: Tensor, prefix: Tensor, beam: Tensor) -> TraceOutput:
        """Run the decoder on the unfinished sentences, and keep the beams of all of them."""
        batch_size, beam_width = source.size(0), int(beam)
        memory = self.network.encode(source)
        hypothesis_state, kv_cache = self.network.init_decoder_state(memory, beam_width)
        max_length = self.compute_max_length(source, prefix)
        beams = self.start_beams(source, beam_width)
        own_ids = torch.cat([source, prefix], 1) if self.is_traced else source
        own_mask = self.mask_duplicates(own_ids)
        own_embeddings = self.network.embedding(own_ids).permute(0, 2, 1)
        vocab_ids = torch.cat([self.shortlist.expand(batch_size, -1), own_ids], 1)
        utf8_masks = self.constraint.create_masks(vocab_ids)
        rows = torch.arange(batch_size, device=source.device)  # (U,)
        is_unfinished = torch.ones_like(rows)  # (N,)
        any_unfinished = True
        while any_unfinished:
            kept = is_unfinished.index_select(0, rows).nonzero().reshape(-1)
            rows = rows.index_select(0, kept)
            hypothesis_state = hypothesis_state.index_select(0, kept)
            kv_cache = kv_cache.index_select(1, kept)
            kept_memory = self.network.select_memory(memory, rows)
            kept_ids, kept_mask = vocab_ids.index_select(0, rows), own_mask.index_select(0, rows)
            kept_embeddings = own_embeddings.index_select(0, rows)
            kept_utf8_masks = utf8_masks.index_select(0, rows)
            row_count = rows.size(0)
            # A finished sentence reads another's candidates, which `extend_beams` ignores.
            batch_indices = (is_unfinished.cumsum(0) - 1).clamp(min=0)
            is_batch_unchanged = True
            while is_batch_unchanged:
                last_tokens = beams.last_tokens.index_select(0, rows)
                hidden_states, hypothesis_state, kv_cache = self.network.decode_step(
                    kept_memory, beam_width, last_tokens, beams.position, hypothesis_state, kv_cache
                )
                log_probs = self.compute_log_probs(hidden_states, kept_embeddings, kept_mask)
                log_probs = log_probs + self.constraint(beams.tokens[rows], kept_utf8_masks)
                if self.is_traced:
                    log_probs = self.apply_forced_prefix(
                        log_probs, kept_ids.unsqueeze(1), prefix[rows], beams.position
                    )
                candidate_log_probs, columns = log_probs.topk(beam_width)
                candidates = kept_ids.gather(1, columns.reshape(row_count, -1))
                beams, parents = self.extend_beams(
                    beams,
                    candidates.reshape(row_count, beam_width, -1).index_select(0, batch_indices),
                    candidate_log_probs.index_select(0, batch_indices),
                    max_length,
                    beam_width,
                )
                hypothesis_state = reorder_hypotheses(
                    hypothesis_state, parents.index_select(0, rows), row_count, beam_width
                )
                is_unfinished = beams.is_active.long().sum([1, 2]).clamp(max=1)
                is_batch_unchanged = bool(is_unfinished.sum() == row_count)
            any_unfinished = bool(is_unfinished.sum() > 0)
        return self.rank_beams(beams, batch_size, beam_width)

    def mask_duplicates(self, ids: Tensor) -> Tensor:
        """Mask the `ids` that are in the shortlist, special, or repeated in a row: (N, 1, S)."""
        positions = torch.arange(ids.size(1), device=ids.device)
        is_repeat = (ids.unsqueeze(2) == ids.unsqueeze(1)) & (positions < positions.unsqueeze(1))
        is_new = self.is_unlisted[ids] & (is_repeat.long().sum(2) == 0)
        return create_additive_mask(~is_new).unsqueeze(1)

    def compute_log_probs(
        self, hidden_states: Tensor, own_embeddings: Tensor, own_mask: Tensor
    ) -> Tensor:
        """Return (U, K, shortlist size + S), given the sentences' `own_embeddings` (U, D, S)."""
        x = self.network.final_norm(hidden_states)
        listed_logits = self.network.embedding.project(x, self.shortlist)
        return torch.cat([listed_logits, x @ own_embeddings + own_mask], 2).log_softmax(2)


class TracedShortlistSearch(ShortlistSearch):
    """`ShortlistSearch` with the inputs and outputs of `TracedBeamSearch`."""

    def __init__(self, network: QuantizedT5, shortlist: Tensor, constraint: Utf8Constraint) -> None:
        super().__init__(network, shortlist, constraint)
        self.is_traced = True

    def forward(self, source: Tensor, prefix: Tensor, beam: Tensor) -> TraceOutput:  # type: ignore[override]
        return self.run_search(source, prefix, beam)
