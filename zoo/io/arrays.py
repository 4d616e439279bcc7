"""Serializing NumPy arrays in memory."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode_npy(array: NDArray[Any]) -> bytes:
    """Return `array` as the content of an `.npy` file."""
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
