"""`landmark-zoo export`: each format computes what the model's own files do."""

import shutil

import numpy as np
import onnx
import pytest
import torch

import zoo
from tests.support.paths import FORMAT_1_DIRECTORY
from tests.support.runtimes import (
    OpenCVBackend,
    Pt2Backend,
    assert_backend_matches,
    assert_graphs_are_portable,
)
from training.conversion import convert_model
from training.networks import configure_recipe, restore_network
from zoo.cli import main
from zoo.runtime.batching import slice_batch
from zoo.runtime.parity import load_golden


def parametrize_models(*fast_names):
    """Run a test on every model. `make test` runs only `fast_names`."""
    return pytest.mark.parametrize(
        "name",
        [
            pytest.param(name, marks=[] if name in fast_names else pytest.mark.release)
            for name in zoo.list_models()
        ],
    )


@parametrize_models("flow-maf", "resnet-20")
def test_onnx_matches_the_golden_outputs_in_openvino_and_opencv(name, tmp_path):
    model = zoo.load(name)
    directory = convert_model(model, "onnx", tmp_path, force=False)
    for entry in model.card.entries:
        graph = onnx.load(directory / entry.onnx_file, load_external_data=False).graph
        assert not any(tensor.external_data for tensor in graph.initializer)
    assert_graphs_are_portable(model, directory)


@parametrize_models("rbm-mnist")
def test_pt2_matches_the_float_network_at_other_batch_sizes(name, tmp_path):
    model = zoo.load(name)
    backend = Pt2Backend(convert_model(model, "pt2", tmp_path, force=False))
    export = configure_recipe(model.card).build_export(restore_network(model.card, model.store))
    modules = {entry.name: module.eval() for entry, module in export.entries}
    for entry in model.card.entries:
        inputs, expected = load_golden(model, entry)
        if entry.int8:  # its golden outputs include the rounding of activations
            with torch.no_grad():
                outputs = modules[entry.name](*map(torch.from_numpy, inputs.values()))
            expected = dict(zip(expected, map(np.asarray, outputs), strict=True))
        for rows in (slice(1), slice(1, None)):
            arrays = slice_batch(inputs, rows), slice_batch(expected, rows)
            assert_backend_matches(model, backend, entry, *arrays)


@parametrize_models("jepa-ema", "codec-mnist")
def test_upgrade_keeps_every_output_to_the_bit(name, tmp_path):
    original = zoo.load(name)
    assert main(["export", name, "--format", "zoo", "-o", str(tmp_path)]) == 0
    upgraded = zoo.load(name, root=tmp_path)
    assert upgraded.card.format_version == 2 and upgraded.card.metrics == original.card.metrics
    for entry in original.card.entries:
        inputs, _ = load_golden(original, entry)
        np.testing.assert_equal(
            upgraded.run(entry.name, **inputs), original.run(entry.name, **inputs)
        )
    states = (zoo.load_network(name, root).state_dict() for root in (None, tmp_path))
    torch.testing.assert_close(*states, atol=0, rtol=0)
    assert_graphs_are_portable(upgraded, upgraded.store.path)


def test_upgrade_in_place_needs_force_and_keeps_studies_current(tmp_path, capsys):
    for path in ("hopfield", "studies/hopfield-capacity"):
        shutil.copytree(FORMAT_1_DIRECTORY / path, tmp_path / path)
    arguments = ["export", "*", "--format", "zoo", "--zoo", str(tmp_path), "-o", str(tmp_path)]
    assert main(arguments) == 1
    assert "--force" in capsys.readouterr().err
    assert main([*arguments, "--force"]) == 0
    study = zoo.load_study("hopfield-capacity", tmp_path)
    assert study.card.models and study.find_stale_models() == []
    assert (tmp_path / "hopfield/weights.safetensors").exists()


def test_external_data_becomes_a_single_file(external_data_model, tmp_path):
    directory = convert_model(external_data_model, "onnx", tmp_path, force=False)
    entry = external_data_model.card.get_entry("score")
    golden = load_golden(external_data_model, entry)
    assert_backend_matches(external_data_model, OpenCVBackend(directory), entry, *golden)
    assert {path.suffix for path in directory.iterdir()} == {".onnx", ".model"}
