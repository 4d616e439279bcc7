"""The training engine: the base classes of a recipe, and the one loop that runs them."""

from ..data.splits import Data, TensorColumns
from .export_spec import Export, WeightStorage
from .image_recipe import ImageRecipe, ImageSettings
from .muon import create_muon_and_adam
from .pretrained import Pretrained
from .randomness import RandomStream, SyntheticSplit, create_generator, seed_global_rng
from .recipe import AnyRecipe, Recipe
from .run import DivergedError, EvalRecord, Run, StepResult
from .settings import PositiveFloat, PositiveInt, Settings, UnitInterval, validate_choice
from .trainable import Step, Trainable

__all__ = [
    "AnyRecipe",
    "Data",
    "DivergedError",
    "EvalRecord",
    "Export",
    "ImageRecipe",
    "ImageSettings",
    "PositiveFloat",
    "PositiveInt",
    "Pretrained",
    "RandomStream",
    "Recipe",
    "Run",
    "Settings",
    "Step",
    "StepResult",
    "SyntheticSplit",
    "TensorColumns",
    "Trainable",
    "UnitInterval",
    "WeightStorage",
    "create_generator",
    "create_muon_and_adam",
    "seed_global_rng",
    "validate_choice",
]
