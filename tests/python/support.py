"""Helpers that several test files share."""

import cmath
import copy
import itertools
import json
import linecache
import math
import os
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np

import warpsmith as ws

ROOT = Path(__file__).parents[2]

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float32", "float64"]
HALVES = ["float16", "bfloat16"]
COMPLEXES = ["complex64", "complex128"]
FULL_MASK = 0xFFFFFFFF

IS_ARM = os.uname().machine == "aarch64"
CPU_LEVELS = ["armv8.1-a", "armv8-a"] if IS_ARM else ["x86-64-v4", "x86-64-v3", "x86-64"]

# WARPSMITH_DEVICE picks among several. conftest.py then changes it, so nothing here may fix it.
_GPUS = [device for device in ws.devices() if device.kind != "cpu"]
_WANTED = os.environ.get("WARPSMITH_DEVICE", "")
GPU = min(_GPUS, key=lambda device: not str(device).startswith(_WANTED), default=None)
DEVICES = ["cpu", "cpu-scalar", *(["gpu"] if GPU else [])]

_file_numbers = itertools.count()


def recorded(name):
    return json.loads((ROOT / "tests" / "data" / f"{name}.json").read_text())


def seeds(count):
    """Those of a random test. WARPSMITH_TEST_SEEDS=FIRST:END asks for others."""
    return range(*map(int, os.environ.get("WARPSMITH_TEST_SEEDS", f"0:{count}").split(":")))


def define(source, name="kernel", **names):
    """Runs `source` as if it were a file, and returns the function `name` from it."""
    source = textwrap.dedent(source).lstrip("\n")
    path = f"<generated {next(_file_numbers)}>"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    namespace = {"__name__": "generated", "np": np, "math": math, "cmath": cmath, "ws": ws, **names}
    exec(compile(source, path, "exec"), namespace)
    return namespace[name]


def aligned(shape, dtype):
    """Zeros on a 256-byte boundary, as a GPU's allocations are."""
    size = math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
    space = np.zeros(size + 256, np.uint8)
    return space[-space.ctypes.data % 256 :][:size].view(dtype).reshape(shape)


def tunings_of(kernel, arguments, block, target="cpu"):
    """The passes that fire in a launch with these arguments."""
    compilation = kernel._typed_for(arguments).compile(target, block)
    kernel._assume_launch(compilation, arguments)
    return compilation.tunings()


def outcome_of(jit, body, *arguments, size=1, dtype=np.float64, **names):
    """`out` after one thread has run these lines, and after Python has. Both see a, b and c."""
    parameters = ", ".join(["out", *"abc"[: len(arguments)]])
    lines = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    function = define(f"def kernel({parameters}):\n{lines}", **names)
    result, expected = np.zeros((2, size), dtype)
    jit(function)[1, 1](result, *copy.deepcopy(arguments))
    with np.errstate(all="ignore"):
        function(expected, *copy.deepcopy(arguments))
    return result, expected


def elementwise(jit, expression, dtype, *arrays, **options):
    """`expression` of a, b and c for each element of the arrays, stored as `dtype`."""
    names = "abc"[: len(arrays)]
    kernel = define(f"""
        def kernel(out, {", ".join(name + "_all" for name in names)}):
            i = ws.grid(1)
            if i < out.size:
                {"; ".join(f"{name} = {name}_all[i]" for name in names)}
                out[i] = {expression}
    """)
    out = np.zeros(len(arrays[0]), dtype)
    jit(kernel, **options).forall(out.size)(out, *arrays)
    return out


def edge_values(dtype):
    """The values of a dtype at which arithmetic tends to go wrong."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in COMPLEXES:
        parts = [-np.inf, -2.5, -1, -0.0, 0, 0.5, 1, np.inf, np.nan]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    if dtype in FLOATS + HALVES:
        info = ml_dtypes.finfo(dtype)
        large = min(1e10, float(info.max) / 4)
        sizes = [0, info.smallest_subnormal, 0.1, 0.5, 1, 2.5, 3, 7, large, info.max, np.inf]
        return np.array(
            [sign * float(size) for sign in (1, -1) for size in sizes] + [np.nan], dtype
        )
    info = np.iinfo(dtype)
    values = [info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, 31, 32, 64, info.max - 1, info.max]
    return np.array(sorted({value for value in values if value >= info.min}), dtype)


def all_pairs(left, right):
    return np.repeat(left, len(right)), np.tile(right, len(left))


def are_different(result, expected):
    """Where the numbers or the signs of zero differ. NaNs need only be NaNs."""
    with np.errstate(invalid="ignore"):
        x, y = (np.asarray(values).astype(np.float64) for values in (result, expected))
        return ~(
            (result == expected) & (np.signbit(x) == np.signbit(y)) | np.isnan(x) & np.isnan(y)
        )


def assert_identical(result, expected, *arguments):
    if result.dtype.kind == "c":
        assert_identical(result.real, expected.real, *arguments)
        return assert_identical(result.imag, expected.imag, *arguments)
    wrong = are_different(result, expected)
    assert not wrong.any(), [values[wrong][:8] for values in (*arguments, result, expected)]


def wrap(value, dtype):
    """A Python int modulo 2**bits, within the limits of an integer dtype."""
    bits = int(dtype.removeprefix("u").removeprefix("int"))
    low = 0 if dtype.startswith("u") else -(1 << (bits - 1))
    return (value - low) % (1 << bits) + low


def is_mock(device):
    return device.name == "Mock"


@ws.jit
def add_one(x):
    i = ws.grid(1)
    if i < x.size:
        x[i] += 1


class DlpackProducer:
    """An array of some other library. An old one knows no version of DLPack."""

    def __init__(self, array, is_old=False):
        self.array, self.is_old = array, is_old

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None, **newer):
        if self.is_old and newer:
            raise TypeError("unexpected keyword argument")
        return self.array.__dlpack__(stream=stream, **newer)


class CudaInterface:
    """An array of a library that has only the CUDA array interface."""

    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__
