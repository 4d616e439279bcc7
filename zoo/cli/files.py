"""The input and output files of the subcommands."""

import glob
import io
import math
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from PIL import Image

from ..array_types import Pixels
from ..artifacts.outputs import Output, claim_output
from ..errors import InputError
from ..io.arrays import encode_npy
from ..io.grid import make_grid
from ..io.images import find_image_files
from .console import print_result

STDIN_ARGUMENT = "-"


def expand_image_arguments(arguments: list[str]) -> list[str]:
    """Replace each wildcard in `arguments` with its matches, and each directory with its images."""
    file_names: list[str] = []
    for name in (name for argument in arguments for name in _expand_wildcards(argument)):
        is_directory = name != STDIN_ARGUMENT and Path(name).is_dir()
        file_names += map(str, find_image_files(Path(name))) if is_directory else [name]
    return file_names


def resolve_image_source(file_name: str) -> str | bytes:
    """Return the content of standard input for "-", and any other `file_name` unchanged."""
    return sys.stdin.buffer.read() if file_name == STDIN_ARGUMENT else file_name


def parse_image_output_path(argument: str) -> Path:
    """Return the `--out` argument as a path that `write_images` supports."""
    path = Path(argument)
    if path.suffix.lower() not in ("", ".png", ".npy"):
        raise InputError(f"--out must be a .png or .npy file, or a directory, not {path}.")
    return path


def claim_image_output(
    options: Namespace, input_paths: Iterable[Path] = ()
) -> AbstractContextManager[Output]:
    """Claim `--out` for `write_images`."""
    path = options.output_path
    return claim_output(
        path, force=options.force, input_paths=input_paths, is_directory=not path.suffix
    )


def write_images(options: Namespace, output: Output, images: Pixels) -> None:
    """Write `images` to `output`: an .npy array, a .png grid, or a new directory of PNG files."""
    if output.path.suffix.lower() == ".npy":
        output.write_bytes(encode_npy(images))
    elif output.path.suffix.lower() == ".png":
        buffer = io.BytesIO()
        grid = make_grid(images, column_count=math.ceil(math.sqrt(len(images))))
        Image.fromarray(grid).save(buffer, "PNG")
        output.write_bytes(buffer.getvalue())
    else:
        with output.write_directory() as directory:
            for index, image in enumerate(images):
                Image.fromarray(image).save(directory / f"{index:05}.png")
    print_result(options, {"file": str(output.path), "images": len(images)}, [str(output.path)])


def _expand_wildcards(argument: str) -> list[str]:
    """The shells of Windows leave this to the program. An existing name is never a pattern."""
    if Path(argument).exists():
        return [argument]
    return sorted(glob.glob(argument, recursive=True)) or [argument]  # noqa: PTH207
