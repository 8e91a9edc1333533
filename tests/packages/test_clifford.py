"""clifford's kernels of geometric algebra, against its multivectors."""

import numpy as np
from clifford.tools import g3c
from clifford.tools.g3c import cost_functions, cuda

rng = np.random.default_rng(0)
LINES = [[g3c.random_line(rng=rng) for _ in range(5)] for _ in range(2)]


def test_products():
    first, second = (np.array([x.value for x in lines]) for lines in LINES)
    for kernel, product in (cuda.gp_kernel, "__mul__"), (cuda.ip_kernel, "__or__"):
        kernel[1, 8](first, second, result := np.zeros_like(first))
        expected = [getattr(a, product)(b).value for a, b in zip(*LINES, strict=True)]
        np.testing.assert_allclose(result, expected, atol=1e-6)


def test_the_costs_of_matching_lines():
    expected = cost_functions.object_set_cost_matrix(*LINES)
    np.testing.assert_allclose(cuda.object_set_cost_cuda_mvs(*LINES), expected, rtol=1e-3)
