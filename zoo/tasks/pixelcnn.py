"""Autoregressive image models."""

from functools import cached_property
from types import MappingProxyType

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..analysis.ood import NOVELTY_FILE, OODDetector, OODFeatures, compute_png_bits
from ..array_types import Arrays, Floats, Pixels, Seed
from ..artifacts.store import create_corruption_error
from ..errors import InputError
from ..io.batches import Images
from ..runtime.rng import create_rng
from ..runtime.validation import MAX_SAMPLES, validate_array, validate_integer
from .density import ImageDensity

NO_LABEL = -1
RECEPTIVE_FIELD_FILE = "reach.npz"
NO_DEPENDENCY = 255


class PixelCNN(ImageDensity):
    """A masked or gated PixelCNN. Images are uint8, (N, *image_shape).

    For a class-conditional model, `label` is one class index for the whole batch, an array (N,)
    of class indices, or None for the unconditional distribution.
    """

    # Scoring takes about 5 MB for each image, and is fastest when that fits in the CPU's cache.
    max_chunk_sizes = MappingProxyType({"score": 4, "weigh": 4})

    def log_prob(self, images: Images, label: ArrayLike | None = None) -> Floats:
        """Return the exact log-probability (N,) of `images` given `label`, in nats."""
        return self._run_scorer(images, label)["log_prob"]

    def pixel_bits(self, images: Images, label: ArrayLike | None = None) -> Floats:
        """Return -log2 p(value | previous values, `label`), in the shape of `images`."""
        return -self._run_scorer(images, label)["pixel_log_probs"] / np.float32(np.log(2))

    def sample(
        self,
        n: int,
        *,
        seed: Seed = None,
        temperature: float = 1.0,
        label: ArrayLike | None = None,
    ) -> Pixels:
        """Return `n` samples, (n, *image_shape).

        `temperature` is from 0 to 2. At 1, the samples follow the distribution of `log_prob`.
        Lower values give smoother images. In grayscale it scales the spread of the foreground
        intensities only, so the shapes are still random at 0.
        """
        blank = np.zeros((validate_integer("n", n, 0, MAX_SAMPLES), *self.image_shape), np.uint8)
        return self.complete(blank, 0, seed=seed, temperature=temperature, label=label)

    def complete(
        self,
        images: Images,
        known_rows: int,
        *,
        seed: Seed = None,
        temperature: float = 1.0,
        label: ArrayLike | None = None,
    ) -> Pixels:
        """Keep the top `known_rows` rows of `images`, and sample the rest as `sample` does."""
        images = self._validate_images(images)
        noise_shape = map(int, self.card.get_input("sample", "noise").shape[1:])
        return self.run(
            "sample",
            noise=create_rng(seed).random((len(images), *noise_shape), np.float32),
            temperature=temperature,
            label=self._broadcast_label(label, len(images)),
            known=images,
            known_rows=known_rows,
        )["images"]

    def conditionals(self, images: Images, label: ArrayLike | None = None) -> Floats:
        """Return (*images.shape, 256): each value's distribution, given the previous values."""
        images = self._validate_images(images)
        pixel_indices = np.tile(np.arange(images.shape[1] * images.shape[2]), (len(images), 1))
        labels = self._broadcast_label(label, len(images))
        outputs = self.run("predict", images=images, label=labels, places=pixel_indices)
        return np.exp(outputs["log_probs"]).reshape(*images.shape, 256)

    def class_log_probs(self, images: Images) -> Floats:
        """Return log p(image | class), (N, classes).

        With a uniform prior over classes, its argmax is the Bayes classifier.
        """
        self._require_labels()
        return np.stack([self.log_prob(images, label) for label in range(len(self.card.labels))], 1)

    def novelty(self, images: Images) -> Floats:
        """Return the out-of-distribution score (N,) of `images`: higher is less typical."""
        return self.ood_detector(self.compute_ood_features(images)).astype(np.float32)

    def is_outlier(self, images: Images) -> NDArray[np.bool_]:
        """Return (N,): whether each of `images` is out of distribution.

        It is calibrated to flag about 3 % of in-distribution images, from the data set or from
        `read_image`.
        """
        return self.compute_outlier_distance(images) > 1

    def compute_outlier_distance(self, images: Images) -> Floats:
        """Return the distance (N,) of `images` from typical ones. An outlier's exceeds 1."""
        if not self.ood_detector.typical_regions:
            raise InputError(
                f"{self.card.name} has no outlier threshold, because an earlier release exported "
                "it. Use its novelty score, or train it again."
            )
        images = self._validate_images(images)
        features = self.compute_ood_features(images)
        return self.ood_detector.compute_outlier_distance(images, features).astype(np.float32)

    @cached_property
    def ood_detector(self) -> OODDetector:
        """The OOD score that was selected on validation data when the model was exported."""
        if not self.store.contains(NOVELTY_FILE):
            raise InputError(
                f"{self.card.name} has no novelty score. The pixelcnn-gated recipes export one."
            )
        try:
            return msgspec.json.decode(self.store.read(NOVELTY_FILE), type=OODDetector)
        except msgspec.DecodeError as error:
            path = self.store.path / NOVELTY_FILE
            raise create_corruption_error(path, f"is invalid ({error})") from error

    def compute_ood_features(self, images: Images) -> OODFeatures:
        """Return the four code lengths of `images` from which every OOD score is computed."""
        images = self._validate_images(images)
        outputs = self.run("weigh", images=images)
        return OODFeatures(
            bits=self.convert_to_bits_per_dim(outputs["log_prob"]),
            background_bits=self.convert_to_bits_per_dim(outputs["background_log_prob"]),
            png_bits=compute_png_bits(images),
            expected_bits=self.convert_to_bits_per_dim(outputs["expected_log_prob"]),
        )

    def reach(self) -> NDArray[np.uint8]:
        """Return the receptive field of every pixel, (H, W, H, W), as measured at export.

        Element [y, x, v, u] is the first layer at which the activations of pixel (y, x) depend on
        pixel (v, u), or `NO_DEPENDENCY` (255) if they never do.
        """
        if not self.store.contains(RECEPTIVE_FIELD_FILE):
            raise InputError(f"{self.card.name} has no receptive field map. Retrain it to get one.")
        first_layers = self.store.read_arrays(RECEPTIVE_FIELD_FILE)["first_depth"]
        return first_layers.reshape(2 * self.image_shape[:2])

    def _run_scorer(self, images: Images, label: ArrayLike | None) -> Arrays:
        images = self._validate_images(images)
        return self.run("score", images=images, label=self._broadcast_label(label, len(images)))

    def _validate_images(self, images: Images) -> Pixels:
        return validate_array(self.card.get_input("score", "images"), images)

    def _broadcast_label(self, label: ArrayLike | None, batch_size: int) -> ArrayLike:
        label = NO_LABEL if label is None else label
        if np.any(np.asarray(label, object) != NO_LABEL):
            self._require_labels()
        return np.full(batch_size, label) if np.ndim(label) == 0 else label

    def _require_labels(self) -> None:
        if not self.card.labels:
            raise InputError(f"{self.card.name} is not class-conditional, and takes no label.")
