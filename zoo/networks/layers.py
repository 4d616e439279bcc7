"""Building blocks that several topics share."""

from typing import Any

from torch import nn

# Annotates an nn.ModuleList, whose own type loses the element type. TorchScript rejects a generic
# subclass.
type LayerList = Any


class QuantStub(nn.Identity):
    """Marks the input of a matmul that is not an `nn.Linear`, so that the exporter quantizes it."""
