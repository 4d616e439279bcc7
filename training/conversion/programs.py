"""Captures a function of tensors as a `torch.export` program."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from zoo.artifacts.card import Entry
from zoo.runtime.parity import GOLDEN_SIZE, create_random_inputs

Entries = Mapping[str, tuple[Entry, Any]]  # each entry's record and module, by name


@dataclass(frozen=True)
class Example:
    """An example input. Its `dynamic_axes` take any size that the function allows."""

    tensor: Tensor
    dynamic_axes: Sequence[int] = (0,)


class _FunctionModule(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = self.function(*inputs)
        # A program that returns a NamedTuple cannot be saved.
        return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)


def create_examples(entry: Entry) -> list[Example]:
    """Return an example of each input of `entry`."""
    arrays = create_random_inputs(entry, *GOLDEN_SIZE)
    return [
        Example(
            torch.from_numpy(arrays[spec.name]),
            [axis for axis, size in enumerate(spec.shape) if isinstance(size, str)],
        )
        for spec in entry.inputs
    ]


def serialize_program(
    owner: nn.Module, function: Callable[..., Any], examples: Sequence[Example]
) -> bytes:
    """Return the `.pt2` file of `function`, which reads the weights of `owner`.

    The program takes positional tensors, and returns a tuple.
    """
    inputs = tuple(example.tensor.contiguous() for example in examples)
    shapes = tuple(dict.fromkeys(example.dynamic_axes, Dim.AUTO) for example in examples)
    module = _FunctionModule(owner, function).eval().requires_grad_(False)
    program = torch.export.export(module, inputs, dynamic_shapes=(shapes,))
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # has absolute source paths
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    return buffer.getvalue()
