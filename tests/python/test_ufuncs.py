"""NumPy's ufuncs inside kernels."""

import numpy as np
import pytest

import warpsmith as ws
from support import COMPLEXES, all_pairs, edge_values, elementwise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# test_numpy_functions.py has those that wrap round or round to whole numbers.
ELSEWHERE = {"add", "subtract", "multiply", "floor_divide", "remainder", "power", "fmod", "square"}
ELSEWHERE |= {"negative", "absolute", "sign", "rint", "ldexp", "copyto", "ndindex", "ndenumerate"}
NAMES = sorted({x.name for x in ws._core.builtin_table() if x.module == "numpy"} - ELSEWHERE)
ONLY_REAL = "log1p", "exp2", "expm1"


@pytest.mark.parametrize("name", NAMES)
def test_on_numbers(jit, name):
    ufunc = getattr(np, name)
    call = f"np.{name}({', '.join('ab'[: ufunc.nin])})"
    for dtype in ("bool", "int32", "uint64", "float32", "complex128")[
        : 4 if name in ONLY_REAL else 5
    ]:
        values = edge_values(dtype)
        is_inexact = "d->d" in ufunc.types or "dd->d" in ufunc.types
        is_inexact &= name not in ("maximum", "minimum", "fmax", "fmin")
        if dtype in COMPLEXES and is_inexact:
            values = values[np.isfinite(values)]
        arguments = all_pairs(values, values)[: ufunc.nin]
        try:
            widened = [x + 0.0 if is_inexact and x.dtype.kind in "biu" else x for x in arguments]
            expected = ufunc(*widened)
        except TypeError:
            with pytest.raises(ws.CompileError, match=r"not defined for|must be a real number"):
                elementwise(jit, call, complex, *arguments)
            continue
        if is_inexact and dtype == "int32" and jit is ws.jit:
            expected = ufunc(*(x.astype(np.float32) for x in arguments))
        result = elementwise(jit, call, expected.dtype, *arguments)
        if is_inexact:
            np.testing.assert_allclose(result, expected, rtol=1e-6, atol=1e-44, err_msg=dtype)
        else:
            np.testing.assert_array_equal(result, expected, err_msg=dtype)


def test_bitwise_ufuncs_keep_narrow_types(jit):
    a = np.uint8([200])
    assert elementwise(jit, "np.invert(a)", np.int64, a)[0] == 55
    assert elementwise(jit, "np.left_shift(a, b)", np.int64, a, np.uint8([1]))[0] == 144


@pytest.mark.parametrize(
    ("left", "right"), [((3, 4), (3, 4)), ((3, 1), (4,)), ((), (1, 4)), ((1, 1), ())]
)
def test_arrays_broadcast_to_the_output(jit, left, right):
    @jit
    def kernel(x, y, out):
        np.hypot(x, y, out)

    rng = np.random.default_rng(0)
    x, y, out = rng.random(left), rng.random(right), np.zeros((4, 3), np.float32).T
    kernel[1, 1](x if left else float(x), y, out)
    np.testing.assert_allclose(out, np.broadcast_to(np.hypot(x, y), out.shape), rtol=1e-6)


def test_each_thread_can_take_a_row(jit):
    @jit
    def kernel(x, out):
        t = ws.threadIdx.x
        if t < len(x):
            np.maximum(x[t], 0, out=out[t])[0] += 100

    x, out = np.arange(-60, 51).reshape(37, 3), np.zeros((37, 3), int)
    kernel[1, 64](x, out)
    np.testing.assert_array_equal(out, np.maximum(x, 0) + np.array([100, 0, 0]))


@pytest.mark.cpu_only
def test_shapes_that_do_not_broadcast(jit):
    @jit
    def kernel(x, out):
        np.sin(x, out)

    out, line = np.zeros(4), kernel.py_func.__code__.co_firstlineno + 2
    with pytest.raises(ValueError, match=rf"(?s)length 3 cannot be broadcast to length 4.*{line}"):
        kernel[1, 1](np.ones(3), out)
    assert not out.any()
