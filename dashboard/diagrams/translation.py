"""An LSTM encoder and decoder, unrolled over one sentence."""

import math
from collections.abc import Iterator, Mapping
from itertools import zip_longest

import numpy as np

from zoo.analysis.translation.unrolling import END_LABEL, UnrolledTranslation
from zoo.array_types import Floats

from .. import palette
from . import parts
from .parts import create_arrow, create_heading, create_note, format_probability
from .scene import (
    FOREGROUND,
    STEP,
    Control,
    Heatmap,
    Layer,
    Line,
    Scene,
    Select,
    Shape,
    Text,
    select_by,
)

MODEL = "model"  # a variable
LEFT, RIGHT, MAX_PITCH, MAX_CELL_SIZE = 136, 975, 130, 66
SOURCE_Y, ENCODER_Y, RETURN_Y, DECODER_Y, TARGET_Y, CANDIDATES_Y = 22, 90, 176, 282, 360, 386
VECTOR_SIZE = 104
MIN_SINGLE_ROW_PITCH = 64  # the tokens of narrower columns alternate between two rows
MIN_ATTENTION_WEIGHT = 0.05  # a smaller weight gets no line
ENCODER_COLOR, DECODER_COLOR = palette.POSITIVE, palette.MODEL


def create_translation_scene(translations: Mapping[str, UnrolledTranslation]) -> Scene:
    """Draw one sentence in each model of `translations`, whose keys label the buttons."""
    variants = [_Variant(result) for result in translations.values()]
    steps = zip_longest(*(variant.create_steps() for variant in variants), fillvalue=[])
    return Scene(
        Select(MODEL, [variant.write_captions() for variant in variants]),
        [Layer(step, Select(MODEL, shapes)) for step, shapes in enumerate(steps)],
        [Control("buttons", MODEL, "Model", list(translations))],
        play_interval_ms=900,
    )


