"""Abstract values, promotion and the x64 switch, against results recorded from JAX."""

import itertools
import pickle
import threading

import jax
import ml_dtypes
import numpy as np
import pytest

import warpsmith as ws
from support import define, recorded

MODES = {"x64_off": False, "x64_on": True}
PROMOTION = recorded("jax_promotion")
PYTHON_NUMBERS = {"int*": 1, "float*": 1.0, "complex*": 1j}


@pytest.fixture(params=MODES)
def mode(request):
    with ws.enable_x64(MODES[request.param]), jax.enable_x64(MODES[request.param]):
        yield request.param


@pytest.mark.parametrize("case", recorded("jax_avals")["cases"], ids=lambda case: case["input"])
def test_recorded_abstract_values(mode, case):
    value, expected = (
        eval(case["input"], vars(ws) | {"np": np, "ml_dtypes": ml_dtypes, "jax": jax}),
        case[mode],
    )
    for function in (ws.aval, lambda x: ws.aval(ws.canonicalize(x))):
        if "error" in expected:
            with pytest.raises(eval(expected["error"])):
                function(value)
        elif "token" in expected:
            assert function(value) == ws.aval(ws.Token()) == ws.AbstractToken()
        else:
            found = function(value)
            assert [list(found.shape), str(found.dtype), found.weak_type] == [
                expected[field] for field in ("shape", "dtype", "weak_type")
            ]


def test_canonical_values_keep_their_dtype_under_either_setting():
    narrow = [ws.canonicalize(x) for x in (3, 1e300, np.int64(2**40 + 5), np.zeros(2), True)]
    assert narrow[:3] == [3, np.inf, 5]
    assert narrow[4] is True
    with ws.enable_x64():
        wide = [ws.canonicalize(x) for x in (2**40, 0.1, np.zeros(2))]
        assert all(ws.canonicalize(x) is x for x in narrow)
        assert ws.aval(narrow[1]) == ws.ShapedArray((), np.float32, True)
    assert [ws.aval(x).dtype for x in wide] == ["int64", "float64", "float64"]
    assert ws.aval(pickle.loads(pickle.dumps(wide[0]))) == ws.aval(wide[0])
    assert ws.aval(wide[2] + 1).dtype == "float32"
    with pytest.raises(TypeError, match="TypedInt cannot have the dtype float32"):
        ws.TypedInt(1, np.float32)

    out = np.zeros(1, np.int64)
    ws.jit(define("def kernel(out, n):\n    out[0] = n"))[1, 1](out, wide[0])
    assert out[0] == 2**40


def test_recorded_result_types(mode):
    operands = [PYTHON_NUMBERS.get(name, name) for name in PROMOTION["types"]]
    table = PROMOTION[mode]["result_type"]
    for (row, left), (column, right) in itertools.product(enumerate(operands), repeat=2):
        try:
            dtype, is_weak = ws.result_type(left, right, return_weak_type_flag=True)
            found = f"{dtype}{'*' * is_weak}"
        except ws.TypePromotionError:
            found = "!TypePromotionError"
        assert found == table[row][column], (left, right)


def test_result_type_takes_values_types_and_abstract_values():
    assert ws.result_type(np.zeros(2, np.int8), int, 2**70) == np.int8
    assert ws.result_type(ws.aval(1.0), ws.to_device(np.float16([1]))) == np.float16
    assert ws.result_type(np.uint64(1), np.int8, "float16") == np.float16
    with pytest.raises(TypeError, match="the dtype object has no abstract value"):
        ws.result_type(object)


@pytest.mark.parametrize("symbol", ["+", "/", "//", "&", "<<"])
def test_promotion_inside_kernels(mode, symbol):
    """The error for an unknown attribute names the type of what lacks it."""
    name = {"+": "add", "/": "truediv", "//": "floordiv", "&": "and_", "<<": "lshift"}[symbol]
    types = PROMOTION["operator_types"]
    kernel = ws.jit(define(f"def kernel(a, b):\n    (a {symbol} b).no_such_attribute"))
    for (row, left), (column, right) in itertools.product(enumerate(types), repeat=2):
        # A 64-bit argument is never narrowed.
        is_wide = {left, right} & {"int64", "uint64", "float64", "complex128"}
        expected = PROMOTION["x64_on" if is_wide else mode][name][row][column]
        given = [PYTHON_NUMBERS.get(x) or np.dtype(x).type(1) for x in (left, right)]
        with pytest.raises(ws.CompileError) as error:
            kernel[1, 1](*given)
        if expected.startswith("!"):
            assert "is not defined for" in str(error.value), (left, right)
        else:
            spelled = expected.rstrip("*0123456789") if expected.endswith("*") else expected
            assert str(error.value).startswith(f"{spelled} has no attribute"), (left, right)


def test_x64_widens_python_numbers_in_kernels(device):
    @ws.jit
    def kernel(out, x, n):
        out[0] = (x + n - n) * 10

    out = np.zeros(1, np.int64)
    kernel[1, 1](out, 0.55, 2**30)
    assert out[0] == 0
    with ws.enable_x64():
        kernel[1, 1](out, 0.55, 2**40)
    assert out[0] == 5


def test_settings_are_shared_and_overrides_are_not():
    def in_another_thread():
        seen = []
        thread = threading.Thread(
            target=lambda: seen.append((ws.config.enable_x64, ws.aval(1).dtype))
        )
        thread.start()
        thread.join()
        return seen[0]

    with ws.enable_x64():
        assert ws.config.enable_x64 is True
        assert in_another_thread() == (False, "int32")
    ws.config.enable_x64 = True
    try:
        with ws.enable_x64(False):
            assert (ws.aval(1).dtype, in_another_thread()) == ("int32", (True, "int64"))
    finally:
        ws.config.update("enable_x64", False)
    with pytest.raises(AttributeError, match="no setting 'enable_x46'"):
        ws.config.enable_x46 = True


def test_the_environment_sets_x64(python):
    script = "import warpsmith as ws; print(ws.aval(1.0).dtype)"
    assert python("-c", script, WARPSMITH_ENABLE_X64="1").stdout == "float64\n"
    assert (
        "WARPSMITH_ENABLE_X64 must be 0 or 1"
        in python("-c", script, WARPSMITH_ENABLE_X64="2").stderr
    )


def test_optional_libraries_are_imported_only_when_used(python):
    script = """if True:
        import sys, warpsmith as ws
        ws.random.normal(ws.random.key(0), 3)
        print({"jax", "torch", "dask", "ml_dtypes"} & sys.modules.keys())
    """
    assert python("-c", script).stdout == "set()\n"


def test_users_can_register_argument_types(device):
    class Interval:
        def __init__(self, low, high):
            self.bounds = (low, high)

    class Wrapped(Interval):
        pass

    class Endless:
        pass

    kernel = ws.jit(define("def kernel(out, interval):\n    out[0] = interval[1] - interval[0]"))
    out = np.zeros(1)
    try:
        ws.register_argument_type(Interval, lambda x: x.bounds)
        kernel[1, 1](out, Wrapped(2, 7.5))
        ws.register_argument_type(Wrapped, lambda x: np.array(x.bounds))
        assert (out[0], ws.aval(Wrapped(1, 2))) == (5.5, ws.ShapedArray((2,), np.int32))
        ws.register_argument_type(Endless, lambda x: (x,))
        with pytest.raises(ValueError, match="nests tuples or conversions more than 32 deep"):
            kernel[1, 1](out, Endless())
    finally:
        ws._core.argument_converters.clear()
