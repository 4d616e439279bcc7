"""Ensemble decoding inside one beam search, as in the best result of Sutskever et al. 2014."""

from collections.abc import Sequence

import torch
from torch import Tensor

from zoo.networks.translation.base import EncoderDecoder

type MemberMemories = list[list[Tensor]]
type MemberCaches = list[tuple[int, Tensor]]  # each member's hypothesis state size and KV cache


class Ensemble:
    """A `StepDecoder` that averages the next-token probabilities of `members`.

    The members must share one vocabulary. Each keeps its own memory and decoder state.
    """

    def __init__(self, members: Sequence[EncoderDecoder]) -> None:
        self.members = members

    def encode(self, source: Tensor) -> MemberMemories:
        return [member.encode(source) for member in self.members]

    def init_decoder_state(
        self, memory: MemberMemories, beam_width: int
    ) -> tuple[Tensor, MemberCaches]:
        states = [
            member.init_decoder_state(member_memory, beam_width)
            for member, member_memory in zip(self.members, memory, strict=True)
        ]
        return _merge_states(states)

    def decode_step(
        self,
        memory: MemberMemories,
        beam_width: int,
        previous_tokens: Tensor,
        position: Tensor,
        hypothesis_state: Tensor,
        kv_cache: MemberCaches,
    ) -> tuple[Tensor, Tensor, MemberCaches]:
        """Return the mean next-token probabilities (N, K, vocab_size) and the next state."""
        member_states = hypothesis_state.split([state_size for state_size, _ in kv_cache], 2)
        probabilities, next_states = [], []
        for member, member_memory, state, (_, cache) in zip(
            self.members, memory, member_states, kv_cache, strict=True
        ):
            hidden_states, state, cache = member.decode_step(
                member_memory, beam_width, previous_tokens, position, state, cache
            )
            probabilities.append(member.compute_logits(hidden_states).softmax(2))
            next_states.append((state, cache))
        return torch.stack(probabilities).mean(0), *_merge_states(next_states)

    def compute_logits(self, probabilities: Tensor) -> Tensor:
        return probabilities.clamp(min=1e-30).log()


def _merge_states(states: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, MemberCaches]:
    """Concatenate the members' hypothesis states, because beam search reorders a single tensor."""
    hypothesis_state = torch.cat([state for state, _ in states], 2)
    return hypothesis_state, [(state.size(2), cache) for state, cache in states]
