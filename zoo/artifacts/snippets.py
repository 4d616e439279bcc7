"""Generating, from a card, standalone programs that run a model without this package."""

import json

from .card import GOLDEN_FILE, TORCHSCRIPT_FILE, WEIGHTS_FILE, Card, Entry, TensorSpec

TYPED_ARRAYS = {
    "uint8": "Uint8Array",
    "int64": "BigInt64Array",
    "float32": "Float32Array",
    "float64": "Float64Array",
}


def generate_torchscript_snippet(card: Card, entry: Entry) -> str:
    """Return a Python script that runs `entry` on its golden inputs with `torch.jit.load`."""
    arguments = ", ".join(spec.name for spec in entry.inputs)
    return f"""import numpy as np
import torch  # before 2.16, which has no torch.jit.load

{_format_example_inputs(card, entry, "torch.from_numpy({})")}

model = torch.jit.load({format_path_literal(card, TORCHSCRIPT_FILE)})
{_format_output_targets(entry)} = model.{entry.name}({arguments})
"""


def generate_onnxruntime_snippet(card: Card, entry: Entry) -> str:
    """Return a Python script that runs `entry` on its golden inputs with ONNX Runtime."""
    feeds = ", ".join(f'"{spec.name}": {spec.name}' for spec in entry.inputs)
    return f"""import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

{_format_example_inputs(card, entry, "{}")}

session = onnxruntime.InferenceSession({format_path_literal(card, entry.onnx_file)})
{_format_output_targets(entry)} = session.run(None, {{{feeds}}})
"""


def generate_javascript_snippet(card: Card, entry: Entry) -> str:
    """Return an ES module that exports `entry` as a function, on onnxruntime-web."""
    dynamic_axes = dict.fromkeys(
        axis for spec in entry.inputs for axis in spec.shape if isinstance(axis, str)
    )
    parameters = ", ".join([*(spec.name for spec in entry.inputs), *dynamic_axes])
    comments = "\n".join(
        f"// {spec.name}: {TYPED_ARRAYS[spec.dtype]}, {_describe_tensor(spec)}"
        for spec in entry.inputs
    )
    feeds = "\n".join(
        f'    {spec.name}: new ort.Tensor("{spec.dtype}", {spec.name}, [{spec.shape_text[1:-1]}]),'
        for spec in entry.inputs
    )
    return f"""import * as ort from "onnxruntime-web";

{format_javascript_session(card, entry)}

{comments}
// Returns the tensors {", ".join(spec.name for spec in entry.outputs)}.
export function {entry.name}({{ {parameters} }}) {{
  return session.run({{
{feeds}
  }});
}}
"""


def format_javascript_session(card: Card, entry: Entry) -> str:
    """Return the statement that creates `session`. onnxruntime-web needs external data named."""
    arguments = format_path_literal(card, entry.onnx_file)
    if card.external_data:
        weights = f'path: "{WEIGHTS_FILE}", data: {format_path_literal(card, WEIGHTS_FILE)}'
        arguments += f", {{\n  externalData: [{{ {weights} }}],\n}}"
    return f"const session = await ort.InferenceSession.create({arguments});"


def format_path_literal(card: Card, file_name: str) -> str:
    """Return the file's path as a JSON string, a valid literal in Python and in JavaScript."""
    return json.dumps(f"{card.name}/{file_name}", ensure_ascii=False)


def _describe_tensor(spec: TensorSpec) -> str:
    return " ".join(f"{spec.shape_text}: {spec.description}".split())  # on one line


def _format_output_targets(entry: Entry) -> str:
    return f"[{', '.join(spec.name for spec in entry.outputs)}]"


def _format_example_inputs(card: Card, entry: Entry, conversion_template: str) -> str:
    golden_path = format_path_literal(card, GOLDEN_FILE)
    lines = [f"example = np.load({golden_path})  # replace with your own arrays"]
    for spec in entry.inputs:
        value = conversion_template.format(f'example["{entry.name}.in.{spec.name}"]')
        lines.append(f"{spec.name} = {value}  # {spec.dtype} {_describe_tensor(spec)}")
    return "\n".join(lines)
