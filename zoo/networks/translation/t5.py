"""T5 (Raffel et al. 2020): the pre-norm Transformer with RMSNorm and relative position biases."""

import math

import torch
from torch import Tensor, nn

from .attention import create_additive_mask
from .transformer import BaseTransformer

BUCKET_COUNT = 32
MAX_DISTANCE = 128  # all longer distances share the last bucket


class RMSNorm(nn.Module):
    """`nn.RMSNorm` in elementary operators, since ONNX opset 17 has none for it."""

    def __init__(self, embedding_dim: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(embedding_dim))

    def forward(self, x: Tensor) -> Tensor:
        return x / (x.pow(2).mean(-1, keepdim=True) + 1e-6).sqrt() * self.weight


def compute_distance_buckets(distances: Tensor, bucket_count: int) -> Tensor:
    """Map `distances` >= 0 to buckets: exact for the first half, then logarithmic."""
    exact_count = bucket_count // 2
    log_ratio = (distances.clamp(min=1) / exact_count).log() / math.log(MAX_DISTANCE / exact_count)
    logarithmic = (exact_count + (log_ratio * exact_count).long()).clamp(max=bucket_count - 1)
    return torch.where(distances < exact_count, distances, logarithmic)


class RelativePositionBias(nn.Module):
    """A learned attention bias for each head and each bucket of key-minus-query offsets."""

    buckets: Tensor

    def __init__(self, head_count: int, is_causal: bool) -> None:
        super().__init__()
        self.max_distance = MAX_DISTANCE
        self.weight = nn.Parameter(torch.zeros(head_count, BUCKET_COUNT))
        offsets = torch.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)
        if is_causal:
            buckets = compute_distance_buckets((-offsets).clamp(min=0), BUCKET_COUNT)
        else:
            half = BUCKET_COUNT // 2
            buckets = compute_distance_buckets(offsets.abs(), half) + half * (offsets > 0)
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, query_positions: Tensor, key_positions: Tensor) -> Tensor:
        """Return the bias (heads, T, S) for `query_positions` (T,) and `key_positions` (S,)."""
        offsets = key_positions - query_positions.unsqueeze(1)
        indices = offsets.clamp(-self.max_distance, self.max_distance) + self.max_distance
        return self.weight.index_select(1, self.buckets)[:, indices]


class T5(BaseTransformer):
    """A T5 encoder-decoder whose vocabulary may be a subset of the pretrained one.

    It scales embeddings and attention scores as `Transformer` does, where the original scales
    neither, so pretrained weights are rescaled as they are loaded.

    Args:
        vocab_size: number of token ids.
        embedding_dim: size of the residual stream. A multiple of `head_count`.
        head_count: attention heads in each sublayer.
        encoder_layer_count: layers in the encoder.
        decoder_layer_count: layers in the decoder.
    """

    pretrained_ids: Tensor  # (vocab_size,): the id of each token in the pretrained vocabulary

    def __init__(
        self,
        vocab_size: int,
        embedding_dim: int,
        head_count: int,
        encoder_layer_count: int,
        decoder_layer_count: int,
    ) -> None:
        super().__init__(
            vocab_size, embedding_dim, head_count, encoder_layer_count, decoder_layer_count
        )
        self.encoder_position_bias = RelativePositionBias(head_count, is_causal=False)
        self.decoder_position_bias = RelativePositionBias(head_count, is_causal=True)
        for name, module in list(self.named_modules()):
            if isinstance(module, nn.LayerNorm):
                self.set_submodule(name, RMSNorm(embedding_dim))
        self.register_buffer("pretrained_ids", torch.arange(vocab_size))

    def add_decoder_bias(self, mask: Tensor, positions: Tensor, keys_per_position: int) -> Tensor:
        key_indices = torch.arange(mask.size(-1), device=mask.device)
        key_positions = torch.div(key_indices, keys_per_position, rounding_mode="trunc")
        return mask + self.decoder_position_bias(positions, key_positions)

    def encode(self, source: Tensor) -> list[Tensor]:
        padding_mask = create_additive_mask(source == self.pad_id).unsqueeze(1).unsqueeze(1)
        positions = torch.arange(source.size(1), device=source.device)
        attention_mask = padding_mask + self.encoder_position_bias(positions, positions)
        return self.run_encoder(self.embed(source), padding_mask, attention_mask)

    def select_memory(self, memory: list[Tensor], rows: Tensor) -> list[Tensor]:
        """Return the memory of the sentences with the batch indices `rows`."""
        selected = [memory[0].index_select(0, rows)]
        for i, _layer in enumerate(self.decoder):  # TorchScript unrolls a loop over modules
            selected.append(memory[i + 1].index_select(0, rows))
        return selected
