"""What a launch costs once a kernel has used up its 16 block shapes, and the rest share code.

Each time is the least of several. The ratio is that time over the time with code for the shape.
"""

import os
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from warpsmith import cuda

SIDE = 2000
EXACT_SHAPES = 16


def scale(a, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] * np.float32(2)


def smooth(a, out):
    x, y = cuda.grid(2)
    if 0 < x < out.shape[1] - 1 and 0 < y < out.shape[0] - 1:
        out[y, x] = a[y, x - 1] + a[y, x + 1] + a[y - 1, x] + a[y + 1, x]


def add_by_columns(a, out):
    x, y = cuda.grid(2)
    if x < out.shape[0] and y < out.shape[1]:
        out[x, y] += a[x, y]


def look_up(a, out):
    x, y = cuda.grid(2)
    if x < out.shape[1] and y < out.shape[0]:
        out[y, x] = a[0, int(a[y, x] * np.float32(100))]


def scale_in_strides(a, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[i] * np.float32(2)


def milliseconds(function: Callable[..., None], block: tuple[int, ...], used_shapes: int) -> float:
    kernel: Any = cuda.jit(function)
    shape = (SIDE, SIDE) if len(block) == 2 else (SIDE * SIDE,)
    arrays = np.random.default_rng(0).random((2, *shape), np.float32)
    for threads in range(1, used_shapes + 1):
        kernel[1, threads](*arrays)
    grid = 64 if function is scale_in_strides else tuple(-(-np.array(shape) // block))
    return 1e3 * min(timeit.repeat(lambda: kernel[grid, block](*arrays), number=1, repeat=30))


def main() -> None:
    os.environ["WARPSMITH_DEVICE"] = "cpu"
    print(f"{'kernel':17} {'block':>9} {'exact ms':>9} {'17th ms':>9} {'ratio':>6}")
    for function in scale, scale_in_strides, smooth, add_by_columns, look_up:
        is_flat = function in (scale, scale_in_strides)
        for block in [(256,), (100,)] if is_flat else [(16, 16), (32, 8), (10, 10)]:
            exact, shared = (milliseconds(function, block, used) for used in (0, EXACT_SHAPES))
            name = "x".join(map(str, block))
            print(
                f"{function.__name__:17} {name:>9} {exact:9.2f} {shared:9.2f} {shared / exact:6.2f}"
            )


if __name__ == "__main__":
    main()
