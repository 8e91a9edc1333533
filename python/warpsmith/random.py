"""JAX's Threefry random numbers, bit for bit.

The samplers give NumPy arrays; device arrays with `device=`; and Dask arrays with `chunks=`. The
functions that end in `_at` are for kernels, where each gives one element of the same array.
"""

import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._config import config
from ._kernels import _avals, _intrinsics, _samplers
from ._kernels._kernel import Decorator, Kernel
from ._kernels._samplers import bernoulli_at, bits_at, normal_at, randint_at, split_at, uniform_at
from ._runtime import _allocation, _devices, _filling, _streams
from ._runtime._devices import Device
from ._runtime._memory import Array, Shape

__all__ = [
    "bernoulli",
    "bernoulli_at",
    "bits",
    "bits_at",
    "fold_in",
    "key",
    "normal",
    "normal_at",
    "randint",
    "randint_at",
    "split",
    "split_at",
    "threefry2x32",
    "uniform",
    "uniform_at",
]

Place = Device | str | None

_jit = Decorator(numba_rules=False)
_ws: Any = _intrinsics.namespace()
_UNUSED = np.zeros((), bool)
_FLOATS = ("float16", "bfloat16", "float32", "float64")
_UNSIGNED = ("uint8", "uint16", "uint32", "uint64")


@_jit
def _threefry_kernel(k0: Any, k1: Any, c0: Any, c1: Any, first: Any, second: Any) -> None:
    i = _ws.grid(1)
    if i < first.size:
        first[i], second[i] = _ws.threefry2x32(k0[i], k1[i], c0[i], c1[i])


def _words(value: ArrayLike, role: str) -> Array:
    """As uint32. A Python int must fit; an array of integers wraps."""
    if np.ma.isMaskedArray(value):
        raise ValueError(f"{role} is a masked array; pass .filled() instead")
    if isinstance(value, int):
        return np.array(value, np.uint32)
    array = np.asarray(value)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{role} must be made of integers, not {array.dtype}")
    return array.astype(np.uint32, copy=False)


def threefry2x32(
    k0: ArrayLike, k1: ArrayLike, c0: ArrayLike, c1: ArrayLike, *, device: Place = None
) -> tuple[Any, Any]:
    """The two words that Threefry makes of a key and a counter, over arrays that broadcast.

    A kernel can call it too, on four integers.

    Example:
        high, low = ws.random.threefry2x32(1, 2, 0, np.arange(4))
    """
    given = [_words(value, "a key or a counter") for value in (k0, k1, c0, c1)]
    shape = np.broadcast_shapes(*(array.shape for array in given))
    place = _devices.device(device or "cpu")
    # Reshaping copies only what is broadcast along some axes and not others.
    flat: list[Any] = [np.broadcast_to(array, shape).reshape(-1) for array in given]
    if place.kind != "cpu":
        flat = [_allocation.to_device(array, device=place) for array in flat]
    first, second = (
        _allocation.device_array(shape, np.uint32, device=place)
        if device
        else np.empty(shape, np.uint32)
        for _ in range(2)
    )
    launch = _threefry_kernel.forall(first.size, stream=_streams.as_stream(0, place))
    launch(*flat, first.reshape(-1), second.reshape(-1))
    return first, second


next(entry for entry in _core.builtin_table() if entry.name == "threefry2x32").represent_by(
    threefry2x32
)


def key(seed: Any) -> Array:
    """The key of an integer, as two uint32. Unless `enable_x64` is on, only 32 bits count.

    Example:
        key = ws.random.key(42)
    """
    if isinstance(seed, int) and not -(2**63) <= seed < 2**63:
        raise OverflowError(f"the seed {seed} does not fit in int64")
    array = np.asarray(seed)
    if array.ndim or array.dtype.kind not in "iu":
        raise TypeError(f"a seed must be one integer, not {array.dtype} of shape {array.shape}")
    bits = 64 if config.enable_x64 and array.itemsize == 8 else 32
    return np.array(divmod(int(array) % 2**bits, 2**32), np.uint32)


def _key_words(given: object) -> tuple[np.uint32, ...]:
    words = np.asanyarray(_core.unwrap_jax_key(given))
    if np.ma.isMaskedArray(words) or words.dtype != np.uint32 or words.shape[-1:] != (2,):
        raise TypeError(
            f"a key is two uint32, as from key(), not {words.dtype} of shape {words.shape}"
        )
    if words.ndim > 1:
        raise ValueError(f"this takes one key, not an array of {words.shape[:-1]} of them")
    return tuple(words)


def _dtype(given: DTypeLike | None, default: type, allowed: Sequence[str]) -> np.dtype[Any]:
    dtype: np.dtype[Any] = _avals.result_type(np.dtype(default if given is None else given))
    if dtype.name not in allowed:
        raise ValueError(f"the dtype must be one of {', '.join(allowed)}, not {dtype}")
    return dtype


def _shape(given: Shape) -> tuple[int, ...]:
    shape = tuple(map(operator.index, given if isinstance(given, Sequence) else [given]))
    if min(shape, default=0) < 0:
        raise ValueError(f"the shape {shape} has a negative extent")
    return shape


def _sample(
    sampler: Kernel,
    key: object,
    shape: Shape,
    dtype: np.dtype[Any],
    device: Place,
    chunks: object,
    operands: tuple[Array, Array] = (_UNUSED, _UNUSED),
    working_dtype: np.dtype[Any] | None = None,
) -> Any:
    shape = _shape(shape)
    for operand in operands:
        if np.broadcast_shapes(operand.shape, shape) != shape:
            raise ValueError(f"a parameter of shape {operand.shape} does not broadcast to {shape}")
    is_legacy = not config.threefry_partitionable
    request = _filling.Request(
        sampler, _key_words(key), shape, dtype, operands, is_legacy, working_dtype
    )
    if chunks is None:
        return _filling.fill(request, device)
    return _filling.fill_lazily(request, device, chunks)


