"""Paicos's bounding volume hierarchy, against SciPy's tree."""

import numpy as np
from scipy.spatial import KDTree


def test_nearest_neighbours(cupy, import_alone):
    rng = np.random.default_rng(0)
    points, queries = rng.random((2000, 3)), 0.1 + 0.8 * rng.random((500, 3))
    tree = import_alone("paicos.trees.bvh_gpu").GpuBinaryTree(points, np.full(2000, 0.15))
    distances, ids = tree.nearest_neighbor(queries)
    expected = KDTree(points).query(queries)
    np.testing.assert_allclose(distances, expected[0])
    np.testing.assert_array_equal(ids, expected[1])
