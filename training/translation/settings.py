"""Hyperparameters of the translators. Field names are `--set` keys, and are stored in cards."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, ClassVar

from msgspec import Meta
from torch import Generator

from zoo.networks.translation.base import EncoderDecoder
from zoo.networks.translation.lstm import AttentionLSTMSeq2Seq, LSTMSeq2Seq
from zoo.networks.translation.transformer import Transformer

from ..engine import PositiveFloat, PositiveInt, Settings, UnitInterval
from .dropout import apply_dropout


class TranslationSettings(Settings, frozen=True, kw_only=True):
    """Settings that all architectures share. A subclass builds and describes its network."""

    batch_size: PositiveInt = 2400  # tokens, counted on the longer side of each pair
    learning_rate: PositiveFloat = 0.01  # of Muon
    adam_rate: PositiveFloat = 0.004  # learning rate of Adam, for the other parameters
    weight_decay: UnitInterval = 0.05
    drill_share: UnitInterval = 0.0  # synthetic copy examples added per pair in a batch
    vocabulary: PositiveInt = 6000  # vocabulary size
    width: PositiveInt = 192  # embedding dimension
    multi30k: bool = True  # false excludes Multi30k, which is for non-commercial use only

    smoke_test_overrides: ClassVar[dict[str, int]]

    def build_network(self) -> EncoderDecoder:
        raise NotImplementedError

    def describe_network(self) -> str:
        """Return the noun phrase that starts the card's summary."""
        raise NotImplementedError

    def enable_dropout(
        self, network: EncoderDecoder, generator: Generator
    ) -> AbstractContextManager[None]:
        """Return a context in which `network` runs with dropout, if the architecture has any."""
        return nullcontext()

    def get_label_smoothing(self) -> float:
        return 0.0


class TransformerSettings(TranslationSettings, frozen=True, kw_only=True):
    epochs: PositiveInt = 8
    drill_share: UnitInterval = 0.12
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.15
    label_smoothing: UnitInterval = 0.1
    heads: PositiveInt = 4
    encoder_layers: PositiveInt = 4
    decoder_layers: PositiveInt = 2

    smoke_test_overrides: ClassVar[dict[str, int]] = {"encoder_layers": 1}

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise ValueError(
                f"width must be a multiple of 2 * heads ({2 * self.heads}), not {self.width}"
            )

    def build_network(self) -> Transformer:
        return Transformer(
            self.vocabulary, self.width, self.heads, self.encoder_layers, self.decoder_layers
        )

    def describe_network(self) -> str:
        return "A small Transformer"

    def enable_dropout(
        self, network: EncoderDecoder, generator: Generator
    ) -> AbstractContextManager[None]:
        assert isinstance(network, Transformer)
        return apply_dropout(network.get_dropout_targets(), self.dropout, generator)

    def get_label_smoothing(self) -> float:
        return self.label_smoothing


class LSTMSettings(TranslationSettings, frozen=True, kw_only=True):
    reverse: bool  # whether the encoder reads the source in reverse order
    attention: bool = False
    epochs: PositiveInt = 6
    cells: PositiveInt = 256  # hidden size
    layers: PositiveInt = 2

    smoke_test_overrides: ClassVar[dict[str, int]] = {"cells": 32}

    def build_network(self) -> LSTMSeq2Seq:
        network_class = AttentionLSTMSeq2Seq if self.attention else LSTMSeq2Seq
        return network_class(self.vocabulary, self.width, self.cells, self.layers, self.reverse)

    def describe_network(self) -> str:
        link = "attention" if self.attention else "a fixed-size context vector"
        order = "reversed" if self.reverse else "forward"
        return f"An LSTM encoder-decoder, with {link} and {order} source order,"
