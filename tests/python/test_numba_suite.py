"""Code that others wrote for numba.cuda, run from its installed packages."""

import importlib.util
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="what some cases expect has changed there")
def test_numbas_own_suite(python):
    result = python(Path(__file__).parents[1] / "numba_suite/run.py")
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(result.stdout.split()[0]) >= 720


STUMPY = """
import numpy as np, stumpy

def brute_force(series, m, normalize):
    windows = np.lib.stride_tricks.sliding_window_view(series, m)
    if normalize:
        windows = (windows - windows.mean(1, keepdims=True)) / windows.std(1, keepdims=True)
    distances = np.linalg.norm(windows[:, None] - windows[None], axis=2)
    at = np.arange(len(windows))
    distances[abs(at[:, None] - at) <= m // 4] = np.inf
    return distances.min(1), distances.argmin(1)

series = np.random.default_rng(0).normal(size=400)
for function in (stumpy.gpu_stump, stumpy.gpu_aamp):
    found = function(series, 20)
    distances, nearest = brute_force(series, 20, function is stumpy.gpu_stump)
    np.testing.assert_allclose(found[:, 0].astype(float), distances, rtol=1e-9)
    np.testing.assert_array_equal(found[:, 1], nearest)
print("matches")
"""


@pytest.mark.skipif(not importlib.util.find_spec("stumpy"), reason="STUMPY is not installed")
def test_stumpy(python, place, tmp_path):
    (tmp_path / "profile_it.py").write_text(STUMPY)
    result = python(
        "-m", "warpsmith", "run", tmp_path / "profile_it.py", WARPSMITH_DEVICE=str(place)
    )
    assert result.stdout == "matches\n", result.stderr
