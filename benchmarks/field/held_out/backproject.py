"""Cone-beam CT backprojection on a 3-D grid, with a thread for each voxel."""

import math

import numpy as np

from warpsmith import cuda

VIEWS, ROWS, COLUMNS, DEPTH, SIDE = SIZES = 24, 72, 160, 48, 96
BLOCK = 16, 4, 4
TOLERANCE = 1e-3


@cuda.jit
def backproject(views, cosines, sines, source, detector, volume):
    i, j, k = cuda.grid(3)
    nz, ny, nx = volume.shape
    if i >= nx or j >= ny or k >= nz:
        return
    count, rows, columns = views.shape
    x, y, z = i - (nx - 1) / 2, j - (ny - 1) / 2, k - (nz - 1) / 2
    total = 0.0
    for view in range(count):
        c, s = cosines[view], sines[view]
        scale = detector / (source - (x * c + y * s))
        u = (y * c - x * s) * scale + (columns - 1) / 2
        v = z * scale + (rows - 1) / 2
        iu, iv = int(math.floor(u)), int(math.floor(v))  # noqa: RUF046 (a float in a kernel)
        if 0 <= iu < columns - 1 and 0 <= iv < rows - 1:
            fu, fv = u - iu, v - iv
            top = (1 - fu) * views[view, iv, iu] + fu * views[view, iv, iu + 1]
            bottom = (1 - fu) * views[view, iv + 1, iu] + fu * views[view, iv + 1, iu + 1]
            total += scale * scale * ((1 - fv) * top + fv * bottom)
    volume[k, j, i] = total


def arguments(rng):
    # A border of zeros makes the result continuous where rays leave the detector.
    views = np.pad(rng.random((VIEWS, ROWS - 2, COLUMNS - 2), np.float32), [(0, 0), (1, 1), (1, 1)])
    angles = np.linspace(0, 2 * np.pi, VIEWS, endpoint=False, dtype=np.float32)
    volume = np.zeros((DEPTH, SIDE, SIDE), np.float32)
    return views, np.cos(angles), np.sin(angles), np.float32(300), np.float32(400), volume


def launch(views, cosines, sines, source, detector, volume):
    grid = -(-SIDE // BLOCK[0]), -(-SIDE // BLOCK[1]), -(-DEPTH // BLOCK[2])
    backproject[grid, BLOCK](views, cosines, sines, source, detector, volume)


def reference(views, cosines, sines, source, detector, volume):
    z, y, x = (axis - axis.mean() for axis in np.ogrid[:DEPTH, :SIDE, :SIDE])
    total = np.zeros(volume.shape)
    for view, c, s in zip(views, cosines, sines, strict=True):
        scale = detector / (source - (x * c + y * s))
        u = np.clip((y * c - x * s) * scale + (COLUMNS - 1) / 2, 0, COLUMNS - 1)
        v = np.clip(z * scale + (ROWS - 1) / 2, 0, ROWS - 1)
        iu, iv = np.minimum(u.astype(int), COLUMNS - 2), np.minimum(v.astype(int), ROWS - 2)
        for row, column in (iv, iu), (iv, iu + 1), (iv + 1, iu), (iv + 1, iu + 1):
            total += scale**2 * (1 - abs(u - column)) * (1 - abs(v - row)) * view[row, column]
    return total
