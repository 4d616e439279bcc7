"""The in-memory form of a dataset."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from torch import Tensor

TensorColumns = tuple[Tensor, ...]
"""Tensors whose first axis is the example, such as images and their labels."""


@dataclass(frozen=True)
class Data:
    """The splits that a run sees.

    Attributes:
        train: The examples to optimize on.
        validation: The examples for `run_validation`. The depth recipes pass the test split, which
            they plot and never select on.
        files: By name, files to ship with the model, such as a tokenizer.
    """

    train: TensorColumns
    validation: TensorColumns
    files: Mapping[str, bytes] = field(default_factory=dict)

    def compute_checksum(self, prefix: bytes = b"") -> str:
        """Return the SHA-256 hash of `prefix` and the training tensors, in hexadecimal."""
        digest = hashlib.sha256(prefix)
        for column in self.train:
            digest.update(column.cpu().contiguous().numpy().data)
        return digest.hexdigest()
