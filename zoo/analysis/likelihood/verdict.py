"""The outlier verdict on one image, in words."""

from dataclasses import dataclass

from ...array_types import Pixels
from ...tasks import PixelCNN
from ..ood import describe_verdict


@dataclass(frozen=True)
class Verdict:
    """`distance` is that of `PixelCNN.compute_outlier_distance`, or None if it has no threshold."""

    dataset_name: str
    distance: float | None

    @property
    def is_outlier(self) -> bool:
        return self.distance is not None and self.distance > 1

    @property
    def summary(self) -> str:
        if self.distance is None:
            return f"No verdict for {self.dataset_name}"
        return f"{describe_verdict(self.is_outlier).capitalize()} for {self.dataset_name}"

    @property
    def explanation(self) -> str:
        if self.distance is None:
            return "An earlier release exported this model, so it has no outlier threshold."
        return (
            f"The image is {describe_verdict(self.is_outlier)}: its distance from typical "
            f"{self.dataset_name} images, uploads included, is {self.distance:.2f} times the "
            "threshold."
        )


def compute_verdict(model: PixelCNN, image: Pixels) -> Verdict:
    """Return whether `image`, of shape (H, W), is in the distribution of the gated `model`."""
    dataset_name = model.card.data[0].name
    if not model.ood_detector.typical_regions:
        return Verdict(dataset_name, None)
    return Verdict(dataset_name, float(model.compute_outlier_distance(image[None])[0]))
