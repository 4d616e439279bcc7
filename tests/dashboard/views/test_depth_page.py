from types import SimpleNamespace
from unittest import mock

import pytest

import zoo
from tests.support.app import find_widget, rerun_app, run_app


def test_import_starts_only_when_its_button_is_pressed(monkeypatch):
    import_resnet = mock.Mock()
    importer = SimpleNamespace(import_resnet=import_resnet)
    monkeypatch.setitem(vars(zoo.subpackages), "imagenet_importer", importer)
    app = run_app("depth", view="Photographs")
    import_resnet.assert_not_called()
    find_widget(app, "Download ResNet-50 (102 MB)").click()
    rerun_app(app)
    assert import_resnet.call_args.args == ("timm/resnet50.a1_in1k",)


def test_thousand_layers_are_a_schedule_of_the_degradation_view():
    app = run_app("depth", view="The paradox", training="1,202 layers")
    error = zoo.load_study("thousand-layers").table("history")["test_error"].iloc[-1]
    assert any(f"**{error:.1f} %**" in element.value for element in app.markdown)


@pytest.mark.parametrize("view", ["Try a picture", "Diagram"])
def test_cifar10_prediction_names_its_ten_classes(view):
    text = " ".join(element.value for element in run_app("depth", view=view).markdown)
    assert "only ten classes" in text
    assert all(label in text for label in zoo.read_card("resnet-20").labels)
