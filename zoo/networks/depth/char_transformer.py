"""A small character-level Transformer language model, with optional skip connections."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EMBEDDING_DIM = 64
HEAD_COUNT = 2
CONTEXT_LENGTH = 32
VOCAB_SIZE = 128  # ASCII


class TransformerBlock(nn.Module):
    """Pre-norm causal self-attention and an MLP, each with a skip connection if `residual`."""

    def __init__(self, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        self.qkv_projection = nn.Sequential(
            nn.LayerNorm(EMBEDDING_DIM), nn.Linear(EMBEDDING_DIM, 3 * EMBEDDING_DIM)
        )
        self.output_projection = nn.Linear(EMBEDDING_DIM, EMBEDDING_DIM)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(EMBEDDING_DIM),
            nn.Linear(EMBEDDING_DIM, 2 * EMBEDDING_DIM),
            nn.ReLU(),
            nn.Linear(2 * EMBEDDING_DIM, EMBEDDING_DIM),
        )

    def apply_self_attention(self, x: Tensor) -> Tensor:
        qkv = self.qkv_projection(x).unflatten(2, (3, HEAD_COUNT, -1))
        queries, keys, values = qkv.permute(2, 0, 3, 1, 4)  # each (N, heads, T, head_dim)
        context = F.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        return self.output_projection(context.transpose(1, 2).flatten(2))

    def forward(self, x: Tensor) -> Tensor:
        for sublayer in (self.apply_self_attention, self.feed_forward):
            x = sublayer(x) + x if self.residual else sublayer(x)
        return x


class CharTransformer(nn.Module):
    """Maps ASCII codes (N, CONTEXT_LENGTH) to next-character logits (N, CONTEXT_LENGTH, 128).

    Args:
        depth: number of blocks.
        residual: whether the blocks have skip connections.
    """

    def __init__(self, depth: int, residual: bool) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(VOCAB_SIZE, EMBEDDING_DIM)
        self.position_embedding = nn.Parameter(torch.randn(CONTEXT_LENGTH, EMBEDDING_DIM))
        self.layers = nn.Sequential(
            *(TransformerBlock(residual) for _ in range(depth)),
            nn.LayerNorm(EMBEDDING_DIM),
            nn.Linear(EMBEDDING_DIM, VOCAB_SIZE),
        )

    def forward(self, characters: Tensor) -> Tensor:
        return self.layers(self.token_embedding(characters) + self.position_embedding)
