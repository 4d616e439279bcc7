"""Detection of Back and Forward, which Streamlit knows about but does not expose."""

from streamlit.runtime.scriptrunner_utils.script_run_context import get_script_run_ctx

from .targets import resolve_target

CONTEXT_CLASS = "streamlit.runtime.scriptrunner_utils.script_run_context:ScriptRunContext"


def is_history_navigation() -> bool:
    """Return whether a `popstate` event in the browser started this script run.

    Raises:
        PatchTargetError: If the installed Streamlit has moved the flag.
    """
    resolve_target(f"{CONTEXT_CLASS}.is_history_navigation")
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation
