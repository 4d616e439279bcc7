import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import zoo
from dashboard.example_images import list_example_paths
from zoo.cli import main
from zoo.paths import PROJECT_ROOT

SHIP_PATH = list_example_paths("photo")["ship"]


@pytest.fixture
def run_cli(capsys, monkeypatch, tmp_path):
    """A function that runs the command in `tmp_path`, and returns (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run_cli(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run_cli


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["info", "hopfield"], ["train", "-h"]])
def test_inspection_commands_import_no_runtime(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "zoo", *arguments]
    result = subprocess.run(command, cwd=PROJECT_ROOT, capture_output=True, text=True, check=True)
    imported_modules = {line.split()[-1] for line in result.stderr.splitlines()}
    assert result.stdout and "zoo.cli" in imported_modules
    assert not imported_modules & {"torch", "onnxruntime", "streamlit", "pandas"}


def test_list_and_info(run_cli):
    _, stdout, _ = run_cli("list", "resnet-*", "--json")
    assert [row["name"] for row in json.loads(stdout)] == zoo.list_models("resnet-*")
    assert "non-commercial" in run_cli("info", "seq2seq-transformer")[1]
    assert json.loads(run_cli("info", "resnet-20", "--json")[1])["task"] == "classification"


def test_verify_and_list_report_a_corrupt_model_and_continue(run_cli, small_zoo_directory):
    assert run_cli("verify", "--zoo", small_zoo_directory)[0] == 0
    (small_zoo_directory / "ebm-regression-hinge/card.json").write_text("")
    status, stdout, _ = run_cli("verify", "--zoo", small_zoo_directory, "--json")
    assert status == 1 and [row["ok"] for row in json.loads(stdout)] == [False, True]
    status, stdout, stderr = run_cli("list", "--zoo", small_zoo_directory)
    assert status == 1 and "ebm-two-tower-hinge" in stdout and "card.json is corrupt" in stderr


def test_classify_takes_files_directories_and_standard_input(run_cli, tmp_path):
    (tmp_path / "album/2020").mkdir(parents=True)
    shutil.copy(SHIP_PATH, tmp_path / "album/2020/Boat.PNG")
    for file_name in ("Thumbs.db", "._Boat.PNG", "broken.jpg"):
        (tmp_path / "album" / file_name).write_text("not an image")
    status, stdout, stderr = run_cli(
        "classify", SHIP_PATH, "album", "-", "--json", stdin=SHIP_PATH.read_bytes()
    )
    assert [row["label"] for row in json.loads(stdout)] == ["ship"] * 3
    assert status == 1 and stderr.count("error") == 1 and "broken.jpg" in stderr


def test_samples_match_the_python_api_and_can_be_scored(run_cli):
    assert run_cli("sample", "-m", "flow-mnist", "-n", 70, "--seed", 3, "-o", "a.npy")[0] == 0
    assert np.array_equal(np.load("a.npy"), zoo.load("flow-mnist").sample(70, seed=3))
    assert run_cli("sample", "-n", 1, "--seed", 0, "--label", 7)[0] == 0
    digit = np.asarray(Image.open("samples.png"))[None]
    [row] = json.loads(run_cli("score", "samples.png", "--json")[1])
    assert row["bits_per_dim"] == pytest.approx(
        zoo.load("pixelcnn-gated-mnist").bits_per_dim(digit)[0]
    )


def test_color_samples_and_novelty(run_cli):
    assert (
        run_cli("sample", "-m", "pixelcnn-cifar", "-n", 1, "--seed", 0, "-o", "photo.png")[0] == 0
    )
    assert run_cli("sample", "-n", 1, "--seed", 0, "-o", "digit.png")[0] == 0
    photo, digit = json.loads(run_cli("score", "--novelty", "photo.png", "digit.png", "--json")[1])
    assert photo["novelty"] > digit["novelty"]
    assert (
        "no novelty score" in run_cli("score", "--novelty", "-m", "pixelcnn-cifar", "photo.png")[2]
    )


def test_compress_and_decompress(run_cli, tmp_path):
    assert run_cli("sample", "-m", "flow-mnist", "-n", 3, "--seed", 0, "-o", "digits")[0] == 0
    digits = zoo.load("flow-mnist").sample(3, seed=0)
    np.save("more.npy", digits[:2])
    assert run_cli("compress", "digits", "more.npy")[0] == 0
    assert (
        run_cli("decompress", "images.lzoo", "-o", "restored.npy", "--backend", "torchscript")[0]
        == 0
    )
    assert np.array_equal(np.load("restored.npy"), np.concatenate([digits, digits[:2]]))
    assert run_cli("decompress", "-", stdin=(tmp_path / "images.lzoo").read_bytes())[0] == 0
    assert np.array_equal(Image.open("images/00002.png"), digits[2])
    assert "is not a file" in run_cli("decompress", "images.lzoo", "-o", "digits", "--force")[2]
    assert "is the input" in run_cli("compress", "digits", "-o", "digits/00000.png", "--force")[2]


def test_score_ranks_translations(run_cli):
    arguments = "-m", "seq2seq-transformer", "--source", "I have a dog.", "--json"
    correct, incorrect = json.loads(run_cli("score", "J'ai un chien.", "Il pleut.", *arguments)[1])
    assert correct["log_prob"] > incorrect["log_prob"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_translate_preserves_line_breaks(run_cli, encoding):
    status, stdout, _ = run_cli(
        "translate", stdin="I have a dog.\r\n\r\nI have a dog.\r\n".encode(encoding)
    )
    assert (status, stdout.splitlines()) == (0, ["J'ai un chien.", "", "J'ai un chien."])


def test_output_is_atomic_and_never_replaces_an_input(run_cli, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"Hello.\n\xff")
    (tmp_path / "old.txt").write_text("kept")
    assert "is the input" in run_cli("translate", "-f", "in.txt", "-o", "./in.txt", "--force")[2]
    assert "--force" in run_cli("translate", "Hello.", "-o", "old.txt")[2]
    assert "Line 2" in run_cli("translate", "-f", "in.txt", "-o", "old.txt", "--force")[2]
    assert (tmp_path / "old.txt").read_text() == "kept" and len(list(tmp_path.iterdir())) == 2
    assert run_cli("translate", "I have a dog.", "-o", "old.txt", "--force")[0] == 0
    assert (tmp_path / "old.txt").read_text() == "J'ai un chien.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["info", "resnet"], "Did you mean"),
        (["list", "vgg-*"], "no model named"),
        (["classify", "missing.png"], "missing.png cannot be read"),
        (["classify", "."], "no images in"),
        (["classify", SHIP_PATH, "-m", "flow-mnist"], "Models that can.*resnet-20"),
        (["sample", "-n", 0], "-n must be"),
        (["sample", "--label", "cat"], "Choose from: 0, 1"),
        (["sample", "--temperature", 9], "temperature must be"),
        (["sample", "-o", "a.jpg"], r"\.png or \.npy"),
        (["translate", "-f", "missing.txt"], "missing.txt"),
        (["translate"], "Line 2 is not UTF-8"),
        (["compress", SHIP_PATH], "not be lossless"),
        (["decompress", SHIP_PATH], "not a file that"),
        (["dashboard", "--zoo", "nowhere"], "no zoo directory"),
        (["train", "resnet20"], "Did you mean resnet-20"),
    ],
)
def test_error_prints_one_line_and_returns_status_1(run_cli, arguments, message):
    status, _, stderr = run_cli(*arguments, stdin="Hi.\nA café.\n".encode("cp1252"))
    assert status == 1 and stderr.count("\n") == 1 and re.search(message, stderr)


def test_wildcards_are_expanded_unless_a_file_has_that_name(run_cli, tmp_path):
    for file_name in ("a.png", "b.png", "[a].png"):
        shutil.copy(SHIP_PATH, tmp_path / file_name)
    rows = json.loads(run_cli("classify", "?.png", "[a].png", "--json")[1])
    assert [row["file"] for row in rows] == ["a.png", "b.png", "[a].png"]
    assert "*.jpg cannot be read" in run_cli("classify", "*.jpg")[2]


def test_translate_reads_the_given_encoding(run_cli):
    content = "A café.\n".encode("cp1252")
    _, stdout, _ = run_cli("translate", "--encoding", "cp1252", "--json", stdin=content)
    assert json.loads(stdout)[0]["source"] == "A café."


def test_version(run_cli, capsys):
    with pytest.raises(SystemExit, match="0"):
        run_cli("--version")
    assert capsys.readouterr().out == f"landmark-zoo {zoo.__version__}\n"


def test_classify_top_ranks_the_classes(run_cli):
    [row] = json.loads(run_cli("classify", SHIP_PATH, "--top", 3, "--json")[1])
    expected = sorted(row["probabilities"], key=row["probabilities"].get, reverse=True)
    assert [item["label"] for item in row["top"]] == expected[:3]
    assert run_cli("classify", SHIP_PATH, "--top", 99)[1].split("\t")[1::2] == expected
    assert "--top must be" in run_cli("classify", SHIP_PATH, "--top", 0)[2]
