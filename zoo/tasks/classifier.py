"""Image classifiers."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..array_types import Arrays, Floats
from ..errors import InputError
from ..imagenet import IMAGE_SIZE
from ..io.batches import Images
from ..model import Model
from ..runtime.embedding import add_embedding_output
from ..runtime.validation import validate_array, validate_integer


class Classifier(Model):
    """A plain or residual convolutional network.

    `images` is a uint8 batch (N, H, W, 3), a path, a PIL image, or a list of paths or PIL images.
    """

    max_batch_size = 64
    min_chunk_size = 4

    @property
    def blocks(self) -> int:
        """The number of blocks that `predict_without` can ablate."""
        return int(self.card.get_input("surgery", "switches").shape[1])

    @property
    def class_notice(self) -> str:
        """For a CIFAR-10 network, a sentence that names its only classes. Otherwise empty."""
        if [dataset.name for dataset in self.card.data[:1]] != ["CIFAR-10"]:
            return ""
        *labels, last_label = self.card.labels
        return (
            "A CIFAR-10 network knows only ten classes, and picks one for any image: "
            f"{', '.join(labels)} and {last_label}."
        )

    def predict(self, images: Images) -> Floats:
        """Return the class probabilities (N, classes) of `images`, in `card.labels` order."""
        return self.run("classify", images=images)["probabilities"]

    def embed(self, images: Images) -> Floats:
        """Return the pooled features (N, C) of `images`, which the last layer classifies."""
        if any(entry.name == "embed" for entry in self.card.entries):
            return self.run("embed", images=images)["embeddings"]
        return self._embedding_model._run_ablated(images, [])["embeddings"]

    def predict_without(self, images: Images, blocks: Iterable[int]) -> Floats:
        """Return the class probabilities (N, classes) of `images` with `blocks` ablated.

        `blocks` holds block indices. Block 0 is the nearest to the input.
        """
        return self._run_ablated(images, blocks)["probabilities"]

    def _compute_chunk_size(self, row_count: int) -> int:
        """The activations of one large image already fill the CPU's cache."""
        image_size = int(self.card.entries[0].inputs[0].shape[1])
        return 1 if image_size >= IMAGE_SIZE else super()._compute_chunk_size(row_count)

    @cached_property
    def _embedding_model(self) -> Classifier:
        return add_embedding_output(Classifier, self.card, self.store)

    def _run_ablated(self, images: Images, blocks: Iterable[int]) -> Arrays:
        if not isinstance(blocks, Iterable):
            raise InputError(f"blocks must be a list of integers, not {type(blocks).__name__}.")
        images = validate_array(self.card.get_input("surgery", "images"), images)
        indices = [validate_integer("A block index", index, 0, self.blocks - 1) for index in blocks]
        block_mask = np.ones((len(images), self.blocks), np.int64)
        block_mask[:, indices] = 0
        return self.run("surgery", images=images, switches=block_mask)
