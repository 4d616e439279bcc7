"""Checked lookup of the library attributes that are patched."""

import inspect
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any


class PatchTargetError(RuntimeError):
    """The installed version of a library lacks a patched attribute, or changed its signature."""


def resolve_target(path: str, parameter_count: int | None = None) -> Any:
    """Return the object at `path`, such as "package.module:Class.method".

    Raises:
        PatchTargetError: If it is missing, or `parameter_count` is set and it takes another number
            of parameters.
    """
    try:
        target = resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise _create_error(path, "does not exist") from error
    if parameter_count is not None:
        actual_count = len(inspect.signature(target).parameters)
        if actual_count != parameter_count:
            raise _create_error(path, f"has {actual_count} parameters, expected {parameter_count}")
    return target


def _create_error(path: str, problem: str) -> PatchTargetError:
    library = path.partition(":")[0].partition(".")[0]
    return PatchTargetError(
        f"Cannot patch {library} {version(library)}: {path} {problem}. "
        f"Install the version of {library} that landmark-zoo requires."
    )
