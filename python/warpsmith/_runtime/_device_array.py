"""Arrays in a device's memory."""

import ctypes
import operator
import sys
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from .._errors import LaunchError
from . import _copying, _devices, _memory, _streams
from ._devices import Device
from ._memory import Array, Order
from ._streams import Stream


class _Flags(dict[str, bool]):
    """Also readable as attributes, as NumPy's are."""

    def __getattr__(self, name: str) -> bool:
        if name.upper() not in self:
            raise AttributeError(f"a device array has no flag {name!r}")
        return self[name.upper()]

    def __missing__(self, key: str) -> bool:
        return self[{"C": "C_CONTIGUOUS", "F": "F_CONTIGUOUS"}[key]]


class _Pointer:
    """Numba's `gpu_data`: the memory of a device array."""

    def __init__(self, array: "DeviceArray") -> None:
        self.owner, self.size = array, array.alloc_size
        self.device_ctypes_pointer = self.device_pointer = self.handle = array.device_ctypes_pointer

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Pointer) and self.handle.value == other.handle.value

    def __hash__(self) -> int:
        return hash(self.handle.value)


class DeviceArray:
    """An array that kernels use in place. Make one with `to_device` or `device_array`.

    Indexing, `reshape`, `view` and `transpose` give arrays that share its memory.

    Example:
        first_half = ws.to_device(x)[:500].copy_to_host()
    """

    __module__ = "warpsmith"

    def __init__(self, *arguments: Any, **named: Any) -> None:
        """Numba's form is `(shape, strides, dtype, stream=0, gpu_data=None)`."""
        is_ours = bool(arguments) and isinstance(arguments[0], np.ndarray)
        (self._adopt if is_ours else self._from_description)(*arguments, **named)

    def _from_description(
        self,
        shape: Any,
        strides: Any,
        dtype: DTypeLike,
        stream: object = 0,
        gpu_data: _Pointer | None = None,
    ) -> None:
        shape, strides = (np.atleast_1d(x).astype(int).tolist() for x in (shape, strides))
        if gpu_data is None:
            kind, queue = _core.MemoryKind.device, _streams.as_stream(stream)
            return self._adopt(*_memory.allocate(kind, queue, shape, dtype, strides, "C"), stream)
        if not isinstance(gpu_data, _Pointer):
            raise TypeError("gpu_data must be that of another device array")
        other = gpu_data.owner._memory
        memory = _memory.array_at(
            _memory.address_of(other), shape, strides, np.dtype(dtype), other, other.flags.writeable
        )
        (first, size), (start, room) = map(_memory.byte_range, (memory, other))
        if size and not start <= first <= start + room - size:
            raise ValueError(f"the array would reach outside the {room} bytes of its gpu_data")
        self._adopt(memory, gpu_data.owner._buffer, stream)

    def _adopt(self, memory: Array, buffer: _core.Buffer, stream: object = 0) -> None:
        self.device: Device = _devices.wrap(buffer.device)
        self.stream = stream
        """The stream of the copies that are given none."""
        self._memory = memory if self.device.kind == "cpu" else memory.view(_memory.Unreadable)
        self._buffer = buffer

    @property
    def shape(self) -> tuple[int, ...]:
        return self._memory.shape

    @property
    def strides(self) -> tuple[int, ...]:
        return self._memory.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._memory.dtype

    @property
    def ndim(self) -> int:
        return self._memory.ndim

    @property
    def size(self) -> int:
        return self._memory.size

    @property
    def nbytes(self) -> int:
        return self._memory.nbytes

    @property
    def itemsize(self) -> int:
        return self._memory.itemsize

    @property
    def alloc_size(self) -> int:
        """The bytes from its lowest element to the end of its highest."""
        return _memory.byte_range(self._memory)[1]

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(_memory.address_of(self._memory) if self.size else 0)

    @property
    def gpu_data(self) -> _Pointer:
        return _Pointer(self)

    @property
    def flags(self) -> dict[str, bool]:
        return _Flags(C_CONTIGUOUS=self.is_c_contiguous(), F_CONTIGUOUS=self.is_f_contiguous())

    def is_c_contiguous(self) -> bool:
        return self._memory.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self._memory.flags.f_contiguous

    def __len__(self) -> int:
        return len(self._memory)

    def __repr__(self) -> str:
        return f"<DeviceArray shape={self.shape} dtype={self.dtype} on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a device array cannot be pickled or copied; use copy() or copy_to_host()")

    def _sharing(self, memory: Array) -> Self:
        return type(self)(memory, self._buffer, self.stream)

    def _select(self, key: object) -> Self:
        parts: list[Any] = []
        for part in key if isinstance(key, tuple) else (key,):
            if isinstance(part, str) and not isinstance(key, tuple):
                return self._sharing(self._memory[part])
            is_basic = part is None or part is Ellipsis or isinstance(part, slice)
            if not is_basic and (isinstance(part, bool) or not isinstance(part, int | np.integer)):
                raise IndexError("a device array takes integers, slices, None and ... as indices")
            parts.append(part)
        # With an ellipsis, NumPy gives a view even of one element, and so reads nothing.
        return self._sharing(self._memory[tuple(parts + [...] * (... not in parts))])

    def __getitem__(self, key: object) -> Any:
        """A view, or a copy on the host of a single element."""
        view = self._select(key)
        return view if view.ndim else view.copy_to_host()[()]

    def __setitem__(self, key: object, value: "ArrayLike | DeviceArray") -> None:
        view = self._select(key)
        source = value if isinstance(value, DeviceArray) else np.asarray(value, view.dtype)
        view._fill(source, 0)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def _order_for(self, order: str) -> Order:
        if order not in ("C", "F", "A", "K"):
            raise ValueError(f"order must be 'C', 'F', 'A' or 'K', not {order!r}")
        return "C" if order == "C" else "F" if order == "F" else _memory.order_of(self._memory)

    def copy(self, order: str = "C", stream: object = 0) -> Self:
        """A new array on the same device."""
        twin = self._empty(
            self._memory, _streams.as_stream(stream, self.device), self._order_for(order)
        )
        twin._fill(self, stream)
        return twin

    def flatten(self, order: str = "C") -> Self:
        """A 1-d copy."""
        return self.copy(order).ravel(self._order_for(order))

    def reshape(self, *shape: Any, order: str = "C") -> Self:
        """The same elements in another shape. It never copies them."""
        order = self._order_for(order)
        wanted = shape[0] if len(shape) == 1 else shape
        # A stand-in checks the shape and fills in any -1, since NumPy might copy the real one.
        wanted = np.broadcast_to(0, self.shape).reshape(wanted).shape
        if wanted == self.shape:
            return self
        if not (self.is_c_contiguous() if order == "C" else self.is_f_contiguous()):
            raise ValueError(f"reshaping needs an array that is contiguous in order {order!r}")
        return self._sharing(self._memory.reshape(wanted, order=order))

    def ravel(self, order: str = "C", stream: object = 0) -> Self:
        return self.reshape(-1, order=order)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another dtype."""
        return self._sharing(self._memory.view(np.dtype(dtype)))

    def transpose(self, axes: tuple[int, ...] | None = None) -> Self:
        return self._sharing(self._memory.transpose(axes))

    @property
    def T(self) -> Self:
        return self.transpose()

    def squeeze(self, axis: int | tuple[int, ...] | None = None) -> Self:
        return self._sharing(self._memory.squeeze(axis))

    def split(self, section: int) -> Iterator[Self]:
        """Views of `section` rows each. The last may be shorter."""
        if operator.index(section) < 1:
            raise ValueError(f"a section must have at least 1 row, not {section}")
        return (self[first : first + section] for first in range(0, len(self), section))

    def bind(self, stream: object = 0) -> Self:
        """The same array, with another stream for the copies that are given none."""
        _streams.as_stream(stream, self.device)
        return type(self)(self._memory, self._buffer, stream)

    def _stream_for(self, given: object) -> tuple[Stream, bool]:
        """The stream for a copy with the host, and whether that has to be finished on return."""
        if not _streams.is_default(given):
            return _streams.as_stream(given, self.device), False
        if self._buffer.is_in_capture():
            raise LaunchError("a copy that waits for the host cannot be captured in a graph")
        stream = _streams.as_stream(self.stream, self.device)
        stream._follow(self._buffer.last_stream)
        return stream, True

    def _stream_for_move(self, given: object, source: "DeviceArray") -> Stream:
        """The stream for a copy within the device, which a graph can capture."""
        if not _streams.is_default(given):
            return _streams.as_stream(given, self.device)
        stream = _streams.as_stream(self.stream, self.device)
        if _streams.is_default(self.stream):
            stream = _streams.implied_stream(self.device)
        for array in (self, source):
            array._buffer.use_on(stream, False)
        return stream

    def _check_copy(self, other: "Array | DeviceArray") -> None:
        if (other.shape, other.dtype) != (self.shape, self.dtype):
            raise ValueError(
                f"cannot copy between a {self.dtype} array of shape {self.shape} "
                f"and a {other.dtype} array of shape {other.shape}"
            )

    def copy_to_host(self, ary: Array | None = None, stream: object = 0) -> Array:
        """Copy the elements to a new NumPy array, or to `ary`, and return that.

        Given a stream, the copy may finish only when the stream does.
        """
        if ary is None:
            ary = np.empty(self.shape, self.dtype, _memory.order_of(self._memory))
        if not isinstance(ary, np.ndarray) or not ary.flags.writeable:
            raise TypeError("copy_to_host needs a writable NumPy array")
        self._check_copy(ary)
        if watch := _core.current_watch():
            watch.note_download(self)
        queue, waits = self._stream_for(stream)
        _copying.download(ary, self, queue)
        if waits:
            _copying.finish(queue)
        return ary

    def copy_to_device(self, ary: "ArrayLike | DeviceArray", stream: object = 0) -> None:
        """Copy a host or device array of the same shape and dtype into this one."""
        source = ary if isinstance(ary, DeviceArray) else host_array(ary)
        self._check_copy(source)
        self._fill(source, stream)

    def _fill(self, source: "Array | DeviceArray", stream: object) -> None:
        if not self._memory.flags.writeable:
            raise ValueError("the device array is read-only")
        if isinstance(source, DeviceArray):
            if source.device is self.device and source.dtype == self.dtype:
                stretched = source._sharing(np.broadcast_to(source._memory, self.shape, subok=True))
                return _copying.move(self, stretched, self._stream_for_move(stream, source))
            source = source.copy_to_host().astype(self.dtype, copy=False)
        queue, waits = self._stream_for(stream)
        _copying.upload(self, source, queue)
        if waits:
            _copying.finish(queue)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a device array reaches NumPy only as a copy")
        return np.asarray(self.copy_to_host(), dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device.kind != "cuda" and not (self.device.kind == "cpu" and cpu_has_interface()):
            raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
        # The consumer may write to it.
        self._buffer.note_written(*_memory.byte_range(self._memory))
        interface = dict(self._memory.__array_interface__)
        if self.size == 0:
            interface["data"] = (0, False)
        stream = None if self.device.kind == "cpu" else self._buffer.last_stream._protocol_handle
        return interface | {"version": 3, "stream": stream}

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device._native.dlpack_device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        exported = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            cpu = _devices.device("cpu")
            if tuple(dl_device) != cpu._native.dlpack_device or copy is False:
                raise BufferError(
                    f"the array is on {self.device}, and can only be copied to the CPU"
                )
            exported, copy = self._copied_to(cpu), False
        if copy:
            exported = self._copied_to(self.device)
        if exported.device.kind != "cpu" and stream != -1:
            consumer = _streams.external_stream(stream or 0, exported.device)
            consumer._follow(exported._buffer.last_stream)
        # The consumer may write to it.
        exported._buffer.note_written(*_memory.byte_range(exported._memory))
        is_versioned = max_version is not None and max_version[0] >= 1
        return _core.export_dlpack(exported._memory, exported.device._native, is_versioned)

    @classmethod
    def _empty(cls, model: Array, stream: Stream, order: Order | None = None) -> Self:
        order = order or _memory.order_of(model)
        kind = _core.MemoryKind.device
        return cls(*_memory.allocate(kind, stream, model.shape, model.dtype, None, order))

    def _copied_to(self, device: Device) -> Self:
        copy = self._empty(self._memory, _streams.as_stream(0, device))
        copy._fill(self, 0)
        return copy


def cpu_has_interface() -> bool:
    """Whether the CPU's arrays have `__cuda_array_interface__`, as programs for Numba expect.

    Other libraries, and we too where there is a GPU, would take any address in it for a GPU's.
    """
    is_numbas = getattr(sys.modules.get("numba.cuda"), "__name__", "") == "warpsmith.cuda"
    is_misread = any(name in sys.modules for name in ("torch", "jax", "cupy"))
    return is_numbas and not is_misread and not _core.platform(_core.DeviceKind.cuda).devices


def host_array(source: ArrayLike) -> Array:
    if isinstance(source, np.ma.MaskedArray):
        raise ValueError("a device array has no mask; pass .filled() instead of a masked array")
    return np.asarray(source)
