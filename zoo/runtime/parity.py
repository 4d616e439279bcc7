"""Checks that exported files compute what the trained network did, on every backend and batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..array_types import Arrays
from ..artifacts.card import BATCH_AXIS, GOLDEN_FILE, Entry
from ..errors import ZooError
from ..model import Model
from .batching import concatenate_padded, slice_batch

# Each size is (batch size, length of every other dynamic axis).
GOLDEN_SIZE = (3, 6)  # the only size that the exporter runs
UNSEEN_SIZES = ((1, 11), (2, 1), (9, 4))

# Absolute and relative tolerance for two energies to count as a tie. Float32 rounding reaches
# 1e-5, and the flattest bundled energy surface varies by 4e-4 along y.
ENERGY_TIE_TOLERANCE = 5e-5


class ParityError(ZooError):
    """Two ways of running a model gave different results."""


class Comparison(NamedTuple):
    """Two sets of outputs that were computed from the same `inputs`."""

    inputs: Arrays
    actual: Arrays
    expected: Arrays


def run_parity_checks(onnx_model: Model, torchscript_model: Model) -> None:
    """Run every check of this module on the two backends of one model. Raises `ParityError`.

    TorchScript is batch-invariant if it matches a batch-invariant ONNX graph at each batch size.
    """
    check_golden_outputs(onnx_model)
    check_golden_outputs(torchscript_model)
    check_batch_invariance(onnx_model)
    check_backend_parity(onnx_model, torchscript_model)


def check_golden_outputs(model: Model) -> None:
    """Check every entry point of `model` against the stored outputs of eager PyTorch."""
    for entry in model.card.entries:
        inputs, expected = load_golden(model, entry)
        comparison = Comparison(inputs, model.run(entry.name, **inputs), expected)
        check_outputs_match(model, entry, [comparison], f"{model!r} and its golden output")


def check_backend_parity(first: Model, second: Model) -> None:
    """Check that `first` and `second` match at sizes that the exporter never ran."""
    for entry in first.card.entries:
        batches = (_create_test_inputs(first, entry, *size) for size in UNSEEN_SIZES)
        comparisons = [
            Comparison(inputs, first.run(entry.name, **inputs), second.run(entry.name, **inputs))
            for inputs in batches
        ]
        check_outputs_match(first, entry, comparisons, f"{first!r} and {second!r}")


def check_batch_invariance(model: Model) -> None:
    """Check that a row's outputs do not depend on the other rows of its batch."""
    batch_size = 4
    for entry in model.card.entries:
        inputs = _create_test_inputs(model, entry, batch_size, length=5)
        batch_outputs = model.run(entry.name, **inputs)
        comparisons = []
        for index in range(batch_size):
            row = slice(index, index + 1)
            row_inputs = slice_batch(inputs, row)
            row_outputs = model.run(entry.name, **row_inputs)
            comparisons.append(Comparison(row_inputs, row_outputs, slice_batch(batch_outputs, row)))
        description = f"Single-row and batched calls of {model!r}"
        check_outputs_match(model, entry, comparisons, description)


def check_outputs_match(
    model: Model, entry: Entry, comparisons: Sequence[Comparison], description: str
) -> None:
    """Raise `ParityError` unless `entry.min_match_fraction` of the rows of `comparisons` match.

    The `infer` entry of an energy model is an argmin, so rounding may select any of several
    minima, and its `min_match_fraction` can be 0. Every row whose y differs must therefore be a
    tie: `model` must give both values of y the same energy.

    `description` names the two sources of outputs in the error message.
    """
    matches = np.concatenate([_match_rows(entry, comparison) for comparison in comparisons])
    if matches.sum() < int(entry.min_match_fraction * len(matches)):
        raise ParityError(
            f"{description} differ on {(~matches).sum()} of {len(matches)} rows of "
            f"{entry.name!r}, at a tolerance of {entry.tolerance:g}."
        )
    if (model.card.task, entry.name) == ("energy", "infer") and not matches.all():
        ties = np.concatenate([_match_energies(model, comparison) for comparison in comparisons])
        if mismatch_count := (~matches & ~ties).sum():
            raise ParityError(
                f"{description} differ on {mismatch_count} of {len(matches)} rows of "
                f"{entry.name!r} in the energy at the inferred y, at a tolerance of "
                f"{ENERGY_TIE_TOLERANCE:g}."
            )


def load_golden(model: Model, entry: Entry) -> tuple[Arrays, Arrays]:
    """Return the stored inputs of `entry`, and the outputs that eager PyTorch computed for them."""
    arrays = model.store.read_arrays(GOLDEN_FILE)
    return (
        {spec.name: arrays[f"{entry.name}.in.{spec.name}"] for spec in entry.inputs},
        {spec.name: arrays[f"{entry.name}.out.{spec.name}"] for spec in entry.outputs},
    )


def create_random_inputs(entry: Entry, batch_size: int, length: int) -> Arrays:
    """Return reproducible random inputs for `entry`. `length` sizes the other dynamic axes."""
    rng = np.random.default_rng([batch_size, length])
    inputs: Arrays = {}
    for spec in entry.inputs:
        shape = [
            batch_size if axis == BATCH_AXIS else length if isinstance(axis, str) else axis
            for axis in spec.shape
        ]
        if not spec.dtype.startswith("float"):
            minimum, maximum = spec.range or (0, 255)
            values = rng.integers(int(minimum), int(maximum), shape, endpoint=True)
        else:
            values = rng.uniform(*spec.range, shape) if spec.range else rng.normal(size=shape)
        inputs[spec.name] = np.asarray(values, spec.dtype)
    return inputs


def _create_test_inputs(model: Model, entry: Entry, batch_size: int, length: int) -> Arrays:
    if entry.int8 and entry.min_match_fraction < 1:  # its scales do not suit random inputs
        golden_inputs, _ = load_golden(model, entry)
        return slice_batch(golden_inputs, slice(-batch_size, None))
    return create_random_inputs(entry, batch_size, length)


def _match_rows(entry: Entry, comparison: Comparison) -> NDArray[np.bool_]:
    """Return (N,): whether all outputs of each row are within the tolerance of `entry`."""
    matches = []
    for spec in entry.outputs:
        both = concatenate_padded([comparison.actual[spec.name], comparison.expected[spec.name]])
        actual, expected = np.split(both, 2)
        tolerance = entry.tolerance if spec.dtype.startswith("float") else 0
        is_close = np.isclose(actual, expected, rtol=tolerance, atol=tolerance)
        matches.append(is_close.reshape(len(actual), -1).all(1))
    return np.all(matches, axis=0)


def _match_energies(model: Model, comparison: Comparison) -> NDArray[np.bool_]:
    """Return (N,): whether `model` gives the actual and the expected y the same energy."""
    x = comparison.inputs["x"]
    actual_y, expected_y = comparison.actual["y"], comparison.expected["y"]
    is_finite = np.isfinite(actual_y) & np.isfinite(expected_y)
    actual, expected = (
        model.run("energy", x=x, y=np.where(is_finite, y, 0))["energy"]
        for y in (actual_y, expected_y)
    )
    tolerance = ENERGY_TIE_TOLERANCE
    return is_finite & np.isclose(actual, expected, rtol=tolerance, atol=tolerance)
