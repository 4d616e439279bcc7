"""Loading of state dicts whose keys use other attribute names than the module does."""

from collections.abc import Mapping
from typing import Any


def rename_state_dict_keys(
    state_dict: dict[str, Any], prefix: str, attribute_names: Mapping[str, str]
) -> None:
    """Rename the dot-separated components of the keys under `prefix`, in place.

    Args:
        state_dict: the copy that `nn.Module._load_from_state_dict` receives.
        prefix: the module's path in `state_dict`, with its trailing dot.
        attribute_names: maps a stored attribute name to the module's attribute name.
    """
    for key in [key for key in state_dict if key.startswith(prefix)]:
        components = key.removeprefix(prefix).split(".")
        renamed = ".".join(attribute_names.get(name, name) for name in components)
        state_dict[prefix + renamed] = state_dict.pop(key)
