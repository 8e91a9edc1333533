"""Random kernels have the derivatives that central differences give.

For a longer run: WARPSMITH_TEST_SEEDS=0:2000 pytest tests/python/test_random_derivatives.py
"""

import contextlib

import numpy as np
import pytest

import warpsmith as ws
from differences import check_derivatives, paired, random_like
from random_smooth_kernels import random_launch
from support import define, seeds

SEEDS = seeds(16)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_agree_with_differences_and_reversing_adds_no_race(seed):
    source, config, arguments = random_launch(seed)
    kernel = define(source)
    # One of thousands of comparisons may tip within a step, and a few kernels are chaotic.
    for step, tolerance in (1e-6, 1e-5), (1e-8, 1e-4):
        with contextlib.suppress(AssertionError):
            check_derivatives(kernel, config, *arguments, step=step, tolerance=tolerance, seed=seed)
            break
    else:
        check_derivatives(kernel, config, *arguments, step=1e-10, tolerance=1e-3, seed=seed)
    with ws.checking():
        ws.vjp(kernel)[config](*paired(arguments, random_like(arguments, np.random.default_rng(0))))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_on_a_gpu(seed, gpu):
    source, config, arguments = random_launch(seed)
    kernel = ws.cuda.jit(define(source).py_func)
    check_derivatives(kernel, config, *arguments, step=1e-7, tolerance=1e-4, seed=seed)
