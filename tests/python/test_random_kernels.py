"""Random kernels give the same results on every device as they do as plain Python.

For a longer run: WARPSMITH_TEST_SEEDS=1000:5000 pytest tests/python/test_random_kernels.py
"""

import functools
import math
import os

import numpy as np
import pytest

import warpsmith as ws
from python_model import run_in_python
from random_kernels import GRID, INPUT_SHAPE, OUTPUTS, generate
from support import DEVICES, INTEGERS, define

SEEDS = range(*map(int, os.environ.get("WARPSMITH_TEST_SEEDS", "0:400").split(":")))


@functools.lru_cache(1)
def case_of(seed):
    dialect = "cuda" if seed % 2 else "ws"
    kernel = generate(seed, dialect, barriers=seed % 4 >= 2, votes=seed % 5 == 0)
    table = np.random.default_rng(seed).integers(-40, 200, INPUT_SHAPE).astype(kernel.table_dtype)
    if seed % 3 == 0:
        table = np.asfortranarray(table)
    expected = np.full((OUTPUTS, math.prod(GRID + kernel.block)), -99, np.int64)
    run_in_python(kernel.source, dialect, GRID, kernel.block, [table, expected])
    return kernel, table, expected


@pytest.mark.parametrize("device", DEVICES, indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel(seed, device):
    kernel, table, expected = case_of(seed)
    jit, out = ws.cuda.jit if seed % 2 else ws.jit, np.full_like(expected, -99)
    function = define(kernel.source, cuda=ws.cuda, **{name: getattr(np, name) for name in INTEGERS})
    jit(function)[GRID, kernel.block](table, out)
    np.testing.assert_array_equal(out, expected, f"{kernel.block}\n{kernel.source}")
