"""Beam search as a scriptable module, so that the exported graph translates in one call.

Shapes use N for the batch, K for the beam width, S for source tokens and T for decoding steps.
"""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from zoo.networks.translation.attention import create_additive_mask
from zoo.text.tokens import BOS_ID, EOS_ID, PAD_ID


class StepDecoder[Memory, Cache](Protocol):
    """What beam search needs from a network. `EncoderDecoder` documents the methods."""

    def encode(self, source: Tensor, /) -> Memory: ...

    def init_decoder_state(self, memory: Memory, beam_width: int, /) -> tuple[Tensor, Cache]: ...

    def decode_step(
        self,
        memory: Memory,
        beam_width: int,
        previous_tokens: Tensor,
        position: Tensor,
        hypothesis_state: Tensor,
        kv_cache: Cache,
        /,
    ) -> tuple[Tensor, Tensor, Cache]: ...

    def compute_logits(self, hidden_states: Tensor, /) -> Tensor: ...


class SearchOutput(NamedTuple):
    tokens: Tensor  # (N, K, T), best hypothesis first
    log_probs: Tensor  # (N, K, T), per token, in nats


class TraceOutput(NamedTuple):
    tokens: Tensor
    log_probs: Tensor
    steps: Tensor  # (N, T, K, 2): each step's tokens, and their parents' beam indices
    totals: Tensor  # (N, T, K): each step's cumulative log-probabilities


class Beams(NamedTuple):
    """The state of a search after T steps."""

    scores: Tensor  # (N, K): cumulative log-probabilities
    last_tokens: Tensor  # (N, K)
    tokens: Tensor  # (N, K, T)
    log_probs: Tensor  # (N, K, T)
    is_active: Tensor  # (N, K, 1): whether a hypothesis is still being extended
    position: Tensor  # (1,): T
    step_history: Tensor  # `TraceOutput.steps`, empty unless the search is traced
    score_history: Tensor  # likewise, `TraceOutput.totals`


def create_first_only_mask(beam_width: int, device: torch.device) -> Tensor:
    """Mask all but the first of K identical hypotheses, so that duplicates cannot fill the beam."""
    return create_additive_mask(torch.arange(beam_width, device=device) > 0)


def reorder_hypotheses(values: Tensor, order: Tensor, batch_size: int, beam_width: int) -> Tensor:
    """Select from `values` (N, K, size) by each sentence's beam indices, `order` (N, K)."""
    row_offsets = beam_width * torch.arange(batch_size, device=order.device).unsqueeze(1)
    rows = values.reshape(batch_size * beam_width, -1)
    return rows.index_select(0, (row_offsets + order).reshape(-1)).reshape(
        batch_size, beam_width, -1
    )


