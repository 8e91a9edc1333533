"""The names of `cupyx.jit`. Kernels are typed and launched as under `ws.jit`."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any

from .._kernels import _intrinsics
from .._kernels._adapting import in_callers_rules as _device
from .._kernels._kernel import Kernel
from . import _groups as cg

_ws = _intrinsics.namespace()

threadIdx, blockIdx, blockDim, gridDim = _ws.threadIdx, _ws.blockIdx, _ws.blockDim, _ws.gridDim
grid, gridsize, warpsize, syncthreads, cub = (
    _ws.grid,
    _ws.gridsize,
    _ws.warpsize,
    _ws.syncthreads,
    _ws.cub,
)
shared_memory = _intrinsics.CUPY_NAMES["shared_memory"]


class RawKernel(Kernel):
    """Launch it as `kernel(grid, block, args)`, or as `kernel[grid, block](*args)`."""

    def __call__(  # type: ignore[override]
        self,
        grid: Any,
        block: Any,
        args: Sequence[object],
        shared_mem: int = 0,
        stream: object = None,
    ) -> None:
        self[grid, block, stream or 0, shared_mem or 0](*args)


def rawkernel(
    *, mode: str = "cuda", device: bool = False
) -> Callable[[Callable[..., Any]], RawKernel]:
    """Makes a kernel, or a device function. With `mode="numpy"`, it is as under `cuda.jit`.

    Example:
        from warpsmith.cupyx import jit

        @jit.rawkernel()
        def total(x, out):
            value = x[jit.grid(1)]
            for delta in (16, 8, 4, 2, 1):
                value += jit.shfl_down_sync(0xFFFFFFFF, value, delta)
            if jit.laneid() == 0:
                jit.atomic_add(out, 0, value)

        total((3,), (320,), (x, y))
    """
    if mode not in ("cuda", "numpy"):
        raise ValueError(f"mode must be 'cuda' or 'numpy', not {mode!r}")
    return lambda function: RawKernel(function, mode == "numpy", {"device": device})


@_device
def range(*args: Any, unroll: Any = None) -> Any:
    """Python's `range`. The compiler decides by itself what to unroll."""
    return builtins.range(*args)


@_device
def laneid() -> Any:
    """The thread's position in its warp, as in `if jit.laneid() == 0:`."""
    return _ws.laneid


@_device
def syncwarp(*, mask: Any = 0xFFFFFFFF) -> None:
    """Waits for the lanes of `mask`, as in `jit.syncwarp()`."""
    _ws.syncwarp(mask)


def _atomic(update: Any) -> Kernel:
    def atomic(array: Any, index: Any, value: Any) -> Any:
        return update(array, index, value)

    name = update.__name__
    atomic.__doc__ = f"`ws.{name}`, as in `jit.{name.replace('.', '_').rstrip('_')}(counts, i, 1)`."
    return _device(atomic)


atomic_add, atomic_sub, atomic_exch = map(
    _atomic, (_ws.atomic.add, _ws.atomic.sub, _ws.atomic.exch)
)
atomic_min, atomic_max = map(_atomic, (_ws.atomic.min, _ws.atomic.max))
atomic_inc, atomic_dec = map(_atomic, (_ws.atomic.inc, _ws.atomic.dec))
atomic_and, atomic_or, atomic_xor = map(_atomic, (_ws.atomic.and_, _ws.atomic.or_, _ws.atomic.xor))


@_device
def atomic_cas(array: Any, index: Any, value: Any, alt_value: Any) -> Any:
    """Stores `alt_value` if the element is `value`, as in `jit.atomic_cas(lock, 0, 0, 1)`."""
    return _ws.atomic.cas(array, index, value, alt_value)


def _shuffle(whole_warp: Any, source_of: Callable[[Any, Any, Any], Any]) -> Kernel:
    """With a `width`, the warp is cut into segments of that many lanes."""
    source_of = _device(source_of)

    def shuffle(mask: Any, var: Any, val_or_delta: Any, *, width: Any = None) -> Any:
        if width is None:
            return whole_warp(mask, var, val_or_delta)
        first = _ws.laneid & -width
        source = source_of(first, val_or_delta, width)
        return _ws.shfl_sync(mask, var, source if 0 <= source < first + width else _ws.laneid)

    name = whole_warp.__name__
    shuffle.__doc__ = f"`ws.{name}` in segments, as in `jit.{name}(0xFFFFFFFF, x, 1, width=8)`."
    return _device(shuffle)


def _lane_in_segment(first: Any, lane: Any, width: Any) -> Any:
    return first + (lane & (width - 1))


def _lane_below(first: Any, delta: Any, width: Any) -> Any:
    return _ws.laneid - delta if _ws.laneid - delta >= first else -1


def _lane_above(first: Any, delta: Any, width: Any) -> Any:
    return _ws.laneid + delta


def _lane_across(first: Any, bits: Any, width: Any) -> Any:
    return _ws.laneid ^ bits


shfl_sync = _shuffle(_ws.shfl_sync, _lane_in_segment)
shfl_up_sync = _shuffle(_ws.shfl_up_sync, _lane_below)
shfl_down_sync = _shuffle(_ws.shfl_down_sync, _lane_above)
shfl_xor_sync = _shuffle(_ws.shfl_xor_sync, _lane_across)


class _Thrust:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def refused(*args: object) -> None:
            raise NotImplementedError(refused.__doc__)

        refused.__name__, refused.__doc__ = (
            f"thrust.{name}",
            "Warpsmith has no Thrust. Write a loop, or use sort(), np.searchsorted or cub.",
        )
        vars(refused)["_is_refused"] = True
        return refused


thrust = _Thrust()

__all__ = [
    "RawKernel",
    "atomic_add",
    "atomic_and",
    "atomic_cas",
    "atomic_dec",
    "atomic_exch",
    "atomic_inc",
    "atomic_max",
    "atomic_min",
    "atomic_or",
    "atomic_sub",
    "atomic_xor",
    "blockDim",
    "blockIdx",
    "cg",
    "cub",
    "grid",
    "gridDim",
    "gridsize",
    "laneid",
    "range",
    "rawkernel",
    "shared_memory",
    "shfl_down_sync",
    "shfl_sync",
    "shfl_up_sync",
    "shfl_xor_sync",
    "syncthreads",
    "syncwarp",
    "threadIdx",
    "thrust",
    "warpsize",
]
