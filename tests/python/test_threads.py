"""Positions, barriers, shuffles and atomics."""

import math

import numpy as np
import pytest

import warpsmith as ws
from support import FULL_MASK, define

BLOCKS = [
    (7, 5, 3),
    (20, 1, 1),
    (1, 1, 1),
    (16, 16, 1),
    (1, 33, 2),
    (2, 3, 64),
    (100, 2, 1),
    (1024, 1, 1),
]


@ws.jit(device=True)
def thread_number():
    return ws.threadIdx.x + ws.blockDim.x * (ws.threadIdx.y + ws.blockDim.y * ws.threadIdx.z)


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_every_thread_runs_once_and_knows_where(jit, block):
    @jit
    def kernel(out):
        x, y, z = ws.grid(3)
        width, height, depth = ws.gridsize(3)
        out[0, x, y, z] += 1 + x + width * (y + height * z) + depth
        out[1, x, y, z] = ws.blockIdx.x + ws.gridDim.x * (
            ws.blockIdx.y + ws.gridDim.y * ws.blockIdx.z
        )
        out[2, x, y, z] = thread_number() * ws.warpsize + ws.laneid

    grid = (3, 2, 2)
    shape = tuple(np.multiply(grid, block))
    out = np.zeros((3, *shape), np.int64)
    kernel[grid, block](out)
    position = np.indices(shape)
    blocks, threads = np.divmod(position, np.reshape(block, (3, 1, 1, 1)))
    thread = np.ravel_multi_index(threads, block, order="F")
    np.testing.assert_array_equal(
        out[0], 1 + np.ravel_multi_index(position, shape, order="F") + shape[2]
    )
    np.testing.assert_array_equal(out[1], np.ravel_multi_index(blocks, grid, order="F"))
    np.testing.assert_array_equal(out[2], thread * 32 + thread % 32)


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_barriers_in_a_loop(jit, block):
    threads = math.prod(block)

    @jit
    def prefix_sum(rows):
        sums = ws.shared.array(threads, np.int64)
        t = thread_number()
        sums[t] = rows[ws.blockIdx.x, t]
        step = 1
        while step < threads:
            ws.syncthreads()
            earlier = sums[t - step] if t >= step else 0
            ws.syncthreads()
            sums[t] += earlier
            step *= 2
        rows[ws.blockIdx.x, t] = sums[t]

    rows = np.random.default_rng(0).integers(0, 100, (9, threads))
    expected = rows.cumsum(axis=1)
    prefix_sum[9, block](rows)
    np.testing.assert_array_equal(rows, expected)


@pytest.mark.parametrize("block", [(7, 5, 3), (20, 1, 1), (128, 1, 1)], ids=str)
def test_a_thread_that_has_returned_holds_nobody_up(jit, block):
    @jit
    def rotate(values, turns):
        slots = ws.shared.array(128, np.float32)
        t = thread_number()
        if t >= values.size:
            return
        mine = values[t]
        for _ in range(turns):
            slots[t] = mine
            ws.syncthreads()
            mine = slots[(t + 1) % values.size]
            ws.syncthreads()
        values[t] = mine

    count = math.prod(block) - 7
    values = np.arange(count, dtype=np.float32)
    rotate[1, block](values, 5)
    np.testing.assert_array_equal(values, np.roll(np.arange(count), -5))


def test_threads_leave_a_barrier_loop_one_by_one(jit):
    @jit
    def kernel(out):
        progress = ws.shared.array(70, np.int64)
        t = ws.threadIdx.x
        total = 0
        for step in range(t + 1):
            progress[t] = step
            ws.syncthreads()
            total += progress[69]
            ws.syncthreads()
        out[t] = total

    out = np.zeros(70, np.int64)
    kernel[1, 70](out)
    np.testing.assert_array_equal(out, np.arange(70).cumsum())


def test_stores_from_different_branches_are_seen_after_a_barrier(jit):
    @jit
    def kernel(out):
        slots = ws.shared.array(shape=3, dtype=np.int32)
        t = ws.threadIdx.x
        if t == 0:
            slots[0] = 1
        elif t == 1:
            slots[1] = 20
        else:
            slots[2] = 300
        ws.syncthreads()
        if t == 0:
            out[0] = slots[0] + slots[1] + slots[2]

    out = np.zeros(1, np.int32)
    kernel[1, 3](out)
    assert out[0] == 321


def test_groups_at_different_barriers_keep_their_own_values(jit):
    @jit(device=True)
    def swap(slots, t, value):
        slots[t] = value
        ws.syncthreads()
        return slots[t ^ 1]

    @jit
    def kernel(out):
        slots = ws.shared.array(48, np.int64)
        history = ws.local.array(2, np.int64)
        t = ws.threadIdx.x
        history[0], is_odd = t, t % 2 == 1
        if is_odd:
            history[1] = swap(slots, t, 100)
        else:
            history[1] = swap(slots, t, 200)
        ws.syncthreads()
        out[t] = history[0] + history[1] + is_odd

    out = np.zeros(48, np.int64)
    kernel[1, 48](out)
    assert out.tolist() == [t + (201 if t % 2 else 100) for t in range(48)]


