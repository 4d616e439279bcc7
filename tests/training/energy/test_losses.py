import math

import pytest
import torch

from training.energy.curves import compute_negative_mask
from training.energy.jepa.losses import JEPA_LOSSES
from training.energy.losses import LOSSES, Energies


def create_energies(positive, candidates):
    """Create a batch of one example whose correct answer is the second of three candidates."""
    return Energies(
        positive=torch.tensor([positive]),
        candidates=torch.tensor([candidates]),
        negative_mask=torch.tensor([[True, False, True]]),
        margin=1.0,
        beta=1.0,
        positive_index=torch.tensor([1]),
        generator=torch.Generator(),
    )


@pytest.mark.parametrize("name", LOSSES)
def test_only_losses_with_a_margin_penalize_a_constant_energy(name):
    collapsed_loss, separated_loss = (
        LOSSES[name](create_energies(0.0, [negative, 0.0, negative])).item()
        for negative in (0.0, 5.0)
    )
    if name in ("energy", "perceptron", "lvq2", "cd"):
        assert collapsed_loss == separated_loss == 0
    else:
        assert separated_loss < collapsed_loss


def test_losses_match_their_formulas():
    energies = create_energies(0.5, [0.25, 0.125, 2.0])
    partition = sum(math.exp(-energy) for energy in (0.5, 0.25, 0.125, 2))
    expected = {
        "energy": 0.5,
        "perceptron": 0.375,
        "hinge": 1.25,
        "log": math.log(1 + math.exp(0.25)),
        "lvq2": 0.25,
        "mce": 1 / (1 + math.exp(-0.25)),
        "square-square": 0.25 + 0.75**2,
        "square-exp": 0.25 + math.exp(-0.25),
        "nll": 0.5 + math.log(partition),
        "mee": 1 - math.exp(-0.5) / partition,
    }
    actual = {name: LOSSES[name](energies).item() for name in expected}
    assert actual == pytest.approx(expected, rel=1e-5)


def test_another_branch_of_the_data_is_not_a_negative():
    points = torch.tensor([[0.0, 0.0], [0.01, 1.0], [0.5, 0.0]])
    mask = compute_negative_mask(points, torch.tensor([0.1, 0.5, 1.0]))
    assert mask.tolist() == [[False, True, False], [False, True, False], [False, True, True]]


@pytest.mark.parametrize(
    ("method", "expected"), [("naive", 0), ("ema", 0), ("infonce", math.log(8)), ("vicreg", 0.99)]
)
def test_jepa_losses_of_constant_embeddings(method, expected):
    embeddings = torch.ones(8, 4)
    assert JEPA_LOSSES[method](embeddings, embeddings).item() == pytest.approx(expected, abs=1e-5)


def test_vicreg_penalizes_correlated_dimensions():
    uncorrelated = torch.tensor([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])
    correlated = uncorrelated[:, [0, 0]]
    assert JEPA_LOSSES["vicreg"](uncorrelated, uncorrelated) == 0
    assert JEPA_LOSSES["vicreg"](correlated, correlated) > 0
