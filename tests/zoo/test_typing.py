"""The declarations that only type checkers read must match what happens at run time."""

import ast
import importlib
import importlib.util
import sys
from pathlib import Path
from typing import get_args, get_overloads, get_type_hints

import pytest

import zoo
from zoo import subpackages
from zoo.tasks import Classifier, ImageDensity, Translator, get_task_class


def test_package_is_marked_as_typed():
    assert Path(zoo.__file__).with_name("py.typed").is_file()


def test_load_overloads_match_the_bundled_models():
    declared_classes = {}
    for overload in get_overloads(zoo.load):
        hints = get_type_hints(overload)
        if hints["name"] is not str:
            declared_classes |= dict.fromkeys(get_args(hints["name"].__value__), hints["return"])
    actual_classes = {
        name: task_class
        for name in zoo.list_models()
        if (task_class := get_task_class(zoo.read_card(name).task)) is not zoo.Model
    }
    assert declared_classes == actual_classes, "update zoo/model_names.py"


def test_task_argument_accepts_the_class_and_its_bases():
    assert type(zoo.load("resnet-20", task=Classifier)) is Classifier
    flow = zoo.load("flow-mnist", task=ImageDensity)
    assert flow.require_task(zoo.Model) is flow


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (Translator, "resnet-20 has the task 'classification'.*Classifier, not Translator"),
        ("classification", "task must be a class from zoo.tasks, not 'classification'"),
    ],
)
def test_task_argument_rejects_other_values(task, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.load("resnet-20", task=task)


def test_subpackage_imports_for_type_checkers_match_the_lazy_imports():
    nodes = list(ast.walk(ast.parse(Path(subpackages.__file__).read_text("utf-8"))))
    static_imports = {
        alias.asname: alias.name
        for node in nodes
        if isinstance(node, ast.Import)
        for alias in node.names
    }
    [exported_names] = [
        ast.literal_eval(node.value)
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
    ]
    assert static_imports == subpackages.MODULE_PATHS
    assert set(exported_names) == set(subpackages.MODULE_PATHS)


@pytest.mark.parametrize("module_path", subpackages.MODULE_PATHS.values())
def test_subpackage_module_exists(module_path):
    assert importlib.util.find_spec(module_path)


def test_subpackage_attribute_imports_its_module():
    assert subpackages.training_cli is importlib.import_module("training.cli")
    assert not hasattr(subpackages, "unknown_module")


def test_subpackage_attribute_reports_a_missing_dependency(monkeypatch):
    monkeypatch.setitem(sys.modules, "training.energy.lab", None)
    with pytest.raises(zoo.ZooError, match=r'requires PyTorch.*"\.\[torch\]"'):
        _ = subpackages.energy_lab
