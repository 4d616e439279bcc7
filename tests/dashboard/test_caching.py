import copy

import numpy as np
import pytest
import streamlit as st
from msgspec.structs import replace

import zoo
from dashboard.caching import call_cached

MODEL_NAME = "ebm-two-tower-hinge"
calls = []


def count_calls(*args, **kwargs):
    calls.append((args, kwargs))
    return len(calls)


@pytest.fixture(autouse=True)
def empty_cache():
    st.cache_data.clear()
    calls.clear()


@pytest.mark.parametrize(
    "wrap", [lambda model: model, lambda model: [model], lambda model: {"a": (model,)}]
)
def test_models_are_keyed_by_fingerprint_and_backend(wrap):
    model = zoo.load(MODEL_NAME)
    retrained = copy.copy(model)
    retrained.card = replace(zoo.read_card("ebm-regression-hinge"), name=MODEL_NAME)
    models = model, zoo.load(MODEL_NAME), zoo.load(MODEL_NAME, "torchscript"), retrained
    assert [call_cached(count_calls, wrap(model)) for model in models] == [1, 1, 2, 3]


def test_bound_method_is_keyed_by_its_model():
    for name in (MODEL_NAME, "ebm-regression-hinge"):
        model = zoo.load(name)
        assert call_cached(model.energy, [0.5], [1.0]) == model.energy([0.5], [1.0])


def test_large_arrays_are_keyed_by_all_their_elements():
    array = np.zeros(1_000_000, np.uint8)
    assert call_cached(count_calls, array=array) == call_cached(count_calls, array=array.copy())
    array[123_457] = 1
    assert call_cached(count_calls, array=array) == 2


def test_mutating_a_result_does_not_change_the_cache():
    call_cached(np.zeros, 3)[:] = 1
    assert not call_cached(np.zeros, 3).any()


def test_lambda_is_rejected():
    with pytest.raises(TypeError, match="module-level function"):
        call_cached(lambda: 1)
