"""Type aliases for the NumPy arrays that models take and return."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]  # the inputs or outputs of an entry point, by name
Pixels = NDArray[np.uint8]  # (N, H, W) or (N, H, W, 3), with values from 0 to 255
Floats = NDArray[np.float32]
TokenIds = NDArray[np.int64]
Points = NDArray[Any]  # (N, 2), of any floating-point dtype
Seed = int | np.random.Generator | None
