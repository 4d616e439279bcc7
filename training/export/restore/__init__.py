"""Loads the weights of a model directory into a trainable network, without TorchScript."""

import safetensors.torch
import torch
from torch import Tensor, nn

from zoo.artifacts.card import (
    COLUMN_SCALE_SUFFIX,
    DERIVED_TENSOR_PREFIX,
    SCALE_SUFFIX,
    WEIGHTS_FILE,
    Card,
)
from zoo.artifacts.store import ArtifactStore, create_corruption_error

from .version_1 import restore_version_1_weights


def restore_weights(network: nn.Module, card: Card, store: ArtifactStore) -> None:
    """Overwrite the weights of `network`, a new one built from the settings in `card`.

    Raises:
        DamagedError: A file is corrupt, or holds a different architecture.
    """
    if card.format_version == 1:
        restore_version_1_weights(network, card, store)
        return
    stored = _unpack_tensors(safetensors.torch.load(store.read(WEIGHTS_FILE)))
    tensors = network.state_dict(keep_vars=True)
    # A tied weight is stored under one of its names.
    by_tensor = {tensor: stored[name] for name, tensor in tensors.items() if name in stored}
    tied = {name: by_tensor[tensor] for name, tensor in tensors.items() if tensor in by_tensor}
    try:
        network.load_state_dict(stored | tied)
    except RuntimeError as error:
        problem = f"does not fit the network that its card describes ({error})"
        raise create_corruption_error(store.path / WEIGHTS_FILE, problem) from None


def _unpack_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Multiply each int8 tensor by its scales, and drop the tensors that only the graphs read."""
    for name, tensor in list(tensors.items()):
        if name.startswith(DERIVED_TENSOR_PREFIX):
            del tensors[name]
        elif tensor.dtype == torch.int8 and name + SCALE_SUFFIX in tensors:
            scale = tensors.pop(name + SCALE_SUFFIX)
            tensors[name] = tensor * scale.reshape(-1, *[1] * (tensor.ndim - 1))
            tensors[name] *= tensors.pop(name + COLUMN_SCALE_SUFFIX, 1)
    return tensors
