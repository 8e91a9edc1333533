"""PyLops's operators with `engine="cuda"`, against its NumPy ones."""

import importlib

import numpy as np
import pytest
from pylops import signalprocessing

rng = np.random.default_rng(0)
TIME, OFFSETS, SLOPES = np.arange(32) * 0.004, np.arange(-4, 5) * 10.0, np.linspace(-1e-3, 1e-3, 7)
FILTERS, CENTRES = rng.random((3, 3, 5, 5)), np.array([4, 10, 16])

# These sizes just fill the grids. With others, its kernels overrun a row or leave some out.
OPERATORS = {
    "FourierRadon2D": (TIME, OFFSETS, SLOPES, 62),
    "FourierRadon3D": (TIME, OFFSETS, OFFSETS, SLOPES, SLOPES, 62),
    "NonStationaryConvolve2D": ((21, 23), FILTERS, CENTRES, CENTRES),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_and_its_adjoint(cupy, name):
    # Only the operator's own module is to see CuPy, so that the rest of PyLops uses NumPy.
    module = importlib.reload(importlib.import_module(getattr(signalprocessing, name).__module__))
    block = {"num_threads_per_blocks": (2, 2, 32)} if "3D" in name else {}
    ours, plain = (
        getattr(module, name)(*OPERATORS[name], engine=x, **block) for x in ("cuda", "numpy")
    )
    x, y = rng.normal(size=plain.shape[1]), rng.normal(size=plain.shape[0])
    np.testing.assert_allclose(ours @ x, plain @ x, atol=1e-4)
    np.testing.assert_allclose(ours.H @ y, plain.H @ y, atol=1e-4)
