"""Export, check parity, evaluate, write the card, and only then replace the previous model."""

import copy
import tempfile
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec.structs import asdict, replace
from torch import nn

import zoo
from zoo.artifacts.card import (
    CARD_FILE,
    FORMAT_VERSION,
    HISTORY_FILE,
    README_FILE,
    RECORDING_FILE,
    Card,
    DatasetInfo,
    TrainingInfo,
)
from zoo.artifacts.readme import generate_readme
from zoo.runtime.backends import require_torchscript
from zoo.runtime.parity import run_parity_checks

from ..data.splits import Data
from ..data.store import DatasetStore
from ..engine import AnyRecipe, EvalRecord, Run
from .files import encode_npz, replace_directory_atomically, write_files, write_record
from .formats import ONNX_OPSET, serialize_export


def export_run(
    recipe: AnyRecipe, run: Run[Any], output_directory: Path, store: DatasetStore, command: str
) -> Card:
    """Write the network of `run` as the model `output_directory / recipe.name`.

    Args:
        recipe: The recipe that `run` trains.
        run: The run, which is not modified.
        output_directory: The zoo directory.
        store: The datasets to evaluate on.
        command: The command that reproduces the model, for the card.
    """
    training = TrainingInfo(
        command=command,
        settings=asdict(recipe.settings),
        seed=recipe.settings.seed,
        epochs=recipe.settings.epochs,
        steps=run.step,
        seconds=round(run.elapsed_seconds, 1),
        hardware="; ".join(run.hardware_descriptions),
        smoke_test=store.is_smoke_test,
        data_sha256=run.data.compute_checksum(),
    )
    return export_network(
        recipe, run.network, run.data, run.records, training, output_directory, store
    )


def export_network(
    recipe: AnyRecipe,
    network: nn.Module,
    data: Data,
    records: list[EvalRecord],
    training: TrainingInfo,
    output_directory: Path,
    store: DatasetStore,
) -> Card:
    """Like `export_run`, for a `network` that `training` and `records` describe."""
    require_torchscript("Exporting a model")
    network = copy.deepcopy(network).cpu().to(memory_format=torch.contiguous_format).eval()
    # Both precede `build_export`, which may fold layers.
    parameter_count = recipe.count_parameters(network)
    network_state = network.state_dict(keep_vars=True)
    export = recipe.quantize_export(recipe.build_export(network), network, data)
    if export.quantized_network is not None:
        network_state = export.quantized_network.state_dict(keep_vars=True)
    model_directory = output_directory / recipe.name
    with replace_directory_atomically(model_directory, store.is_smoke_test) as staging_directory:
        files, external_data = serialize_export(
            export, network_state, recipe.get_summary(), recipe.task
        )
        files |= _serialize_records(records) | dict(data.files)
        card = Card(
            format_version=FORMAT_VERSION,
            name=recipe.name,
            task=recipe.task,
            summary=recipe.get_summary(),
            limits=recipe.get_limitations(),
            parameters=parameter_count,
            weight_storage=export.storage,
            onnx_opset=ONNX_OPSET,
            labels=export.labels,
            entries=tuple(entry for entry, _ in export.entries),
            data=_collect_dataset_credits(recipe),
            training=training,
            metrics=(),
            files=write_files(staging_directory, files),
            external_data=external_data,
        )
        write_record(staging_directory / CARD_FILE, card)
        model = zoo.load(recipe.name, "onnx", staging_directory.parent)
        run_parity_checks(model, zoo.load(recipe.name, "torchscript", staging_directory.parent))
        if model_directory.exists() and not store.is_smoke_test:
            recipe.validate_replacement(model_directory, model)
        artifacts = recipe.create_extra_artifacts(network, model, data)
        extra_files = write_files(staging_directory, artifacts)
        metrics = tuple(recipe.evaluate_export(model, store))
        card = replace(card, metrics=metrics, files=card.files + extra_files)
        write_record(staging_directory / CARD_FILE, card)
        write_files(staging_directory, {README_FILE: generate_readme(card).encode()})
    return card


def export_run_to_zip(recipe: AnyRecipe, run: Run[Any], command: str) -> bytes:
    """Return a ZIP archive of the model directory that `export_run` writes."""
    with tempfile.TemporaryDirectory() as output_directory:
        export_run(recipe, run, Path(output_directory), DatasetStore(), command)
        return zoo.load(recipe.name, root=output_directory).zipped()


def _collect_dataset_credits(recipe: AnyRecipe) -> tuple[DatasetInfo, ...]:
    """Fine-tuned weights remain subject to the terms of the initial model's data."""
    inherited = recipe.initial_model.card.data if recipe.initial_model else ()
    return tuple(dict.fromkeys((*recipe.get_dataset_credits(), *inherited)))


def _serialize_records(records: list[EvalRecord]) -> dict[str, bytes]:
    """Write the scalars as the history, and the tensors, stacked in float16, as the recording."""
    history = [
        {
            name: float(f"{value:.7g}")
            for name, value in record.items()
            if not torch.is_tensor(value)
        }
        for record in records
    ]
    recording = {
        name: torch.stack([torch.as_tensor(record[name]) for record in records]).half().numpy()
        for first_record in records[:1]  # imported weights have none
        for name, value in first_record.items()
        if torch.is_tensor(value)
    }
    files = {HISTORY_FILE: msgspec.json.encode(history)}
    if recording:
        files[RECORDING_FILE] = encode_npz(recording)
    return files
