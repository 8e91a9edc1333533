"""Device functions, and the names that a kernel captures."""

import enum
import math
import types

import numpy as np
import pytest

import warpsmith as ws
from support import define

SCALE = 3
SHAPE = (2, (3, 4.5))
settings = types.SimpleNamespace(offset=10, dtype=np.dtype("int16"))


class Colour(enum.IntEnum):
    RED = 7


def test_globals_closures_and_attributes_are_constants(jit):
    local = 100

    @jit
    def kernel(out):
        scratch = ws.local.array(SCALE * 2 + len(SHAPE), settings.dtype)
        out[0] = SCALE + local + settings.offset + Colour.RED + scratch.size
        out[1] = SHAPE[1][1] * math.pi
        out[2] = np.inf

    out = np.zeros(3)
    kernel[1, 1](out)
    assert out.tolist() == [128, 4.5 * math.pi, math.inf]


def test_captured_names_freeze_at_the_first_launch(jit):
    @jit
    def kernel(out):
        out[0] = value

    out = np.zeros(1)
    value = 1
    kernel[1, 1](out)
    value = 2
    kernel[1, 2](out)
    assert out[0] == 1


def test_intrinsics_can_be_renamed(jit):
    from math import sqrt as root

    from warpsmith.cuda import threadIdx

    @jit
    def kernel(out):
        position, to_float = threadIdx, np.float32
        out[position.x] = root(to_float(position.x))

    out = np.zeros(5, np.float32)
    kernel[1, 5](out)
    np.testing.assert_array_equal(out, np.sqrt(np.arange(5, dtype=np.float32)))


def test_device_functions_are_typed_for_each_call(jit):
    @jit(device=True)
    def divide(a, b):
        return a // b, a % b

    @jit(device=True)
    def put(array, index, value):
        if value == 0:
            return
        array[index] = value

    @jit
    def kernel(whole, real):
        i = ws.grid(1)
        quotient, rest = divide(i, 3)
        put(whole, i, quotient * 10 + rest)
        put(value=divide(b=0.75, a=real[i])[1], index=i, array=real)

    i = np.arange(40)
    whole, real = np.full(40, -1), i / 2
    kernel[1, 40](whole, real)
    np.testing.assert_array_equal(whole, np.where(i == 0, -1, i // 3 * 10 + i % 3))
    np.testing.assert_array_equal(real, np.where(i % 3 == 0, i / 2, i / 2 % 0.75))


def test_each_call_has_its_own_local_array(jit):
    @jit(device=True)
    def boxed(value):
        box = ws.local.array(1, np.int64)
        box[0] = value
        return box

    @jit
    def kernel(out):
        i = ws.grid(1)
        first, second = boxed(i), boxed(100)
        out[i] = first[0] + second[0]

    out = np.zeros(40, np.int64)
    kernel[1, 40](out)
    np.testing.assert_array_equal(out, np.arange(100, 140))


def test_tuple_arguments(jit):
    @jit
    def kernel(arrays, options):
        out, source = arrays
        scale, (shift, nothing) = options
        if nothing is None:
            out[ws.grid(1)] = source[ws.grid(1)] * scale + shift

    out = np.zeros(8, np.float32)
    kernel[1, 8]((out, np.arange(8, dtype=np.int16)), (0.5, (1, None)))
    np.testing.assert_array_equal(out, np.arange(8) / 2 + 1)


def test_default_arguments(jit):
    @jit
    def line(x, slope=2, offset=(0.5, None)):
        return slope * x + offset[0]

    @jit
    def kernel(out, x=3):
        out[0], out[1], out[2] = line(x), line(x, offset=(1,)), line(slope=0, x=x)

    out = np.zeros(3)
    kernel[1, 1](out)
    assert out.tolist() == [6.5, 7, 0.5]
    with pytest.raises(ws.CompileError, match=r"(?s)needs the argument 'x'.*line 2"):
        jit(define("def kernel():\n    line(slope=1)", line=line))[1, 1]()
