"""Element `i` of JAX's random arrays, as device functions.

A key is anything with two uint32 at [0] and [1]. `legacy_size` is None in JAX's partitionable mode.
In its legacy mode it is the size of the whole array, on which every element then depends.
"""

import math
from typing import Any

import numpy as np

from . import _intrinsics
from ._kernel import Decorator

_device_function = Decorator(numba_rules=False)(device=True)
_ws: Any = _intrinsics.namespace()
_MAX_WORDS = np.int64(2**32 - 1)


@_device_function
def _block(key: Any, first: Any, second: Any) -> Any:
    return _ws.threefry2x32(key[0], key[1], first, second)


@_device_function
def _block_at(key: Any, i: Any) -> Any:
    return _block(key, np.uint64(i) >> 32, i)


@_device_function
def _short_stream_word(key: Any, at: Any, count: Any) -> Any:
    half = (count + 1) // 2
    first = at if at < half else at - half
    words = _block(key, first, first + half if first + half < count else 0)
    return words[0] if at < half else words[1]


@_device_function
def _stream_word(key: Any, at: Any, count: Any) -> Any:
    """Word `at` of a legacy stream of `count`. A very long one is joined from several keys'."""
    own = (np.uint32(key[0]), np.uint32(key[1]))
    at, count = np.int64(at), np.int64(count)
    if count >= _MAX_WORDS:
        part, last = at // _MAX_WORDS, count // _MAX_WORDS
        high = _short_stream_word(key, 2 * part, 2 * last + 2)
        own = (high, _short_stream_word(key, 2 * part + 1, 2 * last + 2))
        at, count = at % _MAX_WORDS, _MAX_WORDS if part < last else count % _MAX_WORDS
    return _short_stream_word(own, at, count)


@_device_function
def _width(dtype: Any) -> Any:
    if dtype in (np.int8, np.uint8):
        return 8
    if dtype in (np.int16, np.uint16):
        return 16
    return 64 if dtype in (np.int64, np.uint64) else 32


@_device_function
def split_at(key: Any, i: Any, legacy_size: Any = None) -> Any:
    """`split(key, n)[i]`, as a tuple. With no `legacy_size`, that is also `fold_in(key, i)`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.uniform_at(ws.random.split_at(key, i), 0)

        draw[10, 100](ws.random.key(42), y)
    """
    if legacy_size is None:
        return _block_at(key, i)
    at, count = 2 * np.int64(i), 2 * np.int64(legacy_size)
    return _short_stream_word(key, at, count), _short_stream_word(key, at + 1, count)


