"""One recipe for each family. The normalizing flow in the comparison is `flow-moons`."""

from ...engine import AnyRecipe
from ..recipe_2d import Settings2D
from .energy import Energy2DRecipe
from .gan import GANRecipe
from .ode import PROBABILITY_PATHS, ODERecipe, ODESettings
from .vae import VAERecipe

RECIPES: list[AnyRecipe] = [
    GANRecipe("family-gan", Settings2D(learning_rate=0.004)),
    VAERecipe("family-vae", Settings2D(learning_rate=0.01, epochs=20)),
    Energy2DRecipe("family-energy", Settings2D(learning_rate=0.01, epochs=8)),
    *(
        ODERecipe(f"family-{path}", ODESettings(path=path, learning_rate=0.01, epochs=24))
        for path in PROBABILITY_PATHS
    ),
]
