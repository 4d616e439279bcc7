"""Trained models of four landmark ideas of deep learning, on ONNX Runtime or TorchScript.

import zoo

model = zoo.load("resnet-20")
model.predict(zoo.read_image("photo.jpg", like=model))
"""

from . import shapes, tasks
from .artifacts.card import Card
from .errors import DamagedError, InputError, UnknownNameError, ZooError
from .io.images import read_image
from .model import Model
from .registry import list_models, load, load_network, read_card
from .studies import list_studies, load_study
from .version import __version__

__all__ = [
    "Card",
    "DamagedError",
    "InputError",
    "Model",
    "UnknownNameError",
    "ZooError",
    "__version__",
    "list_models",
    "list_studies",
    "load",
    "load_network",
    "load_study",
    "read_card",
    "read_image",
    "shapes",
    "tasks",
]
