"""Function-preserving deepening of a plain network with identity blocks (Net2DeeperNet)."""

import copy
from functools import lru_cache
from itertools import groupby

import numpy as np
import torch
from torch import nn

from zoo.array_types import Floats, Pixels
from zoo.networks.depth.resnet import BasicBlock, CifarResNet
from zoo.tasks import Classifier

from .eager import load_network

BATCH_SIZE = 25

_load_network_once = lru_cache(maxsize=1)(load_network)  # the view calls for each batch of images


def create_identity_block(
    template: BasicBlock, noise_std: float, generator: torch.Generator
) -> BasicBlock:
    """Copy `template` with Dirac filters, plus Gaussian weight noise of `noise_std`.

    Without noise the block is the identity: its input is non-negative, so ReLU changes nothing.
    """
    block = copy.deepcopy(template)
    for conv in (layer for layer in block.branch if isinstance(layer, nn.Conv2d)):
        nn.init.dirac_(conv.weight)
        conv.weight += noise_std * torch.randn(conv.weight.shape, generator=generator)
        conv.bias = None
    return block


def deepen_network(network: CifarResNet, depth: int, noise_std: float = 0.0) -> CifarResNet:
    """Append identity blocks to each stage, up to `depth` (6n + 2) layers in total.

    `network` must be plain and frozen, with batch normalization folded in. It is not modified.
    """
    generator, blocks = torch.Generator().manual_seed(0), []
    for _, stage_blocks in groupby(network.get_blocks(), lambda block: block.out_channels):
        stage = list(stage_blocks)
        added_count = (depth - 2) // 6 - len(stage)
        blocks += stage
        blocks += [
            create_identity_block(stage[-1], noise_std, generator) for _ in range(added_count)
        ]
    deepened = copy.deepcopy(network)
    deepened.blocks = nn.Sequential(*blocks)
    return deepened


@torch.no_grad()
def compute_deepened_logits(
    model: Classifier, images: Pixels, depth: int, noise_std: float
) -> Floats:
    """Return the logits (N, classes) of `images` (N, H, W, 3) after `deepen_network`."""
    network = deepen_network(_load_network_once(model), depth, noise_std)
    return np.concatenate([network(batch) for batch in torch.tensor(images).split(BATCH_SIZE)])
