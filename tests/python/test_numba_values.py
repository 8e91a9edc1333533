"""The values of operators under `cuda.jit`, against those that Numba compiles for the CPU."""

import numpy as np
import pytest

from support import INTEGERS, all_pairs, assert_identical, define, edge_values, elementwise
from warpsmith import cuda

numba = pytest.importorskip("numba")

# Numba leaves undefined what the conditions exclude.
EXPRESSIONS = ["-a", "+a", "~a", "abs(a)", "not a", "a + b", "a - b", "a * b", "a & b", "a | b"]
EXPRESSIONS += ["a ^ b", "min(a, b)", "max(a, b)", "a / b if b else 0", "a ** 3"]
EXPRESSIONS += [f"a {op} b if b != 0 and np.int64(b) != -1 else 0" for op in ("//", "%")]
EXPRESSIONS += [f"a {op} (b & 63)" for op in ("<<", ">>")]
PAIRS = [(dtype, dtype) for dtype in INTEGERS]
PAIRS += [("int8", "uint32"), ("uint32", "int32"), ("uint64", "int16"), ("int64", "uint64")]


@pytest.mark.parametrize(("left", "right"), PAIRS)
def test_integer_operators(device, left, right):
    a, b = all_pairs(edge_values(left), edge_values(right))
    lines = "".join(f"        out[{at}, i] = {x}\n" for at, x in enumerate(EXPRESSIONS))
    source = "def kernel(out, x, y):\n    for i in range(x.size):\n        a, b = x[i], y[i]\n"
    function = define(source + lines)
    result, expected = np.zeros((2, len(EXPRESSIONS), a.size))
    numba.njit(function)(expected, a, b)
    cuda.jit(function)[1, 1](result, a, b)
    wrong = [x for at, x in enumerate(EXPRESSIONS) if (result[at] != expected[at]).any()]
    assert not wrong


def test_an_inverted_word_has_no_more_bits(device):
    x = np.uint32([1, 0, 2**32 - 1])
    assert_identical(elementwise(cuda.jit, "ws.popc(~a)", np.int64, x), np.bitwise_count(~x))
