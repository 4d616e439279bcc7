"""The recorded state of a control, and the other values for which its view is precomputed."""

from itertools import combinations
from typing import Any

import numpy as np

from ..url_values import Boolean, Choice, Range, Subset, format_values
from ..view_state import Parameter
from .elements import Node

MAX_OPTION_COUNT = 12  # a selection with more options is fixed, and a slider is sampled
SAMPLED_VALUE_COUNT = 9
MAX_EXHAUSTIVE_SUBSET_SIZE = 4  # a larger multiple selection changes by one option at a time
SEED_PARAMETER = "seed"  # fixed: another seed shows nothing new


def _list_range_values(domain: Range[Any]) -> list[Any]:
    number_type = type(domain.minimum)
    step = domain.step or (1 if number_type is int else 0.01)  # the defaults of `st.slider`
    count = round((domain.maximum - domain.minimum) / step) + 1
    return [number_type(round(domain.minimum + index * step, 10)) for index in range(count)]


def is_sampled(parameter: Parameter) -> bool:
    """Return whether `parameter` is a slider that has too many values to precompute them all."""
    domain = parameter.domain
    return isinstance(domain, Range) and len(_list_range_values(domain)) > MAX_OPTION_COUNT


def list_alternatives(key: str, parameter: Parameter) -> list[list[str]]:
    """Return the URL texts of each other value to precompute. A fixed control has none."""
    current: Any = parameter.value
    values: list[Any] = []
    match parameter.domain:
        case Boolean():
            values = [not current]
        case Choice(options) if len(options) <= MAX_OPTION_COUNT:
            values = list(options)
        case Range() as domain if key != SEED_PARAMETER:
            values = _list_range_values(domain)
            if is_sampled(parameter):
                indices = np.linspace(0, len(values) - 1, SAMPLED_VALUE_COUNT).round()
                values = [values[int(index)] for index in indices]
        case Subset(options) if len(options) <= MAX_EXHAUSTIVE_SUBSET_SIZE:
            sizes = range(1, len(options) + 1)
            subsets = (subset for size in sizes for subset in combinations(options, size))
            values = [list(subset) for subset in subsets if set(subset) != set(current)]
        case Subset(options) if len(options) <= MAX_OPTION_COUNT:
            values = [
                [option for option in options if (option in current) != (option == toggled)]
                for toggled in options
            ]
    return [format_values(value) for value in values if value != current]


def convert_control(widget: Any, key: str, parameter: Parameter) -> Node:
    """Return the node of the `widget` that edits query parameter `key`.

    A node has one setting, or one per option if it is a multiple selection. The browser finds a
    setting's other values in the slide's other variants, and sorts them by `value`.
    """
    value: Any = parameter.value
    kind = "slider" if "slider" in widget.type else "select"
    settings: list[tuple[str, object, str]]
    match parameter.domain:
        case Subset(options):
            kind = "subset"
            settings = [
                (f"{key}={option}", option in value, label)
                for option, label in zip(options, widget.options, strict=True)
            ]
        case Choice(options):
            index = options.index(value)
            settings = [(key, [index, str(value)], widget.options[index])]
        case Range():
            settings = [(key, [value], f"{value:g}")]
        case Boolean():
            kind, settings = "toggle", [(key, value, widget.label)]
        case _:
            kind, settings = "text", [(key, value, value)]
    return {
        "type": "control",
        "kind": kind,
        "label": widget.label,
        "settings": [dict(zip(("key", "value", "text"), row, strict=True)) for row in settings],
    }
