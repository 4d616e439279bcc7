import gzip
import hashlib
import io
import pickle
import struct
import tarfile
import zipfile

import numpy as np
import pytest
from torchvision import datasets

from training.data import corpora
from training.data.images import CIFAR10, FASHION_MNIST, MNIST
from training.data.store import DatasetStore


@pytest.fixture
def mirror_directory(tmp_path, monkeypatch, serve_directory):
    """An empty directory, served on loopback, that replaces every download URL."""
    directory = tmp_path / "mirror"
    directory.mkdir()
    url = serve_directory(directory)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets.MNIST, "mirrors", [f"{url}/"])
    monkeypatch.setattr(datasets.FashionMNIST, "mirrors", [f"{url}/"])
    monkeypatch.setattr(datasets.CIFAR10, "url", f"{url}/{datasets.CIFAR10.filename}")
    monkeypatch.setattr(corpora, "TATOEBA_URL", f"{url}/fra-eng.zip")
    monkeypatch.setattr(corpora, "MULTI30K_URL", url)
    return directory


@pytest.fixture
def store(tmp_path):
    return DatasetStore(tmp_path / "data")


def compute_md5(content):
    return hashlib.md5(content).hexdigest()


@pytest.mark.parametrize("dataset", [MNIST, FASHION_MNIST], ids=lambda dataset: dataset.file_name)
def test_greyscale_dataset_downloads_once(mirror_directory, store, monkeypatch, dataset):
    dataset_class = getattr(datasets, dataset.torchvision_name)
    pixels = np.random.default_rng(0).integers(0, 256, (4, 28, 28), np.uint8)
    resources = []
    for name, _ in dataset_class.resources:
        array = pixels if "images" in name else np.arange(4, dtype=np.uint8)
        header = struct.pack(f">{array.ndim + 1}i", 0x800 + array.ndim, *array.shape)
        (mirror_directory / name).write_bytes(content := gzip.compress(header + array.tobytes()))
        resources.append((name, compute_md5(content)))
    monkeypatch.setattr(dataset_class, "resources", resources)
    assert np.array_equal(dataset.load_test_split(store)[0], pixels)
    monkeypatch.setattr(dataset_class, "mirrors", [])
    assert dataset.load_train_data(store, validation_size=1).train[1].tolist() == [0, 1, 2]


def test_cifar10_downloads_as_channels_last(mirror_directory, store, monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 3, 32, 32), np.uint8)
    content = pickle.dumps({"data": pixels.reshape(2, -1), "labels": [3, 8], "label_names": []})
    checksum, archive_path = compute_md5(content), mirror_directory / datasets.CIFAR10.filename
    with tarfile.open(archive_path, "w:gz") as archive:
        member = tarfile.TarInfo(f"{datasets.CIFAR10.base_folder}/batch")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    monkeypatch.setattr(datasets.CIFAR10, "tgz_md5", compute_md5(archive_path.read_bytes()))
    for attribute in ("train_list", "test_list"):
        monkeypatch.setattr(datasets.CIFAR10, attribute, [["batch", checksum]])
    metadata = datasets.CIFAR10.meta | {"filename": "batch", "md5": checksum}
    monkeypatch.setattr(datasets.CIFAR10, "meta", metadata)
    images, labels = CIFAR10.load_test_split(store)
    assert np.array_equal(images, pixels.transpose(0, 2, 3, 1))
    assert labels.tolist() == [3, 8]


def test_corpora_download(mirror_directory, store, monkeypatch):
    with zipfile.ZipFile(mirror_directory / "fra-eng.zip", "w") as archive:
        archive.writestr("fra.txt", "Two keys.\tDeux clés.\tCC-BY 2.0\n")
    for language, text in (("en", "A key.\n"), ("fr", "Une clé.\n")):
        archive_content = gzip.compress(text.encode())
        (mirror_directory / f"val.{language}.gz").write_bytes(archive_content)
        checksum = hashlib.md5(archive_content).hexdigest()
        monkeypatch.setitem(corpora.MULTI30K_MD5, f"val.{language}", checksum)
    assert corpora.load_tatoeba(store, "train") == [("Two keys.", "Deux clés.")]
    assert corpora.load_multi30k(store, "validation") == [("A key.", "Une clé.")]


def test_bom_and_crlf_do_not_change_the_pairs(synthetic_data_directory, tmp_path):
    (tmp_path / "tatoeba").mkdir()
    text = (synthetic_data_directory / "tatoeba/fra.txt").read_text("utf-8")
    (tmp_path / "tatoeba/fra.txt").write_text(text + "\n", "utf-8-sig", newline="\r\n")
    expected = corpora.load_tatoeba(DatasetStore(synthetic_data_directory), "train")
    assert corpora.load_tatoeba(DatasetStore(tmp_path), "train") == expected


def test_training_pairs_exclude_held_out_sources(synthetic_data_directory):
    store, both = DatasetStore(synthetic_data_directory), (corpora.TATOEBA, corpora.MULTI30K)
    training_sources = {source for source, _ in corpora.load_training_pairs(store, both)}
    for corpus in both:
        for split in ("validation", "test"):
            held_out_sources = {source for source, _ in corpus.load_pairs(store, split)}
            assert held_out_sources and not held_out_sources & training_sources
