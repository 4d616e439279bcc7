"""Small custom datasets, in the forms that users pass to `--from`."""

import csv
import io

import numpy as np
from PIL import Image

PAIRS = [(f'He said "{n}", twice; or so.', f"Er sagte «{n}», zweimal für uns.") for n in range(30)]
CLASS_COLOURS = {"grass": (40, 160, 40), "sky": (60, 120, 230)}


def write_image_directory(directory):
    """Write 20 noisy JPEG images of each class colour, one subdirectory for each class."""
    rng = np.random.default_rng(0)
    for label, colour in CLASS_COLOURS.items():
        (directory / label).mkdir(parents=True)
        for index in range(20):
            pixels = rng.normal(colour, 20, (40, 50, 3)).clip(0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(directory / label / f"{index}.jpg")
    return directory


def encode_csv(rows, encoding="utf-8", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue().encode(encoding)
