"""Keeps a search from spelling invalid UTF-8 with byte tokens, which T5 barely knows."""

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn

from zoo.networks.translation.attention import create_additive_mask

# What a byte adds to the number of continuation bytes that must follow. Other bytes are invalid.
PENDING_CHANGES = {
    range(0x80): 0,
    range(0x80, 0xC0): -1,
    range(0xC2, 0xE0): 1,
    range(0xE0, 0xF0): 2,
    range(0xF0, 0xF5): 3,
}


class Utf8Constraint(nn.Module):
    """Requires each lead byte's continuation bytes, and forbids others and the unknown token."""

    pending_changes: Tensor  # (vocab_size,)
    is_start: Tensor  # (vocab_size,): whether a token may follow a complete character

    def __init__(self, tokenizer: SentencePieceProcessor, vocab_size: int) -> None:
        super().__init__()
        changes = torch.zeros(vocab_size, dtype=torch.int32)
        is_valid = torch.ones(vocab_size, dtype=torch.bool)
        byte_ids = torch.tensor([tokenizer.piece_to_id(f"<0x{byte:02X}>") for byte in range(256)])
        is_valid[byte_ids] = is_valid[tokenizer.unk_id()] = False
        for byte_range, change in PENDING_CHANGES.items():
            changes[byte_ids[byte_range]], is_valid[byte_ids[byte_range]] = change, True
        self.register_buffer("pending_changes", changes)
        self.register_buffer("is_start", is_valid & (changes >= 0))

    def create_masks(self, vocab_ids: Tensor) -> Tensor:
        """Return masks (N, 2, V) of `vocab_ids` (N, V): between characters, and inside one."""
        is_allowed = [self.is_start[vocab_ids], self.pending_changes[vocab_ids] < 0]
        return create_additive_mask(~torch.stack(is_allowed, 1))

    def forward(self, tokens: Tensor, masks: Tensor) -> Tensor:
        """Return the mask (N, K, V) of the token that follows `tokens` (N, K, T)."""
        is_inside = (self.pending_changes[tokens].long().sum(2, keepdim=True) > 0).float()
        return torch.cat([1 - is_inside, is_inside], 2) @ masks  # several times faster than Where
