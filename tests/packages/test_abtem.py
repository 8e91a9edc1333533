"""abTEM's kernels, against NumPy."""

import numpy as np
import pytest

rng = np.random.default_rng(0)


@pytest.fixture
def kernels(cupy, import_alone):
    return import_alone("abtem.core._cuda")


def test_cropping(kernels):
    waves, corners = rng.normal(size=(3, 50, 60)) * (1 + 2j), rng.integers(0, 10, (3, 2))
    expected = [wave[y : y + 35, x : x + 40] for wave, (y, x) in zip(waves, corners, strict=True)]
    np.testing.assert_array_equal(kernels.batch_crop_2d(waves, corners, (35, 40)), expected)


def test_summing_runs(kernels):
    values, bounds, sums = rng.normal(size=(4, 30)), np.array([0, 7, 8, 30]), np.zeros((4, 3))
    kernels.sum_run_length_encoded(values, sums, bounds)
    np.testing.assert_allclose(sums, np.add.reduceat(values, bounds[:-1], axis=1))


def test_interpolating_an_atoms_potential(kernels):
    radii, centre, potential = (
        np.geomspace(0.01, 9, 50),
        np.array([[1.03, 0.96]]),
        np.zeros((20, 20)),
    )
    profile = np.exp(-radii)[None]
    disk = np.argwhere(np.ones((21, 21))) - 10
    slopes = np.diff(profile) / np.diff(radii)
    kernels.interpolate_radial_functions(
        potential, centre, disk, np.array([len(disk)]), (0.1, 0.1), radii, profile, slopes
    )
    distances = np.hypot(*(np.indices((20, 20)) * 0.1 - centre[0, :, None, None]))
    np.testing.assert_allclose(potential, np.interp(distances, radii, profile[0]))
