"""Every recipe of the likelihood topic."""

from ..data.images import MNIST
from ..engine import AnyRecipe
from .codec.recipe import CodecRecipe, CodecSettings
from .families import recipes as family_recipes
from .flows import image_recipes, recipes_2d
from .pixelcnn import recipes as pixelcnn_recipes
from .tarflow import recipes as tarflow_recipes

RECIPES: list[AnyRecipe] = [
    *pixelcnn_recipes.RECIPES,
    *image_recipes.RECIPES,
    *tarflow_recipes.RECIPES,
    *recipes_2d.RECIPES,
    *family_recipes.RECIPES,
    CodecRecipe("codec-mnist", CodecSettings(), MNIST),
]
