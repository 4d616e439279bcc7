"""Exported translators as eager PyTorch networks, for studies and benchmarks."""

from typing import Any

import torch

from zoo.array_types import Arrays
from zoo.artifacts.card import Entry
from zoo.networks.translation.base import EncoderDecoder
from zoo.runtime.backends import Outputs
from zoo.tasks import Translator

from ..export.restore import restore_weights
from .beam_search import BeamSearch, StepDecoder
from .recipes import RECIPES


def load_network(model: Translator) -> EncoderDecoder:
    """Rebuild the float32 network of `model`, in eval mode."""
    recipe = next(recipe for recipe in RECIPES if recipe.name == model.card.name)
    network = recipe.with_settings(**model.card.training.settings).build_network()
    restore_weights(network, model.card, model.store)
    return network.eval()


class EagerSearchBackend:
    """A backend that runs the `translate` entry as an eager beam search over `network`.

    A `Translator` with this backend gives any network its tokenization and sentence splitting.
    """

    name, worker_count = "eager", 1

    def __init__(self, network: StepDecoder[Any, Any]) -> None:
        self.beam_search = BeamSearch(network)

    @torch.inference_mode()
    def run(self, entry: Entry, batches: list[Arrays]) -> list[Outputs]:
        results = (self.beam_search(*map(torch.from_numpy, batch.values())) for batch in batches)
        return [[output.numpy() for output in outputs] for outputs in results]
