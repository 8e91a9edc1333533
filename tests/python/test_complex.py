"""complex64, complex128 and `cmath`."""

import cmath

import mpmath as mp
import numpy as np
import pytest

import warpsmith as ws
from support import COMPLEXES, all_pairs, assert_identical, edge_values, elementwise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FUNCTIONS = "sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()


def moderate(dtype, seed=0):
    return np.random.default_rng(seed).normal(0, 2, (300, 2)).view(complex).ravel().astype(dtype)


def assert_close(result, expected, ulps):
    np.testing.assert_allclose(result, expected, rtol=ulps * np.finfo(result.dtype).eps)


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("expression", ["a + b", "a - b", "a * b", "a / b", "-a", "+a"])
def test_arithmetic(jit, expression, dtype):
    a, b = moderate(dtype), moderate(dtype, 1)
    assert_close(elementwise(jit, expression, dtype, a, b), eval(expression), 3)
    a, b = all_pairs(edge_values(dtype), edge_values(dtype))
    result, expected = elementwise(jit, expression, dtype, a, b), eval(expression)
    for part in (np.real, np.imag):
        assert_close(part(result), part(expected), 8)


def test_division_does_not_overflow_early(jit):
    a = np.complex64([3e30 + 4e30j, 3e-30 + 4e-30j])
    assert_close(elementwise(jit, "a / b", a.dtype, a, a * np.complex64(2j)), [-0.5j] * 2, 2)


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("exponent", ["b", "b.real", "2", "-3", "2.0", "0", "c", "0.5"])
def test_powers(jit, exponent, dtype):
    a, b, c = moderate(dtype), moderate(dtype, 1) / 2, np.arange(300, dtype=np.int8) % 11 - 5
    expected = a.astype(np.clongdouble) ** eval(exponent)
    assert_close(elementwise(jit, f"a ** {exponent}", dtype, a, b, c), expected, 30)


def test_powers_of_zero(jit):
    b = np.array([0, 2, 0.5 + 1j, -1])
    assert_identical(elementwise(jit, "a ** b", complex, 0 * abs(b) + 0j, b), 0j**b)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_parts_comparisons_and_truth(jit, dtype):
    a, b = all_pairs(edge_values(dtype), edge_values(dtype))
    for expression, expected in {
        "a == b": a == b,
        "a != b.real": a != b.real,
        "1 if a else 0": a != 0,
        "a.conjugate()": a.conj(),
        "complex(a.real, a.imag)": a,
        "a.real.real + a.real.imag": a.real + 0,
        "complex(a.imag)": a.imag,
        "cmath.isnan(a)": np.isnan(a),
        "cmath.isinf(a)": np.isinf(a),
        "cmath.isfinite(a)": np.isfinite(a),
        "ws.selp(a == 1, a, b)": np.where(a == 1, a, b),
        "(a, b, 2)[int(a == b)]": np.where(a == b, b, a),
    }.items():
        assert_identical(elementwise(jit, expression, dtype, a, b), expected.astype(dtype), a, b)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_polar_forms(jit, dtype):
    a = moderate(dtype)
    for expression, expected in {
        "abs(a)": np.abs(a),
        "cmath.phase(a)": np.angle(a),
        "cmath.rect(cmath.polar(a)[0], cmath.polar(a)[1])": a,
        "cmath.log(a, 3j)": np.log(a) / np.log(3j),
        "cmath.sqrt(a.real)": np.sqrt(a.real + 0j),
    }.items():
        assert_close(elementwise(jit, expression, dtype, a), expected, 6)


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_cmath_over_the_whole_plane(device, name, dtype):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    is_periodic = name.removesuffix("h") in ("exp", "sin", "cos", "tan")
    top = np.log2(np.log(float(info.max)) + 0.3) if is_periodic else info.maxexp - 0.01
    sizes = np.concatenate(
        [
            2.0 ** rng.uniform(info.minexp - 10, top, 150),
            2.0 ** rng.uniform(top - 0.01, top, 30),
            2.0 ** rng.uniform(-4, 4, 100),
            1 + rng.normal(0, 1e-4, 40),
            np.ones(20),
        ]
    )
    parts = rng.choice(sizes, (500, 2)) * rng.choice([-1, 1], (500, 2))
    z = parts.view(complex).ravel().astype(dtype)
    with mp.workprec(2400):
        expected = np.array([complex(getattr(mp, name)(mp.mpc(x))) for x in z.tolist()])
    fits = np.isfinite(expected.astype(dtype))
    error = np.abs(elementwise(ws.jit, f"cmath.{name}(a)", dtype, z) / 4 - expected / 4)
    wrong = ~(error <= 2 * info.eps * np.abs(expected / 2) + float(info.smallest_subnormal)) & fits
    assert not wrong.any(), z[wrong]


