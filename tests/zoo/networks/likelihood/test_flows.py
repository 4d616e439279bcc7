"""Invariants that the flows must satisfy for any weights."""

import pytest
import torch
from torch.autograd.functional import jacobian

from tests.support.networks import randomize_parameters
from zoo.networks.likelihood.flows.image import ImageFlow, build_coupling_stack
from zoo.networks.likelihood.flows.vector import FLOW_KINDS, VectorFlow


def test_affine_couplings_invert_and_match_the_autograd_log_determinant():
    flow = randomize_parameters(build_coupling_stack(3, 4, 4, block_count=1)).double()
    x = torch.randn(1, 4, 2, 2, dtype=torch.float64)
    z, log_det = flow(x)
    jacobian_matrix = jacobian(lambda x: flow(x)[0], x).view(16, 16)
    assert log_det.item() == pytest.approx(jacobian_matrix.slogdet().logabsdet.item())
    torch.testing.assert_close(flow.inverse(z), x)


def test_image_flow_round_trips_all_intensities_and_includes_the_dequantization_jacobian():
    flow = randomize_parameters(ImageFlow(16, 4, 2, 4, 2, 2), std=0.05).double()
    image = torch.arange(256, dtype=torch.uint8).view(1, 16, 16)
    noise = torch.randn(1, 16, 16, dtype=torch.float64)
    latent, log_prob = flow(image, noise)
    assert torch.equal(flow.inverse(latent), image)
    # The bound is exactly log p(z) + log |dz / dnoise| - log q(noise).
    jacobian_matrix = jacobian(lambda noise: flow(image, noise)[0], noise, vectorize=True)
    log_det = jacobian_matrix.view(256, 256).slogdet().logabsdet
    expected = log_det + (noise**2).sum() / 2 - (latent**2).sum() / 2
    assert log_prob.item() == pytest.approx(expected.item())


@pytest.mark.parametrize("dim", [2, 6])
@pytest.mark.parametrize("kind", FLOW_KINDS)
def test_vector_flow_inverts_and_matches_the_autograd_log_determinant(kind, dim):
    flow = randomize_parameters(VectorFlow(kind, dim, width=16, layer_count=3)).double()
    x = torch.randn(1, dim, dtype=torch.float64)
    x[0, 0] = 5  # outside the spline's interval
    trajectory, _, log_det = flow(x)
    jacobian_matrix = jacobian(lambda x: flow(x)[0][:, -1], x).view(dim, dim)
    assert log_det.item() == pytest.approx(jacobian_matrix.slogdet().logabsdet.item())
    torch.testing.assert_close(flow.inverse(trajectory[:, -1]), trajectory.flip(1))


@pytest.mark.parametrize(
    ("kind", "expected_pass_counts"), [("coupling", [1, 1]), ("MAF", [1, 6]), ("IAF", [6, 1])]
)
def test_conditioner_pass_count_of_forward_and_inverse(kind, expected_pass_counts):
    flow, pass_counts = VectorFlow(kind, dim=6, width=16, layer_count=1), []

    def count_pass(*_):
        pass_counts[-1] += 1

    flow.layers[0].conditioner.register_forward_hook(count_pass)
    for direction in (flow, flow.inverse):
        pass_counts.append(0)
        direction(torch.zeros(1, 6))
    assert pass_counts == expected_pass_counts
