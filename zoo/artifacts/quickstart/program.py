"""What a quick start does, in any language: its entry point, inputs and kind of output."""

from dataclasses import dataclass
from typing import Literal

from ..card import BATCH_AXIS, Card, Entry, TensorSpec

INPUT_FILE, OUTPUT_FILE, TOKENIZER_FILE = "image.png", "samples.png", "tokenizer.model"
SENTENCE = "Where is the station?"
SAMPLE_COUNT = 8
TOP_COUNT = 3
_OTHER_AXIS_SIZE = 16
_MAIN_ENTRY_NAMES = "classify", "translate", "sample", "decode", "infer"
# Typical values of the inputs that are neither data nor noise, by name.
_CONSTANTS = {
    "beam": 4,
    "beta": 1,
    "extra": 0,
    "guidance": 1,
    "known": 0,
    "known_rows": 0,
    "label": 3,
    "steps": 32,
    "temperature": 1,
}

InputKind = Literal["image", "text", "constant", "uniform", "normal"]
OutputKind = Literal["classes", "text", "images", "arrays"]


@dataclass(frozen=True)
class ProgramInput:
    spec: TensorSpec
    kind: InputKind
    shape: list[int]

    @property
    def bounds(self) -> tuple[float, float]:
        return self.spec.range or (-1, 1)

    @property
    def constant(self) -> float:
        value = _CONSTANTS.get(self.spec.name, sum(self.bounds) // 2)
        return min(value, self.spec.range[1]) if self.spec.range else value


@dataclass(frozen=True)
class Program:
    """The choices that the Python and the JavaScript programs share."""

    entry: Entry
    inputs: list[ProgramInput]
    output_kind: OutputKind

    @property
    def uses_images(self) -> bool:
        return self.has_input("image") or self.output_kind == "images"

    def has_input(self, *kinds: InputKind) -> bool:
        return any(item.kind in kinds for item in self.inputs)

    @property
    def printed_inputs(self) -> list[TensorSpec]:
        return [item.spec for item in self.inputs if item.spec.shape == (BATCH_AXIS,)]

    @property
    def printed_outputs(self) -> list[TensorSpec]:
        return [spec for spec in self.entry.outputs if len(spec.shape) <= 2] or [
            *self.entry.outputs
        ]


def plan_program(card: Card) -> Program:
    entries = {entry.name: entry for entry in card.entries}
    entry = next((entries[name] for name in _MAIN_ENTRY_NAMES if name in entries), card.entries[0])
    kinds = [_get_input_kind(spec) for spec in entry.inputs]
    batch_size = 1 if {"image", "text"} & {*kinds} else SAMPLE_COUNT
    sizes = {BATCH_AXIS: batch_size}
    inputs = [
        ProgramInput(
            spec,
            kind,
            [
                sizes.get(axis, _OTHER_AXIS_SIZE) if isinstance(axis, str) else axis
                for axis in spec.shape
            ],
        )
        for spec, kind in zip(entry.inputs, kinds, strict=True)
    ]
    output_kinds: dict[str, OutputKind] = {
        "probabilities": "classes",
        "tokens": "text",
        "images": "images",
        "pixels": "images",
    }
    return Program(entry, inputs, output_kinds.get(entry.outputs[0].name, "arrays"))


def _get_input_kind(spec: TensorSpec) -> InputKind:
    if spec.name in _CONSTANTS or not spec.shape:
        return "constant"
    if spec.dtype == "uint8":
        return "image"
    if spec.name == "source":
        return "text"
    return "normal" if "normal" in spec.description else "uniform"


def join_paragraphs(*paragraphs: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"
