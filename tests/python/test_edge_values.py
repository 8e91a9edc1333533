"""Values at which LLVM or a vendor's library goes wrong unless we work round it."""

import math

import numpy as np
import pytest

import warpsmith as ws
from support import FLOATS, HALVES, all_pairs, assert_identical, define, edge_values, elementwise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize(
    ("expression", "reference"),
    [
        ("600 // (a * b)", lambda a, b: 600 // (a * b)),
        ("a * b + 1 if a * b != -1 else 7", lambda a, b: np.where(a * b != -1, a * b + 1, 7)),
    ],
)
def test_a_carry_out_of_a_64_bit_product(jit, expression, reference):
    a, b = all_pairs(edge_values("int64"), np.append(edge_values("int64"), -3))
    assert_identical(elementwise(jit, expression, np.int64, a, b), reference(a, b), a, b)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("symbol", ["<<", ">>"])
def test_a_64_bit_shift_uses_all_of_its_count(jit, symbol, dtype):
    a, b = all_pairs(np.array([40, 2**62], dtype), np.array([1, 64, 2**32, 2**32 + 1], dtype))
    assert_identical(elementwise(jit, f"a {symbol} b", dtype, a, b), eval(f"a {symbol} b"), a, b)


@pytest.mark.parametrize("dtype", ["uint32", "int32", "int64"])
@pytest.mark.parametrize("symbol", ["//", "%"])
def test_division_of_numbers_known_to_have_24_bits(jit, symbol, dtype):
    b = np.arange(1, 3000, dtype=dtype)
    a = (2**24 - 1) // b * b - 1
    expression = f"(a & 0xFFFFFF) {symbol} (b & 0xFFFF)"
    assert_identical(elementwise(jit, expression, dtype, a, b), eval(expression), a, b)


def test_a_product_rounded_to_float16_keeps_the_sign_of_zero(jit):
    a, b = all_pairs(edge_values("float32"), edge_values("float32"))
    assert_identical(elementwise(jit, "a * b", np.float16, a, b), (a * b).astype(np.float16), a, b)


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
def test_zero_minus_zero_is_positive(jit, dtype):
    zeros = np.zeros(64, dtype)
    assert elementwise(jit, "1 / (0 - a)", dtype, zeros).tolist() == [math.inf] * 64


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
def test_of_two_zeros_the_negative_one_is_less(jit, dtype):
    a, b = np.array([[0.0, -0.0], [-0.0, 0.0]], dtype)
    for expression, expected in {
        "min(a, b)": [-0.0, -0.0],
        "max(a, b)": [0.0, 0.0],
        "min(a, 0)": [0.0, -0.0],
        "max(a, 0)": [0.0, 0.0],
        "min(0.0, -0.0)": [-0.0, -0.0],
        "max(-0.0, 0.0)": [0.0, 0.0],
        "np.minimum(a, b)": [-0.0, -0.0],
        "np.fmax(a, b)": [0.0, 0.0],
    }.items():
        assert_identical(elementwise(jit, expression, dtype, a, b), np.array(expected, dtype))


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
@pytest.mark.parametrize("function", ["np.fmin", "np.fmax"])
def test_a_nan_is_ignored_beside_what_cannot_be_one(jit, function, dtype):
    a, b = np.array([[math.nan, math.nan, 1], [7, -3, 1]], dtype)
    number = "np.float32(np.int8(b))"
    for operands in (f"a, {number}", f"{number}, a"):
        assert elementwise(jit, f"{function}({operands})", dtype, a, b).tolist() == [7, -3, 1]


def test_a_load_stays_above_a_barrier_though_it_is_used_after_a_loop(jit):
    @jit
    def kernel(out, rounds):
        t, shared = ws.threadIdx.x, ws.shared.array(128, np.int32)
        shared[t] = t
        ws.syncthreads()
        seen = shared[127 - t]
        ws.syncthreads()
        last = t
        for i in range(ws.blockIdx.x, rounds, ws.gridDim.x):
            last = i * i
        shared[t] = -1
        ws.syncthreads()
        out[0, t], out[1, t], out[2, t] = seen, last, shared[0]

    kernel[1, 128](out := np.zeros((3, 128), np.int64), 9)
    assert out.tolist() == [list(range(127, -1, -1)), [64] * 128, [-1] * 128]


def test_a_16_bit_copysign_beside_other_work(jit):
    kernel = define("""
        def kernel(wide, narrow):
            i = ws.blockIdx.x
            a, b, c, x, y = wide[0, i], wide[1, i], wide[2, i], narrow[0, i], narrow[1, i]
            wide[3, i] = b / c % np.fmax(a, c)
            narrow[2, i] = math.copysign(x, y if y == y else 1)
    """)
    narrow = np.array([[-3, 5], [3, -7], [0, 0]], "bfloat16")
    jit(kernel)[2, 1](np.ones((4, 2), np.float32), narrow)
    assert narrow[2].tolist() == [3, -5]


def test_math_where_it_overflows_or_nearly_does(device):
    def result_of(call, x):
        return elementwise(ws.jit, call, np.float32, np.float32([x]))[0]

    assert result_of("ws.libdevice.cyl_bessel_i1(a)", -800) == -math.inf
    for name, x in (("lgamma", 4.0645898e36), ("gamma", -35.03929)):
        expected = getattr(math, name)(float(np.float32(x)))
        assert result_of(f"math.{name}(a)", x) == pytest.approx(expected, rel=1e-6, abs=3e-45)


def test_mul24_keeps_32_bits(jit):
    a = np.int32([70000, -70000])
    result = elementwise(jit, "ws.cuda.libdevice.mul24(a, a)", np.int64, a)
    assert result.tolist() == [70000**2 % 2**32] * 2


def test_mul24_wraps_though_libdevice_promises_no_overflow(assemble, tmp_path, monkeypatch):
    """CUDA 13.0's libdevice marks the product `nsw`. This stands in for it."""
    library = tmp_path / "nvidia/test/nvvm/libdevice/libdevice.10.bc"
    library.parent.mkdir(parents=True)
    library.write_text(
        "define i32 @__nv_mul24(i32 %x, i32 %y) { %p = mul nsw i32 %x, %y\n ret i32 %p }"
    )
    monkeypatch.syspath_prepend(tmp_path)
    kernel = ws.jit(define("def kernel(out, a):\n    out[0] = ws.cuda.libdevice.mul24(a[0], a[1])"))
    code = assemble(kernel, (np.zeros(1, np.int64), np.zeros(2, np.int32)))
    assert "mul.lo.s32" in code
    assert "mul.wide" not in code


@pytest.mark.parametrize("call", ["math.hypot(a[0], a[1])", "ws.cuda.libdevice.sqrtf(a[0])"])
@pytest.mark.parametrize("fastmath", [False, True])
def test_libdevice_takes_exact_square_roots_unless_told_otherwise(assemble, call, fastmath):
    kernel = ws.jit(define(f"def kernel(a):\n    a[0] = {call}"), fastmath=fastmath)
    code = assemble(kernel, (np.zeros(2, np.float32),))
    assert ("sqrt.approx" in code, "sqrt.rn" in code) == (fastmath, not fastmath)


def test_a_mask_that_is_cut_to_eight_lanes_stays_so_across_a_call(jit):
    @jit
    def kernel(x, flags, out):
        t = ws.threadIdx.x
        first = (t < 8) & (x[t] > 0)
        out[t] = np.tan(x[t])
        flags[t] |= first

    flags = np.zeros(32, bool)
    kernel[1, 32](np.ones(32, np.float32), flags, np.zeros(32, np.float32))
    assert flags.tolist() == [True] * 8 + [False] * 24
