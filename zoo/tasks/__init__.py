"""One class for each task that a card can name. Any other task loads as a plain `Model`."""

from ..model import Model
from .boltzmann import BoltzmannMachine
from .classifier import Classifier
from .codec import Codec
from .density import ImageDensity, ImageGenerator
from .embedder import Embedder
from .energy import EnergyModel
from .flow import ImageFlow
from .generative_2d import GAN2D, ODE2D, VAE2D, Energy2D, Flow2D
from .hopfield import Hopfield
from .pixelcnn import PixelCNN
from .tarflow import TarFlow
from .translator import Translator

__all__ = [
    "GAN2D",
    "ODE2D",
    "TASK_CLASSES",
    "VAE2D",
    "BoltzmannMachine",
    "Classifier",
    "Codec",
    "Embedder",
    "Energy2D",
    "EnergyModel",
    "Flow2D",
    "Hopfield",
    "ImageDensity",
    "ImageFlow",
    "ImageGenerator",
    "PixelCNN",
    "TarFlow",
    "Translator",
    "get_task_class",
]

# The keys are the values of `Card.task`, which are part of the stored format.
TASK_CLASSES: dict[str, type[Model]] = {
    "boltzmann": BoltzmannMachine,
    "classification": Classifier,
    "codec": Codec,
    "embedding": Embedder,
    "energy": EnergyModel,
    "hopfield": Hopfield,
    "image-flow": ImageFlow,
    "pixelcnn": PixelCNN,
    "plane-energy": Energy2D,
    "plane-flow": Flow2D,
    "plane-gan": GAN2D,
    "plane-ode": ODE2D,
    "plane-vae": VAE2D,
    "tarflow": TarFlow,
    "translation": Translator,
}


def get_task_class(task: str) -> type[Model]:
    """Return the class that loads a model whose card names `task`."""
    return TASK_CLASSES.get(task, Model)
