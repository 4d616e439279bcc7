"""Activation and gradient statistics of one forward and backward pass in training mode."""

import copy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.depth.resnet import CifarResNet

PERTURBATION_STDS = (0.25, 1.0, 4.0, 16.0)  # of Gaussian pixel noise, on the 0-255 scale


def compute_log_rms(x: Tensor) -> Tensor:
    """Return log10 of the root mean square of `x`. In a deep network the RMS overflows float32."""
    return x.detach().cpu().double().square().mean().log10() / 2


def collect_layer_statistics(
    network: CifarResNet, images: Tensor, labels: Tensor
) -> dict[str, Tensor]:
    """Measure log10 RMS values on a copy of `network`, for `images` (N, H, W, 3) and `labels` (N,).

    Returns:
        For each convolution: its input activation ("signal"), the loss gradient with respect to
        that input ("signal_gradient") and to its weights ("weight_gradient"). For each block: the
        output of its shortcut ("carried") and of its branch ("added").
    """
    network = copy.deepcopy(network).train()
    convs = [module for module in network.modules() if isinstance(module, nn.Conv2d)]
    activations: list[Tensor] = []
    shortcut_rms: list[Tensor] = []
    branch_rms: list[Tensor] = []
    for conv in convs:
        conv.register_forward_pre_hook(lambda _, inputs: activations.append(inputs[0]))
    for block in network.get_blocks():
        block.register_forward_pre_hook(
            lambda module, inputs: shortcut_rms.append(compute_log_rms(module.shortcut(*inputs)))
        )
        block.branch.register_forward_hook(
            lambda _, inputs, output: branch_rms.append(compute_log_rms(output))
        )
    weights = [conv.weight for conv in convs]
    with torch.enable_grad(), torch.autocast(images.device.type, enabled=False):
        loss = F.cross_entropy(network(images.float().requires_grad_()), labels)
        gradient_rms = list(map(compute_log_rms, torch.autograd.grad(loss, activations + weights)))
    return {
        "signal": torch.stack(list(map(compute_log_rms, activations))),
        "signal_gradient": torch.stack(gradient_rms[: len(activations)]),
        "weight_gradient": torch.stack(gradient_rms[len(activations) :]),
        "carried": torch.stack(shortcut_rms),
        "added": torch.stack(branch_rms),
    }


def compute_gradient_cosine_similarity(
    network: CifarResNet, images: Tensor, labels: Tensor
) -> Tensor:
    """Compare the input gradients at `images` and at noisy copies of them.

    Returns:
        The mean cosine similarity for each of `PERTURBATION_STDS`. It is near 0 when gradients
        are shattered (Balduzzi et al. 2017).
    """
    network = copy.deepcopy(network).train()
    noise = torch.randn(images.shape, generator=torch.Generator().manual_seed(0)).to(images.device)

    def compute_unit_gradients(noise_std: float) -> Tensor:
        with torch.enable_grad(), torch.autocast(images.device.type, enabled=False):
            pixels = (images + noise_std * noise).to(network.head.weight.dtype).requires_grad_()
            (gradients,) = torch.autograd.grad(F.cross_entropy(network(pixels), labels), pixels)
        gradients = gradients.flatten(1).cpu().double()
        # Rescale first, because the squares of tiny gradients underflow.
        return F.normalize(gradients / gradients.abs().amax(1, keepdim=True))

    # A saturated prediction has a zero gradient, whose direction is NaN: `nanmean` skips it.
    clean = compute_unit_gradients(0)
    return torch.stack(
        [(clean * compute_unit_gradients(std)).sum(1).nanmean() for std in PERTURBATION_STDS]
    )
