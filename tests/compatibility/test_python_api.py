"""The calls that README.md and docs/using.md show."""

import functools
import inspect
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tqdm import tqdm

import zoo
from tests.support.paths import FORMAT_1_DIRECTORY
from tests.support.released import read_released_records
from zoo.shapes import SHAPES

PHOTOS = np.zeros((2, 32, 32, 3), np.uint8)
DIGITS = np.zeros((2, 28, 28), np.uint8)
POINTS = np.zeros((3, 2), np.float32)
PATTERNS = np.ones((2, 256), np.float32)
SOURCE, TARGET = "I am cold.", "J'ai froid."

# For each model: (method, keyword arguments, shape of the result or of each element of a tuple).
ARRAY_CALLS = {
    "resnet-20": [
        ("predict", {"images": PHOTOS}, (2, 10)),
        ("predict_without", {"images": PHOTOS, "blocks": [0, 8]}, (2, 10)),
    ],
    "pixelcnn-gated-mnist": [
        ("log_prob", {"images": DIGITS, "label": 7}, (2,)),
        ("bits_per_dim", {"images": DIGITS, "label": 7}, (2,)),
        ("sample", {"n": 2, "seed": 0, "temperature": 0.8, "label": 7}, (2, 28, 28)),
        (
            "complete",
            {"images": DIGITS, "known_rows": 24, "seed": 0, "temperature": 0.8, "label": 7},
            (2, 28, 28),
        ),
        ("pixel_bits", {"images": DIGITS, "label": 7}, (2, 28, 28)),
        ("conditionals", {"images": DIGITS, "label": 7}, (2, 28, 28, 256)),
        ("reach", {}, (28, 28, 28, 28)),
        ("class_log_probs", {"images": DIGITS}, (2, 10)),
        ("novelty", {"images": DIGITS}, (2,)),
    ],
    "flow-mnist": [
        ("log_prob", {"images": DIGITS}, (2,)),
        ("bits_per_dim", {"images": DIGITS}, (2,)),
        ("sample", {"n": 2, "seed": np.random.default_rng(0), "temperature": 0.8}, (2, 28, 28)),
        ("encode", {"images": DIGITS}, (2, 784)),
        ("decode", {"latent": np.zeros((2, 784), np.float32)}, (2, 28, 28)),
        ("interpolate", {"starts": DIGITS, "ends": DIGITS, "steps": 3}, (2, 3, 28, 28)),
    ],
    "flow-moons": [
        ("log_prob", {"points": POINTS}, (3,)),
        ("sample", {"n": 3, "seed": None, "temperature": 0.8}, (3, 2)),
        ("encode", {"points": POINTS}, (3, 2)),
        ("decode", {"latent": POINTS}, (3, 2)),
    ],
    "family-gan": [("sample", {"n": 3, "seed": 0}, (3, 2))],
    "family-vae": [
        ("sample", {"n": 3, "seed": 0}, (3, 2)),
        ("bounds", {"points": POINTS, "draws": 4, "seed": 0}, [(3,), (3,)]),
    ],
    "family-energy": [("energy", {"points": POINTS}, (3,))],
    "family-diffusion": [
        ("log_prob", {"points": POINTS, "steps": 2}, (3,)),
        ("sample", {"n": 3, "seed": 0, "steps": 2}, (3, 2)),
    ],
    "seq2seq-transformer": [("score", {"source": SOURCE, "candidates": [TARGET, "Oui."]}, (2,))],
    "seq2seq-forward": [("embed", {"sentences": [SOURCE]}, (1, 1024))],
    "landscape-fork": [
        ("energy", {"x": [0.0, 0.5], "y": [0.0, 0.5]}, (2,)),
        ("infer", {"x": [0.0, 0.5]}, (2,)),
        ("surface", {"xs": [0.0, 0.5], "ys": [0.0, 0.5, 1.0]}, (2, 3)),
        ("roll", {"x": 0.0, "start": 0.5}, (61,)),
    ],
    "jepa-vicreg": [("embed", {"images": DIGITS}, (2, 256))],
    "hopfield": [
        (
            "recall",
            {"cues": PATTERNS, "extra": PATTERNS, "sweeps": 1, "seed": 0},
            [(2, 17, 256), (2, 17)],
        ),
        ("damage", {"patterns": PATTERNS, "share": 0.1, "seed": 0}, (2, 256)),
        ("random_patterns", {"n": 2, "seed": 0}, (2, 256)),
    ],
    "rbm-mnist": [("chain", {"images": DIGITS, "steps": 3, "seed": 0}, [(2, 4, 28, 28), (2, 4)])],
}


@pytest.fixture(scope="module")
def load_model():
    return functools.cache(zoo.load)


