"""How the two dialects type kernels. The rule tables themselves are tested in tests/cpp."""

import numpy as np
import pytest

import warpsmith as ws
from support import elementwise
from warpsmith import cuda

TENTH = np.float32(0.1)


def test_python_floats_are_weak_only_in_ws_jit(jit):
    def scale(out, x, factor):
        out[0] = x[0] * factor == np.float32(x[0] * factor)
        out[1] = x[0] * 0.3 == np.float32(x[0] * 0.3)

    out = np.zeros(2, bool)
    jit(scale)[1, 1](out, np.float32([0.1]), 0.3)
    assert out.tolist() == [jit is ws.jit] * 2


def test_a_python_float_keeps_its_digits_beside_float64(jit):
    @jit
    def kernel(out, given):
        local = 0.1
        if out.size > 1:
            local = local / 3
        out[0], out[1], out[2] = given, local, 1 / out.size

    out = np.zeros(3)
    kernel[1, 1](out, 0.1)
    assert out.tolist() == [0.1, 0.1 / 3, 1 / 3]


def test_a_literal_keeps_its_digits_beside_a_float64_cast(jit):
    assert elementwise(jit, "np.float64(a) * 0.1 == np.float64(0.1)", bool, np.float32([1]))[0]


def test_an_accumulator_takes_the_dialects_type(jit):
    @jit
    def kernel(out, x):
        total = 0.0
        for i in range(x.size):
            total += x[i]
        out[0] = total

    x, out = np.float32([2**24, 1, 1]), np.zeros(1, np.float32)
    kernel[1, 1](out, x)
    assert out[0] == (2**24 if jit is ws.jit else 2**24 + 2)


def test_narrow_integers_wrap_only_in_ws_jit(jit):
    a = np.int32([2**31 - 1])
    assert elementwise(jit, "a + 1", np.int64, a)[0] == (-(2**31) if jit is ws.jit else 2**31)


def test_weak_ints_and_positions_are_64_bits(jit):
    @jit
    def kernel(out, n, small):
        out[0] = n * n
        out[1] = (ws.blockDim.x + small[0]) * 2**40
        out[2] = out.size * small[0]

    out = np.zeros(3, np.int64)
    kernel[1, 1](out, 2**31 - 1, np.int8([127]))
    assert out.tolist() == [(2**31 - 1) ** 2, 128 * 2**40, 381]


def test_64_bit_arrays_keep_their_width(jit):
    big = np.int64([2**40])
    assert elementwise(jit, "a + b", np.int64, big, np.int32([1]))[0] == 2**40 + 1
    assert elementwise(jit, "a / 3", np.float64, big)[0] == 2**40 / 3


def test_types_unify_over_branches_and_loops(jit):
    @jit
    def kernel(out):
        i = ws.grid(1)
        x = 1
        if i % 2:
            x = 2.5
        a = b = c = 0
        for _ in range(i):
            a, b, c = b, c, c + 0.25
        out[i] = x + a

    out = np.zeros(8, np.float32)
    kernel[1, 8](out)
    assert out.tolist() == [(2.5 if i % 2 else 1) + max(i - 2, 0) / 4 for i in range(8)]


def test_a_variable_may_change_type_where_paths_do_not_meet(jit):
    @jit
    def kernel(out):
        x = (1, 2)
        x = x[1]
        if out.size > 0:
            unused = out
        else:
            unused = 1.0  # noqa: F841
        out[0] = x

    out = np.zeros(1)
    kernel[1, 1](out)
    assert out[0] == 2


def test_a_device_function_keeps_the_rules_of_its_own_decorator(device):
    def double(x):
        return x + x

    wrapping, widening = ws.jit(device=True)(double), cuda.jit(device=True)(double)

    def kernel(out, x):
        out[0], out[1] = wrapping(x[0]), widening(x[0])

    for jit in (ws.jit, cuda.jit):
        out = np.zeros(2, np.int64)
        jit(kernel)[1, 1](out, np.int8([100]))
        assert out.tolist() == [-56, 200]


@pytest.mark.parametrize(
    "value",
    [
        True,
        -5,
        2.5,
        np.bool_(True),
        np.int8(-3),
        np.uint16(65535),
        np.uint64(2**63),
        TENTH,
        np.float64(0.1),
    ],
    ids=repr,
)
def test_scalar_arguments_and_constants(jit, value):
    @jit
    def kernel(out, given):
        out[0], out[1] = given, value

    out = np.zeros(2, np.asarray(value).dtype)
    kernel[1, 1](out, value)
    np.testing.assert_array_equal(out, [value, value])


def test_python_int_arguments_are_range_checked(device):
    def kernel(out, n):
        out[0] = n

    out = np.zeros(1, np.uint64)
    with pytest.raises(OverflowError, match=r"'n' .* does not fit in int32; pass np.int64"):
        ws.jit(kernel)[1, 1](out, 2**31)
    with pytest.raises(OverflowError, match=r"'n' .* does not fit in 64 bits"):
        cuda.jit(kernel)[1, 1](out, 2**64)
    cuda.jit(kernel)[1, 1](out, 2**64 - 1)
    assert out[0] == 2**64 - 1
