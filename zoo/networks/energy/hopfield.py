"""The associative memory of Hopfield (1982)."""

import torch
from torch import Tensor, nn


class HopfieldNetwork(nn.Module):
    """A fully connected network of D = `unit_count` units, each -1 or 1."""

    unit_indices: Tensor

    def __init__(self, unit_count: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(unit_count, unit_count))
        self.register_buffer("unit_indices", torch.arange(unit_count))

    def compute_energy(self, state: Tensor, weights: Tensor) -> Tensor:
        """Return -s^T W s / 2 (N,) for `state` (N, D) and `weights` (D, D) or (N, D, D)."""
        return -0.5 * (state.unsqueeze(1) @ weights @ state.unsqueeze(2)).flatten()

    def forward(
        self, cue: Tensor, extra_patterns: Tensor, update_order: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Run asynchronous updates from `cue` (N, D).

        Args:
            cue: Initial state. Positive values are 1, and the others -1.
            extra_patterns: (N, P, D), stored for this call only. A row of zeros stores nothing.
            update_order: (N, T, U), the indices of the U units to update in each of T frames.

        Returns the states (N, T + 1, D) and their energies per unit (N, T + 1).
        """
        patterns = extra_patterns.sign()
        weights = self.weights + patterns.transpose(1, 2) @ patterns  # Hebb's rule
        off_diagonal = self.unit_indices != self.unit_indices.unsqueeze(1)
        weights = weights * off_diagonal.to(cue.dtype)
        state = 2 * (cue > 0).to(cue.dtype) - 1
        states, energies = state.unsqueeze(1), self.compute_energy(state, weights).unsqueeze(1)
        weight_rows = weights.flatten(0, 1)  # (N * D, D)
        row_offsets = cue.size(1) * torch.arange(cue.size(0), device=cue.device)
        for frame in range(update_order.size(1)):
            for update in range(update_order.size(2)):
                # One unit takes the sign of its local field, so the energy never increases.
                unit = update_order[:, frame, update]
                unit_weights = weight_rows.index_select(0, row_offsets + unit)
                local_field = (unit_weights * state).sum(1, keepdim=True)
                flip = (self.unit_indices == unit.unsqueeze(1)) & (local_field * state < 0)
                state = torch.where(flip, -state, state)
            states = torch.cat([states, state.unsqueeze(1)], 1)
            energies = torch.cat([energies, self.compute_energy(state, weights).unsqueeze(1)], 1)
        return states, energies / cue.size(1)
