"""Converts published ImageNet weights to a model directory: `landmark-zoo import`."""

import hashlib
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict
from torch import Tensor
from torchvision.models import ResNet50_Weights

from zoo.artifacts.card import FILE_NAME_PATTERN, DatasetInfo, Metric, TrainingInfo
from zoo.errors import InputError
from zoo.imagenet import IMAGE_SIZE, INT8_SUFFIX, PUBLISHED_RESNETS, PublishedResNet
from zoo.names import create_unknown_name_error
from zoo.networks.depth.imagenet_resnet import ImageNetResNet
from zoo.paths import get_user_models_directory
from zoo.tasks import Classifier

from ...data.splits import Data
from ...data.store import DatasetStore
from ...engine import Export
from ...export.exporter import export_network
from ...export.files import claim_directory
from ...export.quantization import replace_with_int8_entries
from ..export import ClassifyEntry
from .checkpoints import CHECKPOINT_SUFFIXES, convert_checkpoint, infer_depth, read_checkpoint
from .download import download_weights
from .quantization import QuantizedImageNetResNet, load_calibration_images
from .recipes import IMAGENET, ImageNetRecipe, ImageNetSettings

INT8_LIMITATION = (
    " Its classify entry is quantized to int8, so its top class can differ from that of the "
    "original weights."
)
# The depths of the published files that are recognized when they are imported from disk.
DEPTHS_BY_SHA256 = {
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612": 18,
    "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2": 34,
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb": 50,
}


@dataclass(frozen=True)
class ImportRecipe(ImageNetRecipe):
    """Exports weights that were trained elsewhere, with their credit and published `metrics`."""

    weights_credit: DatasetInfo
    metrics: tuple[Metric, ...]
    int8: bool  # whether `classify` is quantized

    def get_limitations(self) -> str:
        return super().get_limitations() + (INT8_LIMITATION if self.int8 else "")

    def quantize_export(self, export: Export, network: ImageNetResNet, data: Data) -> Export:
        if not self.int8:
            return export
        quantized_network = QuantizedImageNetResNet(network, load_calibration_images())
        return replace_with_int8_entries(export, {"classify": ClassifyEntry(quantized_network)})

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return self.dataset.credit, self.weights_credit

    def evaluate_export(self, model: Classifier, store: DatasetStore) -> list[Metric]:
        return list(self.metrics)


def import_resnet(
    source: str,
    output_directory: Path | None = None,
    *,
    name: str | None = None,
    int8: bool = False,
    force: bool = False,
    report_progress: Callable[[str], object] = lambda _: None,
) -> Path:
    """Write the ResNet `source` as a model, and return its directory.

    Args:
        source: The `repository` of one of `PUBLISHED_RESNETS`, or the path of a checkpoint.
        output_directory: A zoo directory. The default is the user's, which `zoo.load` searches.
        name: The model's name. The default is imagenet-resnet-DEPTH, or imagenet-resnet-DEPTH-int8.
        int8: Whether to quantize the `classify` entry, which is then faster and approximate.
        force: Whether to replace a model that another command wrote.
        report_progress: Receives a sentence at the start of each stage.
    """
    if name is not None and not re.match(FILE_NAME_PATTERN, name):
        raise InputError(f"--name must have only letters, digits, '_', '-' and '.', not {name!r}.")
    output_directory = (output_directory or get_user_models_directory()).expanduser()
    path = Path(source).expanduser()
    is_local = path.is_file() or path.suffix in CHECKPOINT_SUFFIXES
    if is_local:
        state = read_checkpoint(path)
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        resnet = PUBLISHED_RESNETS[infer_depth(state)]
        is_published = DEPTHS_BY_SHA256.get(checksum) == resnet.depth
    else:
        resnet, is_published = _find_published_resnet(source), True
    name = name or resnet.model_name + (INT8_SUFFIX if int8 else "")
    model_directory = output_directory / name
    command = f"landmark-zoo import {shlex.quote(resnet.repository if is_published else path.name)}"
    command += " --int8" if int8 else ""
    # A file name does not identify its contents, so replacing its import always needs `force`.
    with claim_directory(model_directory, command if is_published else None, force=force):
        if not is_local:
            report_progress(f"Downloading {resnet.repository} ({resnet.download_mb} MB).")
            with _create_scratch_directory(output_directory / f".{name}.download") as directory:
                state = read_checkpoint(download_weights(resnet, directory))
        report_progress("Converting to ONNX and TorchScript, and checking that they agree.")
        credit, metrics = (
            _describe_published_weights(resnet)
            if is_published
            else (
                DatasetInfo(f"Weights: {path.name}", f"SHA-256 {checksum}", "Those of that file."),
                (),
            )
        )
        settings = ImageNetSettings(depth=resnet.depth)
        recipe = ImportRecipe(name, settings, IMAGENET, credit, metrics, int8)
        _export_state(recipe, state, command, output_directory)
    return model_directory


def _find_published_resnet(repository: str) -> PublishedResNet:
    resnets = {resnet.repository: resnet for resnet in PUBLISHED_RESNETS.values()}
    if repository not in resnets:
        raise create_unknown_name_error(
            "checkpoint file or supported repository", repository, resnets
        )
    return resnets[repository]


@contextmanager
def _create_scratch_directory(directory: Path) -> Iterator[Path]:
    """The name is fixed, so the next import removes what a killed one left."""
    shutil.rmtree(directory, ignore_errors=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def _describe_published_weights(resnet: PublishedResNet) -> tuple[DatasetInfo, tuple[Metric, ...]]:
    credit = DatasetInfo(
        f"Weights: {resnet.repository}",
        'Ross Wightman, Hugo Touvron and Hervé Jégou, "ResNet strikes back" (2021)',
        "Apache License 2.0.",
    )
    protocol = f"Published by timm for float32 at {IMAGE_SIZE} pixels. Not measured on these files."
    metrics = tuple(
        Metric(f"Top-{rank} accuracy (published)", value, "%", "ImageNet-1k validation", protocol)
        for rank, value in ((1, resnet.top1_accuracy), (5, resnet.top5_accuracy))
    )
    return credit, metrics


def _export_state(
    recipe: ImportRecipe, state: Mapping[str, Tensor], command: str, output_directory: Path
) -> None:
    training = TrainingInfo(
        command=command,
        settings=asdict(recipe.settings),
        seed=recipe.settings.seed,
        epochs=0,
        steps=0,
        seconds=0,
        hardware="none: the weights are imported",
        smoke_test=False,
    )
    export_network(
        recipe.with_labels(tuple(ResNet50_Weights.DEFAULT.meta["categories"])),
        convert_checkpoint(state),
        Data(train=(), validation=()),
        [],
        training,
        output_directory,
        DatasetStore(),
    )