class _Variant:
    """The steps of one model: each source token, the vector, each target token, and a summary."""

    def __init__(self, result: UnrolledTranslation) -> None:
        self.result = result
        self.source_count, self.target_count = len(result.source_tokens), len(result.candidates)
        self.pitch = min(MAX_PITCH, (RIGHT - LEFT) / max(self.source_count, self.target_count))
        self.radius = min(MAX_CELL_SIZE, 0.68 * self.pitch) / 2  # half the side of a cell
        # With attention, the source is laid out in sentence order, so that the alignment shows.
        self.is_mirrored = result.is_reversed and result.attention is not None

    def create_steps(self) -> list[list[Shape]]:
        return [
            *map(self._create_encoder_step, range(self.source_count)),
            self._create_context_vector(),
            *map(self._create_decoder_step, range(self.target_count)),
            [
                create_heading(8, 502, "Result"),
                Text(
                    LEFT,
                    502,
                    self.result.translation,
                    parts.fit_font_size(self.result.translation, RIGHT - LEFT, 24),
                    anchor="start",
                ),
            ],
        ]

    def _get_x(self, column: int) -> float:
        return LEFT + (column + 0.5) * self.pitch

    def _get_source_x(self, index: int) -> float:
        return self._get_x(self.source_count - 1 - index if self.is_mirrored else index)

    def _create_state(self, x: float, y: float, state: Floats) -> Heatmap:
        return parts.create_vector_tile((x, y), 2 * self.radius, state, "hidden state", (-1, 1))

    def _connect_states(self, from_x: float, to_x: float, y: float, color: str) -> Line:
        inset = math.copysign(self.radius + 1, to_x - from_x)
        return create_arrow((from_x + inset, y), (to_x - inset, y), color=color)

    def _create_token(self, x: float, y: float, token: str, is_first: bool) -> Text:
        size = parts.fit_font_size(token, self.pitch - 4, 21)
        if self.pitch < MIN_SINGLE_ROW_PITCH:
            size = parts.fit_font_size(token, 2 * self.pitch - 4, 16)
            y += 9 if int((x - LEFT) / self.pitch) % 2 else -7
        color = palette.SELECTED if is_first and self.result.attention is None else FOREGROUND
        return Text(x, y, token, size, color, is_bold=True, tooltip=token)

    def _create_encoder_step(self, index: int) -> list[Shape]:
        result, x = self.result, self._get_source_x(index)
        is_first = index == result.first_token_index
        shapes = [
            self._create_token(x, SOURCE_Y, result.source_tokens[index], is_first),
            create_arrow((x, SOURCE_Y + 17), (x, ENCODER_Y - self.radius - 2)),
            self._create_state(x, ENCODER_Y, result.encoder_states[index]),
        ]
        if index:
            previous_x = self._get_source_x(index - 1)
            return [*shapes, self._connect_states(previous_x, x, ENCODER_Y, ENCODER_COLOR)]
        order = "last word first" if result.is_reversed else "first word first"
        return [
            *shapes,
            create_heading(8, SOURCE_Y, "Encoder", ENCODER_COLOR),
            create_note(8, SOURCE_Y + 22, f"{order}\ntop layer of {result.layer_count}", "start"),
        ]

    def _create_context_vector(self) -> list[Shape]:
        vector, x = self.result.context_vector, 8 + VECTOR_SIZE / 2
        last_x = self._get_source_x(self.source_count - 1)
        if self.is_mirrored:
            points = [(last_x - self.radius - 1, ENCODER_Y), (x, ENCODER_Y)]
        else:
            end = last_x + self.radius + 1
            points = [(end, ENCODER_Y), (end + 18, ENCODER_Y), (end + 18, RETURN_Y), (x, RETURN_Y)]
        return [
            Line([*points, (x, DECODER_Y - VECTOR_SIZE / 2 - 2)], ENCODER_COLOR, 4),
            parts.create_vector_tile((x, DECODER_Y), VECTOR_SIZE, vector, "vector", (-2, 2)),
            Text(x, TARGET_Y - 8, "one vector", 18, ENCODER_COLOR, is_bold=True),
            create_note(x, TARGET_Y + 12, f"{len(vector):,} numbers"),
        ]

    def _create_decoder_step(self, index: int) -> list[Shape]:
        x, radius, candidates = self._get_x(index), self.radius, self.result.candidates[index]
        bottom, width = DECODER_Y + radius + 2, 0.94 * self.pitch
        corner = (x - width / 2, CANDIDATES_Y)
        shapes = [
            *self._create_attention_lines(index),
            self._create_state(x, DECODER_Y, self.result.decoder_states[index]),
            create_arrow((x, bottom), (x, TARGET_Y - 14)),
            self._create_token(x, TARGET_Y, candidates[0][0], index == 0),
            *parts.create_probability_rows(corner, width, 24, candidates, DECODER_COLOR),
        ]
        if index == 0:
            start = (VECTOR_SIZE + 10, DECODER_Y)
            return [
                *shapes,
                Line([start, (x - radius - 1, DECODER_Y)], ENCODER_COLOR, 4),
                create_heading(8, CANDIDATES_Y + 30, "Decoder", DECODER_COLOR),
                create_note(8, CANDIDATES_Y + 52, "its most probable\nnext tokens", "start"),
            ]
        feedback = [(x - 0.78 * self.pitch, TARGET_Y - 14), (x - radius, bottom)]
        return [
            *shapes,
            self._connect_states(x - self.pitch, x, DECODER_Y, DECODER_COLOR),
            Line(feedback, palette.REFERENCE, 1.2, is_dashed=True),
        ]

    def _create_attention_lines(self, index: int) -> Iterator[Line]:
        """A line is opaque at its own step, faint afterwards, and by weight in the summary."""
        if self.result.attention is None:
            return
        x, top, bottom = self._get_x(index), ENCODER_Y + self.radius, DECODER_Y - self.radius
        target, weights = self.result.candidates[index][0][0], self.result.attention[index]
        for source_index in np.flatnonzero(weights >= MIN_ATTENTION_WEIGHT).tolist():
            weight, from_x = float(weights[source_index]), self._get_source_x(source_index)
            opacities = np.full(self.source_count + self.target_count + 2, 0.12)
            opacities[self.source_count + 1 + index] = 0.9
            if source_index < self.source_count - 1:  # lines from the end token cross all others
                opacities[-1] = min(0.9, 2.2 * weight)
            yield Line(
                [(from_x, top), (from_x, RETURN_Y + 10), (x, RETURN_Y + 10), (x, bottom)],
                palette.WARNING,
                14 * weight,
                has_arrowhead=False,
                is_curved=True,
                opacity=select_by(STEP, opacities),
                tooltip=f"{target} → {self.result.source_tokens[source_index]}: {weight:.2f}",
            )

    def write_captions(self) -> list[str]:
        result = self.result
        size = f"{len(result.context_vector):,} numbers"
        captions = [
            f"The encoder reads “{token}”, and updates its state." for token in result.source_tokens
        ]
        captions.append(
            f"The final state, {size} for a sentence of any length, "
            + (
                "is all that the decoder gets."
                if result.attention is None
                else "starts the decoder."
            )
        )
        captions += map(self._describe_decoder_step, range(self.target_count))
        if result.attention is not None:
            summary = (
                "With attention, each step also reads a weighted mean of the encoder's states, so "
                "the one vector is no longer a bottleneck. A line's width is its weight."
            )
        else:
            order = "reversed" if result.is_reversed else "in order"
            summary = (
                f"The whole sentence passes through one vector. With the source {order}, its first "
                f"token is {result.first_token_lag} steps from the first token of the translation."
            )
        return [*captions, summary]

    def _describe_decoder_step(self, index: int) -> str:
        token, probability = self.result.candidates[index][0]
        attention = ""
        if self.result.attention is not None:
            weights = self.result.attention[index]
            source = self.result.source_tokens[int(weights.argmax())]
            attention = f"attends most to “{source}” ({format_probability(weights.max())}), and "
        sequel = "That stops it." if token == END_LABEL else "That token is its next input."
        return (
            f"The decoder {attention}writes “{token}” with probability "
            f"{format_probability(probability)}. {sequel}"
        )