def test_buffers_swap_across_barriers(jit):
    @jit
    def diffuse(values, steps):
        old, new = ws.shared.array(64, np.int64), ws.shared.array(64, np.int64)
        t = ws.threadIdx.x
        old[t] = values[t]
        for _ in range(steps):
            ws.syncthreads()
            new[t] = old[t - 1] + old[t]
            old, new = new, old
        values[t] = old[t]

    values = expected = np.arange(64) ** 2
    for _ in range(5):
        expected = expected + np.roll(expected, 1)
    diffuse[1, 64](values, 5)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize("size", [5, 3000])
def test_local_arrays_are_private(jit, size):
    @jit
    def kernel(out):
        mine = ws.local.array((size, 2), np.int32)
        i = ws.grid(1)
        for k in range(size):
            mine[k, 0], mine[k, 1] = i, k
        out[i] = mine[i % size, 0] * mine[i % size, 1]

    out = np.zeros(200, np.int64)
    kernel[2, 100](out)
    np.testing.assert_array_equal(out, np.arange(200) * (np.arange(200) % size))


SHUFFLES = {
    "shfl_sync": lambda lane, n: n % 32,
    "shfl_up_sync": lambda lane, n: lane - n % 32 if lane >= n % 32 else lane,
    "shfl_down_sync": lambda lane, n: lane + n % 32 if lane + n % 32 < 32 else lane,
    "shfl_xor_sync": lambda lane, n: lane ^ n % 32,
}


@pytest.mark.parametrize("name", SHUFFLES)
@pytest.mark.parametrize(
    ("block", "dtype"), [((64,), "float32"), ((16, 4), "uint64"), ((2, 32), "int8")], ids=str
)
def test_shuffles(jit, name, block, dtype):
    kernel = define(f"""
        def kernel(out, values):
            t = ws.threadIdx.x + ws.blockDim.x * ws.threadIdx.y
            for n in range(35):
                out[n, t] = ws.{name}({FULL_MASK}, values[t], n)
            out[35, t] = ws.{name}(-1, values[t], 5)
            out[36, t] = ws.{name}(-1, values[t], t * 7)
    """)
    values, out = (-1 - np.arange(64)).astype(dtype), np.zeros((37, 64), dtype)
    jit(kernel)[1, block](out, values)
    for t in range(64):
        lanes = [SHUFFLES[name](t % 32, n) for n in [*range(35), 5, t * 7]]
        np.testing.assert_array_equal(out[:, t], values[t - t % 32 :][lanes])


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
def test_a_warp_sums_its_lanes(jit, dtype):
    @jit
    def kernel(values):
        total = values[ws.laneid]
        for power in range(4, -1, -1):
            total += ws.shfl_down_sync(FULL_MASK, total, 1 << power)
        values[ws.laneid] = total

    values = np.arange(32).astype(dtype)
    kernel[1, 32](values)
    assert values[0] == 496


def test_shuffles_in_a_partial_warp_and_after_a_return(jit):
    @jit
    def kernel(out):
        t = ws.threadIdx.x
        if t < out.size:
            out[t] = ws.shfl_xor_sync(FULL_MASK, t, 1)

    for threads in (20, 32):
        out = np.zeros(20, np.int64)
        kernel[1, threads](out)
        np.testing.assert_array_equal(out, np.arange(20) ^ 1)


def test_a_shuffle_waits_for_lanes_that_are_elsewhere(jit):
    @jit
    def kernel(out):
        t = ws.threadIdx.x
        value = t
        for _ in range(2):
            if ws.laneid < 16:
                value = ws.shfl_xor_sync(0xFFFF, value, 1)
                value = ws.shfl_xor_sync(FULL_MASK, value + 100, 16)
            else:
                value = ws.shfl_xor_sync(FULL_MASK, value, 16)
        out[t] = value

    out = np.zeros(64, np.int64)
    kernel[1, 64](out)
    np.testing.assert_array_equal(out, (np.arange(64) ^ 1) + 100)


def test_shuffles_that_wait_for_each_other_raise(jit):
    kernel = define("""
        def kernel(out):
            if ws.laneid < 16:
                out[0] = ws.shfl_sync(0xFFFFFFFF, 1, 0)
            else:
                out[1] = ws.shfl_sync(0xFFFF00FF, 1, 0)
    """)
    with pytest.raises(RuntimeError, match=r"shuffles with different masks.*\n.*line 3"):
        jit(kernel)[1, 32](np.zeros(2))


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_atomic_add_loses_nothing(jit, dtype):
    @jit
    def kernel(counts, keys):
        in_block = ws.shared.array(4, counts.dtype)
        if ws.threadIdx.x < 4:
            in_block[ws.threadIdx.x] = 0
        ws.syncthreads()
        key = keys[ws.grid(1)]
        ws.atomic.add(in_block, key, 1)
        ws.atomic.add(counts, (0, key - 4), 1)
        ws.syncthreads()
        if ws.threadIdx.x < 4:
            ws.atomic.add(counts, (1, ws.threadIdx.x), in_block[ws.threadIdx.x])

    keys, counts = np.random.default_rng(0).integers(0, 4, 2000 * 100), np.zeros((2, 4), dtype)
    kernel[2000, 100](counts, keys)
    np.testing.assert_array_equal(counts, [np.bincount(keys)] * 2)


def test_atomic_add_returns_each_old_value_once(jit):
    @jit
    def kernel(counter, tickets):
        tickets[ws.grid(1)] = ws.atomic.add(counter, 0, 1)

    tickets = np.zeros(500 * 32, np.int32)
    kernel[500, 32](np.zeros(1, np.int32), tickets)
    np.testing.assert_array_equal(np.sort(tickets), np.arange(tickets.size))
