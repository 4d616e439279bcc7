"""The wheel, installed without a network: it borrows this environment's dependencies."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support.wheel import build_wheel, create_environment, create_user_project

# Skipping these libraries saves a minute, and none of the asserted types comes from them.
MYPY_CONFIG = """
[mypy]
strict = True

[mypy-altair.*,onnx.*,onnx_ir.*,pandas.*,streamlit.*,torch.*,torchvision.*]
follow_imports = skip
follow_imports_for_stubs = True
"""
TYPED_PROGRAM = """
from typing import assert_type

import zoo
from zoo.tasks import Classifier, PixelCNN, Translator

assert_type(zoo.load("resnet-20"), Classifier)
assert_type(zoo.load("pixelcnn-gated-mnist", backend="torchscript"), PixelCNN)
assert_type(zoo.load("seq2seq-transformer").translate(["Hello."]), list[str])
assert_type(zoo.load("my-model", root="my-zoo", task=Translator), Translator)
assert_type(zoo.load(input()), zoo.Model)
assert_type(zoo.load(input()).card, zoo.Card)

# Strict mode reports an unused ignore, so this line must be an error.
zoo.load("resnet-20").translate("Hello.")  # type: ignore[attr-defined]
"""


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"), "--no-isolation")


@pytest.fixture(scope="module")
def scripts_directory(wheel_path, tmp_path_factory):
    directory = tmp_path_factory.mktemp("environment")
    scripts_directory = create_environment(
        directory, "--no-deps", "--no-index", "--no-compile", wheel_path
    )
    # A directory added by a .pth file does not have its own .pth files read, so the editable
    # install of the checkout stays invisible.
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": directory}))
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return scripts_directory


@pytest.fixture
def project_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return create_user_project(tmp_path / "project")


@pytest.fixture
def run_installed(scripts_directory, project_directory):
    def run(executable, *arguments):
        command = [scripts_directory / executable, *arguments]
        return subprocess.check_output(command, cwd=project_directory, encoding="utf-8")

    return run


def test_wheel_has_one_typed_top_level_package(wheel_path):
    paths = zipfile.ZipFile(wheel_path).namelist()
    assert {path.split("/")[0] for path in paths if ".dist-info/" not in path} == {"zoo"}
    assert {"zoo/py.typed", "zoo/dashboard/.streamlit/config.toml"} <= set(paths)


def test_model_runs_without_importing_torch(run_installed, scripts_directory):
    program = """
import sys, numpy, zoo, training, dashboard
assert training.IS_USER_PACKAGE and dashboard.IS_USER_PACKAGE
assert zoo.load("resnet-20").predict(numpy.zeros((1, 32, 32, 3), "uint8")).shape == (1, 10)
assert "torch" not in sys.modules
print(zoo.__file__)
"""
    package_path = Path(run_installed("python", "-c", program).strip())
    assert package_path.is_relative_to(scripts_directory.parent)


def test_train_subcommand_imports_the_nested_training_package(run_installed):
    assert "epochs=" in run_installed("landmark-zoo", "train", "--list", "resnet-20")


def test_dashboard_serves_a_page(scripts_directory, project_directory, launch_dashboard):
    command = [scripts_directory / "landmark-zoo", "dashboard", "--port"]
    with launch_dashboard(command, project_directory) as client:
        client.open("landscape")
        client.assert_no_page_errors()


def test_mypy_infers_the_task_class_of_a_loaded_model(scripts_directory, project_directory):
    (project_directory / "mypy.ini").write_text(MYPY_CONFIG)
    (project_directory / "program.py").write_text(TYPED_PROGRAM)
    options = ["--python-executable", scripts_directory / "python", "--cache-dir", os.devnull]
    process = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "program.py"],
        cwd=project_directory,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
