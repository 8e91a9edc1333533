"""Arrays of the types of at most 8 bits that `ml_dtypes` adds."""

import ml_dtypes
import numpy as np
import pytest

import warpsmith as ws
from support import assert_identical, define, edge_values, elementwise

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOAT8 = ["e3m4", "e4m3", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]
NARROW_FLOATS = [
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    *(f"float8_{x}" for x in FLOAT8),
]
NARROW_INTEGERS = ["int2", "uint2", "int4", "uint4"]


def every_value(dtype):
    info = ml_dtypes.finfo if dtype in NARROW_FLOATS else ml_dtypes.iinfo
    return np.arange(2 ** info(dtype).bits).astype(np.uint8).view(dtype)


@pytest.mark.parametrize("dtype", NARROW_FLOATS + NARROW_INTEGERS)
def test_every_value_loads_and_stores(jit, dtype):
    a = every_value(dtype)
    assert_identical(elementwise(jit, "a", np.float32, a), a.astype(np.float32), a)
    assert_identical(elementwise(jit, "a", dtype, a).astype(np.float32), a.astype(np.float32))


@pytest.mark.parametrize("source", ["float16", "float32", "float64"])
@pytest.mark.parametrize("dtype", NARROW_FLOATS)
def test_floats_round_as_in_ml_dtypes(device, dtype, source):
    values = np.unique(every_value(dtype).astype(float))
    values = values[np.isfinite(values)]
    ties = np.append((values[1:] + values[:-1]) / 2, values[-1] * np.linspace(1, 1.6, 49))
    a = np.concatenate([ties, ties * 1.001, ties * 0.999, edge_values(source)]).astype(source)
    if not dtype.startswith("float8"):
        a = a[~np.isnan(a)]
    if dtype == "float8_e8m0fnu":
        # It does not round float32's subnormals to the nearest.
        a = a[~((a > 0) & (a.astype(float) < 2.0**-126))]
    expected = a.astype(dtype).astype(np.float32)
    assert_identical(elementwise(ws.jit, "a", dtype, a).astype(np.float32), expected, a)


@pytest.mark.parametrize("dtype", NARROW_INTEGERS)
def test_integers_wrap_and_floats_saturate(jit, dtype):
    a, info = np.arange(-300, 300), ml_dtypes.iinfo(dtype)
    np.testing.assert_array_equal(
        elementwise(jit, "a", dtype, a).view("u1"), a.astype(dtype).view("u1")
    )
    result = elementwise(jit, "a", dtype, a / 2).astype(int)
    np.testing.assert_array_equal(result, np.trunc(a / 2).clip(info.min, info.max))


def test_casts_arguments_constants_and_shared_arrays(jit):
    e4m3, half = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2(0.5)

    @jit
    def kernel(out, given):
        tile = ws.shared.array(2, e4m3)
        tile[1] = 17.1
        out[0], out[1], out[2] = e4m3(out[0]) + 0.0625, tile[1], given * half

    out = np.float32([3.3, 0, 0])
    kernel[1, 1](out, ml_dtypes.int4(-3))
    assert out.tolist() == [3.3125, 18, -1.5]


@pytest.mark.parametrize("target", ["sm_75", "sm_120", "gfx90a", "gfx1100"])
def test_all_compile_for_gpus(build, target):
    arrays = tuple(map(every_value, NARROW_FLOATS + NARROW_INTEGERS))
    body = "; ".join(f"a[{at}][0] = a[{at - 1}][1] * x" for at in range(len(arrays)))
    for x in (np.float32(2), np.float64(2)):
        assert build(ws.jit(define(f"def kernel(a, x):\n    {body}")), (arrays, x), target).binary
