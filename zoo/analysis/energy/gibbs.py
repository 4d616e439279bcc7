"""From energies to probabilities, for a continuous output and for a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...array_types import Floats, Pixels
from ...tasks.classifier import Classifier
from ...tasks.energy import EnergyModel
from ..landscape import compute_free_energy, compute_gibbs_distribution
from .surfaces import CANDIDATE_SPACING, CANDIDATES


@dataclass(frozen=True)
class GibbsSlice:
    energies: Floats  # at `CANDIDATES`
    density: NDArray[np.float64]  # at `CANDIDATES`; integrates to 1 over y
    log_partition: float  # log Z
    nll_losses: Mapping[float, float]  # of the observed y, by inverse temperature
    perceptron_loss: float  # the limit of `nll_losses` at infinite beta


def compute_gibbs_slice(
    model: EnergyModel, x: float, observed_y: float, beta: float, swept_betas: Sequence[float] = ()
) -> GibbsSlice:
    """Compute p(y | `x`) at inverse temperature `beta`, and the losses of `observed_y`.

    The negative log-likelihood loss is evaluated at `beta` and at each of `swept_betas`.
    """
    [energies] = model.surface([x], CANDIDATES)
    [observed_energy] = model.energy([x], [observed_y])
    free_energies = {
        swept_beta: compute_free_energy(energies, swept_beta, CANDIDATE_SPACING)
        for swept_beta in (*swept_betas, beta)
    }
    return GibbsSlice(
        energies=energies,
        density=compute_gibbs_distribution(energies, beta, CANDIDATE_SPACING),
        log_partition=-beta * free_energies[beta],
        nll_losses={
            swept_beta: float(observed_energy) - free_energy
            for swept_beta, free_energy in free_energies.items()
        },
        perceptron_loss=float(observed_energy - min(energies.min(), observed_energy)),
    )


@dataclass(frozen=True)
class ClassEnergies:
    energies: Floats  # (classes,): negated logits, shifted to a minimum of 0
    probabilities: NDArray[np.float64]  # (classes,): their Gibbs distribution
    predicted_label: str
    max_softmax_difference: float  # between the model's softmax and the distribution at beta = 1


def compute_class_energies(model: Classifier, images: Pixels, beta: float) -> ClassEnergies:
    """Interpret the logits of a batch of one image as energies, at inverse temperature `beta`."""
    outputs = model.run("classify", images=images)
    logits, softmax = outputs["logits"][0], outputs["probabilities"][0]
    energies = logits.max() - logits
    differences = np.abs(compute_gibbs_distribution(energies, 1.0) - softmax)
    return ClassEnergies(
        energies=energies,
        probabilities=compute_gibbs_distribution(energies, beta),
        predicted_label=model.card.labels[energies.argmin()],
        max_softmax_difference=float(differences.max()),
    )
