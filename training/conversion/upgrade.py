"""Writes a model directory again in the current format version, with no checkpoint and no data.

The graphs keep their weights and their arithmetic, and `model.pt` is copied. So the outputs, the
metrics on the card and a codec's compressed files all stay valid. A directory that is current keeps
its weights file, and each graph that needs no rewrite for other runtimes.
"""

from pathlib import Path

import onnx_ir as ir
from msgspec.structs import replace
from onnx_ir.passes.common import RemoveUnusedNodesPass

import zoo
from zoo.artifacts.card import CARD_FILE, FORMAT_VERSION, README_FILE, WEIGHTS_FILE, Card
from zoo.artifacts.readme import generate_readme
from zoo.artifacts.store import read_record
from zoo.model import Model
from zoo.runtime.parity import check_golden_outputs
from zoo.studies import STUDIES_DIRECTORY, STUDY_FILE, StudyCard

from ..export.files import claim_directory, replace_directory_atomically, write_files, write_record
from ..export.formats import SerializedExport, convert_to_checked_proto, convert_to_proto
from ..export.portability import rewrite_for_portability
from ..export.weights_file import serialize_weights
from ..networks import restore_network
from .graphs import load_graph


def upgrade_model(model: Model, output_directory: Path, force: bool) -> Path:
    """Write `model` into the zoo `output_directory`, which may be its own, and return its path."""
    card, directory = model.card, output_directory / model.card.name
    with (
        claim_directory(directory, None, force=force),
        replace_directory_atomically(directory, is_smoke_test=False) as staging_directory,
    ):
        files = {file.name: model.store.read(file.name) for file in card.files}
        external_data = card.external_data
        if card.format_version < FORMAT_VERSION:
            converted_files, external_data = _convert_files(model)
            files |= converted_files
        else:
            files |= _rewrite_graphs(model)
        new_card = replace(
            card,
            format_version=FORMAT_VERSION,
            external_data=external_data,
            files=write_files(staging_directory, files),
        )
        write_record(staging_directory / CARD_FILE, new_card)
        write_files(staging_directory, {README_FILE: generate_readme(new_card).encode()})
        check_golden_outputs(zoo.load(card.name, root=staging_directory.parent))
    _update_studies(output_directory, card, new_card)
    return directory


def _convert_files(model: Model) -> SerializedExport:
    """Return the weights file and the graphs of a version 1 `model`."""
    graphs = {
        entry.onnx_file: convert_to_checked_proto(load_graph(model, entry))
        for entry in model.card.entries
    }
    state = restore_network(model.card, model.store).state_dict(keep_vars=True)
    weights, external_data = serialize_weights(state, list(graphs.values()))
    files = {name: graph.SerializeToString() for name, graph in graphs.items()}
    return SerializedExport(files | {WEIGHTS_FILE: weights}, external_data)


def _rewrite_graphs(model: Model) -> dict[str, bytes]:
    """Return the graphs that `rewrite_for_portability` changes. External data stays external."""
    files = {}
    for entry in model.card.entries:
        onnx_model = ir.load(model.store.path / entry.onnx_file)
        RemoveUnusedNodesPass()(onnx_model)  # pruning alone is no reason to change the file
        nodes = list(onnx_model.graph)
        rewrite_for_portability(onnx_model, model.card.task)
        if list(onnx_model.graph) != nodes:
            files[entry.onnx_file] = convert_to_proto(onnx_model).SerializeToString()
    return files


def _update_studies(zoo_directory: Path, old_card: Card, new_card: Card) -> None:
    """Keep current each study in `zoo_directory` that measured the model of `old_card`."""
    for path in (zoo_directory / STUDIES_DIRECTORY).glob(f"*/{STUDY_FILE}"):
        study = read_record(path, StudyCard)
        if study.models.get(old_card.name) == old_card.fingerprint:
            models = study.models | {old_card.name: new_card.fingerprint}
            write_record(path, replace(study, models=models))
