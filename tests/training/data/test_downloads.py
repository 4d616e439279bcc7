"""Every download, against a server on loopback that misbehaves."""

import gzip
import hashlib
import http.server
import io
import tarfile
import threading
from functools import partial

import huggingface_hub
import pytest
from sacrebleu import DATASETS
from torchvision import datasets

from training.cli import main
from training.data import corpora, downloads, large_corpora
from training.data.images import CIFAR10, FASHION_MNIST, MNIST
from training.data.store import DataError, DatasetStore
from training.engine import Run
from training.translation.large.pretrained import fetch_pretrained_file

SIGN_IN_PAGE = b"<html>Sign in to this network</html>"
LOADERS = {
    "mnist.npz": MNIST.load_test_split,
    "fashion-mnist.npz": FASHION_MNIST.load_test_split,
    "cifar10.npz": CIFAR10.load_test_split,
    "tatoeba/fra.txt": lambda store: corpora.load_tatoeba(store, "test"),
    "multi30k/train.en": lambda store: corpora.load_multi30k(store, "train"),
    "wmt14/newstest2014.en": lambda store: corpora.load_news(store, "test"),
    "pairs/opus100.tsv": lambda store: large_corpora.load_opus100(store, "train"),
    "pairs/europarl.tsv": lambda store: large_corpora.load_europarl(store, "train"),
    "pairs/newstest2008-2012.tsv": lambda store: large_corpora.load_development_news(
        store, "train"
    ),
}


class Handler(http.server.BaseHTTPRequestHandler):
    """Sends `server.content` for every path, with the `server.fault`."""

    def do_GET(self):
        if self.server.fault == "stalled":
            self.rfile.read()  # until the client disconnects
            return
        self.send_response(404 if self.server.fault == "missing" else 200)
        length = len(self.server.content) + (self.server.fault == "truncated")
        self.send_header("Content-Length", str(length))
        for name, value in self.server.extra_headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(self.server.content)

    do_HEAD = do_GET


@pytest.fixture
def server(monkeypatch):
    """A server that replaces every download URL."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.content = None, SIGN_IN_PAGE
        server.extra_headers = {}
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        for target, attribute, value in (
            (datasets.MNIST, "mirrors", [url, url]),
            (datasets.FashionMNIST, "mirrors", [url]),
            (datasets.CIFAR10, "url", url),
            (corpora, "TATOEBA_URL", url),
            (corpora, "MULTI30K_URL", url),
            (large_corpora, "OPUS100_URL", url),
            (large_corpora, "EUROPARL_URL", url),
            *(
                (DATASETS[name], "data", [url])
                for name in ("wmt14/full", *large_corpora.NEWS_DEVELOPMENT_SETS)
            ),
        ):
            monkeypatch.setattr(target, attribute, value)
        threading.Thread(target=server.serve_forever, args=(0.001,)).start()
        yield server
        server.shutdown()


def encode_archive(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(buffer.getvalue(), compresslevel=0)


@pytest.mark.parametrize(
    "fault", ["sign-in page", "other archive", "missing", "truncated", "stalled"]
)
@pytest.mark.parametrize("file_name", LOADERS)
def test_bad_download_is_an_error_and_is_not_cached(
    server, tmp_path, monkeypatch, file_name, fault
):
    server.fault = fault
    if fault == "other archive":
        server.content = encode_archive({"other": "text"})
    if fault == "stalled":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.02)
    with pytest.raises(DataError, match="To work offline, put") as error:
        LOADERS[file_name](DatasetStore(tmp_path))
    assert str(tmp_path / file_name) in str(error.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_news_download_succeeds_after_a_sign_in_page(server, tmp_path, monkeypatch):
    dataset, store = DATASETS["wmt14/full"], DatasetStore(tmp_path)
    texts = (f'<doc>\n<seg id="1"> {text} </seg>\n</doc>\n' for text in ("A  key.", "Une clé."))
    archive = encode_archive(dict(zip(dataset.langpairs["en-fr"], texts, strict=True)))
    monkeypatch.setattr(dataset, "md5", [hashlib.md5(archive).hexdigest()])
    with pytest.raises(DataError, match="wrong checksum"):
        corpora.load_news(store, "test")
    server.content = archive
    assert corpora.load_news(store, "test") == [("A key.", "Une clé.")]


def test_corpus_archive_is_verified_by_its_checksum(server, tmp_path, monkeypatch):
    archive = encode_archive({"en-fr-train.en": "A key.\n", "en-fr-train.fr": "Une clé.\n"})
    monkeypatch.setattr(large_corpora, "OPUS100_SHA256", hashlib.sha256(archive).hexdigest())
    server.content = archive.replace(b"A key.", b"A kex.")
    with pytest.raises(DataError, match="wrong checksum"):
        large_corpora.load_opus100(DatasetStore(tmp_path), "train")
    server.content = archive
    assert large_corpora.load_opus100(DatasetStore(tmp_path), "train") == [("A key.", "Une clé.")]


def test_hub_download_is_verified_before_it_stays_in_the_cache(server, tmp_path, monkeypatch):
    endpoint = f"http://127.0.0.1:{server.server_port}"
    download = partial(
        huggingface_hub.hf_hub_download, endpoint=endpoint, cache_dir=tmp_path, token=False
    )
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10)
    checksum = hashlib.sha256(b"weights").hexdigest()
    for headers in ({}, {"ETag": checksum, "X-Repo-Commit": "0" * 40}):
        server.extra_headers = headers
        with pytest.raises(DataError, match="wrong checksum" if headers else "Could not download"):
            fetch_pretrained_file("test/model", "model.safetensors")
    server.content = b"weights"
    assert fetch_pretrained_file("test/model", "model.safetensors").read_bytes() == b"weights"


def test_missing_test_data_stops_the_command_before_training(server, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(Run, "__init__")
    assert main(["seq2seq-forward", "--quick", "--data", str(tmp_path)]) == 1
    assert "newstest2014" in capsys.readouterr().err
