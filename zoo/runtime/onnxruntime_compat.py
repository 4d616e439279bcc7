"""Every change that this package makes to ONNX Runtime's defaults.

Importing this module changes nothing. The process-wide changes are applied by explicit calls:

| Change | Applied by |
|---|---|
| `ORT_DISABLE_TELEMETRY=1`, unless the variable is set | `disable_telemetry`, on model load |
| A shared CPU arena, used only by sessions that opt in | the first `create_session` |
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from numpy.typing import NDArray

from ..array_types import Arrays

TELEMETRY_ENV_VAR = "ORT_DISABLE_TELEMETRY"
_LOG_SEVERITY_ERROR = 3

Providers = tuple[tuple[str, dict[str, str]], ...]  # names and options, by priority
CPU_PROVIDERS: Providers = (("CPUExecutionProvider", {}),)


class Session(Protocol):
    """The part of `onnxruntime.InferenceSession` that this package uses."""

    def run(self, output_names: Sequence[str] | None, inputs: Arrays, /) -> list[NDArray[Any]]: ...


def disable_telemetry() -> None:
    """Opt out of telemetry. ONNX Runtime reads the variable when it is imported."""
    os.environ.setdefault(TELEMETRY_ENV_VAR, "1")


def import_onnxruntime() -> ModuleType:
    """Import and return `onnxruntime`, with telemetry disabled."""
    disable_telemetry()
    import onnxruntime

    if os.environ[TELEMETRY_ENV_VAR] == "1":
        # The host program may have imported it before the variable was set.
        onnxruntime.disable_telemetry_events()
    return onnxruntime


def create_session(
    graph_bytes: bytes, data_directory: Path, thread_count: int, providers: Providers
) -> Session:
    """Create a session for a serialized ONNX model, with `thread_count` intra-op threads.

    The runtime memory-maps any external data from `data_directory`.
    """
    onnxruntime = import_onnxruntime()
    _register_shared_arena()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _LOG_SEVERITY_ERROR
    options.intra_op_num_threads = thread_count
    # Each session has its own threads, which would spin after a call and slow other sessions.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(data_directory)
    )
    session = onnxruntime.InferenceSession(graph_bytes, options, providers=list(providers))
    # Release this private copy of the weights. Only `set_providers` reads it.
    session._model_bytes = None
    return session


@cache
def _register_shared_arena() -> None:
    """Without a shared arena, each session retains the peak memory of its largest call."""
    onnxruntime = import_onnxruntime()
    memory_info = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the host program has already registered an allocator
        onnxruntime.create_and_register_allocator(memory_info, onnxruntime.OrtArenaCfg({}))
