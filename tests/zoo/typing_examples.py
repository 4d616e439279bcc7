"""Static assertions about the public types. mypy checks this file; nothing runs it."""

from typing import assert_type

import zoo
from zoo.array_types import Floats, Pixels
from zoo.tasks import Classifier, ImageDensity, PixelCNN, Translator


def check_bundled_names(images: Pixels) -> None:
    assert_type(zoo.load("resnet-20"), Classifier)
    assert_type(zoo.load("resnet-20", "torchscript").predict(images), Floats)
    assert_type(zoo.load("pixelcnn-gated-mnist", root="my-zoo"), PixelCNN)
    assert_type(zoo.load("seq2seq-transformer").translate("Hello."), str)
    assert_type(zoo.load("seq2seq-transformer").translate(["Hello."]), list[str])
    assert_type(zoo.load("door-vq"), zoo.Model)


def check_arbitrary_names(name: str) -> None:
    assert_type(zoo.load(name), zoo.Model)
    assert_type(zoo.load(name, task=Translator), Translator)
    assert_type(zoo.load("flow-mnist", task=ImageDensity), ImageDensity)
    assert_type(zoo.load(name).require_task(Classifier), Classifier)
