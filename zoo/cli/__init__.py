"""The `landmark-zoo` command."""

import os
import sys

from .. import subpackages
from ..errors import TORCH_REQUIRED_MESSAGE, MissingDependencyError, ZooError
from .console import print_error
from .parser import build_parser


def main(arguments: list[str] | None = None) -> int:
    """Run the command with `arguments`, by default `sys.argv[1:]`, and return its exit status.

    The status is 0 on success, 1 on an error and 130 after Ctrl-C. A usage error exits with 2.
    """
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments[:1] == ["train"]:
            return _run_train(arguments[1:])
        options = build_parser().parse_args(arguments)
        return options.handler(options)
    except BrokenPipeError:  # the reader has closed the pipe, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ZooError, OSError) as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _run_train(arguments: list[str]) -> int:
    training_cli = subpackages.training_cli
    try:
        return training_cli.main(arguments, "landmark-zoo train")
    except ModuleNotFoundError as error:  # it imports PyTorch only after parsing `arguments`
        raise MissingDependencyError(
            f"Training {TORCH_REQUIRED_MESSAGE} ({error.name} is missing)", name=error.name
        ) from None
