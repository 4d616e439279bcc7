"""The encoder-decoder of Vaswani et al., "Attention Is All You Need" (2017), with pre-norm.

`batch_size` is passed down as an int, because reading it from each input would add Shape operators
to every step of the exported decoding loop.
"""

import torch
from torch import Tensor, nn

from ..layers import LayerList
from .attention import compute_attention, create_additive_mask
from .base import EncoderDecoder


class MultiHeadAttention(nn.Module):
    """Multi-head attention over projected queries, keys and values, and its output projection."""

    def __init__(self, embedding_dim: int, head_count: int) -> None:
        super().__init__()
        self.embedding_dim, self.head_count = embedding_dim, head_count
        self.head_dim = embedding_dim // head_count
        self.output_projection = nn.Linear(embedding_dim, embedding_dim, bias=False)
        nn.init.zeros_(self.output_projection.weight)

    def split_heads(self, x: Tensor, batch_size: int, chunks: int) -> Tensor:
        """Reshape (N, T, chunks * embedding_dim) to (N, chunks * head_count, T, head_dim)."""
        x = x.reshape(batch_size, -1, chunks * self.head_count, self.head_dim)
        return x.permute(0, 2, 1, 3)

    def forward(
        self, queries: Tensor, keys: Tensor, values: Tensor, attention_mask: Tensor, batch_size: int
    ) -> tuple[Tensor, Tensor]:
        """Return the output (N, T, embedding_dim) and the weights (N, head_count, T, S)."""
        context, weights = compute_attention(queries, keys, values, attention_mask, self.head_dim)
        merged_heads = context.permute(0, 2, 1, 3).reshape(batch_size, -1, self.embedding_dim)
        return self.output_projection(merged_heads), weights


