"""`math` and `ws.libdevice`: their accuracy, their special values, and their fast forms."""

import math
import re

import numpy as np
import pytest
from scipy import special

import warpsmith as ws
from math_accuracy import FUNCTIONS, ulps_apart, worst_error
from support import FLOATS, HALVES, all_pairs, assert_identical, define, edge_values, elementwise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def vanishing(function, below_zero=None):
    """SciPy's Bessel functions give NaN at infinity, where C's give the limit."""
    return lambda x: np.where(x == np.inf, 0, np.where(x == -np.inf, below_zero, function(x)))


# For the values at zeros, infinities and NaN. The rest have NumPy's function of the same name.
LIMITS = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "pow": np.power,
    "erf": special.erf,
    "erfc": special.erfc,
    "erfcx": special.erfcx,
    "erfinv": lambda x: np.copysign(special.erfinv(x), x),
    "gamma": lambda x: np.where(x == -np.inf, np.nan, special.gamma(x)),
    "lgamma": lambda x: special.gammaln(np.abs(x)),
    "j0": vanishing(special.j0, 0.0),
    "j1": vanishing(lambda x: np.copysign(special.j1(x), x), -0.0),
    "y0": vanishing(special.y0, np.nan),
    "y1": vanishing(special.y1, np.nan),
    "cyl_bessel_i0": lambda x: np.where(np.isinf(x), np.inf, special.i0(x)),
    "cyl_bessel_i1": lambda x: np.where(np.isinf(x), x, np.copysign(special.i1(x), x)),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_nvidias_bound(device, name, dtype):
    error, arguments = worst_error(ws.jit, name, dtype, 300)
    assert error <= FUNCTIONS[name].bounds[FLOATS.index(dtype)], arguments


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_values(device, name, dtype):
    function = FUNCTIONS[name]
    arguments = [np.array([0.0, -0.0, np.inf, -np.inf, np.nan], dtype)]
    if name == "j0" and device == "gpu":
        # CUDA 13.0's libdevice gives a j0(0) that is one ULP from 1, which is within its bound.
        arguments = [arguments[0][2:]]
    if function.arity == 2:
        x, y = all_pairs(arguments[0], edge_values(dtype))
        arguments = [np.append(x, y), np.append(y, x)]
    reference = LIMITS.get(name) or getattr(np, re.sub("^a", "arc", name))
    expected = reference(*(x.astype(np.float64) for x in arguments)).astype(dtype)
    call = f"{function.module}.{name}({', '.join('ab'[: function.arity])})"
    assert_identical(elementwise(ws.jit, call, dtype, *arguments), expected, *arguments)


@pytest.mark.parametrize("dtype", FLOATS)
def test_poles_and_ends_of_domains(device, dtype):
    ends = np.array([1, -1, 1.5, -2], dtype)
    for name, expected in {
        "erfinv": [np.inf, -np.inf, np.nan, np.nan],
        "atanh": [np.inf, -np.inf, np.nan, np.nan],
        "lgamma": [0, np.inf, math.lgamma(1.5), np.inf],
        "log1p": [math.log(2), -np.inf, math.log(2.5), np.nan],
    }.items():
        result = elementwise(ws.jit, f"ws.libdevice.{name}(a)", dtype, ends)
        np.testing.assert_allclose(result, expected, rtol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if hasattr(math, name)])
def test_math_names_the_same_functions(jit, name):
    arguments = [np.array([0.3, 0.9, 1.7])] * FUNCTIONS[name].arity
    result = elementwise(
        jit, f"math.{name}({', '.join('ab'[: len(arguments)])})", float, *arguments
    )
    for got, *given in zip(result, *arguments, strict=True):
        if not np.isnan(got):
            assert got == pytest.approx(getattr(math, name)(*given), rel=1e-14)
    assert not np.isnan(result).all()


def remainder(x, y):
    return math.remainder(x, y) if math.isfinite(x) and y != 0 else math.nan


