"""An LSTM whose sequence length stays dynamic in `torch.export`, which fixes that of `nn.LSTM`."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class LoopLSTM(nn.Module):
    """Computes the single-layer, batch-first `lstm` in a `torch.while_loop`."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        parameters = dict(lstm.named_parameters())
        self.weight_ih_l0, self.weight_hh_l0 = (
            parameters["weight_ih_l0"],
            parameters["weight_hh_l0"],
        )
        self.bias = nn.Parameter(parameters["bias_ih_l0"] + parameters["bias_hh_l0"])

    def forward(
        self, x: Tensor, state: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Map `x` (N, T, input_size) and two states (1, N, size) as `nn.LSTM` does."""
        projected = F.linear(x, self.weight_ih_l0, self.bias)
        length = torch.full((), x.size(1))

        def has_next(index: Tensor, *_: Tensor) -> Tensor:
            return index < length

        def run_step(
            index: Tensor, hidden: Tensor, cell: Tensor, outputs: Tensor
        ) -> tuple[Tensor, ...]:
            gates = projected.index_select(1, index[None])[:, 0] + F.linear(
                hidden, self.weight_hh_l0
            )
            input_gate, forget_gate, cell_gate, output_gate = gates.chunk(4, 1)
            cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * cell_gate.tanh()
            hidden = output_gate.sigmoid() * cell.tanh()
            return index + 1, hidden, cell, outputs.index_copy(1, index[None], hidden[:, None])

        hidden, cell = (tensor[0].clone(memory_format=torch.contiguous_format) for tensor in state)
        outputs = x.new_zeros(x.size(0), x.size(1), hidden.size(1))
        initial = torch.zeros_like(length), hidden, cell, outputs
        _, hidden, cell, outputs = torch.while_loop(has_next, run_step, initial)
        return outputs, (hidden[None], cell[None])


def replace_lstms(network: nn.Module) -> None:
    """Replace each `nn.LSTM` of `network` with a `LoopLSTM`, in place."""
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.LSTM):
            network.set_submodule(name, LoopLSTM(module))
