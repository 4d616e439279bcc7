"""Typed hyperparameters. Each field's name is a `--set` key and a key of `card.json`."""

from collections.abc import Collection
from typing import Annotated

from msgspec import Meta, Struct

PositiveInt = Annotated[int, Meta(gt=0)]
PositiveFloat = Annotated[float, Meta(gt=0, le=1e6)]
UnitInterval = Annotated[float, Meta(ge=0, le=1)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The hyperparameters of every recipe. A subclass adds its own, and sets the defaults."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    seed: Annotated[int, Meta(ge=0)] = 0
    reports: PositiveInt = 20  # the number of validations, evenly spaced over the epochs


def validate_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Raise `ValueError` unless the setting `name` has one of `choices` as its `value`.

    Call it in `__post_init__`, where msgspec converts the error to a validation error.
    """
    if value not in choices:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(choices)}")
