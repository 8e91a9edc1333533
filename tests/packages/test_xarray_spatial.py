"""Xarray-Spatial's GPU back end, against its CPU one, which it picks for any NumPy array."""

import importlib

import numpy as np
import pytest


@pytest.mark.parametrize(("name", "more"), [("slope", (2, 3)), ("aspect", ()), ("curvature", (2,))])
def test_terrain(cupy, name, more):
    module = importlib.import_module(f"xrspatial.{name}")
    heights = np.random.default_rng(0).random((30, 41), np.float32)
    np.testing.assert_allclose(
        module._run_cupy(heights, *more), module._run_numpy(heights, *more), rtol=1e-4, atol=1e-3
    )