@pytest.mark.parametrize(
    "record",
    read_released_records("signatures"),
    ids=lambda record: f"{record['model'] or 'zoo'}.{record['function']}",
)
def test_signature_accepts_released_arguments(record, load_model):
    owner = load_model(record["model"]) if record["model"] else zoo
    parameters = dict(inspect.signature(getattr(owner, record["function"])).parameters)
    for index, released in enumerate(record["parameters"]):
        if released["kind"] == "POSITIONAL_ONLY":
            continue
        parameter = parameters[released["name"]]
        assert parameter.kind.name in (released["kind"], "POSITIONAL_OR_KEYWORD")
        if released["kind"] == "POSITIONAL_OR_KEYWORD":
            assert list(parameters).index(parameter.name) == index
        if "default" in released:
            assert parameter.default == released["default"]

    required = [p for p in record["parameters"] if not p.keys() & {"default", "optional"}]
    inspect.Signature(list(parameters.values())).bind(
        *(None for p in required if p["kind"] != "KEYWORD_ONLY"),
        **{p["name"]: None for p in required if p["kind"] == "KEYWORD_ONLY"},
    )


@pytest.mark.parametrize(
    ("name", "method", "arguments", "expected_shape"),
    [
        pytest.param(name, *call, id=f"{name}.{call[0]}")
        for name, calls in ARRAY_CALLS.items()
        for call in calls
    ],
)
def test_call_returns_released_shape(name, method, arguments, expected_shape, load_model):
    result = getattr(load_model(name), method)(**arguments)
    shape = [array.shape for array in result] if isinstance(result, tuple) else result.shape
    assert shape == expected_shape


def test_registry_functions():
    assert {"resnet-20", "resnet-32", "resnet-56"} <= set(zoo.list_models("resnet-*"))
    assert "collapse-verdicts" in zoo.list_studies()
    assert isinstance(zoo.load_study("collapse-verdicts").table("runs"), pd.DataFrame)
    model = zoo.load("classifier", backend="torchscript", root=str(FORMAT_1_DIRECTORY))
    assert isinstance(model, zoo.Model)
    assert model.card == zoo.read_card("classifier", root=FORMAT_1_DIRECTORY)


def test_card_is_typed_and_frozen():
    card = zoo.read_card("resnet-20")
    assert isinstance(card, zoo.Card)
    assert (card.name, card.task, card.labels[0]) == ("resnet-20", "classification", "airplane")
    with pytest.raises(AttributeError):
        card.name = "renamed"


def test_model_properties(load_model):
    assert load_model("resnet-20").blocks == 9
    assert load_model("hopfield").patterns.shape == (4, 256)
    assert load_model("flow-mnist").image_shape == (28, 28)


def test_methods_of_every_model(load_model):
    model = load_model("landscape-fork")
    assert model.run("energy", x=[0.0], y=[0.0])["energy"].shape == (1,)
    assert "step" in model.history()[0]
    assert {len(frames) for frames in model.recording().values()} == {len(model.history())}
    assert "landscape-fork/card.json" in zipfile.ZipFile(io.BytesIO(model.zipped())).namelist()


def test_read_image_accepts_every_source_type(load_model, tmp_path):
    image, path = Image.new("RGB", (48, 40), "red"), tmp_path / "photo.jpg"
    image.save(path)
    for source in (path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), image):
        pixels = zoo.read_image(source, like=load_model("resnet-20"))
        assert (pixels.shape, pixels.dtype) == ((1, 32, 32, 3), np.uint8)


def test_codec_methods(load_model):
    codec = load_model("codec-mnist")
    compressed = codec.compress(DIGITS, progress=tqdm)
    assert isinstance(compressed, bytes)
    assert np.array_equal(codec.decompress(compressed, progress=tqdm), DIGITS)


def test_translator_methods(load_model):
    model = load_model("seq2seq-transformer")
    [translation] = model.translate([SOURCE], beam=4)
    assert model.translate(SOURCE) == translation
    assert model.translate_lines([SOURCE, ""], beam=4, progress=iter) == [translation, ""]
    best = model.hypotheses(SOURCE, beam=4)[0]
    assert best.text == translation and best.log_prob < 0
    assert model.tree(SOURCE, beam=2, prefix="Je").hypotheses[0].text.startswith("Je")
    attention = model.attention(SOURCE, TARGET)
    assert attention.weights.shape == (len(attention.target), len(attention.source))
    model.check(SOURCE)


@pytest.mark.parametrize("name", ["moons", "rings", "spiral", "checkerboard"])
def test_toy_distributions(name):
    points = SHAPES[name].sample(5, np.random.default_rng(0))
    assert points.shape == (5, 2) and SHAPES[name].log_prob(points).shape == (5,)


def test_error_classes(load_model, small_zoo_directory):
    for error_class in (zoo.UnknownNameError, zoo.DamagedError, zoo.InputError):
        assert issubclass(error_class, zoo.ZooError)
    for load in (zoo.load, zoo.read_card, zoo.load_study):
        with pytest.raises(zoo.UnknownNameError):
            load("unknown")
    with pytest.raises(zoo.InputError):
        load_model("resnet-20").predict(PHOTOS / 255)
    with pytest.raises(zoo.InputError):
        load_model("seq2seq-transformer").check(b"not text")
    with pytest.raises(zoo.DamagedError):
        load_model("codec-mnist").decompress(b"not a compressed file")
    (small_zoo_directory / "ebm-regression-hinge/infer.onnx").write_bytes(b"")
    with pytest.raises(zoo.DamagedError):
        zoo.load("ebm-regression-hinge", root=small_zoo_directory)
