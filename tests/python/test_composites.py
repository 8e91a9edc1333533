"""Records, vectors, times and strings, against NumPy."""

from typing import NamedTuple

import numpy as np
import pytest

import warpsmith as ws
from support import all_pairs, define, elementwise

INNER = np.dtype([("flag", "?"), ("z", "c8"), ("when", "M8[s]")], align=True)
RECORD = np.dtype(
    [("size", "i2"), ("inner", INNER), ("grid", "f4", (2, 3)), ("name", "U3")], align=True
)


class Pair(NamedTuple):
    count: np.int16
    mass: np.float64


def records(count):
    a = np.zeros(count, RECORD)
    a["size"], a["inner"]["z"] = np.arange(count), np.arange(count) * 1j
    a["grid"] = np.arange(6 * count).reshape(count, 2, 3)
    return a


def test_records_are_references(jit, build):
    @jit
    def kernel(a, one):
        i = ws.grid(1)
        record = a[i]
        record.size += one.size + a.size
        record.inner.z = record["inner"][1] * 2 + a.grid[i, 1, 2]
        a["inner"].flag[i] = i % 2
        record.grid[0] = record.grid[1, ::-1]
        record.name = "é🙂ab"
        if i == 0:
            one.grid = -1

    a, expected, other = records(80)[::2], records(80)[::2], records(3)
    kernel[1, 40](a, other[2])
    expected["size"] += 42
    expected["inner"]["z"] = expected["inner"]["z"] * 2 + expected["grid"][:, 1, 2]
    expected["inner"]["flag"] = np.arange(40) % 2
    expected["grid"][:, 0] = expected["grid"][:, 1, ::-1]
    expected["name"] = "é🙂a"
    np.testing.assert_array_equal(a, expected)
    assert (other["grid"][2] == -1).all()
    assert all(build(kernel, (a, other[2]), target).binary for target in ("sm_90", "gfx942"))


def test_a_nested_field_in_shared_and_local_arrays(jit):
    table = records(4)

    @jit
    def kernel(out):
        i = ws.threadIdx.x
        shared, own = ws.shared.array(40, RECORD), ws.local.array(2, out.dtype)
        own[i % 2] = table[i % 4]
        own[i % 2].inner.z += i
        shared[i] = own[i % 2]
        ws.syncthreads()
        out[i] = shared[39 - i]

    out, expected = np.zeros(40, RECORD), np.tile(table, 10)
    kernel[1, 40](out)
    expected["inner"]["z"] += np.arange(40)
    np.testing.assert_array_equal(out, expected[::-1])


def test_vectors_and_named_tuples_are_values(jit):
    @jit
    def kernel(out, flat):
        i = ws.threadIdx.x
        vectors, pairs = ws.shared.array(40, ws.float3), ws.local.array(2, Pair)
        vectors[i] = ws.float32x3(ws.int2(i, 2.9), 0.5)
        pairs[:] = Pair(i, mass=1.5)
        kept = pairs[0]
        pairs[0] = (0, 0)
        ws.syncthreads()
        x, y, _ = vectors[39 - i]
        out[i] = x + y + vectors[i].z + kept.count * kept.mass + flat.view(ws.float2)[i].y

    out, i = np.zeros(40), np.arange(40)
    kernel[1, 40](out, np.arange(80, dtype="f"))
    np.testing.assert_array_equal(out, 39 - i + 2.5 + 1.5 * i + 2 * i + 1)


DATES = np.array(["NaT", "1969-12-31", "2026-02-28"], "M8[D]")
HOURS = np.array(["NaT", -50, 0, 7], "m8[h]")
SECONDS = np.array(["NaT", -3601, 0, 25200], "m8[s]")
TIME_CASES = [
    *((f"a {op} b", DATES, DATES.astype("M8[m]")) for op in ("-", "==", "!=", "<", ">=")),
    *((f"a {op} b", HOURS, SECONDS) for op in ("+", "-", "/", "//", "%", "==", "<=")),
    *((f"a {op} b", HOURS, np.array([-4, 0, 3])) for op in ("*", "/", "//")),
    *((f"a {op} b", HOURS, np.array([-2.5, 0, np.nan])) for op in ("*", "/")),
    ("b + a - np.timedelta64(2, 'W')", DATES, HOURS),
    ("abs(a) - -b", HOURS, HOURS),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("expression", "left", "right"), TIME_CASES, ids=[f"{x[0]} {x[2].dtype}" for x in TIME_CASES]
)
def test_times(device, expression, left, right):
    a, b = all_pairs(left, right)
    expected = eval(expression)
    np.testing.assert_array_equal(
        elementwise(ws.cuda.jit, expression, expected.dtype, a, b), expected
    )


@pytest.mark.parametrize(
    ("statement", "argument", "message"),
    [
        ("a[0].nope", records(1), "no field 'nope'.*It has size, inner"),
        ("a[0][4]", records(1), "no field 4"),
        ("a[0] = 1", records(1), "cannot store .* in an element of type record"),
        (
            "a[0].b",
            np.zeros(1, "i1,f8").view([("a", "i1"), ("b", "f8")]),
            "not aligned.*align=True",
        ),
        ("ws.atomic.add(a, 0, 1)", DATES, r"not defined for datetime64\[D\]"),
        ("a[0] + a[0]", DATES, r"\+ is not defined"),
        ("a[0] + np.timedelta64(1, 'M')", DATES, r"cannot convert timedelta64\[M\]"),
        ("a[0] = a[0] + np.timedelta64(1, 's')", DATES, "to the unit 'D'"),
        ("ws.float4(1, 2)", DATES, "takes 4 numbers, not 2"),
    ],
)
def test_refusals(statement, argument, message):
    with pytest.raises(ws.CompileError, match=f"(?s){message}") as error:
        ws.jit(define(f"def kernel(a):\n    {statement}"))[1, 1](argument)
    assert error.value.lineno == 2
