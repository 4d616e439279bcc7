"""Starting a run from the weights of an exported model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zoo.artifacts.card import Card, Setting
from zoo.artifacts.store import ArtifactStore
from zoo.errors import InputError


@dataclass(frozen=True, eq=False)
class Pretrained:
    """The model that `--pretrained` or `--weights` names.

    Attributes:
        card: Its card.
        store: Its files, such as the tokenizer.
        state: The state dict of its network.
        overrides: Its settings that differ from its recipe's defaults.
    """

    card: Card
    store: ArtifactStore
    state: Mapping[str, Tensor]
    overrides: Mapping[str, Setting]

    def initialize_network(
        self, network: nn.Module, labels: Sequence[str], class_axes: Mapping[str, int]
    ) -> None:
        """Copy the weights into `network`, whose classes are `labels`.

        `class_axes` has, by key, the axis of each tensor that has one slice for each class.

        Raises:
            InputError: `network` has a different architecture.
        """
        state, expected = dict(self.state), network.state_dict()
        if tuple(labels) != self.card.labels:
            for key in class_axes.keys() & state.keys():
                axis = class_axes[key]
                slices = self._remap_classes(
                    state[key].movedim(axis, 0), labels, expected[key].size(axis)
                )
                state[key] = slices.movedim(0, axis)
        for key in expected | state:
            shapes = [
                tuple(tensors[key].shape) if key in tensors else "absent"
                for tensors in (state, expected)
            ]
            if shapes[0] != shapes[1]:
                raise InputError(
                    f"The weights of {self.card.name} do not fit this network: {key} is "
                    f"{shapes[0]} there, and {shapes[1]} here. Name the recipe that trained it "
                    f"({self.card.training.command}), and do not --set its architecture."
                )
        network.load_state_dict(state)

    def _remap_classes(self, slices: Tensor, labels: Sequence[str], slice_count: int) -> Tensor:
        """Keep the slice of each class that both models have. Any other starts at the mean."""
        mean = slices.mean(0)
        if len(slices) != len(self.card.labels):  # an embedding, with a slice for "no label"
            return mean.expand(slice_count, *mean.shape)
        slices_by_label = dict(zip(self.card.labels, slices, strict=True))
        return torch.stack([slices_by_label.get(label, mean) for label in labels])
