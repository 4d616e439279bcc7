import torch
from torch import nn

from tests.support.networks import randomize_parameters
from training.export.quantization import QuantizedConv2d, limit_pair_sums, quantize_matmul_inputs


def test_adjacent_weights_cannot_saturate_16_bits():
    integers = torch.tensor([[127.0, 100, -20, -127, 127, -127, 64, 64, 127]])
    assert limit_pair_sums(integers).tolist() == [[127, 1, -1, -127, 127, -127, 64, 64, 127]]


def test_quantized_convolution_is_exact_in_float32():
    torch.manual_seed(0)
    layer = QuantizedConv2d(torch.randn(8, 64, 3, 3) / 50, torch.randn(8), 1, output_minimum=-128)
    activations = torch.randint(0, 256, (2, 64, 8, 8))
    output = layer(activations.float())
    assert torch.equal(output.double(), layer.double()(activations.double()))
    assert output.unique().numel() > 100


def test_matmul_quantization_shares_weights_and_is_batch_invariant():
    network = randomize_parameters(nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 4)))
    inputs = torch.randn(64, 8)
    expected = network(inputs)
    quantized = quantize_matmul_inputs(network, lambda copy: copy(inputs))
    assert list(map(id, quantized.parameters())) == list(map(id, network.parameters()))
    assert torch.equal(network(inputs), expected)
    assert 0 < (quantized(inputs) - expected).abs().max() < 0.02
    torch.testing.assert_close(quantized(inputs[:1]), quantized(inputs)[:1])
