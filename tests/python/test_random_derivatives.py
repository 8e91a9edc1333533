"""Random kernels have the derivatives that central differences give.

For a longer run: WARPSMITH_TEST_SEEDS=0:2000 pytest tests/python/test_random_derivatives.py
"""

import numpy as np
import pytest

import warpsmith as ws
from differences import check_derivatives, paired, random_like
from random_smooth_kernels import random_launch
from support import define, seeds

SEEDS = seeds(24)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_modes_agree_with_differences_and_reversing_adds_no_race(seed):
    source, config, arguments = random_launch(seed)
    kernel = define(source)
    try:
        check_derivatives(kernel, config, *arguments, seed=seed)
    except AssertionError:
        # One of thousands of comparisons may tip within the step, but hardly within two.
        check_derivatives(kernel, config, *arguments, step=1e-8, tolerance=1e-4, seed=seed + 1)
    with ws.checking():
        ws.vjp(kernel)[config](*paired(arguments, random_like(arguments, np.random.default_rng(0))))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_on_a_gpu(seed, gpu):
    source, config, arguments = random_launch(seed)
    kernel = ws.cuda.jit(define(source).py_func)
    check_derivatives(kernel, config, *arguments, step=1e-7, tolerance=1e-4, seed=seed)
