"""Python's operators and casts, at the values where they tend to go wrong."""

import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import warpsmith as ws
from python_model import OPERATORS, result_dtype
from support import FLOATS, INTEGERS, all_pairs, define, edge_values, elementwise, wrap

COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


def table_of(jit, expressions, dtype, left, right):
    """One row for each expression of a and b, from a single kernel."""
    rows = "; ".join(f"out[{row}, i] = {text}" for row, text in enumerate(expressions))
    kernel = define(f"""
        def kernel(out, left, right):
            i = ws.grid(1)
            if i < left.size:
                a, b = left[i], right[i]
                {rows}
    """)
    out = np.zeros((len(expressions), left.size), dtype)
    jit(kernel).forall(left.size)(out, left, right)
    return out


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_operators_wrap_pythons_result(jit, dtype):
    left, right = all_pairs(edge_values(dtype), edge_values(dtype))
    out = table_of(jit, [f"a {symbol} b" for symbol in OPERATORS], np.int64, left, right)
    for row, (op, apply) in zip(out, OPERATORS.values(), strict=True):
        result = result_dtype("ws" if jit is ws.jit else "cuda", op, dtype, dtype)
        exact = map(apply, left.tolist(), right.tolist())
        assert row.tolist() == [wrap(wrap(x, result), "int64") for x in exact], op


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_operators_match_numpy(jit, dtype):
    expressions = [
        *(f"a {symbol} b" for symbol in ["+", "-", "*", "/", "//", "%", *COMPARISONS]),
        "-a",
        "+a",
        "abs(a)",
    ]
    a, b = all_pairs(edge_values(dtype), edge_values(dtype))
    for row, text in zip(table_of(jit, expressions, dtype, a, b), expressions, strict=True):
        with np.errstate(all="ignore"):
            expected = eval(text, {"a": a, "b": b}).astype(dtype)
        np.testing.assert_array_equal(row, expected, text)
        np.testing.assert_array_equal(
            np.signbit(row[row == 0]), np.signbit(expected[row == 0]), text
        )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("int64", "uint64"),
        ("uint64", "int8"),
        ("int32", "uint32"),
        ("uint8", "int8"),
        ("uint64", "uint64"),
    ],
)
def test_integers_compare_exactly(jit, left, right):
    a, b = all_pairs(edge_values(left), edge_values(right))
    expressions = [f"a {symbol} b" for symbol in COMPARISONS] + ["a < 300", "a > -1", "b == -1"]
    for row, text in zip(table_of(jit, expressions, bool, a, b), expressions, strict=True):
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        assert row.tolist() == [eval(text, {"a": x, "b": y}) for x, y in pairs], text


def test_run_time_floor_division(jit):
    a, b = np.int32([-6, 6, -7]), np.int32([5, -5, 3])
    assert table_of(jit, ["a // b", "a % b"], np.int32, a, b).tolist() == [[-2, -2, -3], [4, -4, 2]]


def test_division_by_zero_gives_zero(jit):
    a = np.int64([5, -5, 0])
    assert not table_of(
        jit, ["a // b", "a % b", "a // 0", "a % 0", "1 // 0"], np.int64, a, 0 * a
    ).any()


def test_large_uint64_comparison(jit):
    b = np.uint64([1721142608025339990])
    assert not elementwise(jit, "a + 4951 >= a + 5000", bool, b)[0]


def test_integer_powers(jit):
    a, b = all_pairs(np.arange(-3, 4), np.arange(-3, 45))
    pairs = zip(a.tolist(), b.tolist(), strict=True)
    expected = [wrap(x**y, "int64") if y >= 0 else int(x**y) if x else 0 for x, y in pairs]
    power, cube = table_of(jit, ["a ** b", "b ** 3"], np.int64, a, b)
    assert power.tolist() == expected
    np.testing.assert_array_equal(cube, b**3)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_powers(jit, dtype):
    a, b = all_pairs(np.array([-2.5, -1, 0.5, 1, 3], dtype), np.arange(-4, 5, dtype=np.int32))
    expressions = [
        "a ** b",
        "a ** 2",
        "a ** -3",
        "a ** 0",
        "a ** 41",
        "abs(a) ** 1.5",
        "abs(a) ** a",
    ]
    for row, text in zip(table_of(jit, expressions, dtype, a, b), expressions, strict=True):
        expected = eval(text, {"a": a.astype(np.float64), "b": b})
        np.testing.assert_allclose(row, expected, rtol=4 * np.finfo(dtype).eps, err_msg=text)


def test_literals_fold_as_in_python(jit):
    assert elementwise(jit, "10 ** -3 * a", np.float64, np.ones(1))[0] == 0.001
    assert elementwise(jit, "2**64 - 1", np.uint64, np.ones(1))[0] == 2**64 - 1
    assert elementwise(jit, "1 << 63", np.uint64, np.ones(1))[0] == 2**63


def test_bool_operators(jit):
    a, b = all_pairs(np.array([False, True]), np.array([False, True]))
    expressions = ["a & b", "a | b", "a ^ b", "~a", "a == b", "a < b", "a >= b"]
    for row, text in zip(table_of(jit, expressions, bool, a, b), expressions, strict=True):
        np.testing.assert_array_equal(row, eval(text, {"a": a, "b": b}), text)
    total = elementwise(jit, "a + b", np.int64, a, b)
    assert total.tolist() == ([0, 1, 1, 1] if jit is ws.jit else [0, 1, 1, 2])


