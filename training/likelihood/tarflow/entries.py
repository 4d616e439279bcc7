"""The entry points of an exported TarFlow."""

import math
from typing import NamedTuple

from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.likelihood.tarflow import TarFlow
from zoo.tasks.pixelcnn import NO_LABEL
from zoo.tasks.tarflow import MAX_GUIDANCE

from ...data.images import ImageDataset
from ...engine import Export
from ..flows.image_entries import EncodeOutput
from .inverse import FlowInverse
from .quantization import quantize_network
from .score import build_score_module


class DecodeOutput(NamedTuple):
    pixels: Tensor
    block_outputs: Tensor


class SampleOutput(NamedTuple):
    pixels: Tensor


class EncodeEntry(nn.Module):
    """`encode`: images plus `noise_std` times the noise, to latents and log-densities."""

    def __init__(self, flow: TarFlow, noise_std: float) -> None:
        super().__init__()
        self.flow, self.noise_std = flow, noise_std

    def forward(self, images: Tensor, noise: Tensor, label: Tensor) -> EncodeOutput:
        latent, log_prob = self.flow(images.float() / 127.5 - 1 + self.noise_std * noise, label)
        return EncodeOutput(latent.flatten(1), log_prob)


class DecodeEntry(nn.Module):
    """`decode`: latents to images, without denoising."""

    def __init__(self, flow: TarFlow, inverse: FlowInverse) -> None:
        super().__init__()
        self.flow, self.inverse = flow, inverse

    def forward(self, latent: Tensor, label: Tensor, guidance: Tensor) -> DecodeOutput:
        patches = latent.view(-1, self.flow.patch_count, self.flow.patch_dim)
        block_outputs = self.inverse(patches, label, guidance)
        images = self.flow.unpatchify(block_outputs[:, -1])
        return DecodeOutput(images, block_outputs)


class SampleEntry(nn.Module):
    """`sample`: latents to images, denoised by Tweedie's formula."""

    def __init__(self, flow: TarFlow, inverse: FlowInverse, noise_std: float) -> None:
        super().__init__()
        self.flow, self.inverse, self.score = flow, inverse, build_score_module(flow)
        self.noise_variance = noise_std**2

    def forward(self, latent: Tensor, label: Tensor, guidance: Tensor) -> SampleOutput:
        patches = latent.view(-1, self.flow.patch_count, self.flow.patch_dim)
        x = self.inverse(patches, label, guidance)[:, -1]
        x = x + self.noise_variance * self.score(x, label)
        return SampleOutput(self.flow.unpatchify(x))


def build_tarflow_export(
    network: TarFlow, dataset: ImageDataset, noise_std: float, attention_temperature: float
) -> Export:
    """Build the entry points of `network`, which was trained on `dataset` plus Gaussian noise.

    `attention_temperature` is that of the reference branch which guides an unlabelled image.
    """
    flow = quantize_network(network)
    inverse = FlowInverse(flow, attention_temperature)
    images, label_range = dataset.input_spec, (NO_LABEL, len(dataset.labels) - 1)
    noise = TensorSpec("noise", "float32", images.shape, "standard normal, or 0 for no noise")
    label = TensorSpec("label", "int64", ("N",), "a class index, or -1 for none", label_range)
    guidance = TensorSpec("guidance", "float32", (), "0 inverts the flow", (0, MAX_GUIDANCE))
    latent = TensorSpec("latent", "float32", ("N", math.prod(dataset.shape)), "standard normal")
    log_prob = TensorSpec("log_prob", "float32", ("N",), "of the noised image in [-1, 1], in nats")
    block_outputs = TensorSpec(
        "block_outputs",
        "float32",
        ("N", len(flow.blocks), flow.patch_count, flow.patch_dim),
        "the patches after each inverse block, in the order of their generation",
    )
    pixels = TensorSpec(
        "pixels", "float32", images.shape, "-1 is black and 1 is white; not clipped"
    )
    encode = Entry(
        "encode",
        f"Adds noise of standard deviation {noise_std:g} to pixels scaled to [-1, 1], and maps "
        "each result to a Gaussian latent and its log-density.",
        (images, noise, label),
        (latent, log_prob),
        tolerance=1e-2,
        min_match_fraction=1.0,
    )
    decode = Entry(
        "decode",
        "Maps latents to images, one patch at a time. At guidance 0 it is the inverse of encode.",
        (latent, label, guidance),
        (pixels, block_outputs),
        tolerance=1e-2,
        min_match_fraction=0.75,
    )
    sample = Entry(
        "sample",
        "Decodes standard normal latents with guidance, and removes the noise with the score.",
        (latent, label, guidance),
        (pixels,),
        tolerance=1e-2,
        min_match_fraction=0.75,
    )
    entries = (
        (encode, EncodeEntry(flow, noise_std)),
        (decode, DecodeEntry(flow, inverse)),
        (sample, SampleEntry(flow, inverse, noise_std)),
    )
    return Export(entries, "int8", dataset.labels, quantized_network=flow)
