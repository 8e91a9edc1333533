"""Streams and events."""

import contextlib
import operator
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import get_ident
from typing import Any, Self

from .. import _core
from . import _devices
from ._devices import Device

_PER_THREAD_HANDLE = 2


class Stream(_core.Stream):
    """A queue of work on one device. Make one with `stream`.

    Example:
        stream = ws.stream()
        saxpy[4, 256, stream](2.0, ws.to_device(x, stream), ws.to_device(y, stream))
        stream.synchronize()
    """

    __module__ = "warpsmith"
    _caller: ThreadPoolExecutor | None = None
    _caller_thread = 0
    _last_callback: Future[None] | None = None

    @property
    def device(self) -> Device:
        return _devices.wrap(self._device)

    def __int__(self) -> int:
        return self.handle

    def __repr__(self) -> str:
        return f"<Stream {self.handle:#x} on {self.device}>"

    def __cuda_stream__(self) -> tuple[int, int]:
        if self.device.kind != "cuda":
            raise TypeError(f"a stream on {self.device} is no CUDA stream")
        return 0, self.handle

    def query(self) -> bool:
        """Whether all its work is done."""
        return self._is_idle()

    def synchronize(self) -> None:
        """Wait for all its work, and its callbacks."""
        self._synchronize()
        if self._last_callback and get_ident() != self._caller_thread:
            self._last_callback.result()
        _core.release_finished()

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Wait for all its work at the end of the block."""
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[[Self, int, Any], object], arg: Any = None) -> None:
        """Call `callback(stream, status, arg)` on another thread, once the work so far is done.

        The status is 0 unless that work failed. Later work does not wait for the call.
        """
        done = _core.Event(self._device, False)
        done.record(self)

        def call() -> None:
            self._caller_thread = get_ident()
            try:
                done.synchronize()
                status = 0
            except RuntimeError:
                status = 1
            try:
                callback(self, status, arg)
            except Exception:
                traceback.print_exc()

        self._caller = self._caller or ThreadPoolExecutor(1, "warpsmith-callbacks")
        self._last_callback = self._caller.submit(call)


def stream(device: Device | str | None = None) -> Stream:
    """A new stream. It takes turns with the default stream, and overlaps with others.

    Example:
        on_device = ws.to_device(x, ws.stream())
    """
    return Stream(_devices.device(device)._native)


def external_stream(ptr: int, device: Device | str | None = None) -> Stream:
    """The stream of a driver's handle, which must outlive the arrays that are used on it.

    Example:
        own = ws.stream()
        same = ws.external_stream(own.handle)
    """
    return Stream(_devices.device(device)._native, operator.index(ptr), None)


def default_stream() -> Stream:
    """The current device's default stream.

    Example:
        ws.default_stream().synchronize()
    """
    return external_stream(0)


legacy_default_stream = default_stream


def per_thread_default_stream() -> Stream:
    """The current device's default stream for whichever thread uses it.

    Example:
        on_device = ws.to_device(x, ws.per_thread_default_stream())
    """
    return external_stream(_PER_THREAD_HANDLE)


def implied_stream(device: Device) -> Stream:
    """The stream of the graph that this thread is capturing, or else the default one."""
    found = _core.implied_stream(device._native)
    return Stream(device._native, found.handle, found if found.handle else None)


def is_default(given: object) -> bool:
    return given is None or (isinstance(given, int) and given == 0)


def _foreign_stream(given: Any) -> Stream:
    if hasattr(given, "cuda_stream"):  # PyTorch
        handle, index = given.cuda_stream, given.device.index
    elif hasattr(given, "ptr") and hasattr(given, "device_id"):  # CuPy
        handle, index = given.ptr, given.device_id
    elif hasattr(given, "__cuda_stream__"):
        handle, index = given.__cuda_stream__()[1], -1
    else:
        raise TypeError(
            f"the stream must be 0, a Stream, or one of PyTorch or CuPy, not {type(given).__name__}"
            "; wrap a raw handle with external_stream()"
        )
    current = _devices.get_current_device()
    gpu = current if current.kind != "cpu" else _devices.devices()[0]
    kind = "cuda" if gpu.kind == "cpu" else gpu.kind
    return Stream(_core.find_device(f"{kind}:{gpu.id if index < 0 else index}"), handle, given)


def as_stream(given: object, device: Device | None = None) -> Stream:
    """What a `stream` argument stands for, for work on `device`."""
    if is_default(given):
        return external_stream(0, device)
    found = given if isinstance(given, Stream) else _foreign_stream(given)
    if device and found.device is not device:
        raise ValueError(f"the stream is on {found.device}, but the work is on {device}")
    return found


class Event:
    """A point in a stream. Make one with `event`.

    Example:
        done = ws.event()
        done.record(ws.stream())
        done.wait(ws.stream())
    """

    __module__ = "warpsmith"

    def __init__(self, timing: bool = True) -> None:
        self._native = _core.Event(_core.current_device(), bool(timing))

    def record(self, stream: object = 0) -> None:
        """Mark the point that the stream has been given work up to."""
        self._native.record(as_stream(stream, _devices.wrap(self._native.device)))

    def wait(self, stream: object = 0) -> None:
        """Make the stream's later work wait for that point."""
        self._native.hold_up(as_stream(stream))

    def query(self) -> bool:
        """Whether that point has been reached."""
        return self._native.has_happened()

    def synchronize(self) -> None:
        """Wait until that point has been reached."""
        self._native.synchronize()
        _core.release_finished()

    def elapsed_time(self, evtend: "Event") -> float:
        """The milliseconds from this event to another. It waits for both."""
        return self._native.milliseconds_until(evtend._native)


def event(timing: bool = True) -> Event:
    """A new event on the current device.

    Example:
        done = ws.event(timing=False)
        done.record()
        done.synchronize()
    """
    return Event(timing)


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """The milliseconds between two events.

    Example:
        start, end = ws.event(), ws.event()
        start.record()
        end.record()
        print(ws.event_elapsed_time(start, end))
    """
    return evtstart.elapsed_time(evtend)
