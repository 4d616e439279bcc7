"""Model cards and models, loaded once for all sessions."""

import os
from typing import NamedTuple, overload

import streamlit as st
from msgspec.structs import replace

import zoo
from zoo import Card, Model, ZooError
from zoo.paths import CUSTOM_ZOO_ENV_VAR

from .backend import get_selected_backend
from .caching import cache_resource


class ModelLocation(NamedTuple):
    name: str
    root: str | None = None  # None is the bundled zoo


@cache_resource
def scan_cards() -> tuple[dict[str, Card], list[str]]:
    """Return the readable cards by display name, and an error message for each unreadable one."""
    cards, error_messages = {}, []
    for name in _scan_locations():
        try:
            cards[name] = _read_card(name)
        except ZooError as error:
            error_messages.append(str(error))
    return cards, error_messages


def clear_card_cache() -> None:
    """Make a model that this process has just written visible before the cache expires."""
    for function in (scan_cards, _scan_locations, _read_card):
        function.clear()


def list_cards(task: str, required_file: str = "") -> dict[str, Card]:
    """Return the cards of `task` by name. If set, `required_file` must be among a model's files.

    Raises:
        ZooError: If no card matches.
    """
    cards, error_messages = scan_cards()
    matches = {
        name: card
        for name, card in cards.items()
        if card.task == task and required_file in ("", *(file.name for file in card.files))
    }
    if not matches:
        raise ZooError(" ".join([f"The zoo has no usable {task} model.", *error_messages]))
    return matches


def load_model[M: Model](name: str, model_class: type[M]) -> M:
    """Load model `name` on the session's backend.

    Raises:
        ZooError: If the model cannot be loaded, or is not an instance of `model_class`.
    """
    return _load_instance(name, get_selected_backend(), model_class)


@overload
def load_recorded_model(name: str) -> Model: ...
@overload
def load_recorded_model[M: Model](name: str, model_class: type[M]) -> M: ...
def load_recorded_model(name: str, model_class: type[Model] = Model) -> Model:
    """Load model `name` for its history and recording. This uses ONNX Runtime, never torch."""
    return _load_instance(name, "onnx", model_class)


def _load_instance[M: Model](name: str, backend: str, model_class: type[M]) -> M:
    return _load_once(name, backend, _read_card(name).fingerprint).require_task(model_class)


@st.cache_resource(max_entries=128, show_spinner=False)
def _load_once(name: str, backend: str, fingerprint: str) -> Model:
    """`fingerprint` is part of the cache key, so a model that is exported again is reloaded."""
    location = _get_location(name)
    model = zoo.load(location.name, backend, location.root)
    model.card = replace(model.card, name=name)
    return model


@cache_resource
def _scan_locations() -> dict[str, ModelLocation]:
    """Map display names to locations. A custom model gets a suffix if its name is taken."""
    locations = {name: ModelLocation(name) for name in zoo.list_models()}
    if custom_root := os.environ.get(CUSTOM_ZOO_ENV_VAR):
        for name in zoo.list_models(root=custom_root):
            display_name = f"{name} (yours)" if name in locations else name
            locations[display_name] = ModelLocation(name, custom_root)
    return locations


def _get_location(name: str) -> ModelLocation:
    return _scan_locations().get(name, ModelLocation(name))


@cache_resource
def _read_card(name: str) -> Card:
    return replace(zoo.read_card(*_get_location(name)), name=name)
