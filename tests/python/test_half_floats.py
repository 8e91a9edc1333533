"""float16 and bfloat16."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import warpsmith as ws
from support import (
    FULL_MASK,
    HALVES,
    INTEGERS,
    all_pairs,
    assert_identical,
    edge_values,
    elementwise,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    return np.arange(2**16, dtype=np.uint16).view(dtype)


def operand_pairs(dtype):
    drawn = np.random.default_rng(0).choice(every_value(dtype), (2, 4000))
    edges = all_pairs(edge_values(dtype), edge_values(dtype))
    return [np.append(edge, values) for edge, values in zip(edges, drawn, strict=True)]


def nearest(exact, dtype):
    """A Fraction rounded once. NumPy and ml_dtypes would round some numbers twice."""
    info = ml_dtypes.finfo(dtype)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    return float(round(exact / unit) * unit)


def assert_rounded_once(result, exact_values):
    expected = np.array([nearest(exact, result.dtype) for exact in exact_values], result.dtype)
    np.testing.assert_array_equal(result.astype(float), expected.astype(float))


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "<", "<=", "==", ">", ">="])
def test_operators(jit, symbol, dtype):
    a, b = operand_pairs(dtype)
    expected = eval(f"a {symbol} b").astype(np.float32)
    assert_identical(elementwise(jit, f"a {symbol} b", np.float32, a, b), expected, a, b)


@pytest.mark.parametrize("dtype", HALVES)
def test_each_operator_rounds_by_itself(jit, dtype):
    a, b = operand_pairs(dtype)
    result = elementwise(jit, "-a * b + abs(a) - b / a", dtype, a, b)
    assert_identical(result, -a * b + abs(a) - b / a, a, b)


def test_floor_division_and_powers(jit):
    a, b = np.float16([7.5, -7.5, 2048, 1.001]), np.float16([2, 2, 0.3, 30])
    for expression, function in [
        ("a // b", operator.floordiv),
        ("a % b", operator.mod),
        ("a ** b", operator.pow),
        ("a ** 30", lambda x, _: x**30),
    ]:
        expected = function(a.astype(float), b.astype(float)).astype(np.float16)
        assert_identical(elementwise(jit, expression, np.float16, a, b), expected, a, b)


def test_only_cuda_jit_keeps_numbas_two_quirks(jit):
    is_numba = jit is ws.cuda.jit
    a = np.float16([1.5, 2.5, -1.75, np.nan, np.inf])
    assert elementwise(jit, "a != a", bool, a).tolist() == [0, 0, 0, not is_numba, 0]
    expected = [2, 2, -2, -(2**63)] if is_numba else [1, 2, -1, 0]
    assert elementwise(jit, "int(a)", np.int64, a).tolist() == [*expected, 2**63 - 1]
    assert elementwise(jit, "a", np.uint8, a).tolist() == [expected[0], 2, 0, 0, 255]
    assert elementwise(jit, "a", np.int8, a.astype("bfloat16")).tolist() == [1, 2, -1, 0, 127]


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("target", ["float32", "float64", *HALVES])
def test_casts_of_every_value(jit, dtype, target):
    a = every_value(dtype)
    assert_identical(elementwise(jit, "a", target, a), a.astype(np.float32).astype(target), a)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("source", ["float32", "float64"])
def test_floats_beside_ties_round_once(jit, source, dtype):
    values = every_value(dtype)[: 2**15].astype(float)
    values = values[np.isfinite(values)]
    values = np.append(values, 2 * values[-1] - values[-2])
    ties = ((values[1:] + values[:-1]) / 2)[::-97].astype(source)
    a = np.concatenate([ties, -np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    assert_rounded_once(elementwise(jit, "a", dtype, a), map(Fraction, a.tolist()))
    edges = edge_values(source)
    assert_identical(elementwise(jit, "a", dtype, edges), edges.astype(dtype), edges)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("source", INTEGERS)
def test_integers_beside_ties_round_once(jit, source, dtype):
    digits, info = ml_dtypes.finfo(dtype).nmant + 1, np.iinfo(source)
    ties = [(2**digits + odd) << shift for odd in (1, 3) for shift in range(56)]
    near = [sign * tie + step for tie in ties for sign in (1, -1) for step in (-1, 0, 1)]
    a = np.append(
        edge_values(source), np.array([n for n in near if info.min <= n <= info.max], source)
    )
    assert_rounded_once(elementwise(jit, "a", dtype, a), map(Fraction, a.tolist()))


@pytest.mark.parametrize("dtype", HALVES)
def test_constants_round_once(jit, dtype):
    cast, digits = np.dtype(dtype).type, ml_dtypes.finfo(dtype).nmant + 1
    above_tie, whole = 1 + 2.0**-digits + 2.0**-40, 2**60 + 2 ** (60 - digits) + 1
    seventh = cast(1 / 7)

    @jit
    def kernel(out, given):
        out[0], out[1], out[2], out[3] = above_tie, cast(whole), seventh * cast(3), given

    out = np.zeros(4, dtype)
    kernel[1, 1](out, seventh)
    exact = [above_tie, whole, 3 * float(seventh), float(seventh)]
    assert_rounded_once(out, map(Fraction, exact))


@pytest.mark.parametrize(
    ("call", "dtype"), [("ws.fp16.hfma", "float16"), ("ws.fma", "float16"), ("ws.fma", "bfloat16")]
)
def test_fma_rounds_once(jit, call, dtype):
    rng = np.random.default_rng(0)
    # Short factors often make a tie, which only the tiny addend breaks.
    a, b = (rng.integers(1, 128, 2000).astype(np.float32).astype(dtype) for _ in range(2))
    least = float(ml_dtypes.finfo(dtype).smallest_subnormal)
    c = rng.choice([least, -least, 0, 0.3, -100], 2000).astype(dtype)
    exact = (
        Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in np.stack([a, b, c], 1).astype(float)
    )
    assert_rounded_once(elementwise(jit, f"{call}(a, b, c)", dtype, a, b, c), exact)


BINARY = {
    "hadd": np.add,
    "hsub": np.subtract,
    "hmul": np.multiply,
    "hdiv": np.divide,
    "heq": np.equal,
    "hne": lambda a, b: (a < b) | (a > b),
    "hlt": np.less,
    "hle": np.less_equal,
    "hgt": np.greater,
    "hge": np.greater_equal,
    "hmax": lambda a, b: np.where(a > b, a, b),
    "hmin": lambda a, b: np.where(a < b, a, b),
}
EXACT = {"hneg": np.negative, "habs": np.abs, "hrcp": np.reciprocal}
EXACT |= {f"h{name}": getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "sqrt")}
INEXACT = {"hexp10": lambda x: 10**x, "hrsqrt": lambda x: 1 / np.sqrt(x)}
INEXACT |= {f"h{f}": getattr(np, f) for f in ("sin", "cos", "log", "log2", "log10", "exp", "exp2")}


@pytest.mark.parametrize("name", BINARY)
def test_fp16_of_two(jit, name):
    a, b = operand_pairs("float16")
    expected = BINARY[name](a, b).astype(np.float32)
    assert_identical(elementwise(jit, f"ws.fp16.{name}(a, b)", np.float32, a, b), expected, a, b)


@pytest.mark.parametrize("name", EXACT | INEXACT)
def test_fp16_of_every_value(jit, name):
    a = every_value("float16")
    exact = (EXACT | INEXACT)[name](a.astype(float))
    result = elementwise(jit, f"ws.fp16.{name}(a)", np.float32, a)
    # Within float32's own error of a tie, either neighbour will do.
    slack = 0 if name in EXACT else 2.0**-22
    low, high = ((exact * (1 + side * slack)).astype(np.float16) for side in (-1, 1))
    assert_identical(result, np.where(result == low, low, high).astype(np.float32), a)


def test_bfloat16_products_of_small_integers_are_exact(jit):
    a, b = all_pairs(np.arange(-2.0, 3), np.arange(-2.0, 3))
    result = elementwise(jit, "a * b", "bfloat16", a.astype("bfloat16"), b.astype("bfloat16"))
    assert_identical(result.astype(float), a * b)


@pytest.mark.parametrize("dtype", HALVES)
def test_in_shared_memory_loops_and_warps(jit, dtype):
    @jit
    def kernel(out, x):
        t = ws.threadIdx.x
        tile = ws.shared.array(64, x.dtype)
        total = x.dtype(0)
        for k in range(t % 3):
            total += x[k]
        tile[t] = total
        ws.syncthreads()
        if t % 5:
            out[t] = tile[63 - t]
        out[64 + t] = ws.shfl_xor_sync(FULL_MASK, total, 1)

    out, t = np.zeros(128, dtype), np.arange(64)
    kernel[1, 64](out, np.array([0.5, 7, 2.25, 7], dtype)[::2])
    totals = np.array([0, 0.5, 2.75])[t % 3]
    assert out.tolist() == [*np.where(t % 5, totals[::-1], 0), *totals[t ^ 1]]


def test_float16_arithmetic_stays_narrow_on_gpus(assemble):
    @ws.jit
    def kernel(x):
        x[0] = x[1] * 2.5 + x[2] * x[3]

    x = np.zeros(4, np.float16)
    assert "f32" not in assemble(kernel, (x,))
    assert "mul.rn.bf16" in assemble(kernel, (x.astype("bfloat16"),))
