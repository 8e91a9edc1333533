"""Fills an array, or one block of it, with what a device function gives for each position."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._kernels import _intrinsics
from .._kernels._kernel import Decorator, Kernel
from . import _allocation, _devices, _streams
from ._memory import Array

_jit = Decorator(numba_rules=False)
_ws: Any = _intrinsics.namespace()


@dataclass(frozen=True)
class Request:
    """`sampler(key, i, first, second, dtype, size, legacy_size)` for each element of `shape`."""

    sampler: Kernel
    key: tuple[np.uint32, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    operands: tuple[Array, ...]
    """`first` and `second`, each of which broadcasts to the shape."""
    is_legacy: bool
    working_dtype: np.dtype[Any] | None = None


@functools.cache
def _kernel(
    sampler: Kernel, dtype: np.dtype[Any], first_varies: bool, second_varies: bool
) -> Kernel:
    def fill(out: Any, key: Any, operands: Any, rows: Any, size: Any, legacy_size: Any) -> None:
        at = _ws.grid(1)
        if at < out.size:
            i = at if rows is None else rows[0][at // rows[1]] + at % rows[1]
            first = operands[0][at] if first_varies else operands[0]
            second = operands[1][at] if second_varies else operands[1]
            out[at] = sampler(key, i, first, second, dtype, size, legacy_size)

    return _jit(fill, boundscheck=False)


def _rows(shape: Sequence[int], block: Sequence[slice]) -> tuple[Array, np.int64]:
    """Where each run of consecutive elements of the block starts in the whole, and its length."""
    cut = [axis for axis, part in enumerate(block) if part.stop - part.start < shape[axis]]
    last, inner = cut[-1], math.prod(shape[cut[-1] + 1 :])
    starts = np.zeros(1, np.int64)
    for axis in range(last):
        positions = np.arange(block[axis].start, block[axis].stop)
        starts = np.add.outer(starts * shape[axis], positions).ravel()
    length = (block[last].stop - block[last].start) * inner
    return (starts * shape[last] + block[last].start) * inner, np.int64(length)


def fill(
    request: Request, device: _devices.Device | str | None, block: Sequence[slice] | None = None
) -> Any:
    """The array, or a block of it: NumPy's if `device` is None."""
    shape = request.shape if block is None else tuple(part.stop - part.start for part in block)
    place = _devices.device(device or "cpu")
    if device is None:
        out: Any = np.empty(shape, request.dtype)
    else:
        out = _allocation.device_array(shape, request.dtype, device=place)
    if out.size == 0:
        return out

    def placed(array: Array) -> Any:
        return array if place.kind == "cpu" else _allocation.to_device(array, device=place)

    def operand(array: Array) -> Any:
        whole = np.broadcast_to(array, request.shape)
        return placed(whole[tuple(block or ())].ravel()) if array.ndim else array[()]

    rows = None
    if block is not None and shape != request.shape:
        starts, length = _rows(request.shape, block)
        rows = (placed(starts), length)
    size = np.int64(math.prod(request.shape))
    varying = (array.ndim > 0 for array in request.operands)
    kernel = _kernel(request.sampler, request.working_dtype or request.dtype, *varying)
    kernel.forall(out.size, stream=_streams.as_stream(0, place))(
        out.reshape(-1),
        request.key,
        tuple(map(operand, request.operands)),
        rows,
        size,
        size if request.is_legacy else None,
    )
    return out


def _fill_chunk(request: Request, device: str | None, block_info: Any = None) -> Array:
    block = [slice(*bounds) for bounds in block_info[None]["array-location"]]
    return np.asarray(fill(request, device, block))


def fill_lazily(request: Request, device: _devices.Device | str | None, chunks: Any) -> Any:
    """A Dask array of NumPy chunks, each made on the worker's device of that name."""
    import dask.array

    arrays: Any = dask.array
    return arrays.map_blocks(
        functools.partial(_fill_chunk, request, str(device) if device else None),
        chunks=arrays.core.normalize_chunks(chunks, request.shape, dtype=request.dtype),
        dtype=request.dtype,
        meta=np.empty((0,) * len(request.shape), request.dtype),
        token="warpsmith-random",
    )
