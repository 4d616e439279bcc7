"""Reads a ResNet checkpoint with the state dict keys of torchvision and timm."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from zoo.errors import InputError
from zoo.networks.depth.imagenet_resnet import BLOCK_COUNTS, MIN_BOTTLENECK_DEPTH, ImageNetResNet

from ...engine.randomness import seed_global_rng

CHECKPOINT_SUFFIXES = ".safetensors", ".pth", ".pt", ".bin"
CLASS_COUNT = 1000


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """Return the state dict in the file `path`. Reading it never runs code from the file."""
    if not path.is_file():
        raise InputError(f"There is no checkpoint file at {path}.")
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load(path.read_bytes())
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (
        safetensors.SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        ValueError,
    ):
        raise InputError(
            f"{path} is not a complete safetensors file or PyTorch state dict of tensors."
        ) from None
    if isinstance(state, dict):
        state = state.get("state_dict", state)
    if not isinstance(state, dict) or not all(map(torch.is_tensor, state.values())):
        raise InputError(f"{path} does not hold a state dict of tensors.")
    return {str(key).removeprefix("module."): tensor for key, tensor in state.items()}


def infer_depth(state: Mapping[str, Tensor]) -> int:
    """Return the depth of the ResNet whose block counts match the keys of `state`."""
    block_counts = tuple(
        sum(bool(re.fullmatch(rf"layer{stage}\.\d+\.conv1\.weight", key)) for key in state)
        for stage in (1, 2, 3, 4)
    )
    is_bottleneck = "layer1.0.conv3.weight" in state
    for depth, expected_counts in BLOCK_COUNTS.items():
        if (expected_counts, depth >= MIN_BOTTLENECK_DEPTH) == (block_counts, is_bottleneck):
            return depth
    raise InputError(
        f"The checkpoint is not a torchvision or timm ResNet with a depth in {list(BLOCK_COUNTS)}: "
        f"layer1 to layer4 have {list(block_counts)} blocks."
    )


def convert_checkpoint(state: Mapping[str, Tensor]) -> ImageNetResNet:
    """Return the network with the weights of `state`, in eval mode."""
    depth = infer_depth(state)
    with seed_global_rng(0):
        network = ImageNetResNet(depth, CLASS_COUNT).eval()
    prefixes = _map_module_names(depth)
    unused_keys = {key for key in state if not key.endswith("num_batches_tracked")}
    for key, tensor in network.state_dict().items():
        module_name, _, tensor_name = key.rpartition(".")
        if not module_name or tensor_name == "num_batches_tracked":
            continue
        source_key = f"{prefixes[module_name]}.{tensor_name}"
        shape = tuple(state[source_key].shape) if source_key in state else "absent"
        if shape != tuple(tensor.shape):
            raise InputError(
                f"The checkpoint is not a ResNet-{depth} for {CLASS_COUNT:,} classes: "
                f"{source_key} is {shape}, and must have the shape {tuple(tensor.shape)}."
            )
        if not tensor.copy_(state[source_key]).isfinite().all():
            raise InputError(f"The checkpoint's {source_key} has NaN or infinite values.")
        unused_keys.remove(source_key)
    if unused_keys:
        raise InputError(f"The checkpoint has {min(unused_keys)}, which a ResNet-{depth} lacks.")
    return network


def _map_module_names(depth: int) -> dict[str, str]:
    """Return torchvision's name for each module of `ImageNetResNet` that can have weights."""
    names = {"stem.0": "conv1", "stem.1": "bn1", "head": "fc"}
    source_blocks = [
        f"layer{stage}.{index}"
        for stage, count in enumerate(BLOCK_COUNTS[depth], 1)
        for index in range(count)
    ]
    for index, source in enumerate(source_blocks):
        for layer in range(3):
            names[f"blocks.{index}.branch.{3 * layer}"] = f"{source}.conv{layer + 1}"
            names[f"blocks.{index}.branch.{3 * layer + 1}"] = f"{source}.bn{layer + 1}"
        for layer in range(2):
            names[f"blocks.{index}.projection.{layer}"] = f"{source}.downsample.{layer}"
    return names
