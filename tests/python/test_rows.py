"""Kernels that the CPU runs row by row, and the patterns of lanes that it knows."""

import numpy as np
import pytest

import warpsmith as ws
from support import define

rng = np.random.default_rng(0)


def use_up_block_shapes(kernel, *arguments):
    for threads in range(1, 17):
        kernel[1, threads](*arguments)


@pytest.mark.cpu_only
@pytest.mark.parametrize("index", ["x + shifts[y, x]", "x + 200 * (y == 9 or y == 3 and x > 70)"])
@pytest.mark.parametrize(
    ("block", "is_17th"), [((16, 16), 0), ((10, 12), 0), ((16, 16), 1), ((10, 12), 1)], ids=str
)
def test_the_first_thread_of_the_first_block_is_blamed(device, index, block, is_17th):
    """An earlier line fails too, but in a later block."""
    kernel = ws.jit(
        define(f"""
        def kernel(shifts, out):
            x, y = ws.grid(2)
            if x >= 35:
                out[y, {index}] = 1
    """)
    )
    shifts, out = np.zeros((2, 48, 160), np.int32)
    shifts[9, 35:] = shifts[3, 71:] = 200
    if is_17th:
        use_up_block_shapes(kernel, shifts, out)
    block_x, thread_x = divmod(35, block[0])
    where = rf"in thread \({thread_x}, 9, 0\) of block \({block_x}, 0, 0\)"
    with pytest.raises(IndexError, match=rf"(?s)235.*{where}.*line 4"):
        kernel[(160 // block[0], 48 // block[1]), block](shifts, out)


@pytest.mark.parametrize("width", [1, 3, 31, 56, 64, 1000])
def test_a_flat_index_that_is_taken_apart(jit, width):
    @jit
    def kernel(a, out):
        i = ws.grid(1)
        if i >= out.size:
            return
        h, w = out.shape
        y, x = i // w % h, i % w
        largest = a[y, 2 * x]
        for j in range(max(2 * x - 1, 0), min(2 * x + 2, a.shape[1])):
            largest = max(largest, a[y, j])
        out[y, x] = largest

    a, out = rng.random((7, 2 * width), np.float32), np.zeros((7, width), np.float32)
    kernel[out.size // 96 + 1, 96](a, out)
    padded = np.pad(a, ((0, 0), (1, 0)), "edge")
    np.testing.assert_array_equal(out, np.max([padded[:, j::2][:, :width] for j in range(3)], 0))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_lanes_in_other_orders(jit, dtype):
    indices = ["3 * i + 1", "4 * i", "999 - i", "i ^ flips", "i // 2", "i // 4 * 3 + i % 2"]
    loads = "\n                ".join(f"out[{n}, i] = a[{at}]" for n, at in enumerate(indices))
    kernel = jit(
        define(f"""
        def kernel(a, keep, flips, out):
            i = ws.grid(1)
            if i < 250 and keep[i]:
                {loads}
                out[6, 255 - i] = a[i]
                out[7, i ^ flips] = a[i]
    """)
    )
    a = rng.integers(1, 200, 1000).astype(dtype)
    for flips, share in (1, 1), (13, 0.5), (32, 0.1), (87, 0.9):
        keep, out = rng.random(250) < share, np.zeros((8, 256), dtype)
        expected, i = out.copy(), np.flatnonzero(keep)
        for row, index in enumerate(indices):
            expected[row, i] = a[eval(index, {"i": i, "flips": flips})]
        expected[6, 255 - i] = expected[7, i ^ flips] = a[i]
        kernel[2, 128](a, keep, np.int32(flips), out)
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("block", [(32, 2), (8, 8), (4, 2)], ids=str)
def test_threads_that_walk_along_rows(jit, dtype, block):
    @jit
    def kernel(a, first, c):
        j, i = ws.grid(2)
        if i < c.shape[0] and j < c.shape[1]:
            for k in range(first, a.shape[1]):
                c[i, j] += a[i, k] * a[j, k]

    for depth, first in (5, 0), (8, 0), (21, 2), (21, 21):
        a, c = rng.integers(0, 9, (70, depth)).astype(dtype), np.ones((5, 70), dtype)
        kernel[(70 // block[0] + 1, 3), block](a, np.int32(first), c)
        np.testing.assert_array_equal(c, 1 + a[:5, first:] @ a[:, first:].T)


def test_sums_that_outgrow_an_int32(device):
    @ws.cuda.jit
    def kernel(a, b, reals, out):
        i = ws.grid(1)
        out[0, i] = np.int32(max(np.int64(a[i]) + 7, np.int64(b[i]) - 7))
        out[1, i] = np.int64(a[i]) + np.int64(b[i]) < 5
        out[2, i] = min(max(int(reals[i]), -3), 100)
        out[3, i] = int(reals[i]) + 1 < a[i]

    a, b = rng.integers(-99, 99, (2, 256), np.int32)
    reals = rng.uniform(-200, 200, 256)
    a[[40, 100]], b[[40, 130]] = 2**31 - 1, -(2**31)
    a[200] = b[200] = 2**31 - 3
    reals[[40, 70, 160]] = 2.0**31 - 2, 2.0**40, -(2.0**32) + 5
    out = np.zeros((4, 256), np.int64)
    kernel[2, 128](a, b, reals, out)
    x, y, whole = a.astype(np.int64), b.astype(np.int64), reals.astype(np.int64)
    largest = np.maximum(x + 7, y - 7).astype(np.int32)
    np.testing.assert_array_equal(out, [largest, x + y < 5, whole.clip(-3, 100), whole + 1 < x])


def test_division_of_a_vector_is_exact(device):
    @ws.cuda.jit
    def kernel(a, b, by, out):
        i = ws.grid(1)
        x = np.int64(a[i]) >> 1
        out[0, i], out[1, i] = x // by, x % by
        out[2, i], out[3, i] = x // b[i], x % b[i]

    for by in 1, 3, 49, 1000, 2**28 - 1:
        multiples = rng.integers(-(2**30) // by + 1, 2**30 // by, 512) * by
        x = multiples - rng.integers(0, 2, 512)
        b, out = (
            rng.choice([-7, -1, 1, 49, 32767], 512).astype(np.int16),
            np.zeros((4, 512), np.int64),
        )
        kernel[4, 128]((2 * x).astype(np.int32), b, by, out)
        np.testing.assert_array_equal(out, [*np.divmod(x, by), *np.divmod(x, b)])
