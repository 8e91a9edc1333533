"""NumPy's functions in kernels, against NumPy's own."""

import numpy as np
import pytest

import warpsmith as ws
from support import all_pairs, assert_identical, define, edge_values, elementwise, outcome_of

EXACT_UNARY = ["absolute", "negative", "positive", "square", "sign", "floor", "ceil", "trunc"]
EXACT_UNARY += ["conjugate", "isnan", "isinf", "isfinite", "signbit", "real", "imag", "nan_to_num"]
EXACT_BINARY = ["add", "subtract", "multiply", "floor_divide", "remainder", "fmod"]
DTYPES = ["int8", "uint16", "int64", "float32", "float64"]


def assert_as_numpy(jit, name, *arrays, tolerance=0):
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(*arrays)
    call = f"np.{name}({', '.join('abc'[: len(arrays)])})"
    # A wider array shows a result that has not wrapped round or been rounded as NumPy's has.
    wide = {"f": np.float64, "c": np.complex128}.get(expected.dtype.kind, np.int64)
    result = elementwise(jit, call, wide, *arrays)
    if tolerance:
        np.testing.assert_allclose(result, expected, rtol=tolerance, atol=1e-7)
    else:
        assert_identical(result, expected, *arrays)


@pytest.mark.parametrize("dtype", DTYPES)
def test_exact_functions_of_numbers(jit, dtype):
    x = edge_values(dtype)
    for name in EXACT_UNARY:
        assert_as_numpy(jit, name, x)
    more = ["divide", "copysign", "nextafter", "heaviside"] if "float" in dtype else ["gcd", "lcm"]
    for name in EXACT_BINARY + more:
        assert_as_numpy(
            jit, name, *all_pairs(*[x[x != x.min()] if name in ("gcd", "lcm") else x] * 2)
        )


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_inexact_functions_of_numbers(jit, dtype):
    x = np.array([-2.5, -0.5, 0.001, 0.5, 1.5, 7.25], dtype) + (0.5j if "c" in dtype[0] else 0)
    names = ["sqrt", "exp", "reciprocal", "angle", "abs"]
    if dtype != "complex64":
        names += ["exp2", "expm1", "log1p", "cbrt", "fabs", "rint", "round", "fix", "sinc"]
        for name in "logaddexp", "power", "float_power", "isclose":
            assert_as_numpy(jit, name, *all_pairs(x, x), tolerance=1e-5)
    for name in names:
        assert_as_numpy(jit, name, x, tolerance=1e-5)


def test_ldexp_and_integer_powers(jit):
    assert_as_numpy(jit, "ldexp", np.float32([1.5, -3]), np.int32([-4, 70]))
    assert_as_numpy(jit, "power", np.int8([3, -2, 7]), np.int8([5, 7, 0]))


def test_where_and_clip_keep_a_float32_under_jaxs_rules(device):
    x = np.float32([-1, 0.1, 2, np.nan])
    for call in (
        "np.where(a > 0, a, 0.0) * 0.1",
        "np.clip(a, 0.0, 1.5) * 0.1",
        "np.clip(a, None, 1)",
    ):
        assert_identical(elementwise(ws.jit, call, np.float64, x), eval(call, {"np": np, "a": x}))


REDUCTIONS = ["np.sum(a)", "np.prod(a[0])", "np.min(a)", "np.amax(a)", "np.any(a)", "np.all(a)"]
REDUCTIONS += ["a.mean()", "np.var(a)", "a.std(ddof=1)", "np.argmin(a)", "a.argmax()", "np.ptp(a)"]
REDUCTIONS += ["np.nansum(a)", "np.nanmin(a)", "np.nanmax(a)", "np.nanmean(a)", "np.trace(a)"]
REDUCTIONS += ["np.count_nonzero(a)", "np.dot(a[0], a[1])", "np.vdot(a, a)", "np.linalg.norm(a)"]
REDUCTIONS += ["np.array_equal(a, a)", "np.array_equal(a[0], a[1])", "np.size(a) + np.ndim(a)"]
REDUCTIONS += ["a.item(5)", "a.item(1, 2)", "a[:1, :1].item()", "a.take(-2)", "a.flat[7]"]
REDUCTIONS += ["any(a[0])", "all(a[1])", "3 in a", "77 not in a[0]", "len(a.flat)"]


