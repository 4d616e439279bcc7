"""Measures which pixels each prediction depends on, by perturbing one pixel at a time."""

import torch
from torch import Tensor

from zoo.networks.likelihood.pixelcnn.gated import GatedPixelCNN
from zoo.networks.likelihood.pixelcnn.masked import MaskedPixelCNN
from zoo.tasks.pixelcnn import NO_DEPENDENCY, NO_LABEL, RECEPTIVE_FIELD_FILE

from ...engine import RandomStream, create_generator
from ...export.files import encode_npz

BATCH_SIZE = 16


@torch.no_grad()
def measure_receptive_field(
    network: MaskedPixelCNN | GatedPixelCNN, image_shape: tuple[int, ...]
) -> Tensor:
    """Return a uint8 matrix (H * W, H * W) for images of `image_shape`.

    Element [i, j] is the first depth at which the hidden state of pixel i depends on pixel j, or
    `NO_DEPENDENCY`.
    """
    pixel_count = image_shape[0] * image_shape[1]
    generator = create_generator(0, RandomStream.DATA)
    image = torch.randint(256, image_shape, generator=generator, dtype=torch.uint8)
    # The reference pass has the same batch shape, so unaffected states are bitwise equal.
    images, labels = image.expand(BATCH_SIZE, *image_shape), torch.full([BATCH_SIZE], NO_LABEL)
    reference_states = network.forward_intermediates(images, labels)
    first_depth = torch.full([pixel_count, pixel_count], NO_DEPENDENCY, dtype=torch.uint8)
    for indices in torch.arange(pixel_count).split(BATCH_SIZE):
        perturbed = images.clone(memory_format=torch.contiguous_format)
        perturbed.view(BATCH_SIZE, pixel_count, -1)[torch.arange(len(indices)), indices] ^= 128
        states = network.forward_intermediates(perturbed, labels)
        for depth in reversed(range(len(states))):
            differs = (states[depth] != reference_states[depth]).view(BATCH_SIZE, pixel_count, -1)
            is_affected = differs.any(2)[: len(indices)]
            first_depth[indices] = first_depth[indices].masked_fill(is_affected, depth)
    return first_depth.T


def create_receptive_field_artifact(
    network: MaskedPixelCNN | GatedPixelCNN, image_shape: tuple[int, ...]
) -> dict[str, bytes]:
    """Return the name and content of the file that stores `measure_receptive_field`'s result."""
    first_depth = measure_receptive_field(network, image_shape).numpy()
    return {RECEPTIVE_FIELD_FILE: encode_npz({"first_depth": first_depth})}
