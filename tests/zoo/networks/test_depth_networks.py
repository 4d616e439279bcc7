"""The architectures of the CIFAR ResNet and of the character-level Transformer."""

import pytest
import torch
from torch import nn

from zoo.networks.depth.char_transformer import CharTransformer
from zoo.networks.depth.resnet import CifarResNet, ResNetConfig


@pytest.mark.parametrize("pre_activation", [False, True])
@pytest.mark.parametrize("depth", [8, 20, 110])
def test_depth_is_the_number_of_weight_layers(depth, pre_activation):
    with torch.device("meta"):
        network = CifarResNet(ResNetConfig(depth, True, pre_activation=pre_activation), 10)
    assert sum(isinstance(module, nn.Conv2d | nn.Linear) for module in network.modules()) == depth


@pytest.mark.parametrize("batch_norm", [False, True])
def test_pre_activation_block_has_an_identity_shortcut(batch_norm):
    block = CifarResNet(ResNetConfig(8, True, batch_norm, pre_activation=True), 10).blocks[0]
    nn.init.zeros_(block.branch[-1].weight)
    x = torch.randn(2, 16, 4, 4)
    assert torch.equal(block(x.clone()), x)


def test_pre_activation_weights_load_from_their_stored_names():
    config = ResNetConfig(8, True, pre_activation=True)
    saved, loaded = CifarResNet(config, 10), CifarResNet(config, 10)
    nn.init.normal_(saved.final_activation[0].weight)
    stored = {k.replace("final_activation", "last"): v for k, v in saved.state_dict().items()}
    loaded.load_state_dict(stored)
    torch.testing.assert_close(loaded.state_dict(), saved.state_dict())
    assert "last.0.weight" in stored


@pytest.mark.parametrize("residual", [False, True])
def test_char_transformer_is_causal(residual):
    network, characters = CharTransformer(2, residual), torch.arange(32)[None]
    difference = network(characters.masked_fill(characters >= 20, 0)) - network(characters)
    assert difference[:, :20].abs().max() < 1e-6 < difference[:, 20:].abs().max()
