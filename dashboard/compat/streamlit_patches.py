"""The patch of Streamlit that keeps the server offline."""

from streamlit import net_util

from .targets import resolve_target


def apply_patches() -> None:
    """Disable the lookup of this computer's public IP address, which has no configuration option.

    Streamlit requests it from an external host to check a cross-origin request, and to print the
    URL of a headless public server.

    Raises:
        PatchTargetError: If the installed Streamlit has moved the lookup.
    """
    resolve_target("streamlit.net_util:get_external_ip", parameter_count=0)
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
