"""Random kernels give the same results vectorised, unvectorised and as plain Python.

For a longer run: WARPSMITH_TEST_SEEDS=1000:5000 pytest tests/python/test_random_kernels.py
"""

import math
import os

import numpy as np
import pytest

import warpsmith as ws
from python_model import run_in_python
from random_kernels import GRID, INPUT_SHAPE, OUTPUTS, generate
from support import INTEGERS, define

SEEDS = range(*map(int, os.environ.get("WARPSMITH_TEST_SEEDS", "0:400").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel(seed, monkeypatch):
    dialect, jit = ("cuda", ws.cuda.jit) if seed % 2 else ("ws", ws.jit)
    kernel = generate(seed, dialect, barriers=seed % 4 >= 2, votes=seed % 5 == 0)
    table = np.random.default_rng(seed).integers(-40, 200, INPUT_SHAPE).astype(kernel.table_dtype)
    if seed % 3 == 0:
        table = np.asfortranarray(table)
    expected = np.full((OUTPUTS, math.prod(GRID + kernel.block)), -99, np.int64)
    outputs = {lanes: expected.copy() for lanes in ("1", "32")}

    run_in_python(kernel.source, dialect, GRID, kernel.block, [table, expected])
    function = define(kernel.source, cuda=ws.cuda, **{name: getattr(np, name) for name in INTEGERS})
    for lanes, out in outputs.items():
        monkeypatch.setenv("WARPSMITH_LANES", lanes)
        jit(function)[GRID, kernel.block](table, out)
        np.testing.assert_array_equal(
            out, expected, f"{lanes} lanes, {kernel.block}\n{kernel.source}"
        )
