"""The search tree of a beam search, reconstructed from its backpointers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..array_types import Floats, TokenIds
from .hypotheses import Hypothesis
from .tokens import Tokenizer, is_word_start

EMPTY_BEAM_SCORE = -1e8  # a score at or below this marks a beam slot that holds no hypothesis


@dataclass(frozen=True)
class BeamNode:
    """One token that was in the beam at one decoding step."""

    step: int
    rank: int  # within its step; 0 has the highest score
    lane: int  # its row in a drawing: the child that survives longest inherits its parent's lane
    parent: int  # the rank of its parent in the previous step
    piece: str  # the token's text; empty for the end-of-sentence token
    text: str  # the hypothesis up to and including this token
    log_prob: float  # of `text`, in nats
    last_step: int  # the last step at which the beam held this node or a descendant
    is_best: bool  # whether it is on the path of the best hypothesis


@dataclass(frozen=True)
class BeamTree:
    """The final `hypotheses`, best first, and the nodes of every step in `branches`."""

    hypotheses: list[Hypothesis]
    branches: list[BeamNode]


def build_beam_nodes(
    tokenizer: Tokenizer, trace: TokenIds, scores: Floats, best_tokens: TokenIds
) -> list[BeamNode]:
    """Return the nodes of a traced search, ordered by step and then by rank.

    Args:
        tokenizer: Decodes the token IDs.
        trace: (steps, beam, 2): the token ID and the parent's rank of each beam slot.
        scores: (steps, beam): the cumulative log-probability of each beam slot.
        best_tokens: (T,): the best hypothesis.
    """
    tokens, parents = trace[..., 0], trace[..., 1]
    step_count, beam_width = tokens.shape
    last_steps = np.arange(step_count)[:, None].repeat(beam_width, 1)
    for step in range(step_count - 1, 0, -1):
        is_active = scores[step] > EMPTY_BEAM_SCORE
        np.maximum.at(last_steps[step - 1], parents[step][is_active], last_steps[step][is_active])
    nodes = []
    lanes = list(range(beam_width))
    paths: list[list[int]] = [[]] * beam_width
    for step in range(step_count):
        step_parents = parents[step].tolist()
        paths = [
            [*paths[parent], token]
            for token, parent in zip(tokens[step].tolist(), step_parents, strict=True)
        ]
        lanes = _assign_lanes(lanes, step_parents, last_steps[step])
        nodes += [
            BeamNode(
                step=step,
                rank=rank,
                lane=lanes[rank],
                parent=step_parents[rank],
                piece=_decode_last_piece(tokenizer, path),
                text=tokenizer.decode(path),
                log_prob=float(scores[step, rank]),
                last_step=int(last_steps[step, rank]),
                is_best=path == best_tokens[: step + 1].tolist(),
            )
            for rank, path in enumerate(paths)
            if scores[step, rank] > EMPTY_BEAM_SCORE
        ]
    return nodes


def _decode_last_piece(tokenizer: Tokenizer, path: list[int]) -> str:
    """A byte token gives the character that it completes, or U+FFFD if more bytes must follow."""
    if tokenizer.is_byte(path[-1]):
        return tokenizer.decode(path)[-1:]
    return " " * is_word_start(tokenizer, path[-1]) + tokenizer.decode(path[-1:])


def _assign_lanes(
    previous_lanes: list[int], parents: list[int], last_steps: NDArray[np.int64]
) -> list[int]:
    """Give each node its parent's lane, or else the nearest free lane, longest survivor first."""
    free_lanes, lane_by_rank = set(previous_lanes), {}
    order = np.argsort(-last_steps, kind="stable").tolist()
    for rank in order:
        if (parent_lane := previous_lanes[parents[rank]]) in free_lanes:
            lane_by_rank[rank] = parent_lane
            free_lanes.remove(parent_lane)
    for rank in order:
        if rank not in lane_by_rank:
            parent_lane = previous_lanes[parents[rank]]
            _, lane_by_rank[rank] = min((abs(lane - parent_lane), lane) for lane in free_lanes)
            free_lanes.remove(lane_by_rank[rank])
    return [lane_by_rank[rank] for rank in range(len(previous_lanes))]
