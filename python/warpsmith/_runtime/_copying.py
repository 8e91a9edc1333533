"""Queues copies of any strides. A dense one is one transfer; the others also take a kernel."""

import functools
import math
from typing import Any, Protocol, Self

import numpy as np

from .. import _core
from .._kernels import _intrinsics
from .._kernels._kernel import Decorator, Kernel
from . import _memory
from ._memory import Array
from ._streams import Stream

_THREADS = 256
_MAX_BLOCKS = 1 << 16


class OnDevice(Protocol):
    """What a copy needs of a device array."""

    _memory: Array
    _buffer: _core.Buffer

    def _sharing(self, memory: Array) -> Self: ...

    @classmethod
    def _empty(cls, model: Array, stream: Stream) -> Self: ...


@functools.cache
def _copy_kernel() -> Kernel:
    ws: Any = _intrinsics.namespace()

    def copy(to: Any, source: Any, starts: Any, extents: Any, steps: Any, count: Any) -> None:
        for position in range(ws.grid(1), count, ws.gridsize(1)):
            to_at, source_at = starts
            rest = position
            for axis in range(len(extents)):
                rest, index = divmod(rest, extents[axis])
                to_at += index * steps[0][axis]
                source_at += index * steps[1][axis]
            to[to_at] = source[source_at]

    kernel = Decorator(numba_rules=False)(copy, boundscheck=False)
    kernel._can_be_watched = False
    return kernel


def _copy_by_kernel(to: OnDevice, source: OnDevice, stream: Stream) -> None:
    """Any dtype goes as words: the widest that every address is a multiple of."""
    model, arrays = to._memory, (to._memory, source._memory)
    addresses = map(_memory.address_of, arrays)
    unit = math.gcd(8, model.itemsize, *addresses, *model.strides, *source._memory.strides)
    word = np.dtype(f"uint{8 * unit}")
    flat, starts = [], []
    for array in (to, source):
        first, size = _memory.byte_range(array._memory)
        flat.append(array._sharing(_memory.array_at(first, [size // unit], None, word, array)))
        starts.append((_memory.address_of(array._memory) - first) // unit)

    axes = sorted(range(model.ndim), key=lambda axis: abs(model.strides[axis]))
    extents = [model.itemsize // unit, *(model.shape[axis] for axis in axes)]
    steps = [[1, *(array.strides[axis] // unit for axis in axes)] for array in arrays]
    count = math.prod(extents)
    _copy_kernel()[min(-(-count // _THREADS), _MAX_BLOCKS), _THREADS, stream](
        *flat, _int64s(starts), _int64s(extents), tuple(map(_int64s, steps)), np.int64(count)
    )


def _int64s(numbers: list[int]) -> tuple[np.int64, ...]:
    return tuple(map(np.int64, numbers))


def _is_dense(memory: Array) -> bool:
    return memory.flags.c_contiguous or memory.flags.f_contiguous


def _are_alike(a: Array, b: Array) -> bool:
    return (a.flags.c_contiguous and b.flags.c_contiguous) or (
        a.flags.f_contiguous and b.flags.f_contiguous
    )


def _transfer(
    to: Array | OnDevice, source: Array | OnDevice, way: _core.Direction, stream: Stream
) -> None:
    addresses, must_keep = [], False
    for end in (to, source):
        if isinstance(end, np.ndarray):
            must_keep = True
            addresses.append(_memory.address_of(end))
        else:
            must_keep |= end._buffer.use_on(stream, True)
            addresses.append(_memory.address_of(end._memory))
    size = (to if isinstance(to, np.ndarray) else to._memory).nbytes
    if not isinstance(to, np.ndarray):
        to._buffer.note_written(addresses[0], size)
    stream._copy(addresses[0], addresses[1], size, way)
    if must_keep:
        stream._keep_until_done((to, source))
    if (watch := _core.current_watch()) and size and stream.device.kind == "cpu":
        for end in (source, to):
            if not isinstance(end, np.ndarray):
                watch.note_copy(stream, end, end is to)


def finish(stream: Stream) -> None:
    stream._synchronize()
    _core.release_finished()


def move(to: OnDevice, source: OnDevice, stream: Stream) -> None:
    """Between arrays of one device, shape and dtype, which may overlap."""
    if to._memory.nbytes == 0:
        return
    (first, size), (other_first, other_size) = (_memory.byte_range(a._memory) for a in (to, source))
    if first < other_first + other_size and other_first < first + size:
        aside = to._empty(to._memory, stream)
        move(aside, source, stream)
        source = aside
    if _are_alike(to._memory, source._memory):
        _transfer(to, source, _core.Direction.within_device, stream)
    else:
        _copy_by_kernel(to, source, stream)


def upload(to: OnDevice, source: Array, stream: Stream) -> None:
    """From a host array of the same dtype, which is broadcast."""
    shape = to._memory.shape
    np.broadcast_to(source, shape)
    if source.shape == shape and _is_dense(to._memory):
        dense = np.asarray(source, order=_memory.order_of(to._memory))
        return _transfer(to, dense, _core.Direction.to_device, stream)
    aside = to._empty(source, stream)
    upload(aside, source, stream)
    move(to, aside._sharing(np.broadcast_to(aside._memory, shape, subok=True)), stream)


def download(to: Array, source: OnDevice, stream: Stream) -> None:
    """To a host array of the same shape and dtype. If that is not dense, this waits."""
    if _are_alike(to, source._memory):
        return _transfer(to, source, _core.Direction.to_host, stream)
    if _is_dense(to):
        aside = source._empty(to, stream)
        move(aside, source, stream)
        return download(to, aside, stream)
    dense = np.empty(to.shape, to.dtype, _memory.order_of(source._memory))
    download(dense, source, stream)
    finish(stream)
    np.copyto(to, dense)
