"""Patches that make Altair thread-safe, and fast enough to rebuild charts on every rerun.

They replace private attributes and must not change any spec. A test compares every view's spec
with and without them.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from altair import SchemaBase, Undefined

from .targets import resolve_target

SCHEMA_API = "altair.utils.schemapi"
# Altair replaces these properties of a chart, and never modifies their values.
SHARED_PROPERTIES = frozenset({"encoding", "mark", "title", "transform"})


class Patch(NamedTuple):
    """The replacement of `attribute` on `owner`, which is a module or a class."""

    owner: object
    attribute: str
    original: object
    replacement: object


def _set_property(channel: SchemaBase, name: str, *value: object, **fields: object) -> SchemaBase:
    updated = channel.copy(deep=False)
    updated[name] = value[0] if value else fields
    return updated


def _bind_setter(setter: Any, channel: SchemaBase, _: type) -> Any:
    """Bind `x.scale` to `x`. Altair stores `x` on a shared descriptor, so threads overwrite it."""
    return partial(_set_property, channel, setter.prop)


def _has_nested_parameters(schema: Any) -> bool:
    children = (*schema._get("layer", ()), schema._get("spec", None))
    return any(child._get("params", None) for child in children if hasattr(child, "_get"))


def _wrap_deep_copy(original: Callable[[Any, set[str]], Any]) -> Callable[[Any, set[str]], Any]:
    """Skip unset and shared properties. Each layering operation copies whole charts."""

    def deep_copy(schema: Any, by_ref: set[str]) -> Any:
        by_ref = by_ref | SHARED_PROPERTIES
        is_plain = isinstance(schema, SchemaBase) and not hasattr(type(schema), "__deepcopy__")
        # The original hoists a layer's parameters to the enclosing chart.
        if not is_plain or schema._args or _has_nested_parameters(schema):
            return original(schema, by_ref)
        copy = object.__new__(type(schema))
        properties = schema._kwds.copy()
        for name, value in properties.items():
            if value is not Undefined and name not in by_ref:
                properties[name] = deep_copy(value, by_ref)
        vars(copy).update(vars(schema), _kwds=properties, _metadata=schema._metadata.copy())
        return copy

    return deep_copy


def _wrap_channel_lookup(original: Callable[[Any, Any, str], Any]) -> Callable[..., Any]:
    """Select the channel class of `text="column"` directly, without validating each candidate."""

    def wrap_in_channel(channels: Any, encoding: Any, name: str) -> Any:
        if isinstance(encoding, str):
            return channels.name_to_channel[name]["field"](encoding)
        if isinstance(encoding, dict) and list(encoding) == ["value"]:
            return channels.name_to_channel[name]["value"](encoding["value"])
        return original(channels, encoding, name)

    return wrap_in_channel


def _cache_converter(original: Any) -> Callable[..., Any]:
    """Reuse the dict-to-schema converter, whose constructor hashes the whole Vega-Lite schema."""
    create_converter = cache(original)
    return lambda classes: create_converter(tuple(classes))


def _create_patch(
    owner_path: str, attribute: str, parameter_count: int | None, wrap: Callable[[Any], object]
) -> Patch:
    separator = "." if ":" in owner_path else ":"
    original = resolve_target(f"{owner_path}{separator}{attribute}", parameter_count)
    return Patch(resolve_target(owner_path), attribute, original, wrap(original))


def _create_patches() -> tuple[Patch, ...]:
    return (
        _create_patch(f"{SCHEMA_API}:_PropertySetter", "__get__", 3, lambda _: _bind_setter),
        _create_patch(SCHEMA_API, "_deep_copy", 2, _wrap_deep_copy),
        _create_patch(SCHEMA_API, "_FromDict", 1, _cache_converter),
        # Debug mode validates every schema object when it is constructed.
        _create_patch(SCHEMA_API, "DEBUG_MODE", None, lambda _: False),
        _create_patch(
            "altair.utils.core:_ChannelCache", "_wrap_in_channel", 3, _wrap_channel_lookup
        ),
        # The original hashes the repr of a layer's table, so the spec would depend on the data.
        _create_patch("altair:Chart", "_compute_hash", 1, lambda _: lambda chart: "view"),
    )


@cache
def apply_patches() -> tuple[Patch, ...]:
    """Patch Altair once per process, and return the patches.

    Raises:
        PatchTargetError: If the installed Altair has moved a target. Nothing is patched then.
    """
    patches = _create_patches()
    for patch in patches:
        setattr(patch.owner, patch.attribute, patch.replacement)
    return patches