@_device_function
def bits_at(key: Any, i: Any, dtype: Any = np.uint32, legacy_size: Any = None) -> Any:
    """`bits(key, n, dtype)[i]`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.bits_at(key, i) % 6

        draw[10, 100](ws.random.key(42), y)
    """
    if legacy_size is None:
        high, low = _block_at(key, i)
        return np.uint64(high) << 32 | low if dtype == np.uint64 else dtype(high ^ low)
    at, size = np.int64(i), np.int64(legacy_size)
    if dtype == np.uint64:
        high, low = _stream_word(key, at, 2 * size), _stream_word(key, size + at, 2 * size)
        return np.uint64(high) << 32 | low
    pieces = 32 // _width(dtype)
    word = _stream_word(key, at // pieces, (size + pieces - 1) // pieces)
    return dtype(word >> np.uint32(at % pieces * _width(dtype)))


@_device_function
def _stored_digits(dtype: Any) -> Any:
    if dtype == np.float64:
        return 52
    return 23 if dtype == np.float32 else 10 if dtype == np.float16 else 7


@_device_function
def _unit_at(key: Any, i: Any, dtype: Any, legacy_size: Any) -> Any:
    """In [0, 1), from as many random bits as the dtype stores."""
    if dtype == np.float64:
        return np.float64(bits_at(key, i, np.uint64, legacy_size) >> 12) * 2.0**-52
    if dtype == np.float32:
        return np.float32(np.int32(bits_at(key, i, np.uint32, legacy_size) >> 9)) * 2.0**-23
    if dtype == np.float16:
        return dtype(np.float32(bits_at(key, i, np.uint16, legacy_size) >> 6) * 2.0**-10)
    return dtype(np.float32(bits_at(key, i, np.uint8, legacy_size) >> 1) * 2.0**-7)


@_device_function
def uniform_at(
    key: Any,
    i: Any,
    dtype: Any = np.float32,
    minval: Any = 0,
    maxval: Any = 1,
    legacy_size: Any = None,
) -> Any:
    """`uniform(key, n, dtype, minval, maxval)[i]`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.uniform_at(key, i, np.float32, -1, 1)

        draw[10, 100](ws.random.key(42), y)
    """
    low, high = dtype(minval), dtype(maxval)
    return max(low, _unit_at(key, i, dtype, legacy_size) * (high - low) + low)


@_device_function
def _real_normal_at(key: Any, i: Any, dtype: Any, legacy_size: Any) -> Any:
    low = math.nextafter(dtype(-1), dtype(0))
    return dtype(math.sqrt(2)) * _ws.libdevice.erfinv(
        uniform_at(key, i, dtype, low, 1, legacy_size)
    )


@_device_function
def _halves(key: Any, legacy_size: Any) -> Any:
    count = None if legacy_size is None else 2
    return split_at(key, 0, count), split_at(key, 1, count)


@_device_function
def normal_at(key: Any, i: Any, dtype: Any = np.float32, legacy_size: Any = None) -> Any:
    """`normal(key, n, dtype)[i]`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.normal_at(key, i)

        draw[10, 100](ws.random.key(42), y)
    """
    if dtype not in (np.complex64, np.complex128):
        return _real_normal_at(key, i, dtype, legacy_size)
    part = np.float32 if dtype == np.complex64 else np.float64
    first, second = _halves(key, legacy_size)
    real = _real_normal_at(first, i, part, legacy_size) / math.sqrt(2)
    return complex(real, _real_normal_at(second, i, part, legacy_size) / math.sqrt(2))


@_device_function
def bernoulli_at(
    key: Any, i: Any, p: Any = 0.5, dtype: Any = np.float32, legacy_size: Any = None
) -> Any:
    """`bernoulli(key, dtype(p), n)[i]`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.bernoulli_at(key, i, 0.9)

        draw[10, 100](ws.random.key(42), y)
    """
    return _unit_at(key, i, dtype, legacy_size) < dtype(p)


@_device_function
def precise_bernoulli_at(key: Any, i: Any, p: Any, dtype: Any, size: Any, legacy_size: Any) -> Any:
    """`bernoulli(key, dtype(p), size, mode="high")[i]`."""
    both = None if legacy_size is None else 2 * legacy_size
    fine = math.ldexp(_unit_at(key, size + i, dtype, both), -_stored_digits(dtype))
    return fine < dtype(p) - _unit_at(key, i, dtype, both)


@_device_function
def integer_at(key: Any, i: Any, low: Any, span: Any, dtype: Any, legacy_size: Any) -> Any:
    """One of the `span` integers from `low` on. Both are unsigned words; a span of 0 is all."""
    word = np.uint64 if dtype in (np.int64, np.uint64) else np.uint32
    first, second = _halves(key, legacy_size)
    high_bits, low_bits = (
        bits_at(first, i, word, legacy_size),
        bits_at(second, i, word, legacy_size),
    )
    span = word(span)
    root = (word(1) << word(_width(word) // 2)) % span
    offset = (high_bits % span * (root * root % span) + low_bits % span) % span
    return dtype(word(low) + (low_bits if span == 0 else offset))


@_device_function
def randint_at(
    key: Any, i: Any, minval: Any, maxval: Any, dtype: Any = np.int32, legacy_size: Any = None
) -> Any:
    """`randint(key, n, minval, maxval, dtype)[i]`.

    Example:
        @ws.jit
        def draw(key, out):
            i = ws.grid(1)
            out[i] = ws.random.randint_at(key, i, 1, 7)

        draw[10, 100](ws.random.key(42), y)
    """
    # Comparisons of integers are exact, whatever their types.
    ones = dtype(-1)
    most = ones if ones > 0 else dtype(np.uint64(2**64 - 1) >> np.uint64(65 - _width(dtype)))
    least = ~most
    low = least if minval < least else most if minval > most else dtype(minval)
    top = np.uint64(most) + 1 if maxval > most else np.uint64(maxval)
    span = top - np.uint64(low) if maxval > low else np.uint64(1)
    return integer_at(key, i, np.uint64(low), span, dtype, legacy_size)
