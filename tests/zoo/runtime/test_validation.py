from functools import cache

import numpy as np
import pytest

import zoo

load_model = cache(zoo.load)
PIXELCNN, FLOW, TRANSLATOR = "pixelcnn-gated-mnist", "flow-mnist", "seq2seq-transformer"
DIGIT = np.zeros((1, 28, 28), np.uint8)


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        (
            "resnet-20",
            lambda model: model.predict(np.zeros((1, 32, 32, 3))),
            "must be uint8.*not float64",
        ),
        (
            "resnet-20",
            lambda model: model.predict(np.zeros((1, 3, 32, 32), "u1")),
            r"\(N, 32, 32, 3\)",
        ),
        ("resnet-20", lambda model: model.predict("cat.png"), "cat.png cannot be read"),
        (PIXELCNN, lambda model: model.log_prob(DIGIT[0]), r"\(N, 28, 28\)"),
        (PIXELCNN, lambda model: model.sample(1, label=10), "label must be from -1 to 9, not 10"),
        (PIXELCNN, lambda model: model.sample(1, label=2.5), "label must be int64"),
        (PIXELCNN, lambda model: model.sample(2, label=[1, 2, 3]), "must agree in N"),
        (PIXELCNN, lambda model: model.sample(10**9), "n must be an integer"),
        (PIXELCNN, lambda model: model.sample(1, seed=-1), "seed must be"),
        (PIXELCNN, lambda model: model.complete(DIGIT, 29), "known_rows must be from 0 to 28"),
        ("pixelcnn-mnist", lambda model: model.sample(1, label=3), "is not class-conditional"),
        ("pixelcnn-mnist", lambda model: model.class_log_probs(DIGIT), "is not class-conditional"),
        ("pixelcnn-mnist", lambda model: model.novelty(DIGIT), "has no novelty score"),
        ("pixelcnn-cifar", lambda model: model.log_prob(DIGIT), r"\(N, 32, 32, 3\)"),
        ("flow-moons", lambda model: model.log_prob([0.0, 1.0]), r"\(N, 2\)"),
        ("flow-moons", lambda model: model.log_prob([[np.nan, 1.0]]), "must be finite"),
        ("family-vae", lambda model: model.bounds([[0, 0]], draws=0), "draws must be"),
        ("family-diffusion", lambda model: model.log_prob([[0, 0]], steps=10**6), "steps must be"),
        (FLOW, lambda model: model.sample(1, temperature=float("nan")), "temperature must be"),
        (FLOW, lambda model: model.decode(np.full((1, 784), np.inf)), "must be finite"),
        (TRANSLATOR, lambda model: model.hypotheses("word " * 200), "the limit is 128"),
        (TRANSLATOR, lambda model: model.translate(["Hi."], beam=0), "beam must be"),
        (TRANSLATOR, lambda model: model.translate([None]), "must be text"),
        (TRANSLATOR, lambda model: model.translate(["\ud800"]), "valid Unicode"),
        (TRANSLATOR, lambda model: model.score("Hi.", "Salut."), "list of strings"),
        ("ebm-regression-hinge", lambda model: model.energy([0, 1], [0]), "must agree in N"),
        ("ebm-regression-hinge", lambda model: model.run("energy", x=[0]), "takes x, y"),
    ],
)
def test_invalid_input_raises_an_error_that_names_the_parameter(name, call, message):
    with pytest.raises(zoo.InputError, match=message):
        call(load_model(name))
