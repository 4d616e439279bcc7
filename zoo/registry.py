"""Listing and loading models. A model is any subdirectory of a zoo directory that has a card."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

from msgspec.structs import replace

from . import subpackages, tasks
from .artifacts.card import CARD_FILE, TORCHSCRIPT_FILE, Card
from .artifacts.store import ArtifactStore, find_artifact_directories, read_record
from .errors import InputError, UnknownNameError
from .imagenet import PUBLISHED_RESNETS
from .model import Model
from .model_names import (
    BoltzmannMachineName,
    ClassifierName,
    CodecName,
    EmbedderName,
    Energy2DName,
    EnergyModelName,
    Flow2DName,
    GAN2DName,
    HopfieldName,
    ImageFlowName,
    ODE2DName,
    PixelCNNName,
    TarFlowName,
    TranslatorName,
    VAE2DName,
)
from .names import create_unknown_name_error, match_names
from .paths import BUNDLED_MODELS_DIRECTORY, get_user_models_directory
from .runtime.backends import BACKENDS

if TYPE_CHECKING:
    import torch

ZooRoot = str | PathLike[str] | None  # None selects the bundled and the imported models


def resolve_zoo_directory(root: ZooRoot) -> Path:
    """Return the absolute path of `root`. Raises `InputError` if it is not a zoo directory."""
    directory = BUNDLED_MODELS_DIRECTORY if root is None else Path(root).expanduser().resolve()
    if not directory.is_dir():
        raise InputError(f"There is no zoo directory at {directory}.")
    if (directory / CARD_FILE).exists():
        raise InputError(f"{directory} is one model. Its zoo directory is {directory.parent}.")
    return directory


def list_models(pattern: str = "*", root: ZooRoot = None) -> list[str]:
    """Return the model names in `root` that match the wildcard `pattern`, in natural order.

    A corrupt model is listed too, and raises `DamagedError` when it is loaded.
    """
    return match_names(_find_model_directories(root), pattern)


def read_card(name: str, root: ZooRoot = None) -> Card:
    """Return the card of the model `name` in `root`, without importing a runtime."""
    card, _ = open_model(name, root)
    return card


@overload
def load(
    name: BoltzmannMachineName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.BoltzmannMachine: ...
@overload
def load(
    name: ClassifierName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Classifier: ...
@overload
def load(
    name: CodecName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Codec: ...
@overload
def load(
    name: EmbedderName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Embedder: ...
@overload
def load(
    name: Energy2DName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Energy2D: ...
@overload
def load(
    name: EnergyModelName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.EnergyModel: ...
@overload
def load(
    name: Flow2DName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Flow2D: ...
@overload
def load(
    name: GAN2DName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.GAN2D: ...
@overload
def load(
    name: HopfieldName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Hopfield: ...
@overload
def load(
    name: ImageFlowName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.ImageFlow: ...
@overload
def load(
    name: ODE2DName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.ODE2D: ...
@overload
def load(
    name: PixelCNNName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.PixelCNN: ...
@overload
def load(
    name: TarFlowName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.TarFlow: ...
@overload
def load(
    name: TranslatorName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.Translator: ...
@overload
def load(
    name: VAE2DName, backend: str = ..., root: ZooRoot = ..., *, device: str = ...
) -> tasks.VAE2D: ...
@overload
def load(name: str, backend: str = ..., root: ZooRoot = ..., *, device: str = ...) -> Model: ...
@overload
def load[M: Model](
    name: str, backend: str = ..., root: ZooRoot = ..., *, task: type[M], device: str = ...
) -> M: ...
def load(
    name: str,
    backend: str = "onnx",
    root: ZooRoot = None,
    *,
    task: type[Model] = Model,
    device: str = "cpu",
) -> Model:
    """Load a model as an instance of its task's class, after verifying every file's checksum.

    Args:
        name: The model's directory name, as `list_models` returns it.
        backend: "onnx" or "torchscript".
        root: A zoo directory. The default is the bundled models and the user's imported ones.
        task: The class from `zoo.tasks` that the model must be an instance of. Type checkers
            infer it from a literal bundled name, so pass it for any other name.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if the backend's runtime has one.

    Raises:
        UnknownNameError: There is no such model or backend.
        DamagedError: A file is missing, corrupt, or of a newer format.
        InputError: `root` is not a zoo directory, or the model is not an instance of `task`.
    """
    if backend not in BACKENDS:
        raise create_unknown_name_error("backend", backend, BACKENDS)
    card, store = open_model(name, root)
    store.verify()
    model = tasks.get_task_class(card.task)(card, store, BACKENDS[backend](store, device))
    return model.require_task(task)


def load_network(
    name: str, root: ZooRoot = None, device: str | torch.device = "cpu"
) -> torch.nn.Module:
    """Load a model as a trainable float32 `torch.nn.Module`, in eval mode. Requires PyTorch.

    A classifier maps floats (N, 3, H, W) in [0, 1] to logits, and has `embed` and
    `reset_classifier`. Any other network is its recipe's class from `zoo.networks`.

    Args:
        name: The model's directory name, as `list_models` returns it.
        root: A zoo directory. The default is the bundled models and the user's imported ones.
        device: The PyTorch device of the weights, or "auto" for an accelerator if there is one.
    """
    return subpackages.training_networks.load_network(*open_model(name, root), device)


def _find_model_directories(root: ZooRoot, name: str = "") -> dict[str, Path]:
    """Return the model directories by name. A bundled model takes precedence over a user's."""
    user_directories = [get_user_models_directory()] if root is None else []
    directories: dict[str, Path] = {}
    for directory in (*user_directories, resolve_zoo_directory(root)):
        directories |= find_artifact_directories(directory, CARD_FILE, TORCHSCRIPT_FILE, name=name)
    return directories


def open_model(name: str, root: ZooRoot = None) -> tuple[Card, ArtifactStore]:
    """Return the card and the files of the model `name`, without reading the files."""
    directories = _find_model_directories(root, name)
    if name not in directories:
        for resnet in PUBLISHED_RESNETS.values():
            if name == resnet.model_name and root is None:
                raise UnknownNameError(
                    f"{name} is not imported yet. Run `landmark-zoo import {resnet.repository}`, "
                    f"which downloads {resnet.download_mb} MB."
                )
        raise create_unknown_name_error("model", name, _find_model_directories(root))
    card = read_record(directories[name] / CARD_FILE, Card)
    # The directory's name takes precedence over the stored one, so that users can rename a model.
    return replace(card, name=name), ArtifactStore(directories[name], card.files)
