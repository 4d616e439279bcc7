"""The entry points of an exported 2-D flow."""

from typing import NamedTuple

from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.likelihood.flows.vector import VectorFlow

from ...engine import Export
from ..recipe_2d import LOG_DENSITY_SPEC, POINTS_SPEC, create_gaussian_spec


class EncodeOutput(NamedTuple):
    latent: Tensor
    log_prob: Tensor
    base_log_prob: Tensor
    log_det: Tensor
    path: Tensor


class DecodeOutput(NamedTuple):
    points: Tensor
    path: Tensor


class EncodeEntry(nn.Module):
    """`encode`: points (N, 2) to latents, log-densities and the trajectory through the layers."""

    def __init__(self, flow: VectorFlow) -> None:
        super().__init__()
        self.flow = flow

    def forward(self, points: Tensor) -> EncodeOutput:
        trajectory, base_log_prob, log_det = self.flow(points)
        log_prob = base_log_prob + log_det
        return EncodeOutput(trajectory[:, -1], log_prob, base_log_prob, log_det, trajectory)


class DecodeEntry(nn.Module):
    """`decode`: latents (N, 2) to points and the trajectory through the layers."""

    def __init__(self, flow: VectorFlow) -> None:
        super().__init__()
        self.flow = flow

    def forward(self, latent: Tensor) -> DecodeOutput:
        trajectory = self.flow.inverse(latent)
        return DecodeOutput(trajectory[:, -1], trajectory)


def build_flow_2d_export(flow: VectorFlow) -> Export:
    """Build the `encode` and `decode` entry points of `flow`."""
    latent = create_gaussian_spec("latent")
    trajectory = TensorSpec("path", "float32", ("N", len(flow.layers) + 1, 2), "after each layer")
    base_log_prob = TensorSpec(
        "base_log_prob", "float32", ("N",), "of the latent, under the standard normal"
    )
    log_det = TensorSpec(
        "log_det", "float32", ("N",), "log |det| of the Jacobian: log_prob's other term"
    )
    encode = Entry(
        "encode",
        "Maps points to Gaussian latents, and returns their exact log-density.",
        (POINTS_SPEC,),
        (latent, LOG_DENSITY_SPEC, base_log_prob, log_det, trajectory),
        tolerance=1e-2,
        min_match_fraction=1.0,
    )
    decode = Entry(
        "decode",
        "Maps latents to points. Pass standard normal noise to sample.",
        (latent,),
        (POINTS_SPEC, trajectory),
        tolerance=1e-2,
        min_match_fraction=1.0,
    )
    return Export(((encode, EncodeEntry(flow)), (decode, DecodeEntry(flow))))
