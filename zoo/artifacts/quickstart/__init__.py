"""Generating, from a card, programs that go from real input to readable output without `zoo`.

An input's source and an output's display follow from its `TensorSpec`, so a new task needs no code
here. The programs read `INPUT_FILE` and write `OUTPUT_FILE`, beside the model's directory.
"""

from collections.abc import Callable

from ..card import Card
from .javascript import generate_javascript_quickstart
from .python import generate_onnxruntime_quickstart, generate_torchscript_quickstart

# By the name of the runtime: the generator, and the language of its result.
QUICKSTARTS: dict[str, tuple[Callable[[Card], str], str]] = {
    "ONNX Runtime": (generate_onnxruntime_quickstart, "python"),
    "TorchScript": (generate_torchscript_quickstart, "python"),
    "JavaScript": (generate_javascript_quickstart, "javascript"),
}
