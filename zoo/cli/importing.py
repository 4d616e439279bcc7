"""The `import` subcommand."""

from argparse import Namespace

from .. import subpackages
from ..runtime.backends import require_torchscript
from .console import print_note, print_result


def run_import(options: Namespace) -> int:
    require_torchscript("Importing a model")
    directory = subpackages.imagenet_importer.import_resnet(
        options.source,
        options.output_directory,
        name=options.name,
        int8=options.int8,
        force=options.force,
        report_progress=print_note,
    )
    print_result(options, {"name": directory.name, "directory": str(directory)}, [str(directory)])
    return 0
