"""All-pairs shortest paths in a flat matrix, with a launch for each intermediate vertex."""

import numpy as np

from warpsmith import cuda

(VERTICES,) = SIZES = (600,)
BLOCK = 32, 8
FAR = 10**9  # Twice this fits an int32.


@cuda.jit
def relax(distances, n, k):
    j = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    i = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    if i < n and j < n:
        through = distances[i * n + k] + distances[k * n + j]
        if through < distances[i * n + j]:
            distances[i * n + j] = through


def arguments(rng):
    distances = rng.integers(1, 1000, (VERTICES, VERTICES), np.int32)
    distances[rng.random(distances.shape) > 0.05] = FAR
    np.fill_diagonal(distances, 0)
    return (distances.ravel(),)


def launch(distances):
    grid = -(-VERTICES // BLOCK[0]), -(-VERTICES // BLOCK[1])
    for k in range(VERTICES):
        relax[grid, BLOCK](distances, VERTICES, k)


def reference(distances):
    matrix = distances.reshape(VERTICES, VERTICES)
    for k in range(VERTICES):
        matrix = np.minimum(matrix, matrix[:, k, None] + matrix[k])
    return matrix.ravel()
