"""Telling NVIDIA's profilers which part of a program to record."""

import contextlib
import ctypes
from collections.abc import Iterator

from .._runtime import _host


def _tell_profiler(function: str) -> None:
    device = _host.get_current_device()
    device.synchronize()
    if device.kind == "cuda" and (call := getattr(ctypes.CDLL("libcuda.so.1"), function, None)):
        call()


def profile_start() -> None:
    """Start a profiler that is waiting for this. On other devices, only synchronise.

    Example:
        cuda.profile_start()
        saxpy[4, 256](2.0, x, y)
        cuda.profile_stop()
    """
    _tell_profiler("cuProfilerStart")


def profile_stop() -> None:
    """End what `profile_start` began.

    Example:
        cuda.profile_start()
        saxpy[4, 256](2.0, x, y)
        cuda.profile_stop()
    """
    _tell_profiler("cuProfilerStop")


@contextlib.contextmanager
def profiling() -> Iterator[None]:
    """`profile_start` and `profile_stop` around a block.

    Example:
        with cuda.profiling():
            saxpy[4, 256](2.0, x, y)
    """
    profile_start()
    try:
        yield
    finally:
        profile_stop()
