"""Lossless image compression: a model's predicted distributions drive a range coder."""

import hashlib
import struct
import zlib
from functools import cached_property
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..array_types import Pixels
from ..errors import DamagedError, InputError, MissingDependencyError
from ..io.batches import Images
from ..model import Model, Progress
from ..runtime.validation import validate_array

FILE_SUFFIX = ".lzoo"

# These constants are part of the file format.
MAGIC, VERSION = b"\x8cZ", 1
HEADER = struct.Struct("<2sB3sHI")  # magic, version, model ID, image count, CRC-32 of the pixels
CHECKSUM = struct.Struct("<I")  # follows the header: CRC-32 of the header and the payload
IMAGE_SIZE = 28
WAVEFRONT_SKEW = 3
GROUP_SIZE = 128  # images that are coded together
MAX_IMAGES = 2**16 - 1

# The pixels of a wavefront (equal x + 3y) are conditionally independent, so an image takes 109
# network calls instead of 784. WAVEFRONTS holds the flat pixel indices of each.
WAVEFRONT_OF_PIXEL = (
    np.arange(IMAGE_SIZE) + WAVEFRONT_SKEW * np.arange(IMAGE_SIZE)[:, None]
).ravel()
WAVEFRONTS = [
    np.flatnonzero(wavefront == WAVEFRONT_OF_PIXEL)
    for wavefront in range(WAVEFRONT_OF_PIXEL.max() + 1)
]


class Codec(Model):
    """A lossless codec for 28 x 28 grayscale images, bit-exact on every backend and processor."""

    max_batch_size = GROUP_SIZE

    def compress(self, images: Images, progress: Progress = iter) -> bytes:
        """Return `images` (N, 28, 28) as the content of an `.lzoo` file.

        `progress` wraps the range of batches, as `tqdm` does.
        """
        stream = _import_range_coder()
        images = validate_array(self.card.get_input("predict", "images"), images)
        if len(images) > MAX_IMAGES:
            raise InputError(f"images must hold at most {MAX_IMAGES:,}, not {len(images):,}.")
        encoder = stream.queue.RangeEncoder()
        # Categorical gives every value a nonzero probability, so any image can be coded.
        entropy_model = stream.model.Categorical(lazy=True)
        for start in progress(range(0, len(images), GROUP_SIZE)):
            group = images[start : start + GROUP_SIZE]
            for wavefront, pixel_indices in enumerate(WAVEFRONTS):
                symbols = group.reshape(len(group), -1)[:, pixel_indices].ravel().astype(np.int32)
                encoder.encode(symbols, entropy_model, self._predict_counts(group, wavefront))
        pixel_checksum = zlib.crc32(images.tobytes())
        header = HEADER.pack(MAGIC, VERSION, self.model_id, len(images), pixel_checksum)
        payload = encoder.get_compressed().astype("<u4").tobytes()
        return header + CHECKSUM.pack(zlib.crc32(header + payload)) + payload

    def decompress(self, data: bytes, progress: Progress = iter) -> Pixels:
        """Return the images (N, 28, 28) in `data`, the result of `compress`.

        `progress` wraps the range of batches, as `tqdm` does. Raises `DamagedError` if `data` is
        corrupt, and `InputError` if a different model compressed it.
        """
        stream = _import_range_coder()
        file = _parse_file(data)
        if file.model_id != self.model_id:
            raise InputError(f"A model other than {self.card.name} compressed this file.")
        decoder = stream.queue.RangeDecoder(np.frombuffer(file.payload, "<u4").astype(np.uint32))
        entropy_model = stream.model.Categorical(lazy=True)
        images = np.zeros((file.image_count, IMAGE_SIZE, IMAGE_SIZE), np.uint8)
        try:
            for start in progress(range(0, file.image_count, GROUP_SIZE)):
                group = images[start : start + GROUP_SIZE]
                pixels = group.reshape(len(group), -1)  # a view of `images`
                for wavefront, pixel_indices in enumerate(WAVEFRONTS):
                    symbols = decoder.decode(entropy_model, self._predict_counts(group, wavefront))
                    pixels[:, pixel_indices] = symbols.reshape(len(group), -1)
        except AssertionError:  # how constriction reports an invalid stream
            raise DamagedError("The file is corrupt: its payload cannot be decoded.") from None
        if zlib.crc32(images.tobytes()) != file.pixel_checksum:
            raise DamagedError("The decoded pixels do not match the file's checksum.")
        return images

    @cached_property
    def model_id(self) -> bytes:
        """A 3-byte hash of the predictions for a fixed image, so a re-export keeps the same ID."""
        pattern = (np.arange(IMAGE_SIZE**2) ** 2 % 251).astype(np.uint8)
        probe = pattern.reshape(1, IMAGE_SIZE, IMAGE_SIZE)
        counts = np.concatenate(
            [self._predict_counts(probe, wavefront) for wavefront in (20, 50, 80)]
        )
        return hashlib.sha256(counts.astype("<u4").tobytes()).digest()[:3]

    def _predict_counts(self, images: Pixels, wavefront: int) -> NDArray[np.float64]:
        """Return (N * pixels in `wavefront`, 256): integer frequencies of each pixel value."""
        counts = self.run("predict", images=images, front=wavefront)["counts"]
        return counts.reshape(-1, counts.shape[2]).astype(np.float64)  # float64 sums them exactly


class _CompressedFile(NamedTuple):
    model_id: bytes
    image_count: int
    pixel_checksum: int
    payload: bytes


def read_image_count(data: bytes) -> int:
    """Return the number of images in the compressed file `data`, without decoding them."""
    return _parse_file(data).image_count


def _parse_file(data: bytes) -> _CompressedFile:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(f"data must be the bytes of a compressed file, not {type(data).__name__}.")
    data, payload_start = bytes(data), HEADER.size + CHECKSUM.size
    if not data.startswith(MAGIC):
        raise DamagedError("This is not a file that a Landmark Zoo codec compressed.")
    if data[len(MAGIC) : len(MAGIC) + 1] > bytes([VERSION]):
        raise DamagedError("The file is corrupt, or of a newer format. Upgrade landmark-zoo.")
    header, payload = data[: HEADER.size], data[payload_start:]
    expected_checksum = CHECKSUM.pack(zlib.crc32(header + payload))
    if len(payload) % 4 or data[HEADER.size : payload_start] != expected_checksum:
        raise DamagedError("The file is corrupt or truncated: its checksum does not match.")
    _, _, model_id, image_count, pixel_checksum = HEADER.unpack(header)
    return _CompressedFile(model_id, image_count, pixel_checksum, payload)


def _import_range_coder() -> ModuleType:
    try:
        from constriction import stream
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            "The codec requires the package constriction, which has no wheel for Linux or Windows "
            "on ARM. Build version 0.5 from its source, with Rust.",
            name=error.name,
        ) from None
    return stream
