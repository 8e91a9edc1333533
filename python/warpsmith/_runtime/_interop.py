"""Other libraries' arrays as device arrays, in place."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._kernels._dtypes import numpy_dtype
from . import _memory
from ._device_array import DeviceArray, cpu_has_interface, host_array
from ._memory import Array

_CPU = _core.DeviceKind.cpu


def from_dlpack(obj: object) -> DeviceArray:
    """A device array that shares the memory of a PyTorch, CuPy, JAX, NumPy or other array.

    Example:
        same = ws.from_dlpack(x)
    """
    if isinstance(obj, DeviceArray):
        return obj
    if not hasattr(obj, "__dlpack__"):
        raise TypeError(f"an object of type {type(obj).__name__} has no __dlpack__")
    foreign = _core.import_dlpack(obj)
    dtype = numpy_dtype(foreign.dtype)
    memory = _memory.array_at(
        foreign.address, foreign.shape, foreign.strides, dtype, foreign, foreign.writable
    )
    producer = foreign.stream or _core.Stream(_core.find_device("cpu"), 0, None)
    return DeviceArray(memory, _core.Buffer(producer, True))


def from_cuda_array_interface(
    desc: Mapping[str, Any], owner: object = None, sync: bool = True
) -> DeviceArray:
    """A device array over the memory that `desc` describes, which keeps `owner` alive.

    With `sync`, work on it waits for what the stream in `desc` has been given; the host does not.

    Example:
        if hasattr(other := ws.to_device(x), "__cuda_array_interface__"):
            same = ws.from_cuda_array_interface(other.__cuda_array_interface__, other)
    """
    if missing := {"shape", "typestr", "data"} - desc.keys():
        raise ValueError(f"the __cuda_array_interface__ has no {min(missing)!r}")
    if desc.get("mask") is not None:
        raise ValueError("a device array has no mask")
    handle = desc.get("stream")
    if handle == 0:
        raise ValueError("the stream of a __cuda_array_interface__ cannot be 0")
    address, is_read_only = desc["data"]
    dtype = np.dtype(desc["typestr"])
    if dtype.kind == "V" and "descr" in desc:
        dtype = np.lib.format.descr_to_dtype(desc["descr"])
    memory = _memory.array_at(
        address, desc["shape"], desc.get("strides"), dtype, owner, not is_read_only
    )
    device = (
        _core.find_device("cpu")
        if cpu_has_interface()
        else _core.cuda_device_of(address if memory.size else 0)
    )
    producer = _core.Stream(device, handle or 0, owner)
    return DeviceArray(memory, _core.Buffer(producer, bool(sync and handle)))


def is_cuda_array(obj: object) -> bool:
    """Whether it is a device array, or has `__cuda_array_interface__`.

    Example:
        assert ws.is_cuda_array(ws.to_device(x)) and not ws.is_cuda_array(x)
    """
    return isinstance(obj, DeviceArray) or hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceArray:
    """A device array that shares the memory of one for which `is_cuda_array` holds.

    While the current device is the CPU, a host tensor is on the device too.

    Example:
        same = ws.as_cuda_array(ws.to_device(x))
    """
    is_tensor = hasattr(obj, "__dlpack_device__") and not isinstance(obj, np.ndarray)
    if is_tensor and _core.current_device().properties.kind == _CPU:
        return from_dlpack(obj)
    # DLPack knows more dtypes, and PyTorch's interface omits the stream.
    if hasattr(obj, "__dlpack_device__") and (isinstance(obj, DeviceArray) or not _is_on_host(obj)):
        return from_dlpack(obj)
    if not is_cuda_array(obj):
        raise TypeError(f"an object of type {type(obj).__name__} has no __cuda_array_interface__")
    return from_cuda_array_interface(obj.__cuda_array_interface__, obj, sync)


def _is_on_host(obj: Any) -> bool:
    cpu, pinned_by_cuda, pinned_by_hip = 1, 3, 11
    return obj.__dlpack_device__()[0] in (cpu, pinned_by_cuda, pinned_by_hip)


def as_array(obj: Any) -> Array | DeviceArray:
    """`obj` in place if it can be: as a device array if it is on a device, else as NumPy's."""
    if isinstance(obj, np.ndarray) or not (hasattr(obj, "__dlpack__") or is_cuda_array(obj)):
        return host_array(obj)
    if isinstance(obj, DeviceArray) or not hasattr(obj, "__dlpack__") or not _is_on_host(obj):
        return as_cuda_array(obj)
    return from_dlpack(obj)._memory
