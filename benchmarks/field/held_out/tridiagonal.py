"""A batch of tridiagonal systems in float64, with the Thomas algorithm in a thread for each."""

import numpy as np

from warpsmith import cuda

(SYSTEMS,) = SIZES = (16_000,)
LENGTH = 100
BLOCK = 128
TOLERANCE = 1e-12


@cuda.jit
def thomas(lower, diagonal, upper, rhs, x):
    s = cuda.grid(1)
    if s >= rhs.shape[0]:
        return
    n = rhs.shape[1]
    c = cuda.local.array(LENGTH, np.float64)
    d = cuda.local.array(LENGTH, np.float64)
    c[0] = upper[s, 0] / diagonal[s, 0]
    d[0] = rhs[s, 0] / diagonal[s, 0]
    for i in range(1, n):
        pivot = diagonal[s, i] - lower[s, i] * c[i - 1]
        c[i] = upper[s, i] / pivot
        d[i] = (rhs[s, i] - lower[s, i] * d[i - 1]) / pivot
    x[s, n - 1] = d[n - 1]
    for i in range(n - 2, -1, -1):
        x[s, i] = d[i] - c[i] * x[s, i + 1]


def arguments(rng):
    lower, diagonal, upper, rhs = rng.uniform(-1, 1, (4, SYSTEMS, LENGTH))
    return lower, diagonal + 4, upper, rhs, np.zeros_like(rhs)


def launch(lower, diagonal, upper, rhs, x):
    thomas[-(-SYSTEMS // BLOCK), BLOCK](lower, diagonal, upper, rhs, x)


def reference(lower, diagonal, upper, rhs, x):
    a, b, c, d = (array.T.copy() for array in (lower, diagonal, upper, rhs))
    for i in range(1, LENGTH):
        factor = a[i] / b[i - 1]
        b[i] -= factor * c[i - 1]
        d[i] -= factor * d[i - 1]
    for i in reversed(range(1, LENGTH)):
        d[i - 1] -= c[i - 1] * d[i] / b[i]
    return (d / b).T
