"""Making arrays: on a device, or on the host in memory that suits a device."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._core import MemoryKind
from . import _devices, _interop, _memory, _streams
from ._device_array import DeviceArray, cpu_has_interface
from ._devices import Device
from ._memory import Array, Order, Shape

Strides = Sequence[int] | None


def _stream_on(stream: object, device: Device | str | None) -> _streams.Stream:
    return _streams.as_stream(stream, None if device is None else _devices.device(device))


def _like(ary: Array | DeviceArray) -> tuple[Shape, DTypeLike, Strides, Order]:
    model = ary._memory if isinstance(ary, DeviceArray) else ary
    return model.shape, model.dtype, None, _memory.order_of(model)


def device_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Strides = None,
    order: Order = "C",
    stream: object = 0,
    *,
    device: Device | str | None = None,
) -> DeviceArray:
    """An uninitialised array on `device`; by default on the stream's, or else the current one.

    Example:
        out = ws.device_array((100, 3), np.float32)
    """
    queue = _stream_on(stream, device)
    return DeviceArray(
        *_memory.allocate(MemoryKind.device, queue, shape, dtype, strides, order), stream
    )


def device_array_like(
    ary: Array | DeviceArray, stream: object = 0, *, device: Device | str | None = None
) -> DeviceArray:
    """An uninitialised device array with the shape, dtype and memory order of `ary`.

    Example:
        out = ws.device_array_like(x)
    """
    return device_array(*_like(ary), stream, device=device)


def to_device(
    obj: Any,
    stream: object = 0,
    copy: bool = True,
    to: DeviceArray | None = None,
    *,
    device: Device | str | None = None,
) -> DeviceArray:
    """A copy of `obj` on a device, or in `to`. What is there already is returned without copying.

    Given a stream, the copy may finish only when the stream does. `copy=False` only allocates.

    Example:
        assert (ws.to_device(x).copy_to_host() == x).all()
    """
    source = _interop.as_array(obj)
    if to is None:
        if isinstance(source, DeviceArray) and source.device is _stream_on(stream, device).device:
            return source
        to = device_array_like(source, stream, device=device)
    if copy:
        to.copy_to_device(source, stream)
    return to


class MappedNDArray(np.ndarray[Any, Any]):
    """What `mapped_array` gives: a NumPy array with the copies of a device array."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # A computed result is in ordinary memory.
        return array[()] if return_scalar else np.asarray(array)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not cpu_has_interface():
            raise AttributeError(
                "a mapped array is a NumPy array, with no __cuda_array_interface__"
            )
        return self.__array_interface__ | {"version": 3, "stream": None}

    def copy_to_host(self, ary: Array | None = None, stream: object = 0) -> Array:
        _devices.synchronize()
        ary = np.empty(self.shape, self.dtype) if ary is None else ary
        np.copyto(ary, self)
        return ary

    def copy_to_device(self, ary: Any, stream: object = 0) -> None:
        _devices.synchronize()
        np.copyto(self, ary)


class ManagedNDArray(MappedNDArray):
    """What `managed_array` gives."""


def _host_array(
    kind: MemoryKind, stream: object, shape: Shape, dtype: DTypeLike, strides: Strides, order: Order
) -> Array:
    return _memory.allocate(kind, _streams.as_stream(stream), shape, dtype, strides, order)[0]


def pinned_array(
    shape: Shape, dtype: DTypeLike = np.float64, strides: Strides = None, order: Order = "C"
) -> Array:
    """An uninitialised NumPy array, whose copies on a stream overlap with other work.

    Example:
        staged = ws.pinned_array(1000, np.float32)
    """
    return _host_array(MemoryKind.pinned, 0, shape, dtype, strides, order)


def pinned_array_like(ary: Array | DeviceArray) -> Array:
    """A `pinned_array` with the shape, dtype and memory order of `ary`.

    Example:
        staged = ws.pinned_array_like(x)
    """
    return pinned_array(*_like(ary))


def mapped_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Strides = None,
    order: Order = "C",
    stream: object = 0,
    portable: bool = False,
    wc: bool = False,
) -> Array:
    """An uninitialised NumPy array that the device's kernels use in place, across the bus.

    It is always portable, and never write-combined.

    Example:
        flag = ws.mapped_array(1, np.int32)
    """
    return _host_array(MemoryKind.mapped, stream, shape, dtype, strides, order).view(MappedNDArray)


def mapped_array_like(
    ary: Array | DeviceArray, stream: object = 0, portable: bool = False, wc: bool = False
) -> Array:
    """A `mapped_array` with the shape, dtype and memory order of `ary`.

    Example:
        out = ws.mapped_array_like(x)
    """
    return mapped_array(*_like(ary), stream)


def managed_array(
    shape: Shape,
    dtype: DTypeLike = np.float64,
    strides: Strides = None,
    order: Order = "C",
    stream: object = 0,
    attach_global: bool = True,
) -> Array:
    """An uninitialised NumPy array that moves to whichever side uses it. Any stream may.

    Example:
        both_sides = ws.managed_array(1000, np.float32)
    """
    return _host_array(MemoryKind.managed, stream, shape, dtype, strides, order).view(
        ManagedNDArray
    )


@contextlib.contextmanager
def _pinning(
    kind: MemoryKind, stream: object, arrays: Sequence[Array]
) -> Iterator[list[_core.Buffer]]:
    queue = _streams.as_stream(stream)
    with contextlib.ExitStack() as stack:
        buffers = []
        for array in arrays:
            if not isinstance(array, np.ndarray):
                raise TypeError(f"only NumPy arrays can be pinned, not {type(array).__name__}")
            buffers.append(_core.Buffer(queue, *_memory.byte_range(array), kind))
            stack.callback(buffers[-1].release)
        stack.callback(queue.device.synchronize)
        yield buffers


@contextlib.contextmanager
def pinned(*arylist: Array) -> Iterator[None]:
    """Pin NumPy arrays for the length of a block, whose end waits for the device.

    Example:
        with ws.pinned(x):
            on_device = ws.to_device(x, ws.stream())
    """
    with _pinning(MemoryKind.pinned, 0, arylist):
        yield


@contextlib.contextmanager
def mapped(*arylist: Array, stream: object = 0) -> Iterator[DeviceArray | list[DeviceArray]]:
    """Give NumPy arrays to the device in place for a block, whose end waits for the device.

    Example:
        with ws.mapped(x, y) as (near_x, near_y):
            saxpy[4, 256](2.0, near_x, near_y)
    """
    with _pinning(MemoryKind.mapped, stream, arylist) as buffers:
        views = []
        for host, buffer in zip(arylist, buffers, strict=True):
            address = buffer.device_address(_memory.address_of(host))
            memory = _memory.array_at(
                address, host.shape, host.strides, host.dtype, host, host.flags.writeable
            )
            views.append(DeviceArray(memory, buffer, stream))
        yield views[0] if len(views) == 1 else views
