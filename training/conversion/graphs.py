"""A model's ONNX graphs as single files that ONNX Runtime, OpenVINO and OpenCV all load."""

import onnx
import onnx_ir as ir
from onnx.external_data_helper import load_external_data_for_model

from zoo.artifacts.card import Entry
from zoo.model import Model

from ..export.formats import convert_to_checked_proto, create_onnx_metadata
from ..export.portability import (
    expand_quantized_convolutions,
    rewrite_for_portability,
    stabilize_log_softmaxes,
)
from ..export.sequences import eliminate_static_sequences


def load_graph(model: Model, entry: Entry) -> ir.Model:
    """Return the graph of `entry` with its weights inline, as today's exporter would rewrite it."""
    proto = onnx.load_from_string(model.store.read(entry.onnx_file))
    load_external_data_for_model(proto, str(model.store.path))
    onnx_model = ir.from_proto(proto)
    onnx_model.metadata_props.clear()
    onnx_model.metadata_props.update(create_onnx_metadata(model.card.summary, model.card.labels))
    eliminate_static_sequences(onnx_model.graph)
    expand_quantized_convolutions(onnx_model.graph)
    rewrite_for_portability(onnx_model, model.card.task)
    return onnx_model


def convert_to_onnx(model: Model) -> dict[str, bytes]:
    """Return one self-contained graph for each entry point, by file name."""
    files = {}
    for entry in model.card.entries:
        onnx_model = load_graph(model, entry)
        stabilize_log_softmaxes(onnx_model.graph)
        files[entry.onnx_file] = convert_to_checked_proto(onnx_model).SerializeToString()
    return files
