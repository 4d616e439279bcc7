"""Keeping loaded models usable in a forked child, which inherits their memory but no threads."""

import ctypes
import os
import sys
import threading
from functools import cache
from typing import Protocol
from weakref import WeakSet

from .threads import get_inference_semaphore


class ForkAware(Protocol):
    def reset_after_fork(self) -> None:
        """Stop using any native thread pool. It is called in the child, right after the fork."""


_instances: WeakSet[ForkAware] = WeakSet()
_fork_lock = threading.Lock()
_held_permit_count = 0


def track_forks(instance: ForkAware) -> None:
    """Call `instance.reset_after_fork` in every child that is forked while it is alive."""
    _register_fork_handlers()
    _instances.add(instance)


def leak_object(instance: object) -> None:
    """Prevent the destruction of `instance`, even at exit. Its destructor would join threads."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(instance))


@cache
def _register_fork_handlers() -> None:
    if sys.platform != "win32":
        os.register_at_fork(
            before=_pause_inference, after_in_parent=_resume_inference, after_in_child=_reset_child
        )


def _pause_inference() -> None:
    """Wait for the running calls, or the child could inherit a locked memory arena."""
    global _held_permit_count
    _fork_lock.acquire()
    semaphore = get_inference_semaphore()
    for _ in range(semaphore.permit_count):
        semaphore.acquire()
        _held_permit_count += 1


def _resume_inference() -> None:
    global _held_permit_count
    for _ in range(_held_permit_count):
        get_inference_semaphore().release()
    _held_permit_count = 0
    _fork_lock.release()


def _reset_child() -> None:
    global _held_permit_count
    _held_permit_count = 0
    _fork_lock.release()
    for instance in list(_instances):
        instance.reset_after_fork()
