"""Every recipe and study, by name."""

from zoo import names

from .depth import recipes as depth_recipes
from .depth import studies as depth_studies
from .depth.imagenet import recipes as imagenet_recipes
from .energy import recipes as energy_recipes
from .energy import studies as energy_studies
from .engine import AnyRecipe
from .likelihood import recipes as likelihood_recipes
from .likelihood import studies as likelihood_studies
from .reporting.study import Study
from .translation import recipes as translation_recipes
from .translation import studies as translation_studies
from .translation.large import recipe as large_translation_recipe

RECIPES: dict[str, AnyRecipe] = {
    recipe.name: recipe
    for module in (
        energy_recipes,
        likelihood_recipes,
        translation_recipes,
        depth_recipes,
        imagenet_recipes,
    )
    for recipe in module.RECIPES
} | {large_translation_recipe.RECIPE.name: large_translation_recipe.RECIPE}
STUDIES: dict[str, Study] = {
    study.name: study
    for module in (energy_studies, likelihood_studies, translation_studies, depth_studies)
    for study in module.STUDIES
}


def expand_patterns(patterns: list[str]) -> list[str]:
    """Return the recipe and study names that match. Raises if a pattern matches none.

    A pattern that starts with a wildcard skips the ImageNet recipes, which need custom data.
    """
    matches = names.expand_patterns("recipe or study", patterns, [*RECIPES, *STUDIES])
    if any(pattern.startswith("imagenet") for pattern in patterns):
        return matches
    return [name for name in matches if not name.startswith("imagenet")]
