"""Arrays in the memory of the CPU device."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core

# A cache line, so that no vector access to a contiguous array straddles two.
_ALIGNMENT = 64


class DeviceArray:
    """An array that kernels use in place. Make one with `to_device` or `device_array`."""

    __module__ = "warpsmith.cuda"

    def __init__(self, memory: NDArray[Any]) -> None:
        self._memory = memory

    @property
    def shape(self) -> tuple[int, ...]:
        return self._memory.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._memory.dtype

    @property
    def ndim(self) -> int:
        return self._memory.ndim

    @property
    def size(self) -> int:
        return self._memory.size

    def __len__(self) -> int:
        return len(self._memory)

    def __repr__(self) -> str:
        return f"<DeviceArray shape={self.shape} dtype={self.dtype}>"

    def copy_to_host(self, ary: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copy the elements to a new NumPy array, or to `ary`, and return that."""
        if ary is None:
            return self._memory.copy(order="K")
        if (ary.shape, ary.dtype) != (self.shape, self.dtype):
            raise ValueError(
                f"cannot copy a {self.dtype} array of shape {self.shape} "
                f"to a {ary.dtype} array of shape {ary.shape}"
            )
        np.copyto(ary, self._memory)
        return ary


_core.register_device_array(DeviceArray)


def device_array(
    shape: int | Sequence[int], dtype: DTypeLike = np.float64, *, order: Literal["C", "F"] = "C"
) -> DeviceArray:
    """An uninitialised device array."""
    dtype = np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError("a device array cannot hold Python objects")
    shape = np.broadcast_shapes(shape)
    storage = np.empty(math.prod(shape) * dtype.itemsize + _ALIGNMENT, np.uint8)
    offset = -storage.ctypes.data % _ALIGNMENT
    return DeviceArray(np.ndarray(shape, dtype, storage, offset, order=order))


def device_array_like(ary: NDArray[Any] | DeviceArray) -> DeviceArray:
    """An uninitialised device array with the shape, dtype and memory order of `ary`."""
    model = ary._memory if isinstance(ary, DeviceArray) else ary
    return device_array(model.shape, model.dtype, order="F" if np.isfortran(model) else "C")


def to_device(obj: ArrayLike | DeviceArray) -> DeviceArray:
    """A copy of `obj` on the device. What is on the device already is returned as it is."""
    if isinstance(obj, DeviceArray):
        return obj
    if isinstance(obj, np.ma.MaskedArray):
        raise ValueError("a device array has no mask; pass .filled() instead of a masked array")
    host = np.asarray(obj)
    copy = device_array_like(host)
    np.copyto(copy._memory, host)
    return copy
