"""The score of a TarFlow, d log p(x | label) / dx, by explicit backpropagation.

Neither TorchScript nor ONNX can export autograd. Each module here runs one stage forward, calls
its `successor` for the gradient of the stage's output, and returns the gradient of its input.
The call stack thus holds the activations. The linear layers must be `WeightOnlyInt8Linear`.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.likelihood.tarflow import (
    MAX_LOG_SCALE,
    CausalTransformerLayer,
    TarFlow,
    TarFlowBlock,
)

# A block or a layer whose `nn.Linear` attributes `quantize_network` has replaced.
type QuantizedModule = Any


def backpropagate_layer_norm(x: Tensor, weight: Tensor, eps: float, gradient: Tensor) -> Tensor:
    """Return the gradient of the input `x` of a LayerNorm, given the `gradient` of its output."""
    centered = x - x.mean(-1, keepdim=True)
    precision = 1 / ((centered * centered).mean(-1, keepdim=True) + eps)
    gradient = gradient * weight
    slope = (gradient * centered).mean(-1, keepdim=True) * precision
    return (gradient - gradient.mean(-1, keepdim=True) - slope * centered) * precision.sqrt()


def compute_gelu_derivative(x: Tensor) -> Tensor:
    scaled = x * math.sqrt(0.5)
    return 0.5 * scaled.erf() + 0.5 + scaled * (-0.5 * math.log(math.pi) - scaled * scaled).exp()


class GaussianScore(nn.Module):
    """The last stage: the standard normal base distribution."""

    def forward(self, x: Tensor, label: Tensor) -> Tensor:
        return -x


class AffineScore(nn.Module):
    """The affine transform of `block`, with its log-determinant."""

    def __init__(self, block: TarFlowBlock, successor: nn.Module) -> None:
        super().__init__()
        self.block: QuantizedModule = block
        self.successor, self.max_log_scale = successor, MAX_LOG_SCALE

    def forward(self, states: Tensor, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `states` (N, T, width) and, with those fixed, of `x`."""
        shift, log_scale = self.block.compute_affine_parameters(states)
        inverse_scale = (-log_scale).exp()
        z = (x - shift) * inverse_scale
        z_gradient = self.successor(z.flip(1), label).flip(1)

        x_gradient = z_gradient * inverse_scale
        tanh = log_scale / self.max_log_scale
        log_scale_gradient = (z_gradient * z + 1) * (tanh * tanh - 1)
        gradient = torch.cat([-x_gradient, log_scale_gradient], 2)
        gradient = self.block.affine_head.compute_input_gradient(gradient)
        norm = self.block.final_norm
        return backpropagate_layer_norm(states, norm.weight, norm.eps, gradient), x_gradient


class LayerScore(nn.Module):
    """One Transformer `layer`, on `patch_count` patches."""

    def __init__(
        self, layer: CausalTransformerLayer, patch_count: int, successor: nn.Module
    ) -> None:
        super().__init__()
        self.layer: QuantizedModule = layer
        self.patch_count, self.successor = patch_count, successor
        self.attention_scale = layer.head_dim**-0.5

    def forward(self, states: Tensor, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `states` (N, T, width) and, with those fixed, of `x`."""
        layer = self.layer
        qkv = self.split_heads(layer.qkv_projection(layer.attention_norm(states)), 3)
        queries, keys, values = qkv.split([layer.head_count, layer.head_count, layer.head_count], 1)
        mask = states.new_full([self.patch_count, self.patch_count], -1e9).triu(1)
        attention = (self.attention_scale * (queries @ keys.transpose(2, 3)) + mask).softmax(3)
        attended = states + layer.output_projection(self.merge_heads(attention @ values, 1))
        hidden = layer.up_projection(layer.mlp_norm(attended))
        outputs = attended + layer.down_projection(F.gelu(hidden))
        gradient, x_gradient = self.successor(outputs, x, label)

        hidden_gradient = layer.down_projection.compute_input_gradient(gradient)
        hidden_gradient = hidden_gradient * compute_gelu_derivative(hidden)
        mlp_gradient = layer.up_projection.compute_input_gradient(hidden_gradient)
        gradient = gradient + backpropagate_layer_norm(
            attended, layer.mlp_norm.weight, layer.mlp_norm.eps, mlp_gradient
        )

        context_gradient = layer.output_projection.compute_input_gradient(gradient)
        context_gradient = self.split_heads(context_gradient, 1)
        weighted = attention * (context_gradient @ values.transpose(2, 3))
        logit_gradient = weighted - attention * weighted.sum(3, keepdim=True)
        qkv_gradients = [
            self.attention_scale * (logit_gradient @ keys),
            self.attention_scale * (logit_gradient.transpose(2, 3) @ queries),
            attention.transpose(2, 3) @ context_gradient,
        ]
        qkv_gradient = self.merge_heads(torch.cat(qkv_gradients, 1), 3)
        attention_gradient = layer.qkv_projection.compute_input_gradient(qkv_gradient)
        gradient = gradient + backpropagate_layer_norm(
            states, layer.attention_norm.weight, layer.attention_norm.eps, attention_gradient
        )
        return gradient, x_gradient

    def split_heads(self, x: Tensor, group_count: int) -> Tensor:
        """Reshape (N, T, `group_count` * width) to (N, `group_count` * heads, T, head_dim)."""
        head_count = group_count * self.layer.head_count
        return x.view(-1, self.patch_count, head_count, self.layer.head_dim).transpose(1, 2)

    def merge_heads(self, x: Tensor, group_count: int) -> Tensor:
        """Invert `split_heads`."""
        width = group_count * self.layer.head_count * self.layer.head_dim
        return x.transpose(1, 2).reshape(-1, self.patch_count, width)


class BlockScore(nn.Module):
    """The input embedding of `block`, followed by its other stages and by `successor`."""

    def __init__(self, block: TarFlowBlock, successor: nn.Module) -> None:
        super().__init__()
        self.block: QuantizedModule = block
        stage: nn.Module = AffineScore(block, successor)
        for layer in reversed(block.layers):
            stage = LayerScore(layer, len(block.position_embedding), stage)
        self.successor = stage

    def forward(self, x: Tensor, label: Tensor) -> Tensor:
        """Return the gradient of the patches `x` (N, T, D)."""
        gradient, x_gradient = self.successor(self.block.embed_patches(x, label), x, label)
        previous_patch_gradient = self.block.input_projection.compute_input_gradient(gradient)
        return x_gradient + F.pad(previous_patch_gradient[:, 1:], (0, 0, 0, 1))


def build_score_module(flow: TarFlow) -> nn.Module:
    """Return a module from patches (N, T, D) and labels (N,) to the score (N, T, D) of `flow`."""
    stage: nn.Module = GaussianScore()
    for block in reversed(flow.blocks):
        stage = BlockScore(block, stage)
    return stage
