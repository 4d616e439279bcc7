"""The format-1 models lack the optional entry points and files. Their other methods still work."""

import numpy as np
import pytest

import zoo
from tests.support.paths import FORMAT_1_DIRECTORY
from zoo.runtime.parity import check_golden_outputs, run_parity_checks


def load_and_check_parity(name):
    model = zoo.load(name, root=FORMAT_1_DIRECTORY)
    run_parity_checks(model, zoo.load(name, "torchscript", FORMAT_1_DIRECTORY))
    return model


def test_pixelcnn_with_only_score_and_sample():
    model = zoo.load("pixelcnn", root=FORMAT_1_DIRECTORY)
    check_golden_outputs(model)
    samples = model.sample(2, seed=0, label=3)
    mean_bits = model.pixel_bits(samples).mean((1, 2))
    assert mean_bits == pytest.approx(model.bits_per_dim(samples), 1e-4)
    assert model.class_log_probs(samples).shape == (2, 10)
    for call in (model.novelty, model.conditionals, lambda _: model.reach()):
        with pytest.raises(zoo.InputError, match="pixelcnn has no"):
            call(samples)


def test_translator_with_only_translate_and_score():
    model = load_and_check_parity("translator")
    assert model.translate_lines(["I see 3 cats."]) == ["Je vois 3 chats."]
    assert model.score("I see 3 cats.", ["Je vois 3 chats.", "Elle a 3 clés."]).argmax() == 0
    with pytest.raises(zoo.InputError, match="translator has no entry point 'trace'"):
        model.tree("I see 3 cats.")


def test_classifier_with_only_classify():
    model = load_and_check_parity("classifier")
    images = np.zeros((2, 32, 32, 3), np.uint8)
    assert model.predict(images).sum(1) == pytest.approx([1, 1], abs=1e-5)
    with pytest.raises(zoo.InputError, match="classifier has no entry point 'surgery'"):
        model.predict_without(images, [0])


def test_hopfield_with_its_recording_and_study():
    model = load_and_check_parity("hopfield")
    assert model.history() and model.patterns.shape == (4, 256)
    study = zoo.load_study("hopfield-capacity", FORMAT_1_DIRECTORY)
    assert len(study.table("recall")) == 240 and not study.find_stale_models()
