import math

import numpy as np
import pytest

from support import FLOATS, all_pairs, edge_values, elementwise

# Each with the largest error allowed, in units of the last place.
UNARY = {
    "sqrt": (np.sqrt, 0.5),
    "fabs": (np.fabs, 0),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "trunc": (np.trunc, 0),
    "cbrt": (np.cbrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "log2": (np.log2, 1),
    "log10": (np.log10, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "tan": (np.tan, 1),
    "tanh": (np.tanh, 1),
    "erf": (np.vectorize(math.erf), 2),
    "isnan": (np.isnan, 0),
    "isinf": (np.isinf, 0),
    "isfinite": (np.isfinite, 0),
}
BINARY = {
    "pow": (np.power, 1),
    "atan2": (np.arctan2, 1),
    "fmod": (np.fmod, 0),
    "copysign": (np.copysign, 0),
}


def assert_within_ulps(result, reference, ulps, *arguments):
    with np.errstate(all="ignore"):
        exact = reference(*(x.astype(np.longdouble) for x in arguments)).astype(np.longdouble)
        rounded = exact.astype(result.dtype)
        is_close = abs(result - exact) <= ulps * abs(np.spacing(rounded))
    is_same = (result == rounded) | (np.isnan(result) & np.isnan(rounded))
    wrong = ~(is_close | is_same)
    assert not wrong.any(), ([x[wrong] for x in arguments], result[wrong], rounded[wrong])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_unary(jit, name, dtype):
    x = np.append(edge_values(dtype), np.random.default_rng(0).normal(0, 4, 2000).astype(dtype))
    assert_within_ulps(elementwise(jit, f"math.{name}(a)", dtype, x), *UNARY[name], x)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", BINARY)
def test_binary(jit, name, dtype):
    x, y = all_pairs(edge_values(dtype), edge_values(dtype))
    assert_within_ulps(elementwise(jit, f"math.{name}(a, b)", dtype, x, y), *BINARY[name], x, y)


def test_integer_arguments(jit):
    a = np.int64([0, 4, 2**52])
    assert elementwise(jit, "math.sqrt(a) + math.floor(a)", np.float64, a).tolist() == [
        0,
        6,
        2**52 + 2**26,
    ]
