"""Bit counting, `selp`, `fma` and `round`."""

import numpy as np
import pytest

import warpsmith as ws
from support import FLOATS, INTEGERS, edge_values, elementwise


@pytest.mark.parametrize("dtype", INTEGERS)
def test_bits(jit, dtype):
    a = edge_values(dtype)
    width = 8 * a.itemsize

    def digits(bits):
        return [f"{value % 2**bits:0{bits}b}" for value in a.tolist()]

    def run(name):
        return elementwise(jit, f"ws.{name}(a)", np.uint64, a).tolist()

    assert run("popc") == [text.count("1") for text in digits(width)]
    assert run("clz") == [width - len(text.lstrip("0")) for text in digits(width)]
    assert run("ffs") == [text[::-1].find("1") + 1 for text in digits(width)]
    assert run("brev") == [int(text[::-1], 2) for text in digits(max(width, 32))]


def test_selp(jit):
    a, b = np.int32([0, 2, -1]), np.float32([1.5, 2.5, 3.5])
    assert elementwise(jit, "ws.selp(a, b, -b)", np.float32, a, b).tolist() == [-1.5, 2.5, 3.5]


@pytest.mark.parametrize(("dtype", "half_digits"), [("float32", 12), ("float64", 27)])
def test_fma_rounds_once_even_with_fusing_off(jit, dtype, half_digits):
    a = np.array([1 + 2.0**-half_digits], dtype)
    result = elementwise(jit, "ws.fma(a, a, b)", dtype, a, -a * a, fuse=False)
    assert result[0] == 2.0 ** (-2 * half_digits)


@pytest.mark.parametrize("dtype", FLOATS)
def test_round_ties_to_even(jit, dtype):
    a = np.array([0.5, 1.5, 2.5, -0.5, -3.5, 2.4, 1e30, np.nan], dtype)
    if jit is ws.jit:
        np.testing.assert_array_equal(elementwise(jit, "round(a)", dtype, a), np.rint(a))
    else:
        expected = [0, 2, 2, 0, -4, 2, 2**63 - 1, -(2**63)]
        assert elementwise(jit, "round(a)", np.int64, a).tolist() == expected


@pytest.mark.parametrize("dtype", FLOATS)
def test_round_to_digits(jit, dtype):
    rng = np.random.default_rng(0)
    a, digits = rng.normal(0, 1000, 500).astype(dtype), rng.integers(-4, 8, 500)
    expected = [np.round(np.float64(x), n) for x, n in zip(a, digits, strict=True)]
    np.testing.assert_array_equal(
        elementwise(jit, "round(a, b)", dtype, a, digits), np.array(expected, dtype)
    )

    a = np.array([np.inf, np.nan, 1e30, 1.5, 123, 1.26e-25, -np.inf], dtype)
    digits = np.array([2, 2, 300, 2**62, -(2**63), 26, -400])
    expected = np.array([np.inf, np.nan, 1e30, 1.5, 0, 1.3e-25, -np.inf], dtype)
    np.testing.assert_allclose(
        elementwise(jit, "round(a, b)", dtype, a, digits), expected, rtol=1e-15
    )


def test_round_leaves_large_integers_whole(jit):
    assert elementwise(jit, "round(a)", np.int64, np.int64([2**62 + 1]))[0] == 2**62 + 1


@pytest.mark.parametrize("dtype", FLOATS)
def test_angles_and_cube_roots(jit, dtype):
    a = np.array([-27, 0, 0.125, 180], dtype)
    for name, factor in (("radians", np.pi / 180), ("degrees", 180 / np.pi)):
        np.testing.assert_array_equal(elementwise(jit, f"math.{name}(a)", dtype, a), a * factor)
    np.testing.assert_allclose(
        elementwise(jit, "ws.cbrt(a)", dtype, a), np.cbrt(a), rtol=np.finfo(dtype).eps
    )
