"""The `compress` and `decompress` subcommands."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from ..array_types import Pixels
from ..artifacts.outputs import claim_output
from ..errors import InputError
from ..io.images import read_image
from ..runtime.validation import validate_array
from ..tasks import Codec
from .console import print_result, track_progress
from .files import (
    STDIN_ARGUMENT,
    claim_image_output,
    expand_image_arguments,
    resolve_image_source,
    write_images,
)
from .loading import load_selected_model


def run_compress(options: Namespace) -> int:
    file_names = expand_image_arguments(options.inputs)
    input_paths = (Path(name) for name in file_names if name != STDIN_ARGUMENT)
    with claim_output(options.output_path, force=options.force, input_paths=input_paths) as output:
        codec = load_selected_model(options, Codec, "compress")
        images = np.concatenate(
            [_read_images_losslessly(name, codec) for name in track_progress(file_names, "file")]
        )
        compressed = codec.compress(images, partial(track_progress, unit="batch"))
        output.write_bytes(compressed)
    result = {
        "file": str(options.output_path),
        "images": len(images),
        "bytes": len(compressed),
        "order": file_names,
    }
    summary = f"{options.output_path}: {len(images):,} images in {len(compressed):,} bytes"
    print_result(options, result, [summary])
    return 0


def run_decompress(options: Namespace) -> int:
    is_stdin = options.file == STDIN_ARGUMENT
    with claim_image_output(options, [] if is_stdin else [Path(options.file)]) as output:
        codec = load_selected_model(options, Codec, "decompress")
        compressed = sys.stdin.buffer.read() if is_stdin else Path(options.file).read_bytes()
        images = codec.decompress(compressed, partial(track_progress, unit="batch"))
        if output.path.suffix.lower() == ".png" and len(images) != 1:
            raise InputError(
                f"The file holds {len(images):,} images, so --out must be a directory or an .npy "
                "file."
            )
        write_images(options, output, images)
    return 0


def _read_images_losslessly(file_name: str, codec: Codec) -> Pixels:
    if not file_name.lower().endswith(".npy"):
        return read_image(resolve_image_source(file_name), like=codec)
    try:
        return validate_array(codec.card.get_input("predict", "images"), np.load(file_name))
    except (ValueError, EOFError, InputError) as error:
        raise InputError(f"{file_name}: {error}") from None