class SelfAttention(nn.Module):
    """A residual self-attention sublayer."""

    def __init__(self, embedding_dim: int, head_count: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(embedding_dim)
        self.qkv_projection = nn.Linear(embedding_dim, 3 * embedding_dim, bias=False)
        self.attention = MultiHeadAttention(embedding_dim, head_count)

    def forward(
        self,
        x: Tensor,
        past_kv: tuple[Tensor, Tensor] | None,
        attention_mask: Tensor,
        batch_size: int,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the output, and the keys and values of `past_kv` extended by those of `x`."""
        head_count = self.attention.head_count
        qkv = self.attention.split_heads(self.qkv_projection(self.norm(x)), batch_size, 3)
        queries, keys, values = qkv.split([head_count, head_count, head_count], 1)
        if past_kv is not None:
            keys, values = torch.cat([past_kv[0], keys], 2), torch.cat([past_kv[1], values], 2)
        output, _ = self.attention(queries, keys, values, attention_mask, batch_size)
        return x + output, keys, values


class CrossAttention(nn.Module):
    """A residual sublayer in which the decoder attends to the encoder's output."""

    def __init__(self, embedding_dim: int, head_count: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(embedding_dim)
        self.query_projection = nn.Linear(embedding_dim, embedding_dim, bias=False)
        self.kv_projection = nn.Linear(embedding_dim, 2 * embedding_dim, bias=False)
        self.attention = MultiHeadAttention(embedding_dim, head_count)

    def project_keys_values(self, encoded: Tensor) -> Tensor:
        """Map `encoded` (N, S, embedding_dim) to keys, then values: (N, 2 * heads, S, head_dim)."""
        return self.attention.split_heads(self.kv_projection(encoded), encoded.size(0), 2)

    def forward(self, x: Tensor, source_kv: Tensor, padding_mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the output (N, T, embedding_dim) and the weights (N, head_count, T, S)."""
        batch_size, head_count = padding_mask.size(0), self.attention.head_count
        queries = self.attention.split_heads(self.query_projection(self.norm(x)), batch_size, 1)
        keys, values = source_kv.split([head_count, head_count], 1)
        output, weights = self.attention(queries, keys, values, padding_mask, batch_size)
        return x + output, weights


def build_feed_forward(embedding_dim: int) -> nn.Sequential:
    """Build the position-wise MLP. Its output is zero at initialization."""
    down_projection = nn.Linear(4 * embedding_dim, embedding_dim, bias=False)
    nn.init.zeros_(down_projection.weight)
    up_projection = nn.Linear(embedding_dim, 4 * embedding_dim, bias=False)
    return nn.Sequential(
        nn.LayerNorm(embedding_dim), up_projection, nn.ReLU(inplace=True), down_projection
    )


class EncoderLayer(nn.Module):
    def __init__(self, embedding_dim: int, head_count: int) -> None:
        super().__init__()
        self.self_attention = SelfAttention(embedding_dim, head_count)
        self.feed_forward = build_feed_forward(embedding_dim)

    def forward(self, x: Tensor, padding_mask: Tensor) -> Tensor:
        x, _, _ = self.self_attention(x, None, padding_mask, padding_mask.size(0))
        return x + self.feed_forward(x)


class DecoderLayer(nn.Module):
    def __init__(self, embedding_dim: int, head_count: int) -> None:
        super().__init__()
        self.self_attention = SelfAttention(embedding_dim, head_count)
        self.cross_attention = CrossAttention(embedding_dim, head_count)
        self.feed_forward = build_feed_forward(embedding_dim)

    def forward(
        self,
        x: Tensor,
        past_kv: tuple[Tensor, Tensor] | None,
        attention_mask: Tensor,
        source_kv: Tensor,
        padding_mask: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the output, the self-attention keys and values, and cross-attention weights."""
        x, keys, values = self.self_attention(x, past_kv, attention_mask, padding_mask.size(0))
        x, weights = self.cross_attention(x, source_kv, padding_mask)
        return x + self.feed_forward(x), keys, values, weights


class BaseTransformer(EncoderDecoder):
    """The layers and the incremental decoding of a Transformer. Subclasses encode the positions.

    Args:
        vocab_size: number of token ids.
        embedding_dim: size of the residual stream. A multiple of 2 * `head_count`.
        head_count: attention heads in each sublayer.
        encoder_layer_count: layers in the encoder.
        decoder_layer_count: layers in the decoder.
    """

    def __init__(
        self,
        vocab_size: int,
        embedding_dim: int,
        head_count: int,
        encoder_layer_count: int,
        decoder_layer_count: int,
    ) -> None:
        super().__init__(vocab_size, embedding_dim)
        self.head_count = head_count
        self.encoder: LayerList = nn.ModuleList(
            EncoderLayer(embedding_dim, head_count) for _ in range(encoder_layer_count)
        )
        self.decoder: LayerList = nn.ModuleList(
            DecoderLayer(embedding_dim, head_count) for _ in range(decoder_layer_count)
        )
        self.encoder_norm = nn.LayerNorm(embedding_dim)

    def embed_with_positions(self, tokens: Tensor, positions: Tensor) -> Tensor:
        """Embed `tokens` (N, T), with any absolute encodings of `positions`, (T,) or (1,)."""
        return self.embed(tokens)

    def add_decoder_bias(self, mask: Tensor, positions: Tensor, keys_per_position: int) -> Tensor:
        """Add to `mask` (..., T, keys) any relative position bias of the queries at `positions`."""
        return mask

    def run_encoder(self, x: Tensor, padding_mask: Tensor, attention_mask: Tensor) -> list[Tensor]:
        """Return `padding_mask`, then each decoder layer's cross-attention keys and values."""
        for layer in self.encoder:
            x = layer(x, attention_mask)
        x = self.encoder_norm(x)
        memory = [padding_mask]
        for layer in self.decoder:
            memory.append(layer.cross_attention.project_keys_values(x))
        return memory

    def forward(self, memory: list[Tensor], target: Tensor) -> tuple[Tensor, Tensor]:
        """Decode with teacher forcing. The weights are the mean of the last layer's heads."""
        positions = torch.arange(target.size(1), device=target.device)
        causal_mask = create_additive_mask(positions > positions.unsqueeze(1))
        attention_mask = self.add_decoder_bias(causal_mask, positions, 1)
        x = self.embed_with_positions(self.shift_right(target), positions)
        weights = memory[0]  # TorchScript needs a definition before the loop
        for i, layer in enumerate(self.decoder):
            x, _, _, weights = layer(x, None, attention_mask, memory[i + 1], memory[0])
        return x, weights.mean(1)

    def init_decoder_state(self, memory: list[Tensor], beam_width: int) -> tuple[Tensor, Tensor]:
        """Return an empty mask (N, K, 0) and an empty cache (2 * layers, N, heads, 0, head_dim)."""
        batch_size, device = memory[0].size(0), memory[0].device
        head_dim = self.embedding_dim // self.head_count
        cache_shape = [2 * len(self.decoder), batch_size, self.head_count, 0, head_dim]
        ancestor_mask = torch.zeros([batch_size, beam_width, 0], device=device)
        return ancestor_mask, torch.zeros(cache_shape, device=device)

    def decode_step(
        self,
        memory: list[Tensor],
        beam_width: int,
        previous_tokens: Tensor,
        position: Tensor,
        hypothesis_state: Tensor,
        kv_cache: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Decode one token, with one append-only KV cache for all hypotheses of a sentence.

        Each step appends K entries to the cache. `hypothesis_state` is an additive mask
        (N, K, steps * K) that restricts each hypothesis to the entries of its ancestors, so beam
        search reorders the mask instead of the cache.
        """
        beam_indices = torch.arange(beam_width, device=previous_tokens.device)
        step_mask = create_additive_mask(beam_indices != beam_indices.unsqueeze(1))
        step_mask = step_mask.expand(memory[0].size(0), -1, -1)
        ancestor_mask = torch.cat([hypothesis_state, step_mask], 2)
        attention_mask = self.add_decoder_bias(ancestor_mask.unsqueeze(1), position, beam_width)
        x = self.embed_with_positions(previous_tokens, position)
        next_cache: list[Tensor] = []
        for i, layer in enumerate(self.decoder):
            past_kv = kv_cache[2 * i], kv_cache[2 * i + 1]
            x, keys, values, _ = layer(x, past_kv, attention_mask, memory[i + 1], memory[0])
            next_cache.append(keys)  # `+=` would export as an ONNX sequence, which is copied
            next_cache.append(values)
        return x, ancestor_mask, torch.stack(next_cache)


class Transformer(BaseTransformer):
    """A Transformer with sinusoidal position encodings."""

    frequencies: Tensor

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
        self.register_buffer("frequencies", 1000 ** -torch.linspace(0, 1, embedding_dim // 2))

    def get_dropout_targets(self) -> list[nn.Module]:
        """Return the modules whose outputs are added to the residual stream."""
        attention_outputs = [
            module.output_projection
            for module in self.modules()
            if isinstance(module, MultiHeadAttention)
        ]
        feed_forwards = [layer.feed_forward for layer in (*self.encoder, *self.decoder)]
        return [self.embedding, *attention_outputs, *feed_forwards]

    def embed_with_positions(self, tokens: Tensor, positions: Tensor) -> Tensor:
        angles = positions.unsqueeze(1) * self.frequencies
        return self.embed(tokens) + torch.cat([angles.sin(), angles.cos()], 1)

    def encode(self, source: Tensor) -> list[Tensor]:
        padding_mask = create_additive_mask(source == self.pad_id).unsqueeze(1).unsqueeze(1)
        x = self.embed_with_positions(source, torch.arange(source.size(1), device=source.device))
        return self.run_encoder(x, padding_mask, padding_mask)
