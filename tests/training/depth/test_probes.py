"""Gradient statistics, function-preserving deepening, and the loss surface."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import zoo
from training.depth.deepening import deepen_network
from training.depth.eager import load_network
from training.depth.loss_surface import compute_loss_surface, sample_normalized_direction
from training.depth.probes import collect_layer_statistics, compute_gradient_cosine_similarity
from training.engine import seed_global_rng
from zoo.networks.depth.resnet import CifarResNet, ResNetConfig


def create_resnet(depth, batch_norm=True):
    with seed_global_rng(0):
        return CifarResNet(ResNetConfig(depth, residual=True, batch_norm=batch_norm), 10)


def test_probes_measure_the_true_gradient_and_leave_the_network_unchanged(cifar_batch):
    images, labels = cifar_batch
    network = create_resnet(8)
    initial_state = copy.deepcopy(network.state_dict())
    statistics = collect_layer_statistics(network, images, labels)
    cosines = compute_gradient_cosine_similarity(network, images, labels)
    torch.testing.assert_close(network.state_dict(), initial_state, rtol=0, atol=0)
    assert (cosines.diff() < 0).all()
    assert 0.9 < cosines[0] <= 1
    F.cross_entropy(network(images), labels).backward()
    expected_rms = float(network.blocks[0].branch[0].weight.grad.square().mean().sqrt())
    assert 10 ** float(statistics["weight_gradient"][1]) == pytest.approx(expected_rms, rel=1e-3)


def test_cosine_similarity_is_finite_for_a_saturated_network(cifar_batch):
    images, labels = cifar_batch
    network = create_resnet(56, batch_norm=False).double()
    assert compute_gradient_cosine_similarity(network, images[:, :8, :8], labels).abs().max() <= 1


def test_deepening_preserves_logits_unless_noise_is_added(cifar_batch):
    images, _ = cifar_batch
    network = load_network(zoo.load("plain-20"))
    deepened, logits = deepen_network(network, 56), network(images)
    assert sum(isinstance(module, nn.Conv2d | nn.Linear) for module in deepened.modules()) == 56
    torch.testing.assert_close(deepened(images), logits)
    assert not torch.allclose(deepen_network(network, 56, noise_std=0.02)(images), logits, atol=0.1)


def test_loss_surface_is_filter_normalized_and_centered_on_the_weights(cifar_batch):
    images, labels = cifar_batch
    network = load_network(zoo.load("resnet-20"))
    weight = network.stem[0].weight
    direction = sample_normalized_direction(weight, torch.Generator())
    torch.testing.assert_close(direction.flatten(1).norm(dim=1), weight.flatten(1).norm(dim=1))
    losses = [point["loss"] for point in compute_loss_surface(network, images, labels, [0.5, 0.0])]
    assert min(losses) == losses[-1] == pytest.approx(F.cross_entropy(network(images), labels))
