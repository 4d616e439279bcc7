"""The entry points of an exported image flow."""

import math
from typing import NamedTuple

from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.likelihood.flows.image import ImageFlow

from ...data.images import ImageDataset
from ...engine import Export


class EncodeOutput(NamedTuple):
    latent: Tensor
    log_prob: Tensor


class DecodeOutput(NamedTuple):
    images: Tensor


class EncodeEntry(nn.Module):
    """`encode`: images and noise (N, H, W) to latents (N, H * W) and log-probability bounds."""

    def __init__(self, flow: ImageFlow) -> None:
        super().__init__()
        self.flow = flow

    def forward(self, images: Tensor, noise: Tensor) -> EncodeOutput:
        latent, log_prob = self.flow(images, noise)
        return EncodeOutput(latent, log_prob)


class DecodeEntry(nn.Module):
    """`decode`: latents (N, H * W) to uint8 images (N, H, W)."""

    def __init__(self, flow: ImageFlow) -> None:
        super().__init__()
        self.flow = flow

    def forward(self, latent: Tensor) -> DecodeOutput:
        return DecodeOutput(self.flow.inverse(latent))


def build_image_flow_export(flow: ImageFlow, dataset: ImageDataset) -> Export:
    """Build the `encode` and `decode` entry points of `flow`, for images of `dataset`."""
    images = dataset.input_spec
    latent = TensorSpec("latent", "float32", ("N", math.prod(dataset.shape)), "standard normal")
    noise = TensorSpec("noise", "float32", images.shape, "standard normal, for dequantization")
    log_prob = TensorSpec("log_prob", "float32", ("N",), "a lower bound in expectation, in nats")
    encode = Entry(
        "encode",
        "Maps each image to a Gaussian latent, and bounds its log-probability.",
        (images, noise),
        (latent, log_prob),
        tolerance=1e-2,
        min_match_fraction=1.0,
    )
    decode = Entry(
        "decode",
        "Maps latents to images. Pass standard normal noise to sample.",
        (latent,),
        (images,),
        tolerance=0,
        min_match_fraction=0.75,  # a rounding difference can move a value across a bin edge
    )
    return Export(((encode, EncodeEntry(flow)), (decode, DecodeEntry(flow))))
