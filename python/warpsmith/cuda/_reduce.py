"""Reducing a whole array with a function of two elements."""

import functools
import operator
from typing import Any

import numpy as np

from .._kernels import _intrinsics
from .._kernels._kernel import Kernel
from .._runtime import _allocation
from .._runtime._device_array import DeviceArray

_THREADS = 128
_MAX_BLOCKS = 1024
_ws: Any = _intrinsics.namespace()


def _fold(combine: Any, source: Any, partials: Any, first: Any) -> None:
    """Each block combines any `first` with a stretch of `source`, which is never empty."""
    block, thread = _ws.blockIdx.x, _ws.threadIdx.x
    own = source[source.size * block // _ws.gridDim.x : source.size * (block + 1) // _ws.gridDim.x]
    totals = _ws.shared.array(_THREADS, source.dtype)
    if thread < own.size:
        total = own[thread]
        for at in range(thread + _THREADS, own.size, _THREADS):
            total = source.dtype.type(combine(total, own[at]))
        totals[thread] = total
    step = _THREADS // 2
    while step > 0:
        _ws.syncthreads()
        if thread < step and thread + step < own.size:
            totals[thread] = combine(totals[thread], totals[thread + step])
        step //= 2
    if thread == 0:
        partials[block] = totals[0] if first is None else combine(first, totals[0])


@functools.cache
def _kernel() -> Kernel:
    return Kernel(_fold, True, {"boundscheck": False})


def fold(
    combine: Kernel, source: DeviceArray, result: DeviceArray, first: object, stream: object
) -> None:
    """Queue the reduction of a 1-d array that is not empty, into `result[0]`."""
    blocks = min(-(-source.size // _THREADS), _MAX_BLOCKS)
    if blocks > 1:
        partials = _allocation.device_array(blocks, source.dtype, stream=stream)
        _kernel()[blocks, _THREADS, stream](combine, source, partials, None)
        source = partials
    _kernel()[1, _THREADS, stream](combine, source, result, first)


class Reduce:
    """Reduces arrays with a function of two elements, which must associate and commute.

    Example:
        total = cuda.reduce(lambda a, b: a + b)(x)
    """

    def __init__(self, functor: Any) -> None:
        self._combine = Kernel(functor, True, {"device": True})

    def __call__(
        self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: object = 0
    ) -> Any:
        """`init`, combined with the first `size` elements. With `res`, it goes to `res[0]`."""
        if np.ndim(arr) != 1:
            raise TypeError(f"a reduction takes a 1-d array, not one of shape {np.shape(arr)}")
        source = _allocation.to_device(arr, stream)
        if size is not None:
            source = source[: operator.index(size)]
        first = source.dtype.type(init)
        if res is not None and len(res) == 0:
            raise ValueError("res has no element to put the result in")
        if source.size == 0 and res is not None:
            res[0] = first
        if source.size == 0:
            return first if res is None else None
        result = _allocation.device_array(1, source.dtype, stream=stream) if res is None else res
        fold(self._combine, source, result, first, stream)
        return result[0] if res is None else None
