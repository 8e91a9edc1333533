"""Runs three GPU-style kernels on the CPU, checks them against NumPy, and draws a picture."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import warpsmith as ws
from picture import write_png

THREADS = 256
TILE = 16
MAX_STEPS = 200


@ws.jit
def sum_of_squares(x, total):
    """Each warp adds up its lanes with shuffles, and one lane adds that to the total."""
    partial = 0.0
    for k in range(16):
        i = (ws.blockIdx.x * 16 + k) * ws.blockDim.x + ws.threadIdx.x
        if i < x.size:
            partial += x[i] * x[i]
    for power in range(5):
        partial += ws.shfl_xor_sync(0xFFFFFFFF, partial, 1 << power)
    if ws.laneid == 0:
        ws.atomic.add(total, 0, partial)


@ws.jit
def manhattan_distances(a, b, out):
    """A tiled matrix product in all but the inner operation, which BLAS does not offer."""
    tile_a = ws.shared.array((TILE, TILE), np.float32)
    tile_b = ws.shared.array((TILE, TILE), np.float32)
    column, row = ws.grid(2)
    x, y = ws.threadIdx.x, ws.threadIdx.y
    distance = 0.0
    for base in range(0, a.shape[1], TILE):
        tile_a[y, x] = a[row, base + x]
        tile_b[y, x] = b[base + y, column]
        ws.syncthreads()
        for k in range(TILE):
            distance += abs(tile_a[y, k] - tile_b[k, x])
        ws.syncthreads()
    out[row, column] = distance


# Unfused, so that every step rounds exactly as NumPy's does.
@ws.jit(fuse=False)
def mandelbrot(xs, ys, steps):
    column, row = ws.grid(2)
    if column >= xs.size or row >= ys.size:
        return
    cx, cy = xs[column], ys[row]
    x = y = 0.0
    count = 0
    while count < MAX_STEPS and x * x + y * y <= 4:
        x, y = x * x - y * y + cx, 2 * x * y + cy
        count += 1
    steps[row, column] = count


def mandelbrot_in_numpy(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    cx, cy = np.meshgrid(xs, ys)
    x, y = np.zeros_like(cx), np.zeros_like(cy)
    steps, inside = np.zeros(cx.shape, np.int32), np.ones(cx.shape, bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(MAX_STEPS):
            inside &= x * x + y * y <= 4
            steps += inside
            x, y = x * x - y * y + cx, 2 * x * y + cy
    return steps


def timed(function: Callable[[], np.ndarray]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return function(), (time.perf_counter() - start) * 1e3


def compare(name: str, ours: Callable[[], np.ndarray], numpy: Callable[[], np.ndarray]) -> None:
    result, first_ms = timed(ours)
    expected, numpy_ms = timed(numpy)
    np.testing.assert_allclose(result, expected, rtol=1e-5)
    ours_ms = min(timed(ours)[1] for _ in range(3))
    numpy_ms = min(numpy_ms, timed(numpy)[1])
    print(f"{name:<22}{first_ms:>12.1f}{ours_ms:>12.1f}{numpy_ms:>10.1f}   matches NumPy")


def main(path: Path) -> None:
    rng = np.random.default_rng(0)
    samples = rng.random(1 << 24, np.float32)
    a, b = rng.random((2, 512, 512), np.float32)
    xs = np.linspace(-2.2, 0.8, 1200, dtype=np.float32)
    ys = np.linspace(-1.1, 1.1, 880, dtype=np.float32)

    def run_sum() -> np.ndarray:
        total = np.zeros(1)
        sum_of_squares[samples.size // (16 * THREADS), THREADS](samples, total)
        return total

    def run_distances() -> np.ndarray:
        out = np.empty_like(a)
        manhattan_distances[(512 // TILE, 512 // TILE), (TILE, TILE)](a, b, out)
        return out

    def run_mandelbrot() -> np.ndarray:
        steps = np.empty((ys.size, xs.size), np.int32)
        mandelbrot[(-(-xs.size // 32), -(-ys.size // 8)), (32, 8)](xs, ys, steps)
        return steps

    print(f"{'milliseconds':<22}{'first call':>12}{'Warpsmith':>12}{'NumPy':>10}")
    compare("sum of squares", run_sum, lambda: np.square(samples).sum())
    compare(
        "Manhattan distances",
        run_distances,
        lambda: np.array([abs(row[:, None] - b).sum(0) for row in a]),
    )
    compare("Mandelbrot set", run_mandelbrot, lambda: mandelbrot_in_numpy(xs, ys))

    shade = np.sqrt(run_mandelbrot() % MAX_STEPS / MAX_STEPS)[..., None]
    write_png(path, (255 * np.minimum(1, 2 * shade) ** [2.2, 1.3, 0.6]).astype(np.uint8))
    print(f"Wrote {path.resolve()}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "mandelbrot.png"))
