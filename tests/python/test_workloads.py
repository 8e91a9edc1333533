"""The benchmark's kernels, at small and ragged sizes."""

import numpy as np
import pytest

from workloads import cuda_kernels
from workloads.cases import CASES, SECOND_SET


@pytest.mark.parametrize("name", CASES | SECOND_SET)
def test_workload(jit, name):
    kernel = jit(getattr(cuda_kernels, name).py_func)
    for scale in (1e-5, 0.0107):
        case = (CASES | SECOND_SET)[name](np.random.default_rng(0), scale)
        arguments = case.arguments()
        kernel[case.grid, case.block](*arguments)
        assert case.mismatch(arguments[-1]) is None
