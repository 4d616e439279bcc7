"""Intermediate values of exported graphs."""

import numpy as np
import pytest

import zoo
from zoo.runtime.graphs import load_graph

INPUTS = {"x": np.float32([0.2, -0.7]), "y": np.float32([1.0, 0.0])}


@pytest.fixture(scope="module")
def model():
    return zoo.load("ebm-regression-hinge")


def test_subgraph_gives_the_entry_output_and_an_intermediate_value(model):
    graph = load_graph(model, "energy")
    [difference] = graph.find_nodes("Abs")[0].inputs
    energy, signed, repeated = graph.compute_values(["energy", difference, "energy"], INPUTS)
    np.testing.assert_allclose(energy, model.energy(**INPUTS), atol=1e-6)
    np.testing.assert_allclose(signed[:, 0], [-energy[0], energy[1]], atol=1e-6)
    assert repeated is energy


def test_intermediate_value_can_be_replaced_without_the_inputs_that_computed_it(model):
    graph = load_graph(model, "energy")
    [difference] = graph.find_nodes("Abs")[0].inputs
    [energy] = graph.compute_values(["energy"], {difference: np.float32([[-3], [2]])})
    assert energy.tolist() == [3, 2]


def test_missing_descendant_names_the_file_and_the_operator(model):
    with pytest.raises(zoo.ZooError, match=r"energy\.onnx has no Conv node"):
        load_graph(model, "energy").find_descendant("x", "Conv")
