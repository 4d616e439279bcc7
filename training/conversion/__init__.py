"""Writes an exported model in another format, from its directory alone: `landmark-zoo export`."""

from pathlib import Path

from zoo.artifacts.outputs import claim_output
from zoo.model import Model
from zoo.tasks.translator import TOKENIZER_FILE

from ..export.files import write_files
from .graphs import convert_to_onnx
from .pt2 import convert_to_pt2
from .upgrade import upgrade_model

_CONVERTERS = {"onnx": convert_to_onnx, "pt2": convert_to_pt2}


def convert_model(model: Model, format_name: str, output_directory: Path, force: bool) -> Path:
    """Write `model` as "onnx", "pt2" or "zoo" to `output_directory / name`, and return that path.

    `force` allows "zoo" to replace a model. No other directory is ever replaced.
    """
    if format_name == "zoo":
        return upgrade_model(model, output_directory, force)
    directory = output_directory / model.card.name
    with claim_output(directory, force=force, is_directory=True) as output:
        files = _CONVERTERS[format_name](model)
        if model.store.contains(TOKENIZER_FILE):
            files[TOKENIZER_FILE] = model.store.read(TOKENIZER_FILE)
        if model.card.labels:
            files["labels.txt"] = "".join(f"{label}\n" for label in model.card.labels).encode()
        with output.write_directory() as staging_directory:
            write_files(staging_directory, files)
    return directory
