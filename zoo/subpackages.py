"""Typed, lazy access to the modules of `training` and `dashboard` from outside their package.

Those packages are top-level in a checkout. A wheel nests them as `zoo.training` and
`zoo.dashboard`, so that they cannot collide with a user's packages of the same names. No import
statement works in both layouts, so each such module is an attribute of this one:

    from zoo import subpackages

    subpackages.training_cli.main(arguments, program_name)

The module is imported when the attribute is first read. Type checkers and editors follow the
imports under `TYPE_CHECKING`; a test checks that they match `MODULE_PATHS`.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from .errors import TORCH_REQUIRED_MESSAGE, MissingDependencyError
from .paths import IS_INSTALLED

if TYPE_CHECKING:
    import dashboard.compat.streamlit_patches as streamlit_patches
    import dashboard.presentation.deck as presentation_deck
    import dashboard.presentation.preflight as presentation_preflight
    import dashboard.routes as dashboard_routes
    import dashboard.slides.document as slides_document
    import dashboard.slides.handout as slides_handout
    import dashboard.slides.recording as slides_recording
    import training.cli as training_cli
    import training.conversion as training_conversion
    import training.depth.deepening as depth_deepening
    import training.depth.imagenet.importer as imagenet_importer
    import training.energy.lab as energy_lab
    import training.likelihood.flows.lab as flow_lab
    import training.networks as training_networks

    __all__ = [
        "dashboard_routes",
        "depth_deepening",
        "energy_lab",
        "flow_lab",
        "imagenet_importer",
        "presentation_deck",
        "presentation_preflight",
        "slides_document",
        "slides_handout",
        "slides_recording",
        "streamlit_patches",
        "training_cli",
        "training_conversion",
        "training_networks",
    ]

MODULE_PATHS = {
    "streamlit_patches": "dashboard.compat.streamlit_patches",
    "presentation_deck": "dashboard.presentation.deck",
    "presentation_preflight": "dashboard.presentation.preflight",
    "dashboard_routes": "dashboard.routes",
    "slides_document": "dashboard.slides.document",
    "slides_handout": "dashboard.slides.handout",
    "slides_recording": "dashboard.slides.recording",
    "training_cli": "training.cli",
    "training_conversion": "training.conversion",
    "training_networks": "training.networks",
    "depth_deepening": "training.depth.deepening",
    "imagenet_importer": "training.depth.imagenet.importer",
    "energy_lab": "training.energy.lab",
    "flow_lab": "training.likelihood.flows.lab",
}


def _import_subpackage_module(attribute: str) -> ModuleType:
    if attribute not in MODULE_PATHS:
        raise AttributeError(f"module {__name__!r} has no attribute {attribute!r}")
    module_path = MODULE_PATHS[attribute]
    try:
        return import_module(f"zoo.{module_path}" if IS_INSTALLED else module_path)
    except ModuleNotFoundError as error:
        if not module_path.startswith("training."):
            raise
        raise MissingDependencyError(
            f"Training {TORCH_REQUIRED_MESSAGE} ({error.name} is missing)", name=error.name
        ) from error


if not TYPE_CHECKING:  # a visible __getattr__ would make mypy accept any attribute name
    __getattr__ = _import_subpackage_module
