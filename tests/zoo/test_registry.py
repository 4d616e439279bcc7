import json

import numpy as np
import pytest

import zoo
from zoo.names import match_names
from zoo.paths import BUNDLED_MODELS_DIRECTORY

MODIFIED_MODEL, INTACT_MODEL = "ebm-regression-hinge", "ebm-two-tower-hinge"


def edit_card(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes), "utf-8")


def flip_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_names_are_sorted_in_natural_order():
    assert match_names(["r-110", "r-20", "p-20", "r-56"], "r-*") == ["r-20", "r-56", "r-110"]
    assert len(zoo.list_models("ebm-*")) == 30


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: zoo.load("resnet20"), "Did you mean resnet-20"),
        (lambda: zoo.load("../exported/resnet-20"), "no model named"),
        (lambda: zoo.load("resnet-20", "torch"), "Did you mean torchscript"),
        (lambda: zoo.load("resnet-20", root="nowhere"), "no zoo directory"),
        (lambda: zoo.list_models(root=BUNDLED_MODELS_DIRECTORY / "resnet-20"), "is one model"),
        (lambda: zoo.load_study("colapse-verdicts"), "Did you mean collapse-verdicts"),
        (lambda: zoo.load("resnet-20").run("predict"), "It has: classify"),
    ],
)
def test_unknown_name_raises_an_error_with_a_hint(call, hint):
    with pytest.raises(zoo.ZooError, match=hint):
        call()


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
@pytest.mark.parametrize(
    ("file_name", "corrupt", "message"),
    [
        ("energy.onnx", flip_bit, "is corrupt.*Restore"),
        ("model.pt", flip_bit, "is corrupt.*Restore"),
        ("infer.onnx", lambda path: path.unlink(), "is missing.*Restore"),
        ("card.json", lambda path: path.unlink(), "is missing.*Restore"),
        ("card.json", lambda path: path.write_text("{"), "is corrupt.*Restore"),
        ("card.json", lambda path: path.write_bytes(b"\xff\xfe"), "is corrupt"),
        ("card.json", lambda path: edit_card(path, parameters="many"), "is corrupt.*parameters"),
        (
            "card.json",
            lambda path: edit_card(path, files=[{"name": "../x", "sha256": ""}]),
            "is corrupt",
        ),
        (
            "card.json",
            lambda path: edit_card(path, format_version=3, entries=7),
            "has format.*Upgrade",
        ),
    ],
)
def test_corrupt_model_names_its_file_and_leaves_other_models_usable(
    small_zoo_directory, file_name, corrupt, message, backend
):
    corrupt(small_zoo_directory / MODIFIED_MODEL / file_name)
    with pytest.raises(zoo.DamagedError, match=f"{file_name} {message}"):
        zoo.load(MODIFIED_MODEL, backend, small_zoo_directory)
    assert INTACT_MODEL in zoo.list_models(root=small_zoo_directory)
    intact_model = zoo.load(INTACT_MODEL, backend, small_zoo_directory)
    assert intact_model.infer([0.5]) == pytest.approx(0.25, abs=0.2)


@pytest.mark.parametrize("key", ["inputs", "outputs"])
def test_entry_without_inputs_or_outputs_is_rejected(small_zoo_directory, key):
    path = small_zoo_directory / MODIFIED_MODEL / "card.json"
    entries = json.loads(path.read_text("utf-8"))["entries"]
    edit_card(path, entries=[entry | {key: []} for entry in entries])
    with pytest.raises(zoo.DamagedError, match=f"is corrupt.*{key}"):
        zoo.load(MODIFIED_MODEL, root=small_zoo_directory)


def test_card_with_bom_and_crlf_is_readable(small_zoo_directory):
    path = small_zoo_directory / MODIFIED_MODEL / "card.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert zoo.read_card(MODIFIED_MODEL, small_zoo_directory) == zoo.read_card(MODIFIED_MODEL)


def test_directory_name_is_the_model_name(small_zoo_directory):
    (small_zoo_directory / MODIFIED_MODEL).rename(small_zoo_directory / "my copy [é]")
    assert zoo.load("my copy [é]", root=small_zoo_directory).card.name == "my copy [é]"


def test_unknown_task_loads_as_the_base_class(small_zoo_directory):
    edit_card(small_zoo_directory / MODIFIED_MODEL / "card.json", task="future-task")
    model = zoo.load(MODIFIED_MODEL, root=small_zoo_directory)
    assert type(model) is zoo.Model
    assert model.run("infer", x=np.zeros(2))["y"].shape == (2,)


def test_cards_are_frozen():
    with pytest.raises(AttributeError):
        zoo.read_card(INTACT_MODEL).name = "other"
