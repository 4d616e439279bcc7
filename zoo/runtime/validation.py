"""Validating arguments against a card, so that invalid input raises instead of being coerced."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..array_types import Arrays
from ..artifacts.card import Entry, TensorSpec
from ..errors import InputError
from ..io.batches import read_image_sources

MAX_SAMPLES = 10_000
TEMPERATURE_SPEC = TensorSpec(
    "temperature", "float32", (), "1 samples the model's distribution; lower is sharper", (0, 2)
)

# The NumPy dtype kinds that may be cast to each dtype. Images must already be uint8, because the
# scale of any other dtype is ambiguous.
_CASTABLE_KINDS = {"uint8": "", "int64": "iu", "float32": "fiu", "float64": "fiu"}


def validate_inputs(entry: Entry, values: Mapping[str, object]) -> Arrays:
    """Convert `values` to the inputs of `entry`, or raise `InputError`.

    In addition to the checks of `validate_array`, dynamic axes of one name must have one size.
    """
    input_names = [spec.name for spec in entry.inputs]
    if set(values) != set(input_names):
        received_names = ", ".join(values) or "no inputs"
        raise InputError(f"{entry.name} takes {', '.join(input_names)}, but got {received_names}.")
    inputs = {spec.name: validate_array(spec, values[spec.name]) for spec in entry.inputs}
    first_use_by_axis: dict[str, tuple[str, int]] = {}
    for spec in entry.inputs:
        for axis, size in zip(spec.shape, inputs[spec.name].shape, strict=True):
            if isinstance(axis, str):
                first_name, expected_size = first_use_by_axis.setdefault(axis, (spec.name, size))
                if size != expected_size:
                    raise InputError(
                        f"{first_name} and {spec.name} must agree in {axis}, "
                        f"but have {expected_size} and {size}."
                    )
    return inputs


def validate_array(spec: TensorSpec, value: object) -> NDArray[Any]:
    """Convert `value` to a C-contiguous array of the dtype, shape and range of `spec`.

    Raises `InputError` otherwise. Among the dynamic axes, only the first may be empty. An image
    input also takes paths and PIL images.
    """
    value = read_image_sources(spec, value)
    requirement = (
        f"{spec.name} must be {spec.dtype} of shape {spec.shape_text} ({spec.description})"
    )
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{requirement}, but is not an array: {error}") from None
    has_valid_dtype = array.dtype == spec.dtype or array.dtype.kind in _CASTABLE_KINDS[spec.dtype]
    has_valid_shape = array.ndim == len(spec.shape) and all(
        size == expected if isinstance(expected, int) else size > 0 or axis == 0
        for axis, (size, expected) in enumerate(zip(array.shape, spec.shape, strict=True))
    )
    if not (has_valid_dtype and has_valid_shape):
        raise InputError(f"{requirement}, not {array.dtype.name} of shape {array.shape}.")
    if array.size:
        float32_max = float(np.finfo(np.float32).max)
        minimum, maximum = spec.range or (-float32_max, float32_max)
        for extreme in (float(array.min()), float(array.max())):
            if not minimum <= extreme <= maximum:  # also true for NaN
                bounds = f"from {minimum:g} to {maximum:g}" if spec.range else "finite"
                raise InputError(f"{spec.name} must be {bounds}, not {extreme:g}.")
    return np.asarray(array, spec.dtype, order="C")


def validate_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    """Return `value` as an int within the inclusive bounds, or raise `InputError` for `name`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not minimum <= int(value) <= maximum
    ):
        raise InputError(
            f"{name} must be an integer from {minimum} to {maximum:,}, not {value!r:.40}."
        )
    return int(value)
