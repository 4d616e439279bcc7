"""The parity checks must be able to fail. tests/zoo/test_exported.py runs them on every model."""

import numpy as np
import pytest

import zoo
from zoo.analysis.landscape import Y_RANGE
from zoo.runtime.parity import (
    Comparison,
    ParityError,
    check_backend_parity,
    check_batch_invariance,
    check_golden_outputs,
    check_outputs_match,
)

UNCONSTRAINED_MODELS = [
    name
    for name in zoo.list_models()
    if any(entry.min_match_fraction == 0 for entry in zoo.read_card(name).entries)
]
ENERGY_MISMATCH = "rows of 'infer' in the energy at the inferred y"


def load_with_faulty_inference(name, compute_y):
    """Load `name`, with the output of its `infer` entry replaced by `compute_y(model, x)`."""
    model, reference = zoo.load(name), zoo.load(name)

    def run(entry, batches):
        if entry.name != "infer":
            return reference.backend.run(entry, batches)
        return [[compute_y(reference, batch["x"]).astype(np.float32)] for batch in batches]

    model.backend.run = run
    return model


def compute_argmax(model, x):
    ys = np.linspace(*Y_RANGE, 21)
    return ys[model.surface(x, ys).argmax(1)]


def test_different_models_fail_backend_parity():
    with pytest.raises(ParityError):
        check_backend_parity(zoo.load("ebm-regression-hinge"), zoo.load("ebm-two-tower-hinge"))


def test_only_energy_inference_has_a_match_fraction_of_zero():
    assert UNCONSTRAINED_MODELS
    for card in map(zoo.read_card, UNCONSTRAINED_MODELS):
        entry_names = [entry.name for entry in card.entries if entry.min_match_fraction == 0]
        assert (card.task, entry_names) == ("energy", ["infer"])


@pytest.mark.parametrize("name", UNCONSTRAINED_MODELS)
def test_argmax_instead_of_argmin_fails_despite_a_match_fraction_of_zero(name):
    faulty_model = load_with_faulty_inference(name, compute_argmax)
    with pytest.raises(ParityError, match=ENERGY_MISMATCH):
        check_golden_outputs(faulty_model)
    with pytest.raises(ParityError, match=ENERGY_MISMATCH):
        check_backend_parity(zoo.load(name), faulty_model)


@pytest.mark.parametrize("name", UNCONSTRAINED_MODELS)
def test_batch_dependent_inference_fails_despite_a_match_fraction_of_zero(name):
    faulty_model = load_with_faulty_inference(
        name, lambda model, x: model.infer(x) if len(x) == 1 else compute_argmax(model, x)
    )
    with pytest.raises(ParityError, match=ENERGY_MISMATCH):
        check_batch_invariance(faulty_model)


def test_batch_dependent_second_backend_fails_backend_parity():
    name = UNCONSTRAINED_MODELS[0]
    faulty_model = load_with_faulty_inference(
        name, lambda model, x: model.infer(x) if len(x) == 1 else compute_argmax(model, x)
    )
    with pytest.raises(ParityError, match=ENERGY_MISMATCH):
        check_backend_parity(zoo.load(name), faulty_model)


def test_non_finite_inference_fails():
    faulty_model = load_with_faulty_inference("ebm-free-form-energy", lambda _, x: x * np.nan)
    with pytest.raises(ParityError, match=ENERGY_MISMATCH):
        check_golden_outputs(faulty_model)


def test_distant_minima_of_equal_energy_pass():
    model = zoo.load("ebm-two-tower-perceptron")
    entry, ys = model.card.get_entry("infer"), np.linspace(*Y_RANGE, 401, dtype=np.float32)
    x = np.linspace(-1, 1, 21, dtype=np.float32)
    surface = model.surface(x, ys)
    is_minimum = surface <= surface.min(1, keepdims=True) + 1e-5
    lowest_y, highest_y = ys[is_minimum.argmax(1)], ys[::-1][is_minimum[:, ::-1].argmax(1)]
    assert (highest_y - lowest_y).max() > 5 * entry.tolerance
    comparison = Comparison({"x": x}, {"y": lowest_y}, {"y": highest_y})
    check_outputs_match(model, entry, [comparison], "The two minima")
