"""The inverse of a TarFlow: one patch at a time, with cached keys and values, and guidance.

Shapes use N for the batch, T for the patches and D for the values of one patch. A guided batch
runs as B = 2 branches, the model and the reference that it is extrapolated away from. Else B = 1.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.layers import LayerList
from zoo.networks.likelihood.tarflow import (
    MAX_LOG_SCALE,
    CausalTransformerLayer,
    TarFlow,
    TarFlowBlock,
)
from zoo.tasks.pixelcnn import NO_LABEL


class CachedLayer(nn.Module):
    """Applies `layer` to the newest patch only."""

    def __init__(self, layer: CausalTransformerLayer) -> None:
        super().__init__()
        self.layer = layer

    def forward(
        self, x: Tensor, keys: Tensor, values: Tensor, attention_scale: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the new states `x` (B * N, width), and both caches with one more position.

        `keys` and `values` are (B * N, heads, positions, head_dim).
        """
        layer = self.layer
        qkv = layer.qkv_projection(layer.attention_norm(x))
        qkv = qkv.view(-1, 3 * layer.head_count, 1, layer.head_dim)
        query, key, value = qkv.split([layer.head_count, layer.head_count, layer.head_count], 1)
        keys, values = torch.cat([keys, key], 2), torch.cat([values, value], 2)
        context = (attention_scale * (query @ keys.transpose(2, 3))).softmax(3) @ values
        x = x + layer.output_projection(context.view(-1, layer.head_count * layer.head_dim))
        x = x + layer.down_projection(F.gelu(layer.up_projection(layer.mlp_norm(x))))
        return x, keys, values


class BlockInverse(nn.Module):
    """Inverts `block` in T sequential steps."""

    def __init__(self, block: TarFlowBlock) -> None:
        super().__init__()
        self.block = block
        self.layers: LayerList = nn.ModuleList(map(CachedLayer, block.layers))
        self.cache_count = 2 * len(block.layers)
        self.head_count, self.head_dim = block.layers[0].head_count, block.layers[0].head_dim
        self.max_log_scale = MAX_LOG_SCALE

    def forward(
        self, z: Tensor, labels: Tensor, branch_weights: Tensor, attention_scale: Tensor
    ) -> Tensor:
        """Map `z` (N, T, D) to x (N, T, D).

        Args:
            z: The block's output.
            labels: (B, N), the label of each branch.
            branch_weights: (B, 1, 1), which combine the branches' shifts and log-scales.
            attention_scale: (B * N, 1, 1, 1), the factor of the attention logits.
        """
        block = self.block
        label_embeddings = block.label_embedding(labels + 1)
        by_branch = [labels.size(0), z.size(0), z.size(2)]
        row_count = attention_scale.size(0)
        caches = z.new_zeros([self.cache_count, row_count, self.head_count, 0, self.head_dim])
        patch, patches = torch.zeros_like(z[:, 0]), z[:, :0]
        for index in range(z.size(1)):
            states = block.input_projection(patch) + block.position_embedding[index]
            states = (states + label_embeddings).view(-1, self.head_count * self.head_dim)
            new_caches: list[Tensor] = []
            for layer_index, layer in enumerate(self.layers):
                keys, values = caches[2 * layer_index], caches[2 * layer_index + 1]
                states, keys, values = layer(states, keys, values, attention_scale)
                new_caches.append(keys)
                new_caches.append(values)
            caches = torch.stack(new_caches)
            shift, log_scale = block.compute_affine_parameters(states)
            shift = (branch_weights * shift.reshape(by_branch)).sum(0)
            log_scale = (branch_weights * log_scale.reshape(by_branch)).sum(0)
            scale = log_scale.clamp(-self.max_log_scale, self.max_log_scale).exp()
            patch = z[:, index] * scale + shift
            patches = torch.cat([patches, patch.unsqueeze(1)], 1)
        return patches


class FlowInverse(nn.Module):
    """Inverts `flow`, exactly at guidance 0.

    The reference branch of a labelled image has no label. That of an unlabelled image divides its
    attention logits by `attention_temperature`, as in the paper.
    """

    def __init__(self, flow: TarFlow, attention_temperature: float) -> None:
        super().__init__()
        self.blocks: LayerList = nn.ModuleList(map(BlockInverse, reversed(flow.blocks)))
        self.attention_scale = flow.blocks[0].layers[0].head_dim ** -0.5
        self.reference_attention_scale = self.attention_scale / attention_temperature
        self.no_label = NO_LABEL

    def forward(self, latent: Tensor, label: Tensor, guidance: Tensor) -> Tensor:
        """Return (N, blocks, T, D): `latent` (N, T, D) after each inverse block.

        Each is in the order in which that block generated its patches. The last is the image.
        """
        branch_count = 1 + int((guidance > 0).long())
        labels = torch.stack([label, torch.full_like(label, self.no_label)])[:branch_count]
        branch_weights = torch.stack([1 + guidance, -guidance])[:branch_count].view(-1, 1, 1)
        scale = torch.full_like(latent[:, 0, 0], self.attention_scale)
        reference_scale = scale.masked_fill(label < 0, self.reference_attention_scale)
        attention_scale = torch.stack([scale, reference_scale])[:branch_count].view(-1, 1, 1, 1)
        x = latent
        block_outputs: list[Tensor] = []
        for block in self.blocks:
            x = block(x.flip(1), labels, branch_weights, attention_scale)
            block_outputs.append(x)
        return torch.stack(block_outputs, 1)
