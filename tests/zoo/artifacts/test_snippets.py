"""Runs the generated snippets on the zip downloads, and compares with the golden outputs."""

import io
import json
import subprocess
import zipfile

import numpy as np
import onnx
import onnx_ir
import pytest

import zoo
from zoo.artifacts import snippets
from zoo.runtime.parity import Comparison, check_outputs_match, load_golden

NODE_RUNNER = """
import fs from "node:fs";
const results = [];
for (const { file, entry, arrays, sizes } of JSON.parse(fs.readFileSync(0))) {
  for (const [name, [type, values]] of Object.entries(arrays))
    arrays[name] = globalThis[type].from(values, type.startsWith("Big") ? BigInt : Number);
  const outputs = await (await import(file))[entry]({ ...arrays, ...sizes });
  results.push(Object.entries(outputs).map(([k, t]) => [k, t.dims, Array.from(t.data, Number)]));
}
console.log(JSON.stringify(results));
"""


def describe_signature(model, entry):
    """Return what a Python snippet depends on. test_exported.py runs every model's files."""
    signature = [(spec.dtype, len(spec.shape)) for spec in entry.inputs]
    return *signature, len(entry.outputs), model.card.external_data


def describe_graph(model, entry):
    """Return what a JavaScript snippet and onnxruntime-web depend on."""
    graph = onnx_ir.from_proto(onnx.load_from_string(model.store.read(entry.onnx_file))).graph
    operators = frozenset(node.op_type for node in graph.all_nodes())
    return describe_signature(model, entry), operators


@pytest.fixture(scope="module")
def models():
    return sorted(map(zoo.load, zoo.list_models()), key=lambda model: -model.card.parameters)


@pytest.fixture(params=["distinct", pytest.param("all", marks=pytest.mark.release)])
def download_entry_points(request, models, tmp_path):
    """A function that unzips models into `tmp_path`, and returns (model, entry) pairs.

    It selects every entry point, or that of the smallest model for each value of `describe`.
    """

    def download_entry_points(describe):
        pairs = [(model, entry) for model in models for entry in model.card.entries]
        if request.param == "distinct":
            pairs = list({describe(*pair): pair for pair in pairs}.values())
        selected = {model.card.name: model for model, _ in pairs}
        for model in selected.values():
            zipfile.ZipFile(io.BytesIO(model.zipped())).extractall(tmp_path)
        assert set(zoo.list_models(root=tmp_path)) == set(selected)
        return pairs

    return download_entry_points


def assert_matches_golden(model, entry, outputs):
    inputs, expected = load_golden(model, entry)
    description = f"The snippet of {model.card.name} and its golden output"
    check_outputs_match(model, entry, [Comparison(inputs, outputs, expected)], description)


@pytest.mark.parametrize(
    "generate_snippet",
    [snippets.generate_torchscript_snippet, snippets.generate_onnxruntime_snippet],
)
@pytest.mark.filterwarnings("ignore:`torch.jit.load` is ")
def test_python_snippet(download_entry_points, tmp_path, generate_snippet, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model, entry in download_entry_points(describe_signature):
        exec(generate_snippet(model.card, entry), variables := {})
        outputs = {spec.name: np.asarray(variables[spec.name]) for spec in entry.outputs}
        assert_matches_golden(model, entry, outputs)


def test_javascript_snippet(download_entry_points, tmp_path, web_example_directory):
    entry_points = download_entry_points(describe_graph)
    (tmp_path / "node_modules").symlink_to(web_example_directory / "node_modules")
    (tmp_path / "runner.mjs").write_text(NODE_RUNNER)
    calls = []
    for index, (model, entry) in enumerate(entry_points):
        module_path = f"./{index}.mjs"
        snippet = snippets.generate_javascript_snippet(model.card, entry)
        (tmp_path / module_path).write_text(snippet, "utf-8")
        inputs, _ = load_golden(model, entry)
        arrays, sizes = {}, {}
        for spec in entry.inputs:
            values = inputs[spec.name]
            arrays[spec.name] = snippets.TYPED_ARRAYS[spec.dtype], values.ravel().tolist()
            sizes |= zip(spec.shape, values.shape, strict=True)
        calls.append({"file": module_path, "entry": entry.name, "arrays": arrays, "sizes": sizes})
    stdout = subprocess.check_output(
        ["node", "runner.mjs"], cwd=tmp_path, input=json.dumps(calls).encode()
    )
    for (model, entry), result in zip(entry_points, json.loads(stdout), strict=True):
        outputs = {name: np.reshape(values, shape) for name, shape, values in result}
        assert_matches_golden(model, entry, outputs)
