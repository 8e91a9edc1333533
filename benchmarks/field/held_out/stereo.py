"""Stereo block matching by sums of absolute differences, on tiles of bytes in shared memory."""

import numpy as np

from warpsmith import cuda

HEIGHT, WIDTH = SIZES = 720, 1280
RADIUS, DISPARITIES = 2, 32
WINDOW = 2 * RADIUS + 1
TILE = 16
LEFT_SIDE = TILE + 2 * RADIUS
RIGHT_WIDTH = LEFT_SIDE + DISPARITIES - 1


@cuda.jit(device=True)
def clamped(image, y, x):
    return image[min(max(y, 0), image.shape[0] - 1), min(max(x, 0), image.shape[1] - 1)]


@cuda.jit
def stereo(left, right, out):
    left_tile = cuda.shared.array((LEFT_SIDE, LEFT_SIDE), np.uint8)
    right_tile = cuda.shared.array((LEFT_SIDE, RIGHT_WIDTH), np.uint8)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x0, y0 = cuda.blockIdx.x * TILE - RADIUS, cuda.blockIdx.y * TILE - RADIUS
    for i in range(ty, LEFT_SIDE, TILE):
        for j in range(tx, LEFT_SIDE, TILE):
            left_tile[i, j] = clamped(left, y0 + i, x0 + j)
        for j in range(tx, RIGHT_WIDTH, TILE):
            right_tile[i, j] = clamped(right, y0 + i, x0 + j - (DISPARITIES - 1))
    cuda.syncthreads()
    x, y = cuda.grid(2)
    if x < out.shape[1] and y < out.shape[0]:
        best, best_cost = 0, 1 << 30
        for d in range(DISPARITIES):
            cost = 0
            for i in range(WINDOW):
                for j in range(WINDOW):
                    a = np.int32(left_tile[ty + i, tx + j])
                    b = np.int32(right_tile[ty + i, tx + j + DISPARITIES - 1 - d])
                    cost += abs(a - b)
            if cost < best_cost:
                best, best_cost = d, cost
        out[y, x] = best


def arguments(rng):
    right = rng.integers(0, 240, (HEIGHT, WIDTH), np.uint8)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    shifts = (x // 50 + y // 70) % DISPARITIES
    left = right[y, np.maximum(x - shifts, 0)] + rng.integers(0, 16, right.shape, np.uint8)
    return left, right, np.zeros_like(left)


def launch(left, right, out):
    stereo[(-(-WIDTH // TILE), -(-HEIGHT // TILE)), (TILE, TILE)](left, right, out)


def reference(left, right, out):
    left = np.pad(left, RADIUS, "edge").astype(np.int16)
    right = np.pad(right, [(RADIUS, RADIUS), (RADIUS + DISPARITIES, RADIUS)], "edge")
    costs = []
    for d in range(DISPARITIES):
        differences = abs(left - right[:, DISPARITIES - d :][:, : left.shape[1]])
        columns = sum(differences[i : i + HEIGHT] for i in range(WINDOW))
        costs.append(sum(columns[:, j : j + WIDTH] for j in range(WINDOW)))
    return np.argmin(costs, axis=0)
