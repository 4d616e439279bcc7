"""The `export` subcommand."""

from argparse import Namespace

from .. import subpackages
from ..names import expand_patterns
from ..registry import list_models, load

FORMATS = {
    "pt2": "torch.export programs, for the installed PyTorch",
    "onnx": "one self-contained graph for each entry point",
    "zoo": "a model directory in the current format version",
}


def run_export(options: Namespace) -> int:
    for name in expand_patterns("model", options.patterns, list_models(root=options.zoo)):
        directory = subpackages.training_conversion.convert_model(
            load(name, root=options.zoo), options.format, options.output_directory, options.force
        )
        print(f"{name}: written to {directory}", flush=True)
    return 0
