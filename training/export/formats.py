"""Serializes TorchScript and ONNX from the same scripted modules."""

import io
import json
import threading
import warnings
import zipfile
from collections.abc import Mapping
from typing import NamedTuple

import onnx
import onnx_ir as ir
import torch
from torch import Tensor, nn

from zoo.array_types import Arrays
from zoo.artifacts.card import GOLDEN_FILE, TORCHSCRIPT_FILE, WEIGHTS_FILE, Entry
from zoo.runtime.backends import suppress_jit_deprecation_warning
from zoo.runtime.parity import GOLDEN_SIZE, create_random_inputs

from ..engine import Export
from .files import encode_npz
from .graph_passes import (
    clear_loop_dimension_names,
    declare_signature,
    hoist_loop_invariants,
    strip_debug_info,
    unstack_loop_state,
)
from .packing import pack_initializers
from .portability import expand_quantized_convolutions, rewrite_for_portability
from .quantization.lowering import lower_convolutions, lower_int8_linears, lower_matmuls
from .quantization.weights import round_weights
from .sequences import eliminate_static_sequences
from .weights_file import serialize_weights

ONNX_OPSET, ONNX_IR_VERSION = 17, 8  # supported by every current runtime, onnxruntime-web included
# Above this size, zlib's default level would take half of the export's time to save 6 %.
MIN_FAST_COMPRESSION_BYTES = 80_000_000
_EXPORT_LOCK = threading.Lock()  # PyTorch's exporters have global state


class SerializedExport(NamedTuple):
    files: dict[str, bytes]  # by file name
    external_data: bool  # whether the ONNX graphs refer to the weights file


def serialize_export(
    export: Export, network_state: Mapping[str, Tensor], summary: str, task: str = ""
) -> SerializedExport:
    """Serialize the weights, the TorchScript archive, the ONNX graphs and the golden outputs.

    Rounds all parameters in place, to `export.storage`. The golden outputs come from eager PyTorch.

    Args:
        export: The entry points.
        network_state: The trainable network's `state_dict(keep_vars=True)`. Parameters that it
            shares with the entry points are stored once.
        summary: The model's description, for the ONNX metadata.
        task: The card's task, which selects the rewrites for other runtimes.
    """
    container = nn.Module()
    for entry, module in export.entries:
        container.add_module(entry.name, module)
    container.eval().requires_grad_(False)
    has_int8_entry = any(entry.int8 for entry, _ in export.entries)
    tensors = dict.fromkeys([*container.parameters(), *network_state.values()])
    parameters = [tensor for tensor in tensors if isinstance(tensor, nn.Parameter)]
    round_weights(parameters, export.storage, prevent_saturation=has_int8_entry)
    files, graphs = {}, {}
    golden: Arrays = {}
    with _EXPORT_LOCK, suppress_jit_deprecation_warning():
        scripted = torch.jit.script(container)
        files[TORCHSCRIPT_FILE] = _serialize_torchscript(scripted)
        for entry, module in export.entries:
            inputs = export.golden_inputs.get(entry.name) or _create_example_inputs(entry)
            outputs = module(*_convert_to_tensors(entry, inputs))
            golden |= {f"{entry.name}.in.{name}": array for name, array in inputs.items()}
            for spec, output in zip(entry.outputs, outputs, strict=True):
                golden[f"{entry.name}.out.{spec.name}"] = output.numpy()
            model = _convert_to_onnx(entry, getattr(scripted, entry.name))
            model.metadata_props.update(create_onnx_metadata(summary, export.labels))
            graphs[entry.onnx_file] = _finalize_onnx(entry, model, task)
    files[WEIGHTS_FILE], external_data = serialize_weights(network_state, list(graphs.values()))
    files |= {name: graph.SerializeToString() for name, graph in graphs.items()}
    return SerializedExport(files | {GOLDEN_FILE: encode_npz(golden)}, external_data)


def _create_example_inputs(entry: Entry) -> Arrays:
    return create_random_inputs(entry, *GOLDEN_SIZE)


def _convert_to_tensors(entry: Entry, inputs: Arrays) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(inputs[spec.name]) for spec in entry.inputs)


def _serialize_torchscript(module: torch.jit.ScriptModule) -> bytes:
    """Compress the archive, and drop its debug records, which contain absolute source paths."""
    original, compressed = io.BytesIO(), io.BytesIO()
    torch.jit.save(module, original)
    level = 1 if original.getbuffer().nbytes > MIN_FAST_COMPRESSION_BYTES else None
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(compressed, "w") as target:
        for name in source.namelist():
            if not name.endswith((".debug_pkl", "serialization_id")):
                target.writestr(
                    zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED, level
                )
    return compressed.getvalue()


def _convert_to_onnx(entry: Entry, module: nn.Module) -> ir.Model:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # Only the deprecated, TorchScript-based exporter converts a scripted loop to a Loop node.
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        warnings.filterwarnings("ignore", "Constant folding - Only steps=1")
        warnings.filterwarnings("ignore", "Exporting a model to ONNX with a batch_size other")
        torch.onnx.export(
            module,
            _convert_to_tensors(entry, _create_example_inputs(entry)),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=ONNX_OPSET,
            do_constant_folding=False,  # a folded weight is no longer a rounded value
            input_names=[spec.name for spec in entry.inputs],
            output_names=[spec.name for spec in entry.outputs],
            dynamic_axes={
                spec.name: {
                    axis: size for axis, size in enumerate(spec.shape) if isinstance(size, str)
                }
                for spec in (*entry.inputs, *entry.outputs)
            },
        )
    return ir.from_proto(onnx.load_from_string(buffer.getvalue()))


def _finalize_onnx(entry: Entry, model: ir.Model, task: str) -> onnx.ModelProto:
    """Run the graph passes on `model`, in place, and check the result."""
    model.ir_version, model.doc_string = ONNX_IR_VERSION, entry.description
    eliminate_static_sequences(model.graph)
    hoist_loop_invariants(model.graph)
    if entry.int8:
        lower_convolutions(model.graph)  # reads float weights, so it precedes packing
        expand_quantized_convolutions(model.graph)
    int8_weights = pack_initializers(model)
    if entry.int8:
        clear_loop_dimension_names(model.graph)
    unstack_loop_state(model.graph)
    if entry.int8:
        lower_int8_linears(model.graph)
        lower_matmuls(model.graph, int8_weights)
    rewrite_for_portability(model, task)  # also prunes: a runtime would unpack unused weights
    strip_debug_info(model)
    declare_signature(model.graph, entry)
    return convert_to_checked_proto(model)


def create_onnx_metadata(summary: str, labels: tuple[str, ...]) -> dict[str, str]:
    """Return a graph's `metadata_props`. The labels are a JSON array."""
    return {"description": summary} | ({"labels": json.dumps(labels)} if labels else {})


def convert_to_proto(model: ir.Model) -> onnx.ModelProto:
    proto = ir.to_proto(model)
    del proto.graph.value_info[:]  # onnx-ir repeats the type and shape of each initializer there
    return proto


def convert_to_checked_proto(model: ir.Model) -> onnx.ModelProto:
    """Serialize `model`, and raise if it is not valid ONNX with inline weights."""
    proto = convert_to_proto(model)
    onnx.checker.check_model(proto)
    return proto
