"""The recipe of every energy-based model."""

from zoo.networks.energy.architectures import ARCHITECTURES

from ..engine import AnyRecipe
from .autoencoders import LATENT_CONSTRAINTS, AutoencoderRecipe, AutoencoderSettings
from .grid import EnergyGridRecipe, EnergyGridSettings
from .hopfield import HopfieldRecipe, HopfieldSettings
from .jepa.losses import JEPA_LOSSES
from .jepa.recipe import JEPARecipe, JEPASettings
from .latent import LatentRecipe, LatentSettings
from .losses import SAMPLING_LOSSES, TUTORIAL_LOSSES
from .rbm import RBMRecipe, RBMSettings

GRID_RECIPES = [
    EnergyGridRecipe(
        f"ebm-{architecture}-{loss}", EnergyGridSettings(architecture=architecture, loss=loss)
    )
    for architecture in ARCHITECTURES
    for loss in TUTORIAL_LOSSES
]
SAMPLING_RECIPES = [
    EnergyGridRecipe(f"contrastive-{loss}", EnergyGridSettings(architecture="free-form", loss=loss))
    for loss in SAMPLING_LOSSES
]
JEPA_RECIPES = [JEPARecipe(f"jepa-{method}", JEPASettings(remedy=method)) for method in JEPA_LOSSES]

RECIPES: list[AnyRecipe] = [
    *GRID_RECIPES,
    *SAMPLING_RECIPES,
    EnergyGridRecipe(
        "landscape-fork",
        EnergyGridSettings(
            architecture="free-form", loss="nll", curve="fork", epochs=150, learning_rate=0.02
        ),
    ),
    LatentRecipe("landscape-latent", LatentSettings()),
    *(
        AutoencoderRecipe(f"door-{constraint}", AutoencoderSettings(door=constraint))
        for constraint in LATENT_CONSTRAINTS
    ),
    *JEPA_RECIPES,
    HopfieldRecipe("hopfield", HopfieldSettings()),
    RBMRecipe("rbm-mnist", RBMSettings()),
]
