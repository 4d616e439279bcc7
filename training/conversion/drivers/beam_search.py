"""`translate` and `trace`: beam search over encode.pt2 and step.pt2.

The step has no cache: it decodes each hypothesis from its start.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

PAD_ID, EOS_ID = 0, 2
MASKED = -1e9
encode = torch.export.load(Path(__file__).with_name("encode.pt2")).module()
step = torch.export.load(Path(__file__).with_name("step.pt2")).module()


def translate(source: Tensor, beam: Tensor) -> tuple[Tensor, ...]:
    """Return `tokens` and `log_probs`, both (N, K, T), with the best hypothesis first."""
    return trace(source, torch.zeros_like(source), beam)[:2]


def trace(source: Tensor, prefix: Tensor, beam: Tensor) -> tuple[Tensor, ...]:
    """Return `tokens`, `log_probs`, `steps` and `totals`."""
    count, width = len(source), int(beam)
    memory = encode(source.repeat_interleave(width, 0))
    max_length = 2 * _count_tokens(source) + 10 + _count_tokens(prefix)
    first_only = MASKED * (torch.arange(width) > 0)
    scores, rows = first_only.expand(count, -1), torch.arange(count)[:, None]
    tokens, log_probs = source.new_zeros(count, width, 0), torch.zeros(count, width, 0)
    is_active = torch.ones(count, width, 1, dtype=torch.bool)
    steps, totals = [], []
    while is_active.any():
        position = tokens.size(2)
        [next_log_probs] = step(F.pad(tokens, (0, 1)).flatten(0, 1), *memory)
        next_log_probs = next_log_probs.view(count, width, -1)
        forced = F.pad(prefix, (0, position + 1))[:, position, None, None]
        is_excluded = (forced != PAD_ID) & (torch.arange(next_log_probs.size(2)) != forced)
        values, candidates = (next_log_probs + MASKED * is_excluded).topk(width)
        values, candidates = values.where(is_active, first_only), candidates * is_active
        scores, selected = (scores[..., None] + values).flatten(1).topk(width)
        parents, last = selected // width, candidates.flatten(1)[rows, selected]
        tokens = torch.cat([tokens[rows, parents], last[..., None]], 2)
        log_probs = torch.cat(
            [log_probs[rows, parents], values.flatten(1)[rows, selected, None]], 2
        )
        is_unfinished = is_active.any(1)
        steps.append(torch.stack([last * is_unfinished, parents * is_unfinished], 2))
        totals.append(scores * is_unfinished)
        is_active = ((last > EOS_ID) & (position + 1 < max_length))[..., None]
    mean_log_probs = scores / _count_tokens(tokens)[..., 0].clamp(min=1)
    ranking = (mean_log_probs - 1000 * (tokens != EOS_ID).all(2)).topk(width).indices
    history = torch.stack(steps, 1), torch.stack(totals, 1)
    return tokens[rows, ranking], log_probs[rows, ranking], *history


def _count_tokens(ids: Tensor) -> Tensor:
    return (ids != PAD_ID).sum(-1, keepdim=True)
