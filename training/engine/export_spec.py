"""The description of a model that a recipe passes to the exporter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from torch import nn

from zoo.array_types import Arrays
from zoo.artifacts.card import Entry

WeightStorage = Literal["float32", "float16", "int8"]


@dataclass(frozen=True)
class Export:
    """The entry points of a model.

    Attributes:
        entries: Each entry's card record, with a scriptable module that returns a `NamedTuple`.
            The modules may share weights.
        storage: The precision that the weights are rounded to.
        labels: The class names, in the order of the class indices.
        golden_inputs: By entry name, the inputs of the golden outputs. The default is random
            inputs, which can fall outside the calibration range of an int8 entry.
        quantized_network: A network to store in place of the trained one. It has the same state
            dict keys, and a float32 `<key>_scale` beside each int8 tensor.
    """

    entries: tuple[tuple[Entry, nn.Module], ...]
    storage: WeightStorage = "float16"
    labels: tuple[str, ...] = ()
    golden_inputs: Mapping[str, Arrays] = field(default_factory=dict)
    quantized_network: nn.Module | None = None
