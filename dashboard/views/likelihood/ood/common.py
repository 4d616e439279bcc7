"""The study, the input control and the mathematics that the OOD views share."""

from zoo.analysis.likelihood.ood_results import OODResults, select_model_results
from zoo.analysis.ood import SAMPLES
from zoo.io.images import ImageSource

from .... import palette, provenance, study_cache
from ....caching import cache_resource
from .. import image_input

STUDY = "strangers"
FASHION_MNIST, MNIST = "Fashion-MNIST", "MNIST"
OOD_DATASETS = {FASHION_MNIST: MNIST, MNIST: FASHION_MNIST}  # by training data set
MODEL_PREFIXES = {"PixelCNN": "pixelcnn-gated", "flow": "flow"}  # by family
MODEL_SUFFIXES = {FASHION_MNIST: "fashion", MNIST: "mnist"}
IMAGE_SET_COLORS = {
    FASHION_MNIST: palette.MODEL,
    MNIST: palette.WARNING,
    SAMPLES: palette.REFERENCE,
}
BITS_AXIS_TITLE = "Bits per dimension (lower is more likely)"
PUBLISHED_SOURCE = "Ren et al. 2019, as reported"
MATHEMATICS = r"""
Let $b(x) = -\log_2 p(x) / D$, the bits per dimension.

- **Likelihood ratio**: $b(x) - b_0(x)$, where the background model $b_0$ sees four neighbors and
  the histogram of the preceding intensities. Whatever both models predict cancels.
- **Input complexity**: $b(x)$ minus the image's size as a PNG, in bits per dimension.
- **Typicality**: $|b(x) - \bar b|$, the distance from the mean over the validation images.
- **Joint typicality**: the Mahalanobis distance from the validation images, in $b$, $b_0$, the
  PNG size, and the mean entropy of the model's conditionals.
- **Combined**: joint typicality, plus the mean of the first two scores, standardized.

The verdict adds four statistics of the silhouette to those code lengths. It fits one Gaussian to
the validation images, and one to simulated drawings and photographs of them. Under each, an outlier
is outside the 98 % ellipsoid or has too high a combined score.
"""


def get_model_name(dataset: str, family: str = "PixelCNN") -> str:
    """Return the name of the model of `family` that was trained on `dataset`."""
    return f"{MODEL_PREFIXES[family]}-{MODEL_SUFFIXES[dataset]}"


@cache_resource
def load_results(model_name: str) -> OODResults:
    images, auroc = (study_cache.load_study_table(STUDY, name) for name in ("images", "auroc"))
    return select_model_results(images, auroc, model_name)


def describe_study() -> str:
    return provenance.describe_study(study_cache.load_study(STUDY))


def render_test_image_input() -> ImageSource:
    return image_input.render_image_input(
        [image_input.MNIST, image_input.FASHION_MNIST, image_input.BLANK]
    )
