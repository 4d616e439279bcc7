"""The deep LSTMs of Sutskever, Vinyals and Le, "Sequence to Sequence Learning" (2014).

The attention variant is the global model of Luong, Pham and Manning (2015), without input feeding.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import LayerList, QuantStub
from .attention import compute_attention, create_additive_mask
from .base import EncoderDecoder


class LSTMLayer(nn.Module):
    """One LSTM layer without trainable biases.

    A zero input maps a zero state to a zero state, so left padding needs no packed sequences.
    A state is the hidden state and the cell state, concatenated: (..., 2 * hidden_size).
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.lstm: Any = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.input_quant, self.hidden_quant = QuantStub(), QuantStub()
        for bias in map(self.lstm.get_parameter, ("bias_ih_l0", "bias_hh_l0")):
            nn.init.zeros_(bias.requires_grad_(False))
        nn.init.ones_(bias[hidden_size : 2 * hidden_size])  # the forget gate's bias is fixed at 1

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Run `x` (N, T, input_size) through the fused kernel. Return outputs and final state."""
        hidden, cell = state.unsqueeze(0).split([self.hidden_size, self.hidden_size], 2)
        outputs, (hidden, cell) = self.lstm(x, (hidden.contiguous(), cell.contiguous()))
        return outputs, torch.cat([hidden[0], cell[0]], 1)

    def forward_step(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Advance by one token `x` (N, K, input_size), with matmuls that can be quantized."""
        size = self.hidden_size
        hidden, cell = state.split([size, size], 2)
        gates = F.linear(self.input_quant(x), self.lstm.weight_ih_l0)
        gates = gates + F.linear(self.hidden_quant(hidden), self.lstm.weight_hh_l0)
        input_gate, forget_gate, cell_gate, output_gate = gates.split([size, size, size, size], 2)
        cell = (forget_gate + 1).sigmoid() * cell + input_gate.sigmoid() * cell_gate.tanh()
        hidden = output_gate.sigmoid() * cell.tanh()
        return hidden, torch.cat([hidden, cell], 2)


