"""The steps of a TarFlow's inverse. They always run both branches of the guidance."""

from functools import partial

import torch
from torch import Tensor

from ..likelihood.tarflow.inverse import BlockInverse, FlowInverse
from .programs import Entries, Example, create_examples, serialize_program

BRANCH_COUNT = 2


def serialize_inverse_steps(entries: Entries) -> dict[str, bytes]:
    entry, module = entries["sample"]
    flow, inverse = module.flow, module.inverse
    latent, label, guidance = create_examples(entry)
    block = inverse.blocks[0]

    def start_inverse(latent: Tensor, position_count: int = 0) -> tuple[Tensor, Tensor]:
        row_count = BRANCH_COUNT * latent.size(0)
        cache_shape = block.cache_count, row_count, block.head_count, position_count, block.head_dim
        return latent.view(-1, flow.patch_count, flow.patch_dim), latent.new_zeros(cache_shape)

    def denoise_patches(x: Tensor, label: Tensor) -> Tensor:
        return flow.unpatchify(x + module.noise_variance * module.score(x, label))

    x, caches = start_inverse(latent.tensor, position_count=5)
    patch, previous_patch = Example(x[:, 0]), Example(x[:, 1])
    index = Example(torch.tensor([5]), ())
    step_examples = patch, previous_patch, index, label, guidance, Example(caches, (1, 3))
    no_weights = torch.nn.Module()
    return {
        "inverse_start": serialize_program(no_weights, start_inverse, [latent]),
        "inverse_end": serialize_program(no_weights, flow.unpatchify, [Example(x)]),
        "inverse_denoise": serialize_program(module.score, denoise_patches, [Example(x), label]),
    } | {
        f"inverse_step{number}": serialize_program(
            block, partial(_invert_patch, inverse, block), step_examples
        )
        for number, block in enumerate(inverse.blocks)
    }


def _invert_patch(
    inverse: FlowInverse,
    block_inverse: BlockInverse,
    z: Tensor,
    previous_patch: Tensor,
    index: Tensor,
    label: Tensor,
    guidance: Tensor,
    caches: Tensor,
) -> tuple[Tensor, Tensor]:
    """Run one iteration of `BlockInverse.forward`, and return the patch and the new caches."""
    block = block_inverse.block
    labels = torch.cat([label, torch.full_like(label, inverse.no_label)])
    scale = torch.full_like(z[:, 0], inverse.attention_scale)
    scales = torch.cat([scale, scale.masked_fill(label < 0, inverse.reference_attention_scale)])
    states = block.input_projection(previous_patch) + block.position_embedding[index]
    states = states.repeat(BRANCH_COUNT, 1) + block.label_embedding(labels + 1)
    new_caches = []
    for layer, keys, values in zip(block_inverse.layers, caches[::2], caches[1::2], strict=True):
        states, keys, values = layer(states, keys, values, scales.view(-1, 1, 1, 1))
        new_caches += [keys, values]
    batch_size = label.size(0)  # len() would fix it at the example's
    shift, log_scale = (
        torch.lerp(outputs[:batch_size], outputs[batch_size:], -guidance)
        for outputs in block.compute_affine_parameters(states)
    )
    log_scale = log_scale.clamp(-block.max_log_scale, block.max_log_scale)
    return z * log_scale.exp() + shift, torch.stack(new_caches)
