"""Lossless compression: file sizes against baseline formats, and round trips through a codec."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from ...array_types import Pixels
from ...tasks import Codec


@dataclass(frozen=True)
class DecodedFile:
    """The `content` of a compressed file, and the `images` (N, H, W) decoded from it."""

    content: bytes
    images: Pixels

    @property
    def bits_per_pixel(self) -> float:
        """The file size, header included, divided by the pixel count."""
        return 8 * len(self.content) / self.images.size


def rank_formats(
    sizes: pd.DataFrame, model_names: Collection[str], *, single_image: bool = False
) -> pd.DataFrame:
    """Return the row of each format's best layout, smallest first, with a boolean `is_model`.

    Args:
        sizes: The `sizes` table of the `codec-rivals` study.
        model_names: The formats that are learned codecs. The others are baselines.
        single_image: Consider only the layout that stores one image per file.
    """
    if single_image:
        sizes = sizes[sizes["layout"] == "alone"]
    ranking = sizes.sort_values("bytes").drop_duplicates("format")
    return ranking.assign(is_model=ranking["format"].isin(list(model_names)))


def decode_file(codec: Codec, content: bytes) -> DecodedFile:
    """Decompress `content`. The codec verifies the checksum of the decoded pixels."""
    return DecodedFile(content, codec.decompress(content))


def run_round_trip(codec: Codec, images: Pixels) -> DecodedFile:
    """Compress `images` (N, H, W) into one file, and decode that file."""
    return decode_file(codec, codec.compress(images))