class LSTMSeq2Seq(EncoderDecoder):
    """An LSTM encoder-decoder whose only memory is the encoder's final state.

    Args:
        vocab_size: number of token ids.
        embedding_dim: size of the token embeddings.
        hidden_size: units in each LSTM layer.
        layer_count: layers in the encoder, and in the decoder.
        reverse: whether the encoder reads the source in reverse order.
    """

    def __init__(
        self, vocab_size: int, embedding_dim: int, hidden_size: int, layer_count: int, reverse: bool
    ) -> None:
        super().__init__(vocab_size, embedding_dim)
        self.reverse, self.hidden_size = reverse, hidden_size
        input_sizes = [embedding_dim] + [hidden_size] * (layer_count - 1)
        self.encoder: LayerList = nn.ModuleList(
            LSTMLayer(size, hidden_size) for size in input_sizes
        )
        self.decoder: LayerList = nn.ModuleList(
            LSTMLayer(size, hidden_size) for size in input_sizes
        )
        self.output_projection = nn.Linear(hidden_size, embedding_dim, bias=False)

    def get_input_order(self, source: Tensor) -> Tensor:
        """Return indices (N, S) into `source`: padding, the tokens (reversed or not), then EOS."""
        length = (source != self.pad_id).long().sum(1, keepdim=True)
        steps_left = source.size(1) - 1 - torch.arange(source.size(1), device=source.device)
        index = steps_left - 1 if self.reverse else length - 1 - steps_left
        index = torch.where(steps_left == 0, length - 1, index)
        return torch.where(steps_left < length, index, steps_left).clamp(min=0)

    def run_encoder(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Run the encoder on `source` ids (N, S).

        Returns:
            The context vector (N, layer_count * 2 * hidden_size), and in input order the
            embeddings (N, S, embedding_dim) and the top layer's outputs (N, S, hidden_size).
        """
        tokens = source.gather(1, self.get_input_order(source))
        embeddings = self.embed(tokens) * (tokens != self.pad_id).to(torch.float32).unsqueeze(2)
        zero_state = torch.zeros([source.size(0), 2 * self.hidden_size], device=source.device)
        x = embeddings
        final_states: list[Tensor] = []
        for layer in self.encoder:
            x, state = layer(x, zero_state)
            final_states.append(state)
        return torch.cat(final_states, 1), embeddings, x

    def encode(self, source: Tensor) -> list[Tensor]:
        """Return the context vector as the only memory."""
        return [self.run_encoder(source)[0]]

    def apply_attention(self, memory: list[Tensor], outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Project the decoder's `outputs`. There is no attention, so its weights are (N, T, 0)."""
        return self.output_projection(outputs), outputs[:, :, :0]

    def forward(self, memory: list[Tensor], target: Tensor) -> tuple[Tensor, Tensor]:
        x, state_size = self.embed(self.shift_right(target)), 2 * self.hidden_size
        # Each decoder layer starts from the final state of the same encoder layer.
        for i, layer in enumerate(self.decoder):
            x, _ = layer(x, memory[0][:, i * state_size : (i + 1) * state_size])
        return self.apply_attention(memory, x)

    def init_decoder_state(self, memory: list[Tensor], beam_width: int) -> tuple[Tensor, Tensor]:
        """Start every hypothesis from the context vector. The KV cache is an unused placeholder."""
        return memory[0].unsqueeze(1).expand(-1, beam_width, -1), torch.zeros([1])

    def decode_step(
        self,
        memory: list[Tensor],
        beam_width: int,
        previous_tokens: Tensor,
        position: Tensor,
        hypothesis_state: Tensor,
        kv_cache: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        x, state_size = self.embed(previous_tokens), 2 * self.hidden_size
        states: list[Tensor] = []
        for i, layer in enumerate(self.decoder):
            state = hypothesis_state[:, :, i * state_size : (i + 1) * state_size]
            x, state = layer.forward_step(x, state)
            states.append(state)
        return self.apply_attention(memory, x)[0], torch.cat(states, 2), kv_cache


class AttentionLSTMSeq2Seq(LSTMSeq2Seq):
    """`LSTMSeq2Seq` with single-head attention over the encoder's annotations."""

    def __init__(
        self, vocab_size: int, embedding_dim: int, hidden_size: int, layer_count: int, reverse: bool
    ) -> None:
        super().__init__(vocab_size, embedding_dim, hidden_size, layer_count, reverse)
        self.annotation_projection = nn.Linear(hidden_size, embedding_dim, bias=False)
        self.query_projection = nn.Linear(hidden_size, embedding_dim, bias=False)
        self.context_projection = nn.Linear(hidden_size + embedding_dim, hidden_size, bias=False)

    def encode(self, source: Tensor) -> list[Tensor]:
        """Return the context vector, annotations (N, 1, S, embedding_dim) and a padding mask."""
        context_vector, embeddings, outputs = self.run_encoder(source)
        source_order = self.get_input_order(source).argsort(1).unsqueeze(2)
        source_order = source_order.expand(-1, -1, self.embedding_dim)
        annotations = (embeddings + 4 * self.annotation_projection(outputs)).gather(1, source_order)
        padding_mask = create_additive_mask(source == self.pad_id).unsqueeze(1).unsqueeze(1)
        return [context_vector, annotations.unsqueeze(1), padding_mask]

    def apply_attention(self, memory: list[Tensor], outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Attend from the decoder's `outputs` (N, T, hidden_size) to the source annotations."""
        annotations, padding_mask = memory[1], memory[2]
        queries = self.query_projection(outputs).unsqueeze(1)  # one head
        context, weights = compute_attention(
            queries, annotations, annotations, padding_mask, self.embedding_dim
        )
        attentional_state = self.context_projection(torch.cat([outputs, context[:, 0]], 2)).tanh()
        return self.output_projection(attentional_state), weights[:, 0]
