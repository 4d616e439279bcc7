"""The commands that README.md and docs/{using,presenting,training}.md show."""

import io
import json
import re
import sys

import numpy as np
import pytest
from PIL import Image

from tests.support.paths import FORMAT_1_DIRECTORY
from tests.support.released import read_released_records
from training.catalogue import RECIPES, STUDIES
from zoo.cli import main

MODEL_FLAGS = "--zoo --json -m --model --backend"
OUTPUT_FLAGS = "-o --out --force"
FLAGS = {
    "dashboard": "--zoo --port --address --talk",
    "list": "--zoo --json",
    "info": "--zoo --json",
    "verify": "--zoo --json --backend",
    "classify": MODEL_FLAGS,
    "sample": f"{MODEL_FLAGS} {OUTPUT_FLAGS} -n --seed --temperature --label",
    "score": f"{MODEL_FLAGS} --source --novelty",
    "translate": f"{MODEL_FLAGS} {OUTPUT_FLAGS} -f --file --beam",
    "compress": f"{MODEL_FLAGS} {OUTPUT_FLAGS}",
    "decompress": f"{MODEL_FLAGS} {OUTPUT_FLAGS}",
    "train": "--list --data --from --name --out --set --quick --restart --jobs",
}
JSON_KEYS = [
    (["list", "ebm-two-tower-*"], "name task summary"),
    (["info", "flow-mnist"], "name task summary limits labels entries training metrics files"),
    (["verify", "hopfield", "--backend", "torchscript"], "name ok fault"),
    (["classify", "digit.png", "digits"], "file label probability probabilities"),
    (["sample", "-n", "2", "--label", "3", "--seed", "0", "--temperature", "0.8"], "file images"),
    (["score", "digit.png"], "file bits_per_dim"),
    (["score", "--novelty", "-m", "pixelcnn-gated-fashion", "digits"], "file novelty"),
    (["score", "-m", "seq2seq-transformer", "--source", "Yes.", "Oui.", "Non."], "text log_prob"),
    (["translate", "I am cold.", "--beam", "2"], "source translation"),
    (["compress", "digits"], "file images bytes order"),
    (["decompress", str(FORMAT_1_DIRECTORY / "images.lzoo")], "file images"),
]
LIST_SUBCOMMANDS = {"list", "verify", "classify", "score", "translate"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "digits").mkdir()
    image = Image.fromarray(255 * np.eye(28, dtype=np.uint8))
    image.save("digit.png")
    image.save("digits/0.png")
    return tmp_path


def set_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("subcommand", FLAGS)
def test_subcommand_has_released_flags(subcommand, capsys):
    with pytest.raises(SystemExit) as exit_info:
        main([subcommand, "--help"])
    assert exit_info.value.code == 0
    options_help = capsys.readouterr().out.partition("\noptions:")[2]
    assert set(FLAGS[subcommand].split()) <= set(re.findall(r"(?<!\S)--?[a-z-]+", options_help))


@pytest.mark.parametrize(("arguments", "keys"), JSON_KEYS, ids=[keys for _, keys in JSON_KEYS])
def test_json_output_has_released_keys(arguments, keys, capsys):
    assert main([*arguments, "--json"]) == 0
    output = json.loads(capsys.readouterr().out)
    record = output[0] if arguments[0] in LIST_SUBCOMMANDS else output
    assert set(keys.split()) <= record.keys()


def test_info_prints_the_stored_card(capsys):
    assert main(["info", "pixelcnn", "--zoo", str(FORMAT_1_DIRECTORY), "--json"]) == 0
    output = json.loads(capsys.readouterr().out)
    stored = json.loads((FORMAT_1_DIRECTORY / "pixelcnn/card.json").read_text("utf-8"))
    assert {key: output[key] for key in stored} == stored | {"name": "pixelcnn"}


def test_default_output_paths(working_directory):
    assert main(["sample", "-n", "1"]) == 0
    assert main(["compress", "digits"]) == 0
    assert main(["decompress", "images.lzoo"]) == 0
    for path in ("samples.png", "images.lzoo", "images/00000.png"):
        assert (working_directory / path).is_file()


def test_file_and_standard_input(working_directory, monkeypatch, capsys):
    translate = ["translate", "-m", "translator", "--zoo", str(FORMAT_1_DIRECTORY)]
    (working_directory / "letter.txt").write_text("I see 3 cats.\n", "utf-16")
    assert main([*translate, "-f", "letter.txt", "-o", "lettre.txt"]) == 0
    assert (working_directory / "lettre.txt").read_text("utf-8") == "Je vois 3 chats.\n"
    set_standard_input(monkeypatch, b"I see 3 cats.\n")
    assert main(translate) == 0
    assert capsys.readouterr().out == "Je vois 3 chats.\n"
    set_standard_input(monkeypatch, (working_directory / "digit.png").read_bytes())
    assert main(["classify", "-"]) == 0


def test_exit_statuses():
    sample = ["sample", "-m", "flow-mnist", "-n", "1", "-o", "digit.png"]
    assert main(sample) == 1
    assert main([*sample, "--force"]) == 0
    assert main(["info", "unknown"]) == 1
    with pytest.raises(SystemExit) as exit_info:
        main(["unknown"])
    assert exit_info.value.code == 2


def test_released_studies_can_be_run_by_name():
    assert {record["name"] for record in read_released_records("studies")} <= STUDIES.keys()


@pytest.mark.parametrize("record", read_released_records("settings"), ids=lambda r: r["name"])
def test_recipe_lists_and_accepts_released_settings(record, capsys):
    assert main(["train", "--list", record["name"]]) == 0
    listed_keys = re.findall(r"^\s+(\w+)=", capsys.readouterr().out, re.MULTILINE)
    assert record["settings"].keys() <= set(listed_keys)

    # `--set` passes every value as text.
    overrides = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in record["settings"].items()
    }
    RECIPES[record["name"]].with_settings(**overrides)


def test_train_writes_to_my_zoo(working_directory):
    assert main(["train", "hopfield", "--set", "seed=1", "--name", "memory", "--jobs", "1"]) == 0
    card = json.loads((working_directory / "my-zoo/memory/card.json").read_text("utf-8"))
    assert card["training"]["settings"]["seed"] == 1
