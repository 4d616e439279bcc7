"""What the command may replace in a zoo, and what a failure leaves there."""

import shutil
from pathlib import Path

import pytest

import zoo
from tests.support.custom_data import write_image_directory
from training.catalogue import RECIPES
from training.engine import Run
from training.export import exporter
from zoo.paths import BUNDLED_MODELS_DIRECTORY

MODEL = "ebm-regression-hinge"
SHORT_RUN = ("--set", "epochs=1", "--set", "reports=1")
FORCED_RUN = (*SHORT_RUN, "--force")


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_study_becomes_stale_when_its_model_changes(run_training, tmp_path):
    assert run_training("hopfield-capacity", "hopfield", "--quick", "--out", tmp_path) == 0
    study = zoo.load_study("hopfield-capacity", tmp_path)
    assert study.table("recall")["units_right"].mean() > 95
    assert study.find_stale_models() == []
    options = "--quick", "--force", "--out", tmp_path, "--set", "learning_rate=16"
    assert run_training("hopfield", *options) == 0
    assert study.find_stale_models() == ["hopfield"]


def test_smoke_run_cannot_replace_a_full_run(run_training, small_zoo_directory, capsys):
    expected = read_files(small_zoo_directory)
    assert run_training(MODEL, "--quick", "--out", BUNDLED_MODELS_DIRECTORY) == 1
    assert "bundled zoo" in capsys.readouterr().err
    assert run_training(MODEL, "--quick", "--out", small_zoo_directory) == 1
    assert "full run" in capsys.readouterr().err
    assert read_files(small_zoo_directory) == expected


@pytest.mark.parametrize("file_name", [f"{MODEL}/notes.txt", "hopfield/thesis.tex"])
def test_unexpected_files_are_never_replaced(run_training, small_zoo_directory, file_name):
    path = small_zoo_directory / file_name
    path.parent.mkdir(exist_ok=True)
    path.write_text("user content")
    assert run_training(path.parent.name, "--out", small_zoo_directory) == 1
    assert path.read_text() == "user content"


@pytest.mark.parametrize(
    ("target", "attribute", "error", "exit_status"),
    [
        (exporter, "serialize_export", OSError("No space left on device"), 1),
        (exporter, "run_parity_checks", zoo.ZooError("the formats differ"), 1),
        (type(RECIPES[MODEL]), "evaluate_export", KeyboardInterrupt(), 130),
    ],
)
def test_failed_export_keeps_the_previous_model(
    run_training, small_zoo_directory, monkeypatch, target, attribute, error, exit_status
):
    def raise_error(*arguments):
        raise error

    expected = read_files(small_zoo_directory)
    monkeypatch.setattr(target, attribute, raise_error)
    assert run_training(MODEL, "--out", small_zoo_directory, *FORCED_RUN) == exit_status
    assert read_files(small_zoo_directory) == expected


def test_model_survives_an_interrupt_between_the_two_renames(
    run_training, small_zoo_directory, monkeypatch
):
    rename, previous_card = Path.rename, zoo.read_card(MODEL)

    def interrupt_second_rename(path, target):
        if target.name == MODEL:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", interrupt_second_rename)
        assert run_training(MODEL, "--out", small_zoo_directory, *FORCED_RUN) == 130
    assert zoo.load(MODEL, root=small_zoo_directory).card == previous_card
    assert run_training(MODEL, "--out", small_zoo_directory, *FORCED_RUN) == 0
    assert zoo.read_card(MODEL, small_zoo_directory).training.epochs == 1
    assert not list(small_zoo_directory.glob(".*"))


def test_finished_run_is_exported_without_retraining(run_training, tmp_path, monkeypatch):
    assert run_training(MODEL, "--out", tmp_path, *SHORT_RUN) == 0
    expected = zoo.read_card(MODEL, tmp_path).metrics
    monkeypatch.delattr(Run, "_train_step")
    assert run_training(MODEL, "--out", tmp_path, *SHORT_RUN) == 0
    assert zoo.read_card(MODEL, tmp_path).metrics == expected


def test_codec_is_never_replaced_by_other_weights(
    run_training, synthetic_data_directory, tmp_path, capsys
):
    shutil.copytree(BUNDLED_MODELS_DIRECTORY / "codec-mnist", tmp_path / "codec-mnist")
    expected = read_files(tmp_path)
    options = ["--data", synthetic_data_directory, "--out", tmp_path, "--set", "width=8"]
    assert run_training("codec-mnist", *options, *FORCED_RUN) == 1
    assert "compressed would not" in capsys.readouterr().err
    assert read_files(tmp_path) == expected


def test_result_of_another_command_needs_force(run_training, small_zoo_directory, capsys):
    for file_name in ("Thumbs.db", "desktop.ini", "._card.json"):
        (small_zoo_directory / MODEL / file_name).touch()
    expected = read_files(small_zoo_directory)
    assert run_training(MODEL, "--out", small_zoo_directory, *SHORT_RUN) == 1
    assert "another command" in capsys.readouterr().err
    assert read_files(small_zoo_directory) == expected
    assert run_training(MODEL, "--out", small_zoo_directory, *FORCED_RUN) == 0

    (small_zoo_directory / MODEL / "README.md").write_text("My notes")
    assert run_training(MODEL, "--out", small_zoo_directory, *SHORT_RUN) == 1
    assert "has been edited" in capsys.readouterr().err


def test_other_data_of_the_same_name_needs_force(run_training, tmp_path, capsys):
    first, second = (write_image_directory(tmp_path / name / "photos") for name in "ab")
    for path in sorted(second.glob("sky/*"))[:5]:
        path.unlink()
    options = "--quick", "--set", "depth=8", "--out", tmp_path / "zoo"
    assert run_training("resnet-20", "--from", first, *options) == 0
    expected = read_files(tmp_path / "zoo")
    assert run_training("resnet-20", "--from", second, *options) == 1
    assert "other data" in capsys.readouterr().err
    assert read_files(tmp_path / "zoo") == expected
