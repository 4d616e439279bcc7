"""Converts the project's Transformer or T5 to a CTranslate2 model with the same weights.

CTranslate2 has no type annotations, so its objects are `Any`.
"""

import copy
import tempfile
from typing import Any

import ctranslate2
import numpy as np
import torch
from ctranslate2.specs import TransformerSpec
from torch import nn

from zoo.networks.translation.t5 import MAX_DISTANCE, T5
from zoo.networks.translation.transformer import Transformer
from zoo.text.tokens import BOS_ID, EOS_ID, Tokenizer

MAX_POSITIONS = 512


def copy_sublayer_weights(spec: Any, norm: nn.Module, *linears: nn.Module) -> None:
    spec.layer_norm.gamma = norm.weight
    if isinstance(norm, nn.LayerNorm):
        spec.layer_norm.beta = norm.bias
    for index, linear in enumerate(linears):
        spec.linear[index].weight = linear.weight


def copy_layer_weights(spec: Any, layer: Any) -> None:
    """Copy an encoder or decoder `layer` into its CTranslate2 `spec`."""
    sublayer = layer.self_attention
    copy_sublayer_weights(
        spec.self_attention,
        sublayer.norm,
        sublayer.qkv_projection,
        sublayer.attention.output_projection,
    )
    if sublayer := getattr(layer, "cross_attention", None):
        copy_sublayer_weights(
            spec.attention,
            sublayer.norm,
            sublayer.query_projection,
            sublayer.kv_projection,
            sublayer.attention.output_projection,
        )
    norm, input_linear, _, output_linear = layer.feed_forward
    copy_sublayer_weights(spec.ffn, norm)
    spec.ffn.linear_0.weight, spec.ffn.linear_1.weight = input_linear.weight, output_linear.weight


def create_spec(network: Transformer | T5) -> Any:
    """Return a `TransformerSpec` with the architecture and the position weights of `network`."""
    layer_counts = len(network.encoder), len(network.decoder)
    is_t5 = isinstance(network, T5)
    spec = TransformerSpec.from_config(
        layer_counts, network.head_count, relative_attention_bias=is_t5, rms_norm=is_t5
    )
    if isinstance(network, T5):
        for stack_spec, bias in (
            (spec.encoder, network.encoder_position_bias),
            (spec.decoder, network.decoder_position_bias),
        ):
            for layer_spec in stack_spec.layer:
                layer_spec.self_attention.relative_attention_bias = bias.weight.T.contiguous()
                layer_spec.self_attention.relative_attention_max_distance = np.int32(MAX_DISTANCE)
    else:
        tokens, positions = torch.zeros(MAX_POSITIONS).long(), torch.arange(MAX_POSITIONS)
        encodings = network.embed_with_positions(tokens, positions) - network.embed(tokens)
        spec.encoder.position_encodings.encodings = encodings
        spec.decoder.position_encodings.encodings = encodings
    return spec


def convert_to_ctranslate2(
    network: Transformer | T5, tokenizer: Tokenizer, worker_count: int, thread_count: int
) -> Any:
    """Return an int8 `ctranslate2.Translator` with `thread_count` threads for each worker."""
    network = copy.deepcopy(network)  # `optimize` overwrites the tensors that it quantizes
    spec = create_spec(network)
    embeddings = network.embedding.weight
    spec.encoder.embeddings[0].weight = embeddings
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
    for stack_spec, layers, final_norm in (
        (spec.encoder, network.encoder, network.encoder_norm),
        (spec.decoder, network.decoder, network.final_norm),
    ):
        copy_sublayer_weights(stack_spec, final_norm)
        for layer_spec, layer in zip(stack_spec.layer, layers, strict=True):
            copy_layer_weights(layer_spec, layer)

    pieces = [tokenizer.id_to_piece(token_id) for token_id in range(len(embeddings))]
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.decoder_start_token, spec.config.eos_token = pieces[BOS_ID], pieces[EOS_ID]
    spec.validate()
    spec.optimize("int8")
    with tempfile.TemporaryDirectory() as directory:
        spec.save(directory)
        return ctranslate2.Translator(
            directory, compute_type="int8", intra_threads=thread_count, inter_threads=worker_count
        )
