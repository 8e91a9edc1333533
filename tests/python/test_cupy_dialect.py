"""`warpsmith.cupyx.jit`."""

import pickle

import numpy as np
import pytest

import warpsmith as ws
from support import FULL_MASK, define
from warpsmith.cupyx import jit


def test_both_ways_to_launch(device):
    @jit.rawkernel(device=True)
    def twice(x):
        return 2 * x

    @jit.rawkernel()
    def kernel(x, size):
        for i in jit.range(jit.grid(1), size, jit.gridsize(1), unroll=2):
            x[i] = twice(x[i]) + jit.laneid()

    x = np.ones(200, np.float32)
    kernel((2,), (64,), (x, np.uint32(200)))
    pickle.loads(pickle.dumps(kernel))[2, 64](x, 200)
    np.testing.assert_array_equal(x, 4 + 3 * (np.arange(200) % 32))


def test_shared_memory_and_groups(device):
    @jit.rawkernel()
    def kernel(x, out):
        block, grid = jit.cg.this_thread_block(), jit.cg.this_grid()
        first, second = jit.shared_memory(np.int32, 12), jit.shared_memory(np.int32, 12)
        dynamic = jit.shared_memory(np.int32, None)
        t = block.thread_rank()
        first[t], second[t] = t, 100 * block.group_index().x
        jit.cg.memcpy_async(block, dynamic, 0, x, 1, 4 * block.size())
        jit.cg.wait(block)
        out[grid.thread_rank()] = first[-1 - t] + second[0] + dynamic[11 - t] + grid.size()
        block.sync()

    x, out = 1000 * np.arange(13, dtype=np.int32), np.zeros((2, 12), np.int32)
    kernel(2, (4, 3), (x, out.ravel()), shared_mem=48)
    np.testing.assert_array_equal(out, x[:0:-1] + np.arange(12)[::-1] + [[24], [124]])


def test_atomics(device):
    @jit.rawkernel()
    def kernel(a):
        t = jit.threadIdx.x
        jit.atomic_add(a, 0, t), jit.atomic_sub(a, 1, 1), jit.atomic_max(a, 2, t)
        jit.atomic_min(a, 3, t + 5), jit.atomic_and(a, 4, 12), jit.atomic_or(a, 5, t)
        jit.atomic_xor(a, 6, t), jit.atomic_inc(a, 7, 99), jit.atomic_dec(a, 8, 99)
        jit.atomic_cas(a, 9, 10, 4), jit.atomic_exch(a, 10, 3)

    kernel[1, 7](a := np.full(11, 10, np.uint32))
    assert a.tolist() == [31, 3, 10, 5, 8, 15, 13, 17, 3, 4, 3]


@pytest.mark.parametrize("width", [None, 32, 8])
def test_shuffles_within_segments(device, width):
    @jit.rawkernel()
    def kernel(out):
        t = jit.laneid()
        out[0, t] = jit.shfl_sync(FULL_MASK, t, 11, width=width)
        out[1, t] = jit.shfl_up_sync(FULL_MASK, t, 3, width=width)
        out[2, t] = jit.shfl_down_sync(FULL_MASK, t, 3, width=width)
        out[3, t] = jit.shfl_xor_sync(FULL_MASK, t, 9, width=width)
        jit.syncwarp()

    kernel[1, 32](out := np.zeros((4, 32), np.int32))
    t, size = np.arange(32), width or 32
    first = t - t % size
    # An xor may read from an earlier segment, but not from a later one.
    np.testing.assert_array_equal(
        out,
        [
            first + 11 % size,
            np.where(t - 3 >= first, t - 3, t),
            np.where(t + 3 < first + size, t + 3, t),
            np.where(t ^ 9 < first + size, t ^ 9, t),
        ],
    )


def test_cub(device):
    @jit.rawkernel()
    def kernel(x, out):
        WarpReduce = jit.cub.WarpReduce[np.int32]
        storage = jit.shared_memory(dtype=WarpReduce.TempStorage, size=1)
        top = WarpReduce(storage[0]).Reduce(x[jit.blockIdx.x, jit.threadIdx.x], jit.cub.Max())
        if jit.threadIdx.x == 0:
            out[jit.blockIdx.x] = top

    x = np.random.default_rng(0).integers(0, 999, (3, 32), np.int32)
    kernel[3, 32](x, out := np.zeros(3, np.int32))
    np.testing.assert_array_equal(out, x.max(axis=1))


def test_thrust_is_refused_by_name():
    kernel = jit.rawkernel()(define("def kernel(a):\n    jit.thrust.sort(a)", jit=jit))
    with pytest.raises(ws.CompileError, match=r"(?s)thrust\.sort.*has no Thrust") as caught:
        kernel[1, 1](np.zeros(1))
    assert caught.value.lineno == 2
