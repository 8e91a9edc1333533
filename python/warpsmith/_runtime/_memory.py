"""NumPy arrays over memory that NumPy does not own, and may not be able to read."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core

Order = Literal["C", "F"]
Shape = int | Sequence[int]
Array = NDArray[Any]


class Unreadable(np.ndarray[Any, Any]):
    """Lends NumPy's arithmetic on shapes and strides to a GPU's memory. Only take views of it."""

    def __repr__(self) -> str:
        return f"<GPU memory of shape {self.shape}>"

    __str__ = __repr__


class _Borrowed:
    def __init__(self, interface: dict[str, object], owner: object) -> None:
        self.__array_interface__ = interface
        self.owner = owner


def array_at(
    address: int,
    shape: Sequence[int],
    strides: Sequence[int] | None,
    dtype: np.dtype[Any],
    owner: object,
    writable: bool = True,
) -> Array:
    """An array whose every view keeps `owner` alive."""
    if dtype.hasobject:
        raise TypeError("a device array cannot hold Python objects")
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, not writable),
        "shape": tuple(shape),
        "strides": None if strides is None else tuple(strides),
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(_Borrowed(interface, owner)).view(dtype)


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def byte_range(array: Array) -> tuple[int, int]:
    """The address of its lowest element, and the bytes from there to the end of its highest."""
    reaches = [
        stride * (extent - 1) for extent, stride in zip(array.shape, array.strides, strict=True)
    ]
    first = address_of(array) + sum(reach for reach in reaches if reach < 0)
    return first, sum(map(abs, reaches)) + array.itemsize if array.size else 0


def order_of(array: Array) -> Order:
    return "F" if array.flags.fnc else "C"


def allocate(
    kind: _core.MemoryKind,
    stream: _core.Stream,
    shape: Shape,
    dtype: DTypeLike,
    strides: Sequence[int] | None,
    order: Order,
) -> tuple[Array, _core.Buffer]:
    """Uninitialised memory, and an array over it."""
    dtype = np.dtype(dtype)
    shape = np.broadcast_shapes(shape)
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    if strides is None:
        inner = (shape[:axis] if order == "F" else shape[axis + 1 :] for axis in range(len(shape)))
        strides = [dtype.itemsize * math.prod(extents) for extents in inner]
    strides = [operator.index(stride) for stride in strides]
    if len(strides) != len(shape) or min(strides, default=0) < 0:
        raise ValueError(f"strides must be {len(shape)} numbers of bytes, none negative")
    reach = sum(stride * (extent - 1) for extent, stride in zip(shape, strides, strict=True))
    size = 0 if 0 in shape else reach + dtype.itemsize
    if size >= 2**63:
        raise MemoryError(f"an array of {size} bytes is too large for any device")

    _core.release_finished()
    try:
        buffer = _core.Buffer(stream, size, kind)
    except MemoryError:
        if stream._is_capturing():
            raise
        # Arrays that were dropped may still be waiting for their launches.
        stream._device.synchronize()
        _core.release_finished()
        stream._device.synchronize()
        buffer = _core.Buffer(stream, size, kind)
    return array_at(buffer.address, shape, strides, dtype, buffer), buffer