class BeamSearch(nn.Module):
    """Batch-invariant beam search: each sentence has its own beam and its own length limit."""

    __constants__ = ("is_traced",)  # so that TorchScript removes the branches that are not taken

    def __init__(self, network: StepDecoder[Any, Any]) -> None:
        super().__init__()
        self.network = network
        self.pad_id, self.bos_id, self.eos_id = PAD_ID, BOS_ID, EOS_ID
        self.is_traced = False

    def forward(self, source: Tensor, beam: Tensor) -> SearchOutput:
        """Translate `source` ids (N, S). `beam` is the beam width, as a scalar tensor."""
        output = self.run_search(source, torch.zeros_like(source), beam)
        return SearchOutput(output.tokens, output.log_probs)

    def run_search(self, source: Tensor, prefix: Tensor, beam: Tensor) -> TraceOutput:
        """Extend K hypotheses per sentence until each has emitted EOS or reached `max_length`."""
        batch_size, beam_width = source.size(0), int(beam)
        memory = self.network.encode(source)
        hypothesis_state, kv_cache = self.network.init_decoder_state(memory, beam_width)
        max_length = self.compute_max_length(source, prefix)
        beams = self.start_beams(source, beam_width)
        any_active = True
        while any_active:
            hidden_states, hypothesis_state, kv_cache = self.network.decode_step(
                memory, beam_width, beams.last_tokens, beams.position, hypothesis_state, kv_cache
            )
            log_probs = self.network.compute_logits(hidden_states).float().log_softmax(2)
            if self.is_traced:
                vocab_ids = torch.arange(log_probs.size(2), device=source.device)
                log_probs = self.apply_forced_prefix(log_probs, vocab_ids, prefix, beams.position)
            candidate_log_probs, candidates = log_probs.topk(beam_width)
            beams, parents = self.extend_beams(
                beams, candidates, candidate_log_probs, max_length, beam_width
            )
            hypothesis_state = reorder_hypotheses(hypothesis_state, parents, batch_size, beam_width)
            any_active = bool(beams.is_active.long().sum() > 0)
        return self.rank_beams(beams, batch_size, beam_width)

    def compute_max_length(self, source: Tensor, prefix: Tensor) -> Tensor:
        """Return each sentence's limit on the number of target tokens, (N, 1)."""
        return 2 * self.count_tokens(source) + 10 + self.count_tokens(prefix)

    def start_beams(self, source: Tensor, beam_width: int) -> Beams:
        """Return one empty hypothesis for each sentence, and K - 1 empty beam slots."""
        batch_size, device = source.size(0), source.device
        per_beam = [batch_size, beam_width]
        return Beams(
            create_first_only_mask(beam_width, device).expand(per_beam),
            torch.full(per_beam, self.bos_id, dtype=torch.int64, device=device),
            torch.zeros([batch_size, beam_width, 0], dtype=torch.int64, device=device),
            torch.zeros([batch_size, beam_width, 0], device=device),
            torch.ones([batch_size, beam_width, 1], dtype=torch.bool, device=device),
            torch.zeros([1], dtype=torch.int64, device=device),
            torch.zeros([batch_size, 0, beam_width, 2], dtype=torch.int64, device=device),
            torch.zeros([batch_size, 0, beam_width], device=device),
        )

    def extend_beams(
        self,
        beams: Beams,
        candidates: Tensor,
        candidate_log_probs: Tensor,
        max_length: Tensor,
        beam_width: int,
    ) -> tuple[Beams, Tensor]:
        """Keep the best K of each sentence's `candidates` (N, K, K), K for each hypothesis.

        Returns the extended beams, and each new hypothesis's index in the old beam, (N, K).
        """
        batch_size = max_length.size(0)
        per_sentence = [batch_size, -1]
        # A finished hypothesis has one candidate, PAD, at no cost.
        first_only_mask = create_first_only_mask(beam_width, max_length.device)
        candidate_log_probs = torch.where(beams.is_active, candidate_log_probs, first_only_mask)
        candidates = candidates * beams.is_active.long()

        candidate_scores = (beams.scores.unsqueeze(2) + candidate_log_probs).reshape(per_sentence)
        scores, selected = candidate_scores.topk(beam_width)
        parents = torch.div(selected, beam_width, rounding_mode="trunc")
        last_tokens = candidates.reshape(per_sentence).gather(1, selected)
        last_log_probs = candidate_log_probs.reshape(per_sentence).gather(1, selected)
        tokens = reorder_hypotheses(beams.tokens, parents, batch_size, beam_width)
        log_probs = reorder_hypotheses(beams.log_probs, parents, batch_size, beam_width)
        step_history, score_history = beams.step_history, beams.score_history
        if self.is_traced:
            is_unfinished = beams.is_active.long().sum(1).clamp(max=1)  # per sentence
            step = torch.stack([last_tokens * is_unfinished, parents * is_unfinished], 2)
            step_history = torch.cat([step_history, step.unsqueeze(1)], 1)
            score_history = torch.cat([score_history, (scores * is_unfinished).unsqueeze(1)], 1)
        position = beams.position + 1
        extended = Beams(
            scores,
            last_tokens,
            torch.cat([tokens, last_tokens.unsqueeze(2)], 2),
            torch.cat([log_probs, last_log_probs.unsqueeze(2)], 2),
            ((last_tokens > self.eos_id) & (position < max_length)).unsqueeze(2),
            position,
            step_history,
            score_history,
        )
        return extended, parents

    def rank_beams(self, beams: Beams, batch_size: int, beam_width: int) -> TraceOutput:
        """Rank by mean log-probability. A hypothesis without EOS is repeating, and ranks last."""
        is_truncated = (beams.tokens == self.eos_id).long().sum(2) == 0
        mean_log_probs = beams.scores / (beams.tokens != self.pad_id).long().sum(2).clamp(min=1)
        ranking = (mean_log_probs - 1000 * is_truncated.float()).topk(beam_width)[1]
        return TraceOutput(
            reorder_hypotheses(beams.tokens, ranking, batch_size, beam_width),
            reorder_hypotheses(beams.log_probs, ranking, batch_size, beam_width),
            beams.step_history,
            beams.score_history,
        )

    def count_tokens(self, tokens: Tensor) -> Tensor:
        """Count the non-padding ids in each row of `tokens`: (rows, 1)."""
        return (tokens != self.pad_id).long().sum(1, keepdim=True)

    def apply_forced_prefix(
        self, log_probs: Tensor, vocab_ids: Tensor, prefix: Tensor, position: Tensor
    ) -> Tensor:
        """Mask every id of `log_probs` (N, K, V) but `prefix[:, position]`, if it is set.

        `vocab_ids`, (V,) or (N, 1, V), has the id of each column. The forced token keeps its
        log-probability: nothing is renormalized.
        """
        prefix_positions = torch.arange(prefix.size(1), device=prefix.device)
        forced_ids = (prefix * (prefix_positions == position).long()).sum(1).reshape(-1, 1, 1)
        mask = create_additive_mask(vocab_ids != forced_ids)
        return log_probs + mask * (forced_ids != self.pad_id).float()


class TracedBeamSearch(BeamSearch):
    """Beam search from a forced `prefix` (N, P), which also records the beam at every step."""

    def __init__(self, network: StepDecoder[Any, Any]) -> None:
        super().__init__(network)
        self.is_traced = True

    def forward(self, source: Tensor, prefix: Tensor, beam: Tensor) -> TraceOutput:  # type: ignore[override]
        return self.run_search(source, prefix, beam)
