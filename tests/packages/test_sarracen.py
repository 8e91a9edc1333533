"""sarracen's GPU interpolation of particles, against its CPU back end."""

import numpy as np
import pytest
import sarracen
from sarracen import interpolate


@pytest.mark.parametrize(
    ("name", "axes", "options"),
    [
        ("interpolate_2d", "xy", {}),
        ("interpolate_2d", "xy", {"exact": True}),
        ("interpolate_3d_proj", "xyz", {}),
        ("interpolate_3d_cross", "xyz", {"z_slice": 0.5}),
        ("interpolate_3d_grid", "xyz", {"z_pixels": 6}),
    ],
)
def test_interpolation(name, axes, options):
    rng = np.random.default_rng(0)
    columns = {column: rng.random(200) for column in [*axes, "A"]}
    particles = sarracen.SarracenDataFrame(columns | {"h": 0.1, "rho": 1.0, "m": 0.005}, params={})
    run = getattr(interpolate, name)
    result, expected = (
        run(particles, "A", x_pixels=20, y_pixels=16, backend=x, **options) for x in ("gpu", "cpu")
    )
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-9)