EXACT = {
    "math.fabs(a)": np.fabs,
    "math.floor(a)": np.floor,
    "math.ceil(a)": np.ceil,
    "math.trunc(a)": np.trunc,
    "math.modf(a)[0]": lambda x: np.modf(x)[0],
    "math.modf(a)[1]": lambda x: np.modf(x)[1],
    "math.frexp(a)[0]": lambda x: np.frexp(x)[0],
    "math.frexp(a)[1]": lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0),
    "math.isnan(a)": np.isnan,
    "math.isinf(a)": np.isinf,
    "math.isfinite(a)": np.isfinite,
    "math.fmod(a, b)": np.fmod,
    "math.remainder(a, b)": np.vectorize(remainder),
    "math.copysign(a, b)": np.copysign,
    "math.nextafter(a, b)": lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
    "ws.libdevice.floor(a)": np.floor,
    "ws.libdevice.ceil(a)": np.ceil,
    "ws.libdevice.trunc(a)": np.trunc,
    "ws.libdevice.nearbyint(a)": np.rint,
    "ws.libdevice.abs(a)": np.abs,
    "ws.libdevice.isnan(a)": np.isnan,
    "ws.libdevice.isinf(a)": np.isinf,
    "ws.libdevice.signbit(a)": np.signbit,
    "ws.libdevice.fmod(a, b)": np.fmod,
    "ws.libdevice.copysign(a, b)": np.copysign,
    "ws.libdevice.nextafter(a, b)": lambda x, y: np.where(x == y, y, np.nextafter(x, y)),
}


@pytest.mark.parametrize("dtype", [*FLOATS, "float16"])
@pytest.mark.parametrize("call", EXACT)
def test_exact_functions(jit, call, dtype):
    x = edge_values(dtype)
    arguments = all_pairs(x, x) if "b)" in call else [x]
    expected = EXACT[call](*arguments).astype(dtype)
    assert_identical(elementwise(jit, call, dtype, *arguments), expected, *arguments)


@pytest.mark.parametrize("dtype", FLOATS + HALVES)
@pytest.mark.parametrize("module", ["math", "ws.libdevice"])
def test_ldexp_rounds_once(jit, module, dtype):
    sizes = [0, 1, 10, 24, 25, 126, 149, 150, 277, 1022, 1074, 1075, 2097, 2**31, 2**62]
    values = np.append(edge_values(dtype), np.array([1.5, 1.25 + 2**-7, -0.75], dtype))
    x, exponent = all_pairs(values, np.array([*sizes, *(-size for size in sizes)]))
    exact = np.ldexp(x.astype(np.float64).astype(np.longdouble), exponent.clip(-9000, 9000))
    result = elementwise(jit, f"{module}.ldexp(a, b)", dtype, x, exponent)
    assert_identical(result, exact.astype(np.float64).astype(dtype), x, exponent)


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_that_give_integers(jit, dtype):
    info = np.finfo(dtype)
    x = np.array([0.5, -1.5, 2.5, info.smallest_subnormal, info.max, 0, -np.inf, np.nan], dtype)
    logarithms = [
        -1,
        0,
        1,
        info.minexp - info.nmant,
        info.maxexp - 1,
        -(2**31),
        2**31 - 1,
        -(2**31),
    ]
    assert elementwise(jit, "ws.libdevice.ilogb(a)", np.int64, x).tolist() == logarithms
    nearest = [0, -2, 2, 0, 2**63 - 1, 0, -(2**63), -(2**63)]
    assert elementwise(jit, "ws.libdevice.llrint(a)", np.int64, x).tolist() == nearest