@pytest.mark.parametrize("dtype", COMPLEXES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_cmath_on_branch_cuts_and_special_values(jit, name, dtype):
    z = edge_values(dtype)
    result = elementwise(jit, f"cmath.{name}(a)", dtype, z)
    for given, got in zip(z.tolist(), result.tolist(), strict=True):
        try:
            expected = getattr(cmath, name)(given)
        except ValueError:
            assert not cmath.isfinite(got), given
            continue
        # Python came to agree with C and NumPy on these in 3.14.
        if name in ("tan", "tanh", "acosh") and cmath.isnan(given):
            expected = getattr(np, name.replace("acosh", "arccosh"))(given)
        # C leaves some signs open where a part is not finite.
        is_settled = cmath.isfinite(given) or name in ("sqrt", "log", "log10")
        for x, y in ((got.real, expected.real), (got.imag, expected.imag)):
            assert abs(x) == pytest.approx(abs(y), rel=1e-6, nan_ok=True), given
            assert np.signbit(x) == np.signbit(y) or np.isnan(y) or not is_settled, given


def test_python_complex_numbers_are_weak_only_in_ws_jit(jit):
    @jit
    def kernel(out, x, given):
        out[0] = x[0] * 0.3j == np.complex64(x[0] * 0.3j)
        out[1] = x[0] * given == np.complex64(x[0] * given)

    out = np.zeros(2, bool)
    kernel[1, 1](out, np.float32([0.1]), 0.3j)
    assert out.tolist() == [jit is ws.jit] * 2


@pytest.mark.parametrize("value", [0.1 - 0.7j, np.complex64(0.1 - 0.7j), np.complex128(0.1j)])
def test_arguments_and_constants_keep_their_digits(jit, value):
    table = np.array([value])

    @jit
    def kernel(out, given, after):
        out[0], out[1], out[2], out[3] = given, value, table[0], after

    out = np.zeros(4, complex)
    kernel[1, 1](out, value, 5)
    assert out.tolist() == [value] * 3 + [5]


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_through_loops_calls_and_every_kind_of_memory(jit, dtype):
    @jit
    def step(z, c):
        return z * z + c

    @jit
    def kernel(out, c):
        t = ws.threadIdx.x
        tile = ws.shared.array(40, c.dtype)
        orbit = ws.local.array(3, c.dtype)
        z = 0
        for k in range(t % 3 + 1):
            z = step(z, c[t])
            orbit[k] = z
        tile[t] = orbit[t % 3]
        ws.syncthreads()
        out[t] = tile[39 - t]
        out.imag[t] += c.real[t]

    c = ((np.arange(80) % 7 - 3) * (1 + 0.5j) + 1j).astype(dtype)[::2]
    z = np.choose(np.arange(40) % 3, [c, c * c + c, (c * c + c) ** 2 + c])
    out = np.zeros(40, dtype)
    kernel[1, 40](out, c)
    np.testing.assert_array_equal(out, z[::-1] + 1j * c.real)


@pytest.mark.parametrize("dtype", [*COMPLEXES, "float16"])
def test_reductions_and_scans(jit, dtype):
    Reducer, Scanner = ws.cub.BlockReduce[dtype, 70], ws.cub.BlockScan[dtype, 70]

    @jit
    def kernel(out, x):
        t = ws.threadIdx.x
        out[t] = Scanner(ws.shared.array(1, Scanner.TempStorage)[0]).ExclusiveSum(x[t])
        top = Reducer(ws.shared.array(1, Reducer.TempStorage)[0]).Reduce(x[t], ws.cub.Max())
        if t == 0:
            out[70] = top

    x = (np.arange(70) % 9 + (1j * np.arange(70) if dtype in COMPLEXES else 0)).astype(dtype)
    out = np.zeros(71, dtype)
    kernel[1, 70](out, x)
    np.testing.assert_array_equal(out, [0, *np.cumsum(x)[:-1], x.max()])


@pytest.mark.parametrize("function", [np.exp2, np.expm1, np.log1p, np.rint, np.sign])
def test_ufuncs_that_cmath_lacks(jit, function):
    @jit
    def kernel(z, out):
        out[ws.grid(1)] = function(z[ws.grid(1)])

    z = np.array([0, 1.5 - 2.5j, -3 + 0.25j, 0.1 + 0.2j, -0.2j, 7 + 1j])
    kernel[1, z.size](z, out := np.zeros_like(z))
    np.testing.assert_allclose(out, function(z), rtol=1e-14)
