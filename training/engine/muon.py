"""Muon (Jordan et al. 2024): Nesterov momentum whose update matrix is orthogonalized.

`torch.optim.Muon` rejects convolution kernels, and uses bfloat16 even where it is emulated.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from .hardware import select_hardware

NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_ITERATIONS = 5


def orthogonalize(matrices: Tensor) -> Tensor:
    """Move every singular value of `matrices` (B, rows, columns) close to 1, by Newton-Schulz."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalize(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    x: Tensor = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(NEWTON_SCHULZ_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Optimizes `weights` of two or more dimensions, each flattened to (outputs, inputs)."""

    def __init__(
        self, weights: Iterable[Tensor], learning_rate: float, weight_decay: float
    ) -> None:
        weights_by_shape: dict[torch.Size, list[Tensor]] = {}  # one batched matmul per shape
        for weight in weights:
            weights_by_shape.setdefault(weight.shape, []).append(weight)
        super().__init__(
            [{"params": group} for group in weights_by_shape.values()],
            {"lr": learning_rate, "weight_decay": weight_decay, "momentum": 0.95},
        )
        self.dtype = torch.bfloat16 if select_hardware().bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights, momentum = group["params"], group["momentum"]
            gradients = torch.stack([weight.grad.flatten(1) for weight in weights])
            state = self.state[weights[0]]
            if not state:
                state["velocity"] = torch.zeros_like(gradients)
            state["velocity"].lerp_(gradients, 1 - momentum)
            updates = orthogonalize(gradients.lerp_(state["velocity"], momentum).to(self.dtype))
            step_size = group["lr"] * max(1, updates.shape[1] / updates.shape[2]) ** 0.5
            # In a CUDA graph the learning rate is a tensor, which `alpha=` does not accept.
            decay = 1 - group["lr"] * group["weight_decay"]
            for weight, update in zip(weights, updates.to(gradients) * step_size, strict=True):
                weight.mul_(decay).sub_(update.reshape(weight.shape))


def create_muon_and_adam(
    network: nn.Module,
    hidden_modules: Iterable[nn.Module],
    learning_rate: float,
    adam_learning_rate: float,
    weight_decay: float = 0.01,
) -> list[torch.optim.Optimizer]:
    """Return Muon for the matrices and kernels of `hidden_modules`, and Adam for the rest.

    `learning_rate` and `weight_decay` apply to Muon only.
    """
    matrices = [p for module in hidden_modules for p in module.parameters() if p.ndim > 1]
    matrix_ids = {id(matrix) for matrix in matrices}
    remaining = [p for p in network.parameters() if p.requires_grad and id(p) not in matrix_ids]
    return [
        Muon(matrices, learning_rate, weight_decay),
        torch.optim.Adam(remaining, adam_learning_rate, betas=(0.9, 0.98), fused=True),
    ]