def test_integer_arguments(jit):
    a = np.int64([0, 4, 2**52])
    result = elementwise(jit, "math.sqrt(a) + math.floor(a)", np.float64, a)
    assert result.tolist() == [0, 6, 2**52 + 2**26]
    least = np.int32([-(2**31), -5])
    assert elementwise(jit, "ws.libdevice.abs(a)", np.int64, least).tolist() == [-(2**31), 5]
    base, exponent = np.float32([-2, -2, 0.5]), np.int32([3, -2, 140])
    result = elementwise(jit, "ws.libdevice.pow(a, b)", np.float32, base, exponent)
    assert result.tolist() == [-8, 0.25, 2**-140]


def test_log_with_a_base(jit):
    result = elementwise(jit, "math.log(a, b)", float, np.array([81.0, 0.5]), np.array([3.0, 4.0]))
    np.testing.assert_allclose(result, [4, -0.5], rtol=1e-15)


# The NumPy function, and the instruction on NVIDIA.
FAST_FORMS = {
    "math.sin(a)": (np.sin, "sin.approx.ftz.f32"),
    "math.cos(a)": (np.cos, "cos.approx.ftz.f32"),
    "math.tan(a)": (np.tan, "sin.approx.ftz.f32"),
    "math.tanh(a)": (np.tanh, "tanh.approx.f32"),
    "math.exp(a)": (np.exp, "ex2.approx.ftz.f32"),
    "math.log(a)": (np.log, "lg2.approx.ftz.f32"),
    "math.log2(a)": (np.log2, "lg2.approx.ftz.f32"),
    "math.log10(a)": (np.log10, "lg2.approx.ftz.f32"),
    "math.sqrt(a)": (np.sqrt, "sqrt.approx.ftz.f32"),
    "a ** a": (lambda x: x**x, "lg2.approx.ftz.f32"),
    "np.float32(3) / a": (lambda x: 3 / x, "div.approx.ftz.f32"),
}


@pytest.mark.parametrize("call", FAST_FORMS)
def test_fastmath_stays_close(jit, call):
    x = np.linspace(0.01, 1.5, 500, dtype=np.float32)
    result = elementwise(jit, call, np.float32, x, fastmath=True)
    np.testing.assert_allclose(result, FAST_FORMS[call][0](x.astype(float)), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("call", FAST_FORMS)
def test_fastmath_selects_the_fast_instruction(assemble, call):
    function = define(f"def kernel(x):\n    a = x[0]\n    x[1] = {call}")
    fast, x = ws.jit(function, fastmath=True), np.zeros(2, np.float32)
    for target in ("sm_75", "sm_120"):
        assert FAST_FORMS[call][1] in assemble(fast, (x,), target)
    assert len(assemble(fast, (x,))) < len(assemble(ws.jit(function), (x,))) + 20
    for target in ("gfx90a", "gfx1100"):
        assert len(assemble(fast, (x,), target)) <= len(assemble(ws.jit(function), (x,), target))


def test_fastmath_covers_a_kernels_callees_and_spares_float64(assemble):
    def wave(x):
        return math.sin(x)

    def kernel(x):
        x[0] = callee(x[0])

    for outer, inner, dtype, is_fast in [
        (True, False, "float32", True),
        (False, True, "float32", True),
        (False, False, "float32", False),
        (True, True, "float64", False),
    ]:
        callee = ws.jit(wave, fastmath=inner)
        code = assemble(ws.jit(kernel, fastmath=outer), (np.zeros(1, dtype),))
        assert ("sin.approx" in code) == is_fast


def test_the_fast_functions_of_libdevice(jit):
    x = np.linspace(-20, 20, 200, dtype=np.float32)
    result = elementwise(jit, "ws.libdevice.fast_expf(a)", np.float32, x)
    errors = ulps_apart(result, np.exp(x.astype(float)).astype(np.float32))
    assert (errors <= 2 + np.floor(np.abs(1.173 * x))).all()
    result = elementwise(jit, "ws.libdevice.fast_dividef(a, b)", np.float32, x, x[::-1] + 30)
    assert ulps_apart(result, x / (x[::-1] + 30)).max() <= 2
