"""The exported entry points of the energy-based models.

Users of `torch.jit.load` see the parameter names of each `forward` and the fields of its output.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from zoo.analysis.landscape import IDENTITY_SCALER, AffineScaler
from zoo.networks.energy.autoencoder import CapacitySweep, center_points
from zoo.networks.energy.hopfield import HopfieldNetwork
from zoo.networks.energy.jepa import ImageEncoder
from zoo.networks.energy.latent import LatentEnergy
from zoo.networks.energy.rbm import RBM, binarize_images


class EnergyOutput(NamedTuple):
    energy: Tensor


class EnergyEntry(nn.Module):
    """Evaluate E(x, y) for `x` and `y` (N,), given in the data's units."""

    def __init__(self, network: nn.Module, scaler: AffineScaler) -> None:
        super().__init__()
        self.network = network
        self.x_offset, self.x_scale, self.y_offset, self.y_scale = scaler

    def forward(self, x: Tensor, y: Tensor) -> EnergyOutput:
        x, y = (x - self.x_offset) / self.x_scale, (y - self.y_offset) / self.y_scale
        return EnergyOutput(self.network(x.unsqueeze(1), y.unsqueeze(1))[:, 0])


class InferenceOutput(NamedTuple):
    y: Tensor


class InferenceEntry(nn.Module):
    """Compute argmin_y E(x, y) for `x` (N,) by exhaustive search over `candidates` (K,)."""

    candidates: Tensor

    def __init__(self, network: nn.Module, scaler: AffineScaler, candidates: Tensor) -> None:
        super().__init__()
        self.network = network
        self.x_offset, self.x_scale, self.y_offset, self.y_scale = scaler
        self.register_buffer("candidates", candidates)

    def forward(self, x: Tensor) -> InferenceOutput:
        x = (x.unsqueeze(1) - self.x_offset) / self.x_scale
        energies = self.network(x, self.candidates[None])  # (N, K)
        return InferenceOutput(self.y_offset + self.y_scale * self.candidates[energies.argmin(1)])


class Float64EnergyEntry(nn.Module):
    """`EnergyEntry` for float64 inputs, which it normalizes before it rounds them to float32."""

    def __init__(self, network: nn.Module, scaler: AffineScaler) -> None:
        super().__init__()
        self.entry = EnergyEntry(network, IDENTITY_SCALER)
        self.x_offset, self.x_scale, self.y_offset, self.y_scale = scaler

    def forward(self, x: Tensor, y: Tensor) -> EnergyOutput:
        x, y = (x - self.x_offset) / self.x_scale, (y - self.y_offset) / self.y_scale
        return self.entry(x.float(), y.float())


class Float64InferenceEntry(nn.Module):
    """`InferenceEntry` for a float64 input and output."""

    def __init__(self, network: nn.Module, scaler: AffineScaler, candidates: Tensor) -> None:
        super().__init__()
        self.entry = InferenceEntry(network, IDENTITY_SCALER, candidates)
        self.x_offset, self.x_scale, self.y_offset, self.y_scale = scaler

    def forward(self, x: Tensor) -> InferenceOutput:
        y = self.entry(((x - self.x_offset) / self.x_scale).float()).y
        return InferenceOutput(self.y_offset + self.y_scale * y.double())


class LatentEnergyOutput(NamedTuple):
    energies: Tensor
    minimum: Tensor
    free_energy: Tensor


class LatentEnergyEntry(nn.Module):
    """Name the outputs of `LatentEnergy.forward`."""

    def __init__(self, network: LatentEnergy) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor, y: Tensor, beta: Tensor) -> LatentEnergyOutput:
        energies, minimum, free_energy = self.network(x, y, beta)
        return LatentEnergyOutput(energies, minimum, free_energy)


class ReconstructionOutput(NamedTuple):
    energies: Tensor


class ReconstructionEntry(nn.Module):
    """Compute each autoencoder's squared reconstruction error, in units of `scale` squared."""

    def __init__(self, network: CapacitySweep, scale: float) -> None:
        super().__init__()
        self.network = network
        self.squared_scale = scale**2

    def forward(self, x: Tensor, y: Tensor) -> ReconstructionOutput:
        return ReconstructionOutput(self.network(center_points(x, y)) / self.squared_scale)


class EmbeddingOutput(NamedTuple):
    embeddings: Tensor


class EmbeddingEntry(nn.Module):
    """Name the output of `ImageEncoder.forward`."""

    def __init__(self, encoder: ImageEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, images: Tensor) -> EmbeddingOutput:
        return EmbeddingOutput(self.encoder(images))


class RecallOutput(NamedTuple):
    states: Tensor
    energies: Tensor


class RecallEntry(nn.Module):
    """Name the outputs of `HopfieldNetwork.forward`."""

    def __init__(self, network: HopfieldNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, cue: Tensor, extra: Tensor, order: Tensor) -> RecallOutput:
        states, energies = self.network(cue, extra, order)
        return RecallOutput(states, energies)


class GibbsOutput(NamedTuple):
    chances: Tensor  # the probability that each pixel is 1
    free_energy: Tensor


class GibbsEntry(nn.Module):
    """Run a Gibbs chain from `images` (N, 28, 28), one step per slice of `noise` (N, T, H + V)."""

    def __init__(self, rbm: RBM) -> None:
        super().__init__()
        self.rbm = rbm

    def forward(self, images: Tensor, noise: Tensor) -> GibbsOutput:
        visible = binarize_images(images)
        frames, free_energies = visible.unsqueeze(1), self.rbm(visible).unsqueeze(1)
        for step in range(noise.size(1)):
            visible, probabilities = self.rbm.run_gibbs_step(visible, noise[:, step])
            frames = torch.cat([frames, probabilities.unsqueeze(1)], 1)
            free_energies = torch.cat([free_energies, self.rbm(visible).unsqueeze(1)], 1)
        return GibbsOutput(frames.view(images.size(0), -1, 28, 28), free_energies)
