"""Converts a float network, and the entries of its export, to int8."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec
import torch
from torch import nn

from zoo.array_types import Arrays
from zoo.networks.layers import QuantStub

from ...engine import Export
from .calibration import collect_activation_statistics
from .modules import ActivationQuantizer


def quantize_matmul_inputs[N: nn.Module](network: N, run_calibration: Callable[[N], object]) -> N:
    """Return a copy of `network` that quantizes the input of each `nn.Linear` and `QuantStub`.

    The copy shares its parameters with `network`. Each activation range is the minimum and the
    maximum that occur in `run_calibration(copy)`, widened to include 0.
    """
    shared_parameters = {id(parameter): parameter for parameter in network.parameters()}
    quantized = copy.deepcopy(network, shared_parameters)
    names: dict[nn.Module, str] = {
        module: name
        for name, module in quantized.named_modules()
        if isinstance(module, nn.Linear | QuantStub)
    }
    extremes = collect_activation_statistics(
        names, lambda inputs, _: torch.stack(inputs.aminmax()), lambda: run_calibration(quantized)
    )
    for module, values in extremes.items():
        quantizer = ActivationQuantizer(
            min(0.0, values.min().item()), max(1e-6, values.max().item())
        )
        quantized.set_submodule(names[module], nn.Sequential(quantizer, module))
    return quantized


def replace_with_int8_entries(
    export: Export,
    modules: Mapping[str, nn.Module],
    *,
    tolerance: float | None = None,
    min_match_fraction: float | None = None,
    golden_inputs: Mapping[str, Arrays] | None = None,
) -> Export:
    """Return `export` with some entries replaced by quantized modules, and marked as int8.

    Args:
        export: The float export.
        modules: The quantized modules, by entry name.
        tolerance: The parity tolerance of those entries, if it differs from the float entries'.
        min_match_fraction: Likewise, the fraction of rows that must be within the tolerance.
        golden_inputs: Inputs within the calibration range, by entry name.
    """
    limits = {"tolerance": tolerance, "min_match_fraction": min_match_fraction}
    changes = {"int8": True} | {name: value for name, value in limits.items() if value is not None}
    entries = tuple(
        (msgspec.structs.replace(entry, **changes), modules[entry.name])
        if entry.name in modules
        else (entry, module)
        for entry, module in export.entries
    )
    golden_inputs = {**export.golden_inputs, **(golden_inputs or {})}
    return replace(export, entries=entries, golden_inputs=golden_inputs)
