"""datashader's GPU reductions, against its CPU ones. Its glyphs need cuDF."""

import numpy as np
import pytest
from datashader import utils
from datashader.transfer_functions import _cuda_utils

rng = np.random.default_rng(0)


@pytest.mark.parametrize("name", ["nanmax_n", "nanmin_n", "row_max_n", "row_min_n"])
def test_merging_the_best_few(name):
    a, b = np.sort(rng.integers(0, 999, (2, 9, 11, 4)))[..., :: -1 if "max" in name else 1]
    if "nan" in name:
        a, b = a.astype(float), b.astype(float)
        a[::2, :, 2:] = b[:, ::3, 1:] = np.nan
    result, expected = a.copy(), a.copy()
    getattr(_cuda_utils, f"cuda_{name}_in_place_3d")[_cuda_utils.cuda_args(a.shape[:2])](result, b)
    getattr(utils, f"{name}_in_place_3d")(expected, b)
    np.testing.assert_array_equal(result, expected)


def test_clipping():
    data, mask = rng.normal(size=(40, 50)), rng.random((40, 50)) < 0.3
    expected = np.where(mask, data, data.clip(-0.5, 0.5))
    _cuda_utils.masked_clip_2d(data, mask, -0.5, 0.5)
    np.testing.assert_array_equal(data, expected)
