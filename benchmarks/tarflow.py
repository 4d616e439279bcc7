"""python -m benchmarks.tarflow

Times TarFlow sampling through `zoo`, against the same weights in eager PyTorch, with a
preallocated cache of keys and values, fused attention, and denoising by autograd. Both guide by
the label, with the two branches in one batch. Their images must agree.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

import zoo
from training.reporting.markdown import format_markdown_table
from zoo import tasks
from zoo.array_types import Pixels
from zoo.networks.likelihood.tarflow import HEAD_DIM, MAX_LOG_SCALE, TarFlow, TarFlowBlock
from zoo.tasks.pixelcnn import NO_LABEL
from zoo.tasks.tarflow import convert_to_pixels

from .measurement import format_milliseconds, measure_median_seconds

BATCH_SIZES = (1, 16)
ROUND_COUNT = 9  # the samplers alternate, so that a change in CPU speed affects both
LABEL, GUIDANCE = 3, 1.0
HEADERS = ("Model", "Batch size", "`sample` (ms)", "Cached eager (ms)", "Speedup")


@torch.inference_mode()
def invert_block(block: TarFlowBlock, z: Tensor, labels: Tensor) -> Tensor:
    """Invert `block` at `z` (N, T, D). `labels` (2 * N,) ends with the unconditional branch."""
    head_count, patch_count = block.layers[0].head_count, z.size(1)
    caches = torch.empty(len(block.layers), 2, len(labels), head_count, patch_count, HEAD_DIM)
    conditioning = block.position_embedding[:, None] + block.label_embedding(labels + 1)
    x, patch = torch.empty_like(z), torch.zeros_like(z[:, 0])
    for index in range(patch_count):
        states = block.input_projection(patch).repeat(2, 1) + conditioning[index]
        for layer, cache in zip(block.layers, caches, strict=True):
            qkv = layer.qkv_projection(layer.attention_norm(states))
            qkv = qkv.view(-1, 3, head_count, HEAD_DIM).transpose(0, 1)
            cache[:, :, :, index] = qkv[1:]
            keys, values = cache[:, :, :, : index + 1]
            context = F.scaled_dot_product_attention(qkv[0].unsqueeze(2), keys, values)
            states = states + layer.output_projection(context.flatten(1))
            hidden = F.gelu(layer.up_projection(layer.mlp_norm(states)))
            states = states + layer.down_projection(hidden)
        shift, log_scale = (
            torch.lerp(parameter[: len(z)], parameter[len(z) :], -GUIDANCE)
            for parameter in block.compute_affine_parameters(states)
        )
        patch = z[:, index] * log_scale.clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp() + shift
        x[:, index] = patch
    return x


def sample_eagerly(network: TarFlow, latent: Tensor, noise_std: float) -> Pixels:
    label = torch.full((len(latent),), LABEL)
    labels = torch.cat([label, torch.full_like(label, NO_LABEL)])
    x = latent.view(len(latent), network.patch_count, network.patch_dim)
    for block in reversed(network.blocks):
        x = invert_block(block, x.flip(1), labels)
    images = network.unpatchify(x).clone().requires_grad_()
    [score] = torch.autograd.grad(network(images, label)[1].sum(), images)
    return convert_to_pixels((images.detach() + noise_std**2 * score).numpy())


def benchmark_model(name: str) -> Iterator[list[object]]:
    model, network = zoo.load(name, task=tasks.TarFlow), zoo.load_network(name)
    assert isinstance(network, TarFlow)
    network.eval().requires_grad_(False)
    noise_std = float(model.card.training.settings["noise_std"] or 0)
    for batch_size in BATCH_SIZES:
        latent = torch.from_numpy(model.sample_latent(batch_size, seed=0))
        samplers = (
            partial(model.sample, batch_size, seed=0, label=LABEL, guidance=GUIDANCE),
            partial(sample_eagerly, network, latent, noise_std),
        )
        actual, expected = (sampler().astype(int) for sampler in samplers)
        np.testing.assert_allclose(actual, expected, atol=1)
        rounds = [list(map(measure_median_seconds, samplers)) for _ in range(ROUND_COUNT)]
        seconds, eager_seconds = np.median(rounds, axis=0)
        yield [
            f"`{name}`",
            batch_size,
            format_milliseconds(seconds),
            format_milliseconds(eager_seconds),
            f"{eager_seconds / seconds:.1f}",
        ]


def main() -> None:
    rows = [row for name in zoo.list_models("tarflow-*") for row in benchmark_model(name)]
    print(format_markdown_table(HEADERS, rows))


if __name__ == "__main__":
    main()
