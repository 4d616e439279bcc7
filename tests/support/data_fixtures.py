"""Fixtures for data sets, zoo directories and a local HTTP server."""

import functools
import http.server
import shutil
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from training.data.cache import get_cache_directory

from .paths import EXPORTED_DIRECTORY

IMAGE_SHAPES = {"mnist": (28, 28), "fashion-mnist": (28, 28), "cifar10": (32, 32, 3)}
SPLIT_SIZES = {"train": 128, "test": 24}
CLAUSE_TRANSLATIONS = {
    "I see": "Je vois",
    "We want": "Nous voulons",
    "She has": "Elle a",
    "He buys": "Il achète",
}
NOUN_TRANSLATIONS = {
    "cats": "chats",
    "books": "livres",
    "apples": "pommes",
    "keys": "clés",
    "hats": "chapeaux",
}


@pytest.fixture(scope="session", autouse=True)
def real_data_directory(tmp_path_factory):
    """Redirect the cache to a temporary directory, and return the user's real data directory."""
    directory = get_cache_directory("data")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LANDMARK_ZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield directory


def write_image_datasets(directory):
    rng = np.random.default_rng(0)
    for name, shape in IMAGE_SHAPES.items():
        arrays = {}
        for split, image_count in SPLIT_SIZES.items():
            arrays[f"x_{split}"] = rng.integers(0, 256, (image_count, *shape), np.uint8)
            arrays[f"y_{split}"] = rng.integers(0, 10, image_count, np.uint8)
        np.savez(directory / f"{name}.npz", **arrays)


def write_parallel_corpora(directory):
    pairs = [
        (f"{english_clause} {number} {english_noun}.", f"{french_clause} {number} {french_noun}.")
        for number in range(2, 42)
        for english_clause, french_clause in CLAUSE_TRANSLATIONS.items()
        for english_noun, french_noun in NOUN_TRANSLATIONS.items()
    ]
    lines_by_path = {"tatoeba/fra.txt": ["\t".join(pair) for pair in pairs]}
    for column, language in enumerate(("en", "fr")):
        sentences = [pair[column] for pair in pairs]
        for split, start in (("train", 0), ("val", 10), ("test_2016_flickr", 20)):
            lines_by_path[f"multi30k/{split}.{language}"] = sentences[start : start + 10]
        lines_by_path[f"wmt14/newstest2014.{language}"] = [sentences[0], "word " * 200]
    for path, lines in lines_by_path.items():
        (directory / path).parent.mkdir(exist_ok=True)
        (directory / path).write_text("".join(f"{line}\n" for line in lines), "utf-8")


@pytest.fixture(scope="session")
def synthetic_data_directory(tmp_path_factory):
    """A data directory in the real formats, with noise for images and a toy grammar for text."""
    directory = tmp_path_factory.mktemp("data")
    write_image_datasets(directory)
    write_parallel_corpora(directory)
    return directory


@pytest.fixture(scope="session")
def external_data_model(synthetic_data_directory, tmp_path_factory):
    """A small translator that is stored as large models are."""
    from .exports import export_smoke_model  # imports PyTorch

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("training.export.weights_file.MIN_EXTERNAL_SAVING", 0)
        directory = tmp_path_factory.mktemp("external")
        model = export_smoke_model("seq2seq-transformer", synthetic_data_directory, directory)
    assert model.card.external_data
    return model


@pytest.fixture
def small_zoo_directory(tmp_path):
    """A zoo with copies of two small models, which the test may modify."""
    for name in ("ebm-regression-hinge", "ebm-two-tower-hinge"):
        shutil.copytree(EXPORTED_DIRECTORY / name, tmp_path / "zoo" / name)
    return tmp_path / "zoo"


@pytest.fixture
def serve_directory():
    """`serve_directory(directory)` serves it on loopback during the test, and returns its URL."""
    with ExitStack() as stack:

        def start_server(directory):
            handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=directory)
            server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start_server
