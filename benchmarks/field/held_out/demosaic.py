"""Bilinear demosaicing of an 8-bit RGGB Bayer image to interleaved RGB, without the border."""

import numpy as np

from warpsmith import cuda

HEIGHT, WIDTH = SIZES = 3000, 4000
BLOCK = 32, 8


@cuda.jit
def demosaic(raw, rgb):
    x, y = cuda.grid(2)
    if x < 1 or y < 1 or x >= raw.shape[1] - 1 or y >= raw.shape[0] - 1:
        return
    centre = int(raw[y, x])
    across = int(raw[y, x - 1]) + int(raw[y, x + 1])
    down = int(raw[y - 1, x]) + int(raw[y + 1, x])
    corners = int(raw[y - 1, x - 1]) + int(raw[y - 1, x + 1])
    corners += int(raw[y + 1, x - 1]) + int(raw[y + 1, x + 1])
    if y % 2 == 0:
        if x % 2 == 0:
            r, g, b = centre, (across + down) // 4, corners // 4
        else:
            r, g, b = across // 2, centre, down // 2
    elif x % 2 == 0:
        r, g, b = down // 2, centre, across // 2
    else:
        r, g, b = corners // 4, (across + down) // 4, centre
    rgb[y, x, 0] = r
    rgb[y, x, 1] = g
    rgb[y, x, 2] = b


def arguments(rng):
    return rng.integers(0, 256, (HEIGHT, WIDTH), np.uint8), np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def launch(raw, rgb):
    demosaic[(-(-WIDTH // BLOCK[0]), -(-HEIGHT // BLOCK[1])), BLOCK](raw, rgb)


def reference(raw, rgb):
    planes = np.zeros((3, HEIGHT, WIDTH), np.uint16)
    for y, x in np.ndindex(2, 2):
        planes[y + x, y::2, x::2] = raw[y::2, x::2]
    rows = planes[:, :-2] + 2 * planes[:, 1:-1] + planes[:, 2:]
    sums = rows[:, :, :-2] + 2 * rows[:, :, 1:-1] + rows[:, :, 2:]
    sums[1] = 2 * planes[1, 1:-1, 1:-1] + rows[1, :, 1:-1]
    sums[1] += planes[1, 1:-1, :-2] + planes[1, 1:-1, 2:]
    return np.pad(np.moveaxis(sums // 4, 0, 2), [(1, 1), (1, 1), (0, 0)])
