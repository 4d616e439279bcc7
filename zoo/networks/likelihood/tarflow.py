"""TarFlow: Zhai et al., "Normalizing Flows are Capable Generative Models" (2025).

Each block is an autoregressive affine flow over image patches, conditioned by a causal
Transformer. Shapes use N for the batch, T for the patches and D for the values of one patch.
A label is a class index, or -1 for none.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import LayerList
from .gaussian import compute_gaussian_log_prob

HEAD_DIM = 32
MAX_LOG_SCALE = 3.0


class CausalTransformerLayer(nn.Module):
    """Pre-norm causal self-attention and a GELU MLP, on states (N, T, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_count, self.head_dim = width // HEAD_DIM, HEAD_DIM
        self.attention_norm = nn.LayerNorm(width)
        self.qkv_projection = nn.Linear(width, 3 * width, bias=False)
        self.output_projection = nn.Linear(width, width, bias=False)
        self.mlp_norm = nn.LayerNorm(width)
        self.up_projection = nn.Linear(width, 4 * width, bias=False)
        self.down_projection = nn.Linear(4 * width, width, bias=False)
        nn.init.zeros_(self.output_projection.weight)
        nn.init.zeros_(self.down_projection.weight)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv_projection(self.attention_norm(x))
        qkv = qkv.view(x.size(0), -1, 3, self.head_count, self.head_dim).permute(2, 0, 3, 1, 4)
        queries, keys, values = qkv.unbind(0)
        context = F.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        x = x + self.output_projection(context.transpose(1, 2).reshape_as(x))
        return x + self.down_projection(F.gelu(self.up_projection(self.mlp_norm(x))))


class TarFlowBlock(nn.Module):
    """Shifts and scales each patch by functions of the patches before it, and of the label."""

    def __init__(
        self, patch_count: int, patch_dim: int, class_count: int, width: int, layer_count: int
    ) -> None:
        super().__init__()
        self.patch_dim, self.max_log_scale = patch_dim, MAX_LOG_SCALE
        self.input_projection = nn.Linear(patch_dim, width, bias=False)
        self.position_embedding = nn.Parameter(0.1 * torch.randn(patch_count, width))
        self.label_embedding = nn.Embedding(class_count + 1, width)
        nn.init.normal_(self.label_embedding.weight, std=0.1)
        self.layers: LayerList = nn.Sequential(
            *(CausalTransformerLayer(width) for _ in range(layer_count))
        )
        self.final_norm = nn.LayerNorm(width)
        self.affine_head = nn.Linear(width, 2 * patch_dim)
        for parameter in self.affine_head.parameters():
            nn.init.zeros_(parameter)  # start as the identity

    def embed_patches(self, x: Tensor, label: Tensor) -> Tensor:
        """Map patches `x` (N, T, D) to states (N, T, width). State t reads patch t - 1."""
        previous_patches = F.pad(x[:, :-1], (0, 0, 1, 0))
        conditioning = self.position_embedding + self.label_embedding(label + 1).unsqueeze(1)
        return self.input_projection(previous_patches) + conditioning

    def compute_affine_parameters(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Map `states` (..., width) to the shift and the log-scale (..., D), which is bounded."""
        outputs = self.affine_head(self.final_norm(states)).type_as(states)
        shift, unbounded_log_scale = outputs.split([self.patch_dim, self.patch_dim], -1)
        return shift, self.max_log_scale * (unbounded_log_scale / self.max_log_scale).tanh()

    def forward(self, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        """Return z (N, T, D) and log |det dz/dx| (N,). The Jacobian is triangular."""
        states = self.layers(self.embed_patches(x, label))
        shift, log_scale = self.compute_affine_parameters(states)
        return (x - shift) * (-log_scale).exp(), -log_scale.flatten(1).sum(1)


class TarFlow(nn.Module):
    """A stack of blocks that read the patches in alternating order.

    Args:
        image_shape: (H, W) for grayscale or (H, W, C), with H equal to W.
        patch_size: height and width of a patch, in pixels. It divides H.
        class_count: number of labels.
        width: size of the Transformers' residual stream, a multiple of `HEAD_DIM`.
        block_count: autoregressive blocks.
        layer_count: Transformer layers in each block.
    """

    def __init__(
        self,
        image_shape: tuple[int, ...],
        patch_size: int,
        class_count: int,
        width: int,
        block_count: int,
        layer_count: int,
    ) -> None:
        super().__init__()
        self.image_shape, self.patch_size = list(image_shape), patch_size
        self.grid_size = image_shape[0] // patch_size
        self.row_dim = patch_size * (image_shape[2] if len(image_shape) == 3 else 1)
        self.patch_count, self.patch_dim = self.grid_size**2, patch_size * self.row_dim
        self.blocks: LayerList = nn.ModuleList(
            TarFlowBlock(self.patch_count, self.patch_dim, class_count, width, layer_count)
            for _ in range(block_count)
        )

    def patchify(self, images: Tensor) -> Tensor:
        """Reshape `images` (N, *image_shape) to patches (N, T, D), in raster order."""
        grid = images.reshape(-1, self.grid_size, self.patch_size, self.grid_size, self.row_dim)
        return grid.transpose(2, 3).reshape(-1, self.patch_count, self.patch_dim)

    def unpatchify(self, patches: Tensor) -> Tensor:
        """Invert `patchify`."""
        grid = patches.reshape(-1, self.grid_size, self.grid_size, self.patch_size, self.row_dim)
        return grid.transpose(2, 3).reshape([-1] + self.image_shape)  # noqa: RUF005

    def forward(self, images: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        """Encode real-valued `images` (N, *image_shape), whose pixels are scaled to [-1, 1].

        Returns:
            The latent (N, T, D), and log p(image | label) (N,) in nats.
        """
        x = self.patchify(images)
        log_det = torch.zeros_like(x[:, 0, 0])
        for block in self.blocks:
            x, block_log_det = block(x, label)
            x, log_det = x.flip(1), log_det + block_log_det
        return x, compute_gaussian_log_prob(x) + log_det
