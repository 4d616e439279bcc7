"""Training of a character-level Transformer, with and without skip connections."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.networks.depth.char_transformer import CONTEXT_LENGTH, VOCAB_SIZE, CharTransformer

from ..data.corpora import TATOEBA, SplitName
from ..data.store import DatasetStore
from ..engine import Data, PositiveFloat, PositiveInt, Settings, Step, TensorColumns, Trainable

VALIDATION_WINDOW_COUNT = 256


class CharTransformerSettings(Settings, frozen=True, kw_only=True):
    depth: PositiveInt
    residual: bool
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 0.002
    steps: PositiveInt = 800  # per epoch


def _sample_windows(store: DatasetStore, split: SplitName, window_count: int) -> TensorColumns:
    """Sample windows of Tatoeba's English as ASCII codes: (window_count, CONTEXT_LENGTH + 1)."""
    text = " ".join(dict.fromkeys(source for source, _ in TATOEBA.load_pairs(store, split)))
    characters = torch.frombuffer(bytearray(text, "ascii", "replace"), dtype=torch.uint8)
    windows = characters.unfold(0, CONTEXT_LENGTH + 1, CONTEXT_LENGTH)
    order = torch.randperm(len(windows), generator=torch.Generator().manual_seed(0))
    return (windows[order[:window_count]].long(),)


class CharTransformerRecipe(Trainable[CharTransformerSettings, CharTransformer]):
    """Next-character prediction, with the loss in bits per character."""

    force_cpu = True
    max_grad_norm = 1.0

    def load_data(self, store: DatasetStore) -> Data:
        return Data(
            _sample_windows(store, "train", self.settings.steps * self.settings.batch_size),
            _sample_windows(store, "validation", VALIDATION_WINDOW_COUNT),
        )

    def build_network(self) -> CharTransformer:
        return CharTransformer(self.settings.depth, self.settings.residual)

    def compute_loss(
        self, network: CharTransformer, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        (windows,) = batch
        return {"loss": F.cross_entropy(network(windows[:, :-1]).mT, windows[:, 1:]) / math.log(2)}


def compute_unigram_bits(data: Data) -> float:
    """Return the validation bits per character of a unigram model with add-one smoothing."""
    counts = data.train[0].flatten().bincount(minlength=VOCAB_SIZE) + 1
    return float(-(counts / counts.sum()).log2()[data.validation[0][:, 1:]].mean())
