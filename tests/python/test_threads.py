"""Positions, barriers, and the memory that a kernel owns."""

import math

import numpy as np
import pytest

import warpsmith as ws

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


@pytest.mark.breaks_rules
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


@pytest.mark.parametrize("block", [(7, 5, 3), (64, 1, 1)], ids=str)
def test_barriers_that_count(jit, block):
    @jit
    def kernel(out):
        t = thread_number()
        if t == 0:
            return
        out[0, t] = ws.syncthreads_count(t % 3 == 0)
        out[1, t] = ws.syncthreads_and(t) + 2 * ws.syncthreads_and(t - 5)
        out[2, t] = ws.syncthreads_or(t == 40) + 2 * ws.syncthreads_or(t == 0)

    threads = math.prod(block)
    out = np.zeros((3, threads), np.int32)
    kernel[3, block](out)
    assert out[:, 1:].T.tolist() == [[(threads - 1) // 3, 1, 1]] * (threads - 1)


def test_a_loop_on_syncthreads_or_with_a_continue(jit):
    @jit
    def kernel(passes):
        flag = True
        while ws.syncthreads_or(flag):
            flag = False
            passes[ws.threadIdx.x] += 1
            if ws.threadIdx.x == 0:
                continue
            passes[ws.threadIdx.x] += 10

    passes = np.zeros(40, np.int32)
    kernel[1, 40](passes)
    assert passes.tolist() == [1] + [11] * 39
    assert ws.compile(kernel, (passes,), "sm_90").asm.count("barrier.red") == 1


def test_dynamic_shared_memory(jit):
    @jit
    def kernel(out, zero):
        static = ws.shared.array(16, np.int32)
        words, octets = ws.shared.array(0, np.int32), ws.shared.array((0,), np.uint8)
        t = ws.threadIdx.x
        static[t % 16] = -1
        words[t] = t + 1
        ws.syncthreads()
        out[0, t], out[1, t] = words[31 - t] + static[t % 16], octets[4 * t]
        out[2, 0], out[2, 1], out[2, 2] = words.size, len(octets), words[zero]

    for size in (128, 131, 60_000):
        out = np.zeros((3, 32), np.int32)
        kernel[4, 32, 0, size](out, 0)
        assert out[0].tolist() == list(range(31, -1, -1))
        assert out[1].tolist() == list(range(1, 33))
        assert out[2, :3].tolist() == [size // 4, size, 1]
    with pytest.raises(IndexError, match=r"index 0 .* shape \(0,\)"):
        jit(kernel.py_func, debug=True)[1, 32](out, 0)


def test_captured_arrays_are_frozen_constants(jit, assemble):
    table = np.asfortranarray(np.arange(120, dtype=np.int16).reshape(3, 40))
    flags, empty = np.array([True, False]), np.zeros(0)

    @jit
    def kernel(out):
        i = ws.grid(1)
        rows = ws.const.array_like(table)
        out[i] = rows[-1, i] + table[i % 3, 0] + flags[i % 2] + table.shape[0] + empty.size

    i, out = np.arange(40), np.zeros(40, np.int64)
    expected = table[-1] + table[i % 3, 0] + flags[i % 2] + 3
    kernel[1, 40](out)
    table[:] = 0
    kernel[2, 20](out)
    np.testing.assert_array_equal(out, expected)
    assert "ld.global" in assemble(kernel, (out,), "sm_90")
    assert "global_load" in assemble(kernel, (out,), "gfx942")
