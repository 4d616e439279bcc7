"""Rebuilds the trainable network of an exported model, from its card and its recipe."""

import torch
from msgspec.structs import asdict
from torch import nn

from zoo.artifacts.card import Card
from zoo.artifacts.store import ArtifactStore
from zoo.errors import InputError
from zoo.networks.classifier import ImageClassifier
from zoo.runtime.devices import select_torch_device

from .catalogue import RECIPES
from .engine import AnyRecipe, Pretrained
from .engine.randomness import seed_global_rng
from .export.restore import restore_weights
from .export.restore.version_1 import calibrate_unfolded_batch_norm


def find_recipe(card: Card) -> AnyRecipe:
    """Return the catalogue's recipe that trained the model of `card`, with its default settings.

    A model of a live lab names no recipe. Any with the same task and settings builds its network.
    """
    candidates = [
        recipe
        for recipe in RECIPES.values()
        if recipe.task == card.task
        and card.training.settings.keys() <= asdict(recipe.settings).keys()
    ]
    if not candidates:
        raise InputError(
            f"No recipe of this release builds the network of {card.name} (task {card.task!r})."
        )
    names = {recipe.name: recipe for recipe in candidates}
    words = [*card.training.command.split(), card.name]
    return next((names[word] for word in words if word in names), candidates[0])


def configure_recipe(card: Card) -> AnyRecipe:
    """Return the recipe of `card`, with the card's settings and classes."""
    return find_recipe(card).with_settings(**card.training.settings).with_labels(card.labels)


def restore_network(card: Card, store: ArtifactStore) -> nn.Module:
    """Return the recipe's network with the model's weights: float32, on the CPU, in eval mode."""
    with seed_global_rng(card.training.seed):
        network: nn.Module = configure_recipe(card).build_network()
    restore_weights(network, card, store)
    if card.format_version == 1:
        calibrate_unfolded_batch_norm(network)
    return network.eval()


def load_network(card: Card, store: ArtifactStore, device: str | torch.device) -> nn.Module:
    """Implement `zoo.load_network`: `restore_network`, with a classifier's inputs in [0, 1]."""
    network = restore_network(card, store).to(select_torch_device(device))
    return (
        ImageClassifier(network, card.labels).eval() if card.task == "classification" else network
    )


def load_pretrained(card: Card, store: ArtifactStore) -> Pretrained:
    """Return the model as the starting point of a run."""
    defaults = asdict(find_recipe(card).settings)
    overrides = {
        name: value for name, value in card.training.settings.items() if value != defaults[name]
    }
    return Pretrained(card, store, restore_network(card, store).state_dict(), overrides)
