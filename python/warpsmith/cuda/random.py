"""The xoroshiro128+ generator of Blackman and Vigna, with the streams that `numba.cuda` gives.

For numbers that need no array of states, see `warpsmith.random`.
"""

import math
from typing import Any

import numpy as np

from .._kernels._adapting import device_function
from .._kernels._kernel import Kernel
from .._runtime import _allocation, _devices
from .._runtime._device_array import DeviceArray

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)

_JUMP = (np.uint64(0xBEAC0467EBA5FACB), np.uint64(0xD86B048B86AA9922))


@device_function
def _rotated(word: Any, count: Any) -> Any:
    return word << np.uint64(count) | word >> np.uint64(64 - count)


@device_function
def _step(first: Any, second: Any) -> Any:
    mixed = first ^ second
    return _rotated(first, 55) ^ mixed ^ mixed << np.uint64(14), _rotated(mixed, 36)


@device_function
def _jumped(first: Any, second: Any) -> Any:
    new_first = new_second = np.uint64(0)
    for word in _JUMP:
        for bit in range(64):
            is_set = np.uint64(0) - (word >> np.uint64(bit) & np.uint64(1))
            new_first, new_second = new_first ^ first & is_set, new_second ^ second & is_set
            first, second = _step(first, second)
    return new_first, new_second


@device_function
def init_xoroshiro128p_state(states: Any, index: Any, seed: Any) -> None:
    """Both words become SplitMix64 of the seed.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            cuda.random.init_xoroshiro128p_state(states, i, 7 + i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    word = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    states[index].s0 = states[index].s1 = word ^ word >> np.uint64(31)


@device_function
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """The next uint64.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            out[i] = cuda.random.xoroshiro128p_next(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    first, second = states[index].s0, states[index].s1
    states[index] = _step(first, second)
    return first + second


@device_function
def xoroshiro128p_jump(states: Any, index: Any) -> None:
    """Skip 2**64 numbers.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            cuda.random.xoroshiro128p_jump(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    states[index] = _jumped(states[index].s0, states[index].s1)


@device_function
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """From 0 up to 1.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            out[i] = cuda.random.xoroshiro128p_uniform_float64(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    return np.float64(xoroshiro128p_next(states, index) >> np.uint64(11)) * 2.0**-53


@device_function
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """The float64 one, rounded; so it can be 1.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            out[i] = cuda.random.xoroshiro128p_uniform_float32(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    return np.float32(xoroshiro128p_uniform_float64(states, index))


@device_function
def _box_muller(states: Any, index: Any, dtype: Any) -> Any:
    # As in Numba, both widths start from float32.
    radial, angular = (
        xoroshiro128p_uniform_float32(states, index),
        xoroshiro128p_uniform_float32(states, index),
    )
    return math.sqrt(dtype(-2) * math.log(radial)) * math.cos(dtype(2 * math.pi) * angular)


@device_function
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """Of mean 0 and variance 1. It takes two numbers of the stream.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            out[i] = cuda.random.xoroshiro128p_normal_float32(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    return _box_muller(states, index, np.float32)


@device_function
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """Of mean 0 and variance 1. It takes two numbers of the stream.

    Example:
        @cuda.jit
        def draw(states, out):
            i = cuda.grid(1)
            out[i] = cuda.random.xoroshiro128p_normal_float64(states, i)

        draw[1, 32](cuda.random.create_xoroshiro128p_states(32, seed=1), y)
    """
    return _box_muller(states, index, np.float64)


def _seed_states(states: Any, seed: Any, skipped: Any) -> None:
    init_xoroshiro128p_state(states, 0, seed)
    for _ in range(skipped):
        xoroshiro128p_jump(states, 0)
    for index in range(1, states.size):
        states[index] = _jumped(states[index - 1].s0, states[index - 1].s1)


_seed = Kernel(_seed_states, True, {})


def init_xoroshiro128p_states(
    states: DeviceArray, seed: int, subsequence_start: int = 0, stream: object = 0
) -> None:
    """Set the states 2**64 numbers apart, leaving out the first `subsequence_start` of them.

    Example:
        states = cuda.device_array(32, cuda.random.xoroshiro128p_dtype)
        cuda.random.init_xoroshiro128p_states(states, seed=1)
    """
    host = np.empty(states.shape, xoroshiro128p_dtype)
    if host.size:
        with _devices.device("cpu"):
            _seed[1, 1](host.reshape(-1), np.uint64(int(seed) % 2**64), subsequence_start)
        states.copy_to_device(host, stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: object = 0
) -> DeviceArray:
    """A device array of `n` states, one for each thread.

    Example:
        states = cuda.random.create_xoroshiro128p_states(32, seed=1)
    """
    states = _allocation.device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
