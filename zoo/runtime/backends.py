"""The ONNX Runtime and TorchScript backends. Each imports its runtime on first use."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, Self

from numpy.typing import NDArray

from ..array_types import Arrays
from ..artifacts.card import TORCHSCRIPT_FILE, Entry
from ..artifacts.store import ArtifactStore
from ..errors import TORCH_REQUIRED_MESSAGE, MissingDependencyError, ZooError
from .devices import select_providers, select_torch_device
from .forking import leak_object, track_forks
from .onnxruntime_compat import CPU_PROVIDERS, Session, create_session, disable_telemetry
from .threads import get_inference_semaphore, get_thread_count, get_thread_pool

Outputs = list[NDArray[Any]]  # in the order of `Entry.outputs`


class Backend(Protocol):
    name: str
    worker_count: int  # the number of batches that `run` processes concurrently

    def run(self, entry: Entry, batches: list[Arrays]) -> list[Outputs]:
        """Run `entry` on each of `batches`, whose inputs must already be validated."""


class OnnxBackend:
    """Runs several batches on one core each, which scales better than intra-op parallelism.

    A single batch runs on a separate session that uses all the threads.
    """

    name = "onnx"

    def __init__(self, store: ArtifactStore, device: str = "cpu") -> None:
        disable_telemetry()
        self._store, self._device, self._providers = store, device, select_providers(device)
        self._sessions: dict[tuple[str, int], Session] = {}  # by entry name and thread count
        self.worker_count = get_thread_count() if self._providers == CPU_PROVIDERS else 1
        track_forks(self)

    def __reduce__(self) -> tuple[type[Self], tuple[ArtifactStore, str]]:
        return type(self), (self._store, self._device)

    def reset_after_fork(self) -> None:
        """A single-threaded session has no thread pool, so it stays shared with the parent."""
        for entry_name, thread_count in list(self._sessions):
            if thread_count > 1:
                leak_object(self._sessions.pop((entry_name, thread_count)))

    def run(self, entry: Entry, batches: list[Arrays]) -> list[Outputs]:
        is_parallel = min(self.worker_count, len(batches)) > 1
        session = self._get_session(entry, thread_count=1 if is_parallel else self.worker_count)
        map_batches = get_thread_pool(self.worker_count).map if is_parallel else map
        return list(map_batches(partial(_run_session, session), batches))

    def _get_session(self, entry: Entry, thread_count: int) -> Session:
        key = entry.name, thread_count
        if key not in self._sessions:
            # A graph contains the checksum of its external data, so this read also fails if the
            # model has been exported again since `zoo.load` verified the weights.
            graph_bytes = self._store.read(entry.onnx_file)
            with get_inference_semaphore():  # a fork waits for it
                self._sessions[key] = create_session(
                    graph_bytes, self._store.path, thread_count, self._providers
                )
        return self._sessions[key]


class TorchScriptBackend:
    """Runs batches sequentially on `module`, the model's loaded `model.pt`."""

    name = "torchscript"
    worker_count = 1

    def __init__(self, store: ArtifactStore, device: str = "cpu") -> None:
        require_torchscript("The TorchScript backend")
        import torch

        self._store, self._device = store, str(select_torch_device(device))
        with suppress_jit_deprecation_warning():
            self.module = torch.jit.load(io.BytesIO(store.read(TORCHSCRIPT_FILE)), self._device)
        track_forks(self)

    def __reduce__(self) -> tuple[type[Self], tuple[ArtifactStore, str]]:
        return type(self), (self._store, self._device)

    def reset_after_fork(self) -> None:
        """OpenMP would wait forever for the parent's threads. `DataLoader` does the same."""
        import torch

        torch.set_num_threads(1)

    def run(self, entry: Entry, batches: list[Arrays]) -> list[Outputs]:
        import torch

        entry_module = getattr(self.module, entry.name)
        results = []
        # The optimizing executor would spend seconds on profiling for each new input shape.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            for batch in batches:
                inputs = [
                    torch.tensor(batch[spec.name], device=self._device) for spec in entry.inputs
                ]
                results.append([output.numpy(force=True) for output in entry_module(*inputs)])
        return results


def require_torchscript(feature: str) -> None:
    """Raise `ZooError`, naming `feature`, unless the installed PyTorch has TorchScript."""
    try:
        import torch
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f"{feature} {TORCH_REQUIRED_MESSAGE}", name=error.name
        ) from None
    if not hasattr(torch.jit, "load"):
        raise ZooError(
            f"{feature} requires TorchScript, and PyTorch {torch.__version__} has no TorchScript. "
            'Run: pip install "torch<2.16". The ONNX backend, zoo.load_network and '
            "`landmark-zoo export` work without it."
        )


@contextmanager
def suppress_jit_deprecation_warning() -> Iterator[None]:
    """Ignore, inside the block only, PyTorch's warning about TorchScript on Python 3.14."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"`torch\.jit\.\w+` is not supported in Python 3\.14")
        yield


def _run_session(session: Session, inputs: Arrays) -> Outputs:
    with get_inference_semaphore():
        return session.run(None, inputs)


BACKENDS: dict[str, Callable[[ArtifactStore, str], Backend]] = {
    backend.name: backend for backend in (OnnxBackend, TorchScriptBackend)
}