def test_logic_tuples_and_membership(jit):
    expressions = [
        "a and b",
        "a or b",
        "not a",
        "a and b or 7",
        "a if a > b else -b",
        "-1 < a <= b != 2",
        "a in (1, b, -2)",
        "a not in (0, 2)",
        "(a, b) == (1, 2)",
        "(a, b) < (b, 1)",
        "(a,) >= (b, 0)",
        "((a, 5) + (b,))[2]",
        "(3, a, b)[a]",
        "a is not None",
        "(c := a * b) + c",
        "min(a, b, 1) + max((a, b))",
        "pow(a, 3) + divmod(b, 2)[0] * 100 + divmod(b, 2)[1] * 1000",
        "len((a, b)) + abs(a) + bool(b)",
    ]
    a, b = all_pairs(np.arange(-3, 3), np.arange(-3, 3))
    for row, text in zip(table_of(jit, expressions, np.int64, a, b), expressions, strict=True):
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        assert row.tolist() == [eval(text, {"a": x, "b": y}) for x, y in pairs], text


def test_short_circuits_skip_side_effects(jit):
    @jit(device=True)
    def count(calls, i):
        calls[i] += 1
        return i % 3

    @jit
    def kernel(calls, data):
        i = ws.grid(1)
        if i < data.size and data[i] > 0 and count(calls, i):
            calls[i] += 10
        if 20 < i < count(calls, i) + 100 < count(calls, i):
            calls[i] = -1

    calls, data = np.zeros(64, np.int32), np.arange(40) % 2
    kernel[1, 64](calls, data)
    i = np.arange(64)
    first = (i < 40) & (i % 2 == 1)
    np.testing.assert_array_equal(calls, first + 10 * (first & (i % 3 != 0)) + 2 * (i > 20))


def cast_in_python(value, dtype):
    if dtype == "bool" or dtype in FLOATS:
        with np.errstate(over="ignore"):
            return value.astype(dtype)
    if value.dtype.kind != "f":
        return wrap(int(value), dtype)
    info = np.iinfo(dtype)
    return 0 if math.isnan(value) else int(max(info.min, min(info.max, float(value))))


@pytest.mark.parametrize("source", ["bool", *INTEGERS, *FLOATS])
def test_casts_wrap_integers_and_saturate_floats(device, source):
    targets = ["bool", *INTEGERS, *FLOATS]
    values = np.array([False, True]) if source == "bool" else edge_values(source)
    if source in FLOATS:
        values = np.append(values, np.array([3e9, 200.7, -128.5, 2.0**31, 2.0**63], source))
    stores = "; ".join(
        f"outs[{n}][i] = np.{t.replace('bool', 'bool_')}(x)" for n, t in enumerate(targets)
    )
    kernel = define(f"""
        def kernel(outs, values):
            i = ws.grid(1)
            x = values[i]
            {stores}
    """)
    outs = tuple(np.zeros(values.size, dtype) for dtype in targets)
    ws.jit(kernel)[1, values.size](outs, values)
    for out, dtype in zip(outs, targets, strict=True):
        expected = np.array([cast_in_python(value, dtype) for value in values], dtype)
        np.testing.assert_array_equal(out, expected, dtype)


def test_int_and_float(jit):
    a = np.float32([-2.7, 2.7, 3e9])
    assert elementwise(jit, "int(a)", np.int64, a).tolist() == [-2, 2, 3_000_000_000]
    assert elementwise(jit, "float(a) / 8", np.float32, np.uint8([200]))[0] == 25


def test_nan_in_min_and_max(jit):
    a, b = all_pairs(np.float32([np.nan, 1, 2]), np.float32([np.nan, 1.5]))
    least, greatest = (np.minimum, np.maximum) if jit is ws.jit else (np.fmin, np.fmax)
    out = table_of(jit, ["min(a, b)", "max(a, b)"], np.float32, a, b)
    np.testing.assert_array_equal(out, [least(a, b), greatest(a, b)])


@settings(derandomize=True, max_examples=20, deadline=None, database=None,
          suppress_health_check=[HealthCheck.function_scoped_fixture])  # fmt: skip
@given(st.integers(-(2**63), 2**63 - 1), st.integers(-(2**63), 2**63 - 1) | st.integers(-70, 70))
def test_constants_fold_to_what_would_run(device, a, b):
    expressions = [f"np.int64({a}) {symbol} np.int64({b})" for symbol in OPERATORS]
    out = table_of(ws.jit, expressions, np.int64, np.zeros(1), np.zeros(1))
    assert out[:, 0].tolist() == [wrap(apply(a, b), "int64") for _, apply in OPERATORS.values()]


def test_multiply_add_is_fused_unless_switched_off(jit):
    a = np.float32([1 + 2**-12])
    square = a * a
    assert elementwise(jit, "a * a - b", np.float32, a, square)[0] == 2.0**-24
    assert elementwise(jit, "b - a * a", np.float32, a, square)[0] == -(2.0**-24)
    assert elementwise(jit, "a * a - b", np.float32, a, square, fuse=False)[0] == 0
