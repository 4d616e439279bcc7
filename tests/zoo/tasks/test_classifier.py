import numpy as np
import pytest
import torch
from PIL import Image

import zoo
from dashboard.example_images import list_example_paths, load_examples


def test_classifier_labels_most_example_photos_correctly():
    model = zoo.load("resnet-20")
    probabilities = model.predict(load_examples("photo", model))
    predictions = [model.card.labels[index] for index in probabilities.argmax(1)]
    pairs = zip(predictions, list_example_paths("photo"), strict=True)
    assert sum(prediction == label for prediction, label in pairs) >= 6
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-5)


def test_image_methods_take_paths_pil_images_and_lists():
    model = zoo.load("resnet-20")
    paths = list(list_example_paths("photo").values())[:2]
    expected = model.predict(np.concatenate([zoo.read_image(path, like=model) for path in paths]))
    with Image.open(paths[1]) as image:
        np.testing.assert_array_equal(model.predict([str(paths[0]), image]), expected)
        np.testing.assert_allclose(model.predict(image), expected[1:], atol=1e-6)
    assert model.predict([]).shape == (0, 10)
    assert zoo.load("flow-mnist").bits_per_dim(paths).shape == (2,)
    with pytest.raises(zoo.InputError, match=r"missing\.png"):
        model.predict([paths[0], "missing.png"])


def test_embeddings_are_the_input_of_the_last_layer():
    model, images = zoo.load("resnet-20"), list(list_example_paths("photo").values())
    logits = zoo.load_network("resnet-20").head(torch.from_numpy(model.embed(images)))
    expected = model.predict_without(images, [])
    np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-4)


def test_model_displays_its_card_in_a_notebook():
    markdown = zoo.load("resnet-20")._repr_markdown_()
    assert "### resnet-20" in markdown and "| Test error |" in markdown