def _parameter(value: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    if np.ma.isMaskedArray(value):
        raise ValueError("a parameter is a masked array; pass .filled() instead")
    return np.asarray(value, dtype)


@_jit
def _split(key: Any, i: Any, a: Any, b: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return split_at(key, i // 2, None if legacy_size is None else legacy_size // 2)[i % 2]


def split(key: object, num: Shape = 2, *, device: Place = None) -> Any:
    """`num` new keys, along all axes but the last.

    Example:
        first, second = ws.random.split(ws.random.key(0))
    """
    return _sample(_split, key, (*_shape(num), 2), np.dtype(np.uint32), device, None)


def fold_in(key: object, data: Any) -> Array:
    """A new key, from a key and one integer.

    Example:
        for_step_7 = ws.random.fold_in(ws.random.key(0), 7)
    """
    word = _words(data, "the data")
    if word.ndim:
        raise TypeError(f"the data must be one integer, not an array of shape {word.shape}")
    first, second = _key_words(key)
    return np.array(threefry2x32(first, second, 0, word))


@_jit
def _bits(key: Any, i: Any, a: Any, b: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return bits_at(key, i, dtype, legacy_size)


def bits(
    key: object,
    shape: Shape = (),
    dtype: DTypeLike | None = None,
    *,
    device: Place = None,
    chunks: object = None,
) -> Any:
    """Unsigned integers whose every bit is random.

    Example:
        words = ws.random.bits(ws.random.key(0), (1000,), np.uint32)
    """
    return _sample(_bits, key, shape, _dtype(dtype, np.uint64, _UNSIGNED), device, chunks)


@_jit
def _uniform(key: Any, i: Any, low: Any, high: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return uniform_at(key, i, dtype, low, high, legacy_size)


def uniform(
    key: object,
    shape: Shape = (),
    dtype: DTypeLike | None = None,
    minval: ArrayLike = 0.0,
    maxval: ArrayLike = 1.0,
    *,
    device: Place = None,
    chunks: object = None,
) -> Any:
    """Floats from `minval` up to `maxval`.

    Example:
        shares = ws.random.uniform(ws.random.key(0), (1000,))
    """
    dtype = _dtype(dtype, float, _FLOATS)
    bounds = (_parameter(minval, dtype), _parameter(maxval, dtype))
    return _sample(_uniform, key, shape, dtype, device, chunks, bounds)


@_jit
def _normal(key: Any, i: Any, a: Any, b: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return normal_at(key, i, dtype, legacy_size)


def normal(
    key: object,
    shape: Shape = (),
    dtype: DTypeLike | None = None,
    *,
    device: Place = None,
    chunks: object = None,
) -> Any:
    """Real or complex numbers of mean 0 and variance 1. The last bits may differ from JAX's.

    Example:
        noise = ws.random.normal(ws.random.key(0), (100, 3))
    """
    dtype = _dtype(dtype, float, (*_FLOATS, "complex64", "complex128"))
    return _sample(_normal, key, shape, dtype, device, chunks)


@_jit
def _bernoulli(key: Any, i: Any, p: Any, b: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return bernoulli_at(key, i, p, dtype, legacy_size)


@_jit
def _precise_bernoulli(
    key: Any, i: Any, p: Any, b: Any, dtype: Any, size: Any, legacy_size: Any
) -> Any:
    return _samplers.precise_bernoulli_at(key, i, p, dtype, size, legacy_size)


def bernoulli(
    key: object,
    p: ArrayLike = 0.5,
    shape: Shape | None = None,
    mode: Literal["low", "high"] = "low",
    *,
    device: Place = None,
    chunks: object = None,
) -> Any:
    """Bools that are true with probability `p`. Mode "high" is more exact for a tiny `p`.

    Example:
        keep = ws.random.bernoulli(ws.random.key(0), 0.9, (1000,))
    """
    if mode not in ("low", "high"):
        raise ValueError(f'the mode must be "low" or "high", not {mode!r}')
    chance = _parameter(p)
    dtype = _avals.result_type(chance)
    if dtype.name not in _FLOATS:
        raise TypeError(f"the probability must be a float, not {dtype}")
    sampler = _bernoulli if mode == "low" else _precise_bernoulli
    shape = chance.shape if shape is None else shape
    operands = (chance.astype(dtype), _UNUSED)
    return _sample(sampler, key, shape, np.dtype(bool), device, chunks, operands, dtype)


@_jit
def _randint(key: Any, i: Any, low: Any, high: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    return randint_at(key, i, low, high, dtype, legacy_size)


def randint(
    key: object,
    shape: Shape,
    minval: ArrayLike,
    maxval: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: Place = None,
    chunks: object = None,
) -> Any:
    """Integers from `minval` up to `maxval`. Both are first clamped to what the dtype holds.

    Example:
        dice = ws.random.randint(ws.random.key(0), (10,), 1, 7)
    """
    dtype = _dtype(dtype, int, (*_UNSIGNED, *(name[1:] for name in _UNSIGNED)))
    low, high = _parameter(minval), _parameter(maxval)
    if low.dtype.kind not in "iu" or high.dtype.kind not in "iu":
        error = OverflowError if object in (low.dtype, high.dtype) else TypeError
        raise error("minval and maxval must be integers of at most 64 bits")
    return _sample(_randint, key, shape, dtype, device, chunks, (low, high))
