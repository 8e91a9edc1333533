"""Helpers that several test files share."""

import itertools
import json
import linecache
import math
import textwrap
from pathlib import Path

import numpy as np

import warpsmith as ws

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float32", "float64"]
FULL_MASK = 0xFFFFFFFF

_file_numbers = itertools.count()


def recorded(name):
    return json.loads((Path(__file__).parents[1] / "data" / f"{name}.json").read_text())


def define(source, name="kernel", **names):
    """Runs `source` as if it were a file, and returns the function `name` from it."""
    source = textwrap.dedent(source).lstrip("\n")
    path = f"<generated {next(_file_numbers)}>"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    namespace = {"__name__": "generated", "np": np, "math": math, "ws": ws, **names}
    exec(compile(source, path, "exec"), namespace)
    return namespace[name]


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
    if dtype in FLOATS:
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, 0.1, 0.5, 1, 2.5, 3, 7, 1e10, info.max, np.inf]
        return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
    info = np.iinfo(dtype)
    values = [info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, 31, 32, 64, info.max - 1, info.max]
    return np.array(sorted({value for value in values if value >= info.min}), dtype)


def all_pairs(left, right):
    return np.repeat(left, len(right)), np.tile(right, len(left))


def wrap(value, dtype):
    """A Python int modulo 2**bits, within the limits of an integer dtype."""
    bits = int(dtype.removeprefix("u").removeprefix("int"))
    low = 0 if dtype.startswith("u") else -(1 << (bits - 1))
    return (value - low) % (1 << bits) + low
