"""Recovers a trainable network from a directory of format version 1, which has only `model.pt`.

The archive holds what the entry points use, under attribute names that have since changed. So
tensors of one shape are matched by position, and the order of registration is a stored format.
A GAN's discriminator and a JEPA's predictor were not stored, and keep their initial weights.
"""

from collections import defaultdict, deque
from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor, nn

from zoo.artifacts.card import TORCHSCRIPT_FILE, Card
from zoo.artifacts.store import ArtifactStore
from zoo.errors import InputError
from zoo.networks.batch_norm import recalibrate_batch_norm
from zoo.networks.depth.resnet import CifarResNet
from zoo.networks.energy.jepa import JEPA

from ..batch_norm import find_foldable_layers
from ..quantization.weights import round_weights
from .archive import read_module_tree

CALIBRATION_IMAGE_COUNT = 64
DISK_COUNT = 24


@torch.no_grad()
def restore_version_1_weights(network: nn.Module, card: Card, store: ArtifactStore) -> None:
    """Overwrite the weights of the new `network` with those in `model.pt`."""
    root = read_module_tree(store.read(TORCHSCRIPT_FILE))
    float_entries = (getattr(root, entry.name) for entry in card.entries if not entry.int8)
    queues: dict[Hashable, deque[Tensor]] = defaultdict(deque)
    stored = {item.tensor: item for entry in float_entries for item in entry.iterate_tensors()}
    for tensor, item in stored.items():
        queues[item.is_parameter, tensor.dtype, tensor.shape].append(tensor)
    folded_tensors = _reset_folded_batch_norm(network)
    for tensor in dict.fromkeys(network.state_dict(keep_vars=True).values()):
        queue = queues[isinstance(tensor, nn.Parameter), tensor.dtype, tensor.shape]
        if queue and tensor not in folded_tensors:
            tensor.copy_(queue.popleft())
    if isinstance(network, JEPA):  # in float32, the untrained predictor would be most of the file
        round_weights(list(network.predictor.parameters()), "int8", prevent_saturation=False)
    if any(stored[tensor].is_parameter for queue in queues.values() for tensor in queue):
        raise InputError(
            f"{card.name} has an architecture that its recipe no longer builds, so it has no "
            "trainable network. It still runs with zoo.load."
        )


def calibrate_unfolded_batch_norm(network: nn.Module) -> None:
    """Give the layers that `restore_version_1_weights` reduced to a shift plausible statistics."""
    if isinstance(network, CifarResNet):
        recalibrate_batch_norm(network, _create_dead_leaves_images(32))
    elif isinstance(network, JEPA):
        recalibrate_batch_norm(network.encoder, _create_dead_leaves_images(28).mean(3))
        network.target_encoder.load_state_dict(network.encoder.state_dict())


def _reset_folded_batch_norm(network: nn.Module) -> set[Tensor]:
    """Reduce each layer that the export folded to its shift, and return its other tensors."""
    tensors: set[Tensor] = set()
    for _, _, _, norm in find_foldable_layers(network):
        nn.init.constant_(norm.weight, (1 + norm.eps) ** 0.5)
        tensors |= {norm.weight, *norm.buffers()}
    return tensors


def _create_dead_leaves_images(size: int) -> Tensor:
    """Return images (N, size, size, 3) in [0, 255] of overlapping disks (Lee et al. 2001).

    They have the low-level statistics of photographs, and stand in for the training images.
    """
    rng = np.random.default_rng(0)
    count = CALIBRATION_IMAGE_COUNT
    coordinates = np.mgrid[:size, :size][None] / size
    base_colors = rng.normal(120, 30, (count, 1, 1, 1)) + rng.normal(0, 12, (count, 1, 1, 3))
    images = np.broadcast_to(base_colors, (count, size, size, 3))
    for radius in np.geomspace(0.6, 0.04, DISK_COUNT):
        distances = np.linalg.norm(coordinates - rng.random((count, 2, 1, 1)), axis=1)
        opacity = ((radius - distances) * size / 1.5 + 0.5).clip(0, 1)[..., None]
        colors = rng.normal(0, 50, (count, 1, 1, 1)) + rng.normal(0, 15, (count, 1, 1, 3))
        images = images + opacity * (base_colors + colors - images)
    return torch.from_numpy(images.clip(0, 255)).float()
