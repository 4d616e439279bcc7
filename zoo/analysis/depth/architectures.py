"""The two architectures under comparison, and pairs of models that differ only in that."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ...artifacts.card import Card
from ...errors import ZooError
from ...imagenet import IMAGE_SIZE

PLAIN, RESIDUAL = ARCHITECTURES = "Plain", "Residual"


def get_architecture(settings: Mapping[str, object]) -> str:
    """Return `PLAIN` or `RESIDUAL`, from the training `settings` of a model or a study's run."""
    return RESIDUAL if settings["residual"] else PLAIN


def is_imagenet_architecture(card: Card) -> bool:
    """Return whether the classifier of `card` is an ImageNet ResNet, imported or fine-tuned."""
    return card.entries[0].inputs[0].shape[1] == IMAGE_SIZE


def get_depth(settings: Mapping[str, object]) -> int:
    """Return the number of weight layers, from the training `settings`."""
    return int(str(settings["depth"]))


def add_architecture_column(table: pd.DataFrame) -> pd.DataFrame:
    """Return a study's `table` with an `architecture` column derived from its `residual` column."""
    return table.assign(architecture=np.where(table["residual"], RESIDUAL, PLAIN))


def select_cifar10_cards(cards: Iterable[Card]) -> list[Card]:
    """Return the CIFAR-10 classifiers among `cards`, sorted by depth, plain before residual.

    Raises:
        ZooError: There is none.
    """
    selected = [card for card in cards if card.data[0].name == "CIFAR-10"]
    if not selected:
        raise ZooError("The zoo has no usable CIFAR-10 classifier.")
    return sorted(
        selected,
        key=lambda card: (
            get_depth(card.training.settings),
            get_architecture(card.training.settings),
        ),
    )


def group_into_pairs(cards: Iterable[Card]) -> dict[int, dict[str, Card]]:
    """Index `cards` by depth, then architecture. The first card wins; a pair may be incomplete."""
    pairs: dict[int, dict[str, Card]] = {}
    for card in cards:
        settings = card.training.settings
        pairs.setdefault(get_depth(settings), {}).setdefault(get_architecture(settings), card)
    return pairs