@pytest.mark.parametrize("kind", ["integers", "floats", "a NaN"])
def test_functions_of_arrays(jit, kind):
    a = (
        np.random.default_rng(0)
        .integers(-4, 9, (5, 6))[::-1, 1:]
        .astype(np.int16 if kind == "integers" else np.float32, order="F")
    )
    if kind == "a NaN":
        a[2, 1] = a[3, 3] = np.nan
    body = "\n".join(f"out[{at}] = {call}" for at, call in enumerate(REDUCTIONS))
    np.testing.assert_allclose(*outcome_of(jit, body, a, size=len(REDUCTIONS)), rtol=1e-6)


def test_sorting_and_searching(jit):
    body = """
        a[:8].reshape(2, 4).sort()
        out[12:20] = a[:8]
        a.sort()
        out[: a.size] = a
        for at, x in enumerate(b):
            out[20 + at] = np.searchsorted(a, x) + 100 * a.searchsorted(x, side="right")
            out[30 + at] = np.interp(x, a[:4], a[4:8], right=-1)
    """
    a = np.array([5, np.nan, 3, 9, 1, 7, 8, 8, -np.pi, 8, 20])
    np.testing.assert_allclose(
        *outcome_of(jit, body, a, np.array([-9, 1, 2.5, 5, 8, np.nan]), size=36)
    )


def test_loops_over_all_elements(jit):
    body = """
        for at, index in enumerate(np.ndindex(a.shape)):
            a.flat[at] += index[0] * 10 + index[2]
        for (i, j, k), x in np.ndenumerate(a):
            out[0] += x * (i + 2 * j + 3 * k)
        for x in a.T.flat:
            out[1] = out[1] * 1.5 + x
        for i, j in np.ndindex(2, 0):
            out[1] = -1
    """
    np.testing.assert_allclose(*outcome_of(jit, body, np.arange(24.0).reshape(2, 3, 4), size=2))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_short_floats_add_up_in_float32(jit, dtype):
    @jit
    def kernel(out, x):
        out[0], out[1], out[2] = x.sum(), sum(x), np.mean(x)

    kernel[1, 1](out := np.zeros(3), np.ones(4096, dtype))
    assert out.tolist() == [4096, 4096, 1]


def test_the_builtin_max_of_an_array_treats_nan_as_that_of_numbers_does(jit):
    result, _ = outcome_of(
        jit, "out[0], out[1] = max(a), max(a[0], a[1], a[2])", np.array([1, np.nan, 3]), size=2
    )
    np.testing.assert_array_equal(result, [np.nan if jit is ws.jit else 3] * 2)


OVERLAPS = ["a[1:] = a[:-1]", "a[:-1] = a[1:]", "a[1:, :-1] = a[:-1, 1:]", "a[:, 1] += 1"]
OVERLAPS += ["a[:, 2:] += a[:, :-2]", "a[:] = a[2]", "a[:, 0] = a[0, :5]", "a[0, :3] = a[0, ::2]"]
OVERLAPS += [
    "a[::-1][1:] = a[::-1][:-1]",
    "a[:, ::2] = a[:, 1::2]",
    "a *= 3",
    "a[4:4] = a[::-1][:0]",
]
OVERLAPS += [
    "np.add(a[1:-1], a[2:], a[:-2])",
    "row = a[3]; row[2:] = row[:-2]",
    "np.copyto(a[1:], a[:-1])",
]


@pytest.mark.parametrize("statement", OVERLAPS)
def test_assignments_between_views_of_one_array(jit, statement):
    function = define(f"def kernel(a):\n    {statement}")
    kernel = jit(function)
    for order in "CF":
        result = np.arange(30).reshape(5, 6).copy(order)
        expected = result.copy(order)
        kernel[1, 1](result), function(expected)
        np.testing.assert_array_equal(result, expected)


def test_a_local_array_is_shifted_in_each_thread(jit):
    @jit
    def kernel(out):
        mine = ws.local.array(5, np.int32)
        for k in range(5):
            mine[k] = 10 * ws.grid(1) + k
        mine[1:] = mine[:-1]
        out[ws.grid(1)] = mine

    kernel[1, 40](out := np.zeros((40, 5), np.int32))
    np.testing.assert_array_equal(out, 10 * np.arange(40)[:, None] + [0, 0, 1, 2, 3])


@pytest.mark.parametrize(
    "statement", ["a[:] = a[::-1]", "a[:] = a.T", "np.add(a[:-2], a[2:], a[1:-1])"]
)
def test_an_overlap_that_needs_a_copy_is_refused(statement):
    a = np.arange(25).reshape(5, 5)
    with pytest.raises(ValueError, match=r"(?s)needs a copy.*line 2, in kernel"):
        ws.jit(define(f"def kernel(a):\n    {statement}"))[1, 1](a)
    assert a.ravel().tolist() == list(range(25))
