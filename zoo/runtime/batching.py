"""Splitting a batch into chunks, and concatenating the results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..array_types import Arrays


def slice_batch(arrays: Arrays, rows: slice) -> Arrays:
    """Slice each of `arrays` along the batch axis. A scalar applies to every row, and is kept."""
    return {name: array[rows] if array.ndim else array for name, array in arrays.items()}


def concatenate_padded(chunks: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate `chunks` along axis 0, zero-padding every other axis to its largest size."""
    if len(chunks) == 1:
        return chunks[0]
    row_shape = [max(sizes) for sizes in zip(*(chunk.shape[1:] for chunk in chunks), strict=True)]
    result = np.zeros((sum(map(len, chunks)), *row_shape), chunks[0].dtype)
    start = 0
    for chunk in chunks:
        result[(slice(start, start + len(chunk)), *map(slice, chunk.shape[1:]))] = chunk
        start += len(chunk)
    return result
