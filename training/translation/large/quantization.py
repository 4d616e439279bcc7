"""Converting a trained T5 to int8. Its outlier channels rule out one scale for each tensor."""

import copy
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from zoo.networks.layers import QuantStub
from zoo.networks.translation.t5 import T5
from zoo.networks.translation.transformer import CrossAttention, SelfAttention

from ...export.quantization import (
    Int8Embedding,
    Int8Linear,
    collect_activation_statistics,
    compute_smoothing_scales,
)
from ..loss import trim_padding

# About 5.7 and 5.9 bits a weight once deflated. Finer steps enlarge model.pt, for little gain.
LINEAR_RMS_LEVEL, EMBEDDING_RMS_LEVEL = 12, 14
CALIBRATION_BATCH_SIZE = 16

type ChannelStatistics = dict[nn.Module, Tensor]
"""The root mean square of each input channel, by layer."""


class QuantizedT5(T5):
    """A `T5` whose matrices `quantize_t5` has replaced with int8 layers."""

    if TYPE_CHECKING:  # TorchScript rejects a module type as an annotation
        embedding: Int8Embedding  # type: ignore[assignment]

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        return self.embedding.project(self.final_norm(hidden_states))


@torch.no_grad()
def quantize_t5(network: T5, source: Tensor, target: Tensor) -> QuantizedT5:
    """Return an int8 copy of `network`, calibrated on the ids `source` (N, S) and `target` (N, T).

    The copy has only buffers, so the exporter rounds nothing further.
    """
    network = copy.deepcopy(network).requires_grad_(False)
    input_rms = measure_input_rms(network, source, target)
    smooth_channels(network, input_rms)
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear):
            is_after_relu = name.endswith("feed_forward.3")
            layer = Int8Linear(module.weight, LINEAR_RMS_LEVEL, is_input_signed=not is_after_relu)
            network.set_submodule(name, layer)
    weight = network.embedding.weight
    scales = compute_smoothing_scales(input_rms[network.logits_quant], weight)
    network.set_submodule("embedding", Int8Embedding(weight, EMBEDDING_RMS_LEVEL, scales))
    for module in network.modules():
        for name, parameter in list(module.named_parameters(recurse=False)):
            delattr(module, name)
            module.register_buffer(name, parameter.detach())
    network.__class__ = QuantizedT5
    assert isinstance(network, QuantizedT5)
    return network


def measure_input_rms(network: T5, source: Tensor, target: Tensor) -> ChannelStatistics:
    """Measure the input of every matmul of `network`, under teacher forcing."""

    def run_calibration() -> None:
        by_length = target.count_nonzero(1).argsort(stable=True)  # so that few tokens are padding
        for rows in by_length.split(CALIBRATION_BATCH_SIZE):
            memory = network.encode(trim_padding(source[rows]))
            network.compute_logits(network(memory, trim_padding(target[rows]))[0])

    mean_squares = collect_activation_statistics(
        [module for module in network.modules() if isinstance(module, nn.Linear | QuantStub)],
        lambda inputs, _: inputs.square().mean((0, 1)),
        run_calibration,
    )
    batch_count = -(-len(source) // CALIBRATION_BATCH_SIZE)
    return {
        module: values.view(batch_count, -1).mean(0).sqrt()
        for module, values in mean_squares.items()
    }


@torch.no_grad()
def smooth_channels(network: T5, input_rms: ChannelStatistics) -> None:
    """Rescale the input channels of each `nn.Linear` in place, without changing the function.

    The inverse scales go into what produces those channels: a norm's gain, the value projection,
    or the rows before a ReLU.
    """

    def smooth_inputs(producer: Tensor, *consumers: nn.Linear) -> None:
        weight = torch.cat([consumer.weight for consumer in consumers])
        scales = compute_smoothing_scales(input_rms[consumers[0]], weight)
        for consumer in consumers:
            consumer.weight.mul_(scales)
        producer.div_(scales if producer.ndim == 1 else scales.unsqueeze(1))

    kv_projections = [layer.cross_attention.kv_projection for layer in network.decoder]
    smooth_inputs(network.encoder_norm.weight, *kv_projections)
    for module in network.modules():
        if isinstance(module, SelfAttention):
            projection = value_projection = module.qkv_projection
        elif isinstance(module, CrossAttention):
            projection, value_projection = module.query_projection, module.kv_projection
        else:
            continue
        smooth_inputs(module.norm.weight, projection)
        value_rows = value_projection.weight[-network.embedding_dim :]
        smooth_inputs(value_rows, module.attention.output_projection)
    for layer in (*network.encoder, *network.decoder):
        norm, up_projection, _, down_projection = layer.feed_forward
        smooth_inputs(norm.weight, up_projection)
        smooth_inputs(up_projection.weight, down_projection)
