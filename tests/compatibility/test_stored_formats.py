"""The names and keys in exported/, and files that earlier releases wrote."""

import json
import zlib

import numpy as np
import pytest

import zoo
from tests.support.paths import EXPORTED_DIRECTORY, FORMAT_1_DIRECTORY
from tests.support.released import read_released_records
from zoo.cli import main

MODELS = {name: record for record in read_released_records("models") for name in record["names"]}
STUDIES = {record["name"]: record["tables"] for record in read_released_records("studies")}

# Required keys of each kind of JSON object.
CARD_KEYS = {
    *("format_version", "name", "task", "summary", "limits", "parameters", "weight_storage"),
    *("onnx_opset", "labels", "entries", "data", "training", "metrics", "files"),
}
ENTRY_KEYS = {"name", "about", "inputs", "outputs", "tolerance", "agreeing_share"}
TENSOR_KEYS = {"name", "dtype", "shape", "about"}
DATASET_KEYS = {"name", "credit", "terms"}
TRAINING_KEYS = {"command", "settings", "seed", "epochs", "steps", "seconds", "hardware", "quick"}
METRIC_KEYS = {"name", "value", "unit", "split", "protocol"}
FILE_KEYS = {"name", "sha256"}
STUDY_KEYS = {
    *("format_version", "name", "method", "command", "seconds", "hardware", "quick"),
    *("models", "files"),
}
OOD_SCORE_NAMES = {
    *("likelihood ratio", "complexity", "typicality", "joint typicality", "all together"),
}


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def get_signature(tensors):
    return [(tensor["name"], [tensor["dtype"], *tensor["shape"]]) for tensor in tensors]


def assert_card_has_required_keys(card):
    assert card.keys() >= CARD_KEYS
    assert card["training"].keys() >= TRAINING_KEYS
    tensors = [tensor for e in card["entries"] for tensor in (*e["inputs"], *e["outputs"])]
    for records, keys in (
        (card["entries"], ENTRY_KEYS),
        (tensors, TENSOR_KEYS),
        (card["data"], DATASET_KEYS),
        (card["metrics"], METRIC_KEYS),
        (card["files"], FILE_KEYS),
    ):
        assert all(record.keys() >= keys for record in records), keys


@pytest.mark.parametrize("name", MODELS)
def test_model_keeps_released_names(name):
    released, directory = MODELS[name], EXPORTED_DIRECTORY / name
    card = read_json(directory / "card.json")
    assert_card_has_required_keys(card)
    assert (card["task"], card["labels"]) == (released["task"], released["labels"])
    assert {file["name"] for file in card["files"]} >= set(released["files"])
    assert {metric["name"] for metric in card["metrics"]} >= set(released["metrics"])

    entries = {entry["name"]: entry for entry in card["entries"]}
    with np.load(directory / "golden.npz") as golden:
        for entry_name, expected in released["entries"].items():
            # TorchScript callers pass and unpack by position, so only outputs may be appended.
            inputs, outputs = (list(expected[side].items()) for side in ("inputs", "outputs"))
            assert get_signature(entries[entry_name]["inputs"]) == inputs
            assert get_signature(entries[entry_name]["outputs"])[: len(outputs)] == outputs
            assert all(f"{entry_name}.in.{key}" in golden for key in expected["inputs"])
            assert all(f"{entry_name}.out.{key}" in golden for key in expected["outputs"])

    history = read_json(directory / "history.json")
    assert {key for row in history for key in row} >= set(released["history_keys"])
    if released["recording_keys"]:
        with np.load(directory / "recording.npz") as recording:
            assert set(recording) >= set(released["recording_keys"])


def test_optional_card_keys_survive_parsing(capsys):
    assert main(["info", "resnet-20", "--json"]) == 0
    card = json.loads(capsys.readouterr().out)
    assert_card_has_required_keys(card)
    entries = {entry["name"]: entry for entry in card["entries"]}
    assert entries["classify"]["int8"] is True
    assert entries["classify"]["inputs"][0]["framing"] == "photo"
    assert entries["surgery"]["inputs"][1]["range"] == [0, 1]


@pytest.mark.parametrize("name", STUDIES)
def test_study_keeps_released_tables_and_columns(name):
    assert read_json(EXPORTED_DIRECTORY / "studies" / name / "study.json").keys() >= STUDY_KEYS
    study = zoo.load_study(name)
    for table_name, columns in STUDIES[name].items():
        assert set(study.table(table_name).columns) >= set(columns)


@pytest.mark.parametrize("name", ["pixelcnn-gated-mnist", "pixelcnn-gated-fashion"])
def test_pixelcnn_artifacts_keep_released_keys(name):
    detector = read_json(EXPORTED_DIRECTORY / name / "novelty.json")
    assert detector["remedy"] in detector["trials"]
    assert detector["trials"].keys() >= OOD_SCORE_NAMES
    assert detector["usual"].keys() >= {"mean", "covariance"}
    with np.load(EXPORTED_DIRECTORY / name / "reach.npz") as receptive_field:
        assert "first_depth" in receptive_field


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_format_1_models_reproduce_their_golden_outputs(backend, capsys):
    assert main(["verify", "--zoo", str(FORMAT_1_DIRECTORY), "--backend", backend, "--json"]) == 0
    names = {record["name"] for record in json.loads(capsys.readouterr().out)}
    assert names >= {"classifier", "hopfield", "pixelcnn", "translator"}


def test_format_1_history_recording_and_study_load():
    model = zoo.load("hopfield", root=FORMAT_1_DIRECTORY)
    assert len(model.recording()["patterns"]) == len(model.history())
    assert len(zoo.load_study("hopfield-capacity", FORMAT_1_DIRECTORY).table("recall")) == 240


def test_format_1_compressed_file_round_trips_bit_for_bit():
    codec, compressed = zoo.load("codec-mnist"), (FORMAT_1_DIRECTORY / "images.lzoo").read_bytes()
    images = codec.decompress(compressed)
    assert images.shape == (13, 28, 28)
    assert zlib.crc32(images.tobytes()) == int.from_bytes(compressed[8:12], "little")
    assert codec.compress(images) == compressed
