import shutil

import zoo
from dashboard.example_images import list_example_paths
from zoo.cli import main
from zoo.paths import BUNDLED_MODELS_DIRECTORY, USER_MODELS_ENV_VAR


def test_user_models_are_found_after_the_bundled_ones(tmp_path, monkeypatch):
    for name in ("mine", "resnet-20"):
        shutil.copytree(BUNDLED_MODELS_DIRECTORY / "hopfield", tmp_path / name)
    monkeypatch.setenv(USER_MODELS_ENV_VAR, str(tmp_path))
    assert zoo.list_models("mine") == ["mine"]
    assert zoo.load("mine").store.path == tmp_path / "mine"
    assert zoo.read_card("resnet-20").task == "classification"
    assert not zoo.list_models("mine", root=BUNDLED_MODELS_DIRECTORY)


def test_cifar10_result_names_its_ten_classes(capsys):
    assert main(["classify", str(list_example_paths("photo")["ship"])]) == 0
    notice = capsys.readouterr().err
    assert "only ten classes" in notice
    assert all(label in notice for label in zoo.read_card("resnet-20").labels)
