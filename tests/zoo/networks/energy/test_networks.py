"""Properties that the energy networks must have for any weights."""

import itertools

import pytest
import torch

from tests.support.networks import randomize_parameters
from zoo.networks.energy.architectures import ARCHITECTURES
from zoo.networks.energy.autoencoder import TopKSparsity, VectorQuantizer
from zoo.networks.energy.hopfield import HopfieldNetwork
from zoo.networks.energy.latent import LatentEnergy
from zoo.networks.energy.rbm import RBM


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_energies_are_non_negative_and_broadcast_over_candidates(name, generator):
    network = randomize_parameters(ARCHITECTURES[name](8))
    x, y = torch.randn(5, 1, generator=generator), torch.randn(1, 7, generator=generator)
    energies = network(x, y)
    assert energies.shape == (5, 7) and (energies >= 0).all()
    torch.testing.assert_close(energies, network(x, y.expand(5, 7)))


def test_latent_free_energy_is_between_the_minimum_and_the_mean(generator):
    network = randomize_parameters(LatentEnergy(8, latent_count=3, scale=0.2))
    x, y = torch.rand(2, 20, generator=generator)
    energies, minimum, free_energy = network(x, y, torch.tensor(1.0))
    assert (minimum <= free_energy + 1e-4).all() and (free_energy <= energies.mean(1) + 1e-4).all()


def test_latent_constraints_limit_the_code(generator):
    sparse_codes = TopKSparsity(3)(torch.randn(50, 8, generator=generator))
    assert sparse_codes.count_nonzero(1).tolist() == [3] * 50
    assert len(VectorQuantizer(4)(torch.randn(50, 2, generator=generator)).unique(dim=0)) <= 4


def test_hopfield_energy_never_increases(generator):
    _, energies = HopfieldNetwork(32)(
        torch.randn(4, 32, generator=generator),
        torch.randn(4, 6, 32, generator=generator),
        torch.randint(32, (4, 40, 1), generator=generator),
    )
    assert (energies.diff() <= 0).all() and (energies[:, -1] < energies[:, 0]).all()


def test_rbm_free_energy_marginalizes_the_hidden_units():
    rbm = randomize_parameters(RBM(visible_size=4, hidden_size=3))
    visible = torch.tensor([[1.0, 0.0, 1.0, 1.0]])
    hidden = torch.tensor(list(itertools.product([0.0, 1.0], repeat=3)))
    energies = -(visible @ rbm.visible_bias) - hidden @ rbm.visible_to_hidden(visible)[0]
    torch.testing.assert_close(rbm(visible)[0], -(-energies).logsumexp(0))
