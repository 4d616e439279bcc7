"""The encoder-decoder interface that the training loss and beam search use."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.text.tokens import BOS_ID, PAD_ID

from ..layers import QuantStub
from ..state_dict import rename_state_dict_keys

# Attribute names in the bundled model.pt files, and the attributes that they load into.
STORED_ATTRIBUTE_NAMES = {
    "last_norm": "final_norm",
    "own": "self_attention",
    "source": "cross_attention",
    "heads": "attention",
    "project": "qkv_projection",
    "query": "query_projection",
    "key_and_value": "kv_projection",
    "output": "output_projection",
    "narrow": "output_projection",
    "note": "annotation_projection",
    "blend": "context_projection",
}


class EncoderDecoder(nn.Module):
    """Base class with one embedding matrix, tied across source, target and output projection.

    Shapes use N for the batch, S for source tokens, T for target tokens and K for the beam width.
    Token sequences end with EOS and are right-padded with PAD. Subclasses must be scriptable.

    Args:
        vocab_size: number of token ids, shared by both languages.
        embedding_dim: size of the token embeddings and of the decoder's hidden states.
    """

    def __init__(self, vocab_size: int, embedding_dim: int) -> None:
        super().__init__()
        # TorchScript cannot read module-level constants.
        self.pad_id, self.bos_id, self.embedding_dim = PAD_ID, BOS_ID, embedding_dim
        self.embedding = nn.Embedding(vocab_size, embedding_dim)
        nn.init.normal_(self.embedding.weight, std=embedding_dim**-0.5)
        self.final_norm, self.logits_quant = nn.LayerNorm(embedding_dim), QuantStub()

    def encode(self, source: Tensor) -> list[Tensor]:
        """Encode `source` ids (N, S) into the memory: every tensor that the decoder reads."""
        raise NotImplementedError

    def forward(self, memory: list[Tensor], target: Tensor) -> tuple[Tensor, Tensor]:
        """Decode `target` ids (N, T) with teacher forcing.

        Returns:
            The hidden states that predict each target token (N, T, embedding_dim), and the
            attention weights over the source (N, T, S), or (N, T, 0) without attention.
        """
        raise NotImplementedError

    def init_decoder_state(self, memory: list[Tensor], beam_width: int) -> tuple[Tensor, Tensor]:
        """Return the initial `hypothesis_state` and `kv_cache` for `decode_step`."""
        raise NotImplementedError

    def decode_step(
        self,
        memory: list[Tensor],
        beam_width: int,
        previous_tokens: Tensor,
        position: Tensor,
        hypothesis_state: Tensor,
        kv_cache: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Decode one token for every hypothesis.

        Args:
            memory: the output of `encode`.
            beam_width: K.
            previous_tokens: the last id of each hypothesis, (N, K).
            position: the index of the token to predict, (1,).
            hypothesis_state: (N, K, size). Beam search reorders it along with the hypotheses.
            kv_cache: state that the hypotheses of a sentence share. It is never reordered.

        Returns:
            The hidden states (N, K, embedding_dim), and the next `hypothesis_state` and `kv_cache`.
        """
        raise NotImplementedError

    def embed(self, tokens: Tensor) -> Tensor:
        """Map ids (...) to embeddings (..., embedding_dim), scaled to unit initial variance."""
        return self.embedding(tokens) * math.sqrt(self.embedding_dim)

    def shift_right(self, target: Tensor) -> Tensor:
        """Return the decoder's inputs (N, T): BOS, then `target` without its last column."""
        return torch.cat([torch.full_like(target[:, :1], self.bos_id), target], 1)[:, :-1]

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        """Project `hidden_states` (..., embedding_dim) to logits (..., vocab_size)."""
        return F.linear(self.logits_quant(self.final_norm(hidden_states)), self.embedding.weight)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        rename_state_dict_keys(state_dict, prefix, STORED_ATTRIBUTE_NAMES)
        super()._load_from_state_dict(state_dict, prefix, *args)
