"""The ten losses of LeCun et al., "A Tutorial on Energy-Based Learning" (2006), and two that
sample their negatives. Each maps the `Energies` of a batch to one loss per example, shape (N,).

In the tutorial's notation, `positive` is E(W, Y^i, X^i), the energy of the correct answer, and
`most_offending` is the energy of the most offending incorrect answer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

MASKED_ENERGY = 1e4  # above any real energy, so that a masked candidate is never the minimum
CD_STEPS = 5
CD_MAX_OFFSET = 4  # of a Metropolis proposal, in candidate indices
NCE_NOISE_SAMPLES = 4
NCE_LOGIT_OFFSET = 2.0  # the log-odds of data against noise at zero energy


@dataclass(frozen=True)
class Energies:
    """The energies of N examples at their observed output and at K candidate outputs."""

    positive: Tensor  # (N,): at the observed y
    candidates: Tensor  # (N, K): on an evenly spaced grid of y
    negative_mask: Tensor  # (N, K): true where the candidate is an incorrect answer
    margin: float
    beta: float  # inverse temperature
    positive_index: Tensor  # (N,): the candidate nearest to the observed y
    generator: torch.Generator

    @property
    def negatives(self) -> Tensor:
        """(N, K): `candidates`, with the correct answers masked out."""
        return self.candidates.masked_fill(~self.negative_mask, MASKED_ENERGY)

    @property
    def most_offending(self) -> Tensor:
        """(N,): the lowest energy among the incorrect answers."""
        return self.negatives.min(1).values

    @property
    def all_answers(self) -> Tensor:
        """(N, 1 + K): `positive`, then `candidates`."""
        return torch.cat([self.positive[:, None], self.candidates], 1)

    @property
    def free_energy(self) -> Tensor:
        """(N,): -log(sum_y exp(-beta * E)) / beta."""
        return -(-self.beta * self.all_answers).logsumexp(1) / self.beta

    def detach_as_leaves(self) -> Self:
        """Return a copy whose energies are autograd leaves, to differentiate a loss by them."""
        return replace(
            self,
            positive=self.positive.detach().requires_grad_(),
            candidates=self.candidates.detach().requires_grad_(),
        )


def energy_loss(energies: Energies) -> Tensor:
    """No contrastive term: nothing raises the energy of incorrect answers."""
    return energies.positive


def perceptron_loss(energies: Energies) -> Tensor:
    """Generalized perceptron loss. Its margin is zero, so a constant energy minimizes it."""
    return energies.positive - energies.all_answers.min(1).values


def hinge_loss(energies: Energies) -> Tensor:
    return (energies.margin + energies.positive - energies.most_offending).relu()


def log_loss(energies: Energies) -> Tensor:
    """A soft hinge loss with an infinite margin."""
    return F.softplus(energies.positive - energies.most_offending)


def lvq2_loss(energies: Energies) -> Tensor:
    """Learning vector quantization: a zero-margin hinge that saturates at `margin`."""
    return (energies.positive - energies.most_offending).clamp(0, energies.margin)


def mce_loss(energies: Energies) -> Tensor:
    """Minimum classification error: a sigmoid in place of the 0-1 loss."""
    return (energies.positive - energies.most_offending).sigmoid()


def square_square_loss(energies: Energies) -> Tensor:
    return energies.positive**2 + (energies.margin - energies.most_offending).relu() ** 2


def square_exponential_loss(energies: Energies) -> Tensor:
    return energies.positive**2 + energies.margin * (-energies.most_offending).exp()


def nll_loss(energies: Energies) -> Tensor:
    """Negative log-likelihood under the Gibbs distribution, divided by `beta`."""
    return energies.positive - energies.free_energy


def mee_loss(energies: Energies) -> Tensor:
    """Minimum empirical error: 1 - P(y | x) under the Gibbs distribution."""
    return 1 - (-energies.beta * (energies.positive - energies.free_energy)).exp()


def contrastive_divergence_loss(energies: Energies) -> Tensor:
    """Hinton 2002: the negative sample ends a short Metropolis chain that starts at the data."""
    candidates, generator = energies.candidates, energies.generator
    index = energies.positive_index[:, None]
    for _ in range(CD_STEPS):
        offset = torch.randint(-CD_MAX_OFFSET, CD_MAX_OFFSET + 1, index.shape, generator=generator)
        proposal = index + offset
        proposal = torch.where((proposal >= 0) & (proposal < candidates.shape[1]), proposal, index)
        energy_change = candidates.gather(1, proposal) - candidates.gather(1, index)
        acceptance = (-energies.beta * energy_change).exp()
        is_accepted = torch.rand(index.shape, generator=generator) < acceptance
        index = torch.where(is_accepted, proposal, index)
    return energies.positive - candidates.gather(1, index)[:, 0]


def nce_loss(energies: Energies) -> Tensor:
    """Noise-contrastive estimation (Gutmann and Hyvärinen 2010): classify data against noise."""
    batch_size, candidate_count = energies.candidates.shape
    noise_indices = torch.randint(
        candidate_count, (batch_size, NCE_NOISE_SAMPLES), generator=energies.generator
    )
    noise = energies.candidates.gather(1, noise_indices)
    data_term = F.softplus(energies.positive - NCE_LOGIT_OFFSET)
    return data_term + F.softplus(NCE_LOGIT_OFFSET - noise).sum(1)


type EnergyLoss = Callable[[Energies], Tensor]

# The keys are the values of the `loss` setting, and part of the model names.
TUTORIAL_LOSSES: dict[str, EnergyLoss] = {
    "energy": energy_loss,
    "perceptron": perceptron_loss,
    "hinge": hinge_loss,
    "log": log_loss,
    "lvq2": lvq2_loss,
    "mce": mce_loss,
    "square-square": square_square_loss,
    "square-exp": square_exponential_loss,
    "nll": nll_loss,
    "mee": mee_loss,
}
SAMPLING_LOSSES: dict[str, EnergyLoss] = {"cd": contrastive_divergence_loss, "nce": nce_loss}
LOSSES = TUTORIAL_LOSSES | SAMPLING_LOSSES
