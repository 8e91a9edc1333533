"""Kernels that the CPU back end reshapes for speed, at the sizes where each shortcut ends."""

import ctypes
import mmap

import numpy as np
import pytest

import warpsmith as ws
from support import FULL_MASK, define

rng = np.random.default_rng(0)


@pytest.mark.parametrize("block", [(16, 16), (32, 4), (5, 7), (8, 40)], ids=str)
@pytest.mark.parametrize("axes", ["y, x", "x, y"])
def test_neighbours_with_every_kind_of_edge(jit, block, axes):
    kernel = jit(
        define(f"""
        def kernel(a, out):
            {axes} = ws.grid(2)
            h, w = a.shape
            if y >= h or x >= w:
                return
            total = a[y, max(x - 1, 0)] + a[min(y + 2, h - 1), x] + a[y, (x + 1) % w] + a[y - 1, x]
            for dy in range(-1, 2):
                for dx in range(-2, 3):
                    if 0 <= y + dy < h and 0 <= x + dx < w:
                        total += a[y + dy, x + dx]
            out[y, x] = total if x != 37 else -1
    """)
    )
    for h, w in [(1, 1), (33, 64), (130, 141)]:
        a = rng.integers(0, 1000, (h, w), np.int32)
        y, x = np.ogrid[:h, :w]
        padded = np.pad(a, ((1, 1), (2, 2)))
        expected = sum(padded[dy : dy + h, dx : dx + w] for dy, dx in np.ndindex(3, 5))
        expected += a[y, np.maximum(x - 1, 0)] + a[np.minimum(y + 2, h - 1), x]
        expected += a[y, (x + 1) % w] + a[y - 1, x]
        expected[:, 37:38] = -1
        out = np.zeros_like(a)
        extents = (h, w) if axes == "y, x" else (w, h)
        kernel[tuple(n // b + 1 for n, b in zip(extents, block, strict=True)), block](a, out)
        np.testing.assert_array_equal(out, expected)


@pytest.mark.cpu_only
def test_a_fault_names_its_thread_when_gangs_run_along_y(jit):
    @jit
    def kernel(a):
        y, x = ws.grid(2)
        a[y, x + 100 * (y == 21 and x == 50)] = a[y, x] + 1

    with pytest.raises(IndexError, match=r"thread \(5, 2, 0\) of block \(2, 3, 0\)"):
        kernel[(4, 5), (8, 16)](np.zeros((32, 80), np.float32))


@pytest.mark.cpu_only
def test_the_lowest_block_that_fails_is_reported_when_blocks_run_along_y(jit):
    @jit
    def kernel(a):
        y, x = ws.grid(2)
        is_bad = (y == 30 and x == 17) or (y == 1 and x == 70)
        a[y, x + 100 * is_bad] = a[y, x] + 1

    with pytest.raises(IndexError, match=r"thread \(6, 1, 0\) of block \(3, 1, 0\)"):
        kernel[(4, 5), (8, 16)](np.zeros((32, 80), np.float32))


@pytest.mark.cpu_only
@pytest.mark.parametrize("ending", ["pass", "ws.syncthreads()", "if i % 3: ws.syncthreads()"])
@pytest.mark.parametrize("lowest", [0, 2, 17, None])
def test_the_lowest_block_that_fails_is_reported_when_blocks_are_joined(jit, ending, lowest):
    kernel = jit(
        define(f"""
        def kernel(indices, out):
            i = ws.grid(1)
            for j in range(i, indices.size, ws.gridsize(1)):
                out[j] = indices[indices[j]] + 1
            {ending}
            out[i] += indices[-1 - 10**9 * (i == indices.size - 6 * 64 * 600 + 5)]
    """)
    )
    # Later blocks fail in earlier rounds. With no `lowest`, block 1 fails after its loop.
    indices = np.zeros(6 * 64 * 600 + 64 * (lowest is None) - 10 * (lowest is not None), np.int64)
    rounds = indices[: 5 * 64 * 600].reshape(5, 600, 64)
    rounds[0, 18, 9] = rounds[1, 19, 0] = rounds[4, lowest if lowest is not None else 3, 7] = 10**9
    out = np.zeros_like(indices)
    thread, block = (5, 1) if lowest is None else (7, lowest)
    with pytest.raises(IndexError, match=rf"thread \({thread}, 0, 0\) of block \({block}, 0, 0\)"):
        kernel[600, 64](indices, out)
    assert out[: 5 * 64 * 600].reshape(rounds.shape)[:, :block].all()


@pytest.mark.cpu_only
def test_nothing_is_read_from_the_pages_around_an_array(jit):
    @jit
    def kernel(a, out):
        i = ws.grid(1) - 5
        if 0 <= i < a.size:
            out[i] = a[i]

    memory = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.int32).reshape(3, -1)
    memory[1] = np.arange(memory.shape[1])
    for page in memory[::2]:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(page.ctypes.data), page.nbytes, 0) == 0
    for a in (memory[1], memory[1, :9], memory[1, -9:]):
        out = np.zeros_like(a)
        kernel[9, 128](a, out)
        np.testing.assert_array_equal(out, a)


@pytest.mark.parametrize("block", [32, 96, 100, 256])
def test_grid_stride_loops(jit, block):
    @jit
    def kernel(x, first, n, doubled, sums):
        partial = ws.shared.array(1, np.int64)
        if ws.threadIdx.x == 0:
            partial[0] = 0
        ws.syncthreads()
        own = np.int64(0)
        for i in range(first + ws.grid(1), n, ws.gridsize(1)):
            own += x[i]
            doubled[i] = 2 * x[i]
        ws.atomic.add(partial, 0, own)
        ws.syncthreads()
        if ws.threadIdx.x == 0:
            sums[ws.blockIdx.x] = partial[0]

    x = rng.integers(0, 1000, 400_003)
    for blocks, first, n in [(1, 0, 0), (3, 7, 50), (7, -9, 30_000), (611, 0, x.size)]:
        doubled, sums = np.zeros_like(x), np.zeros(blocks, np.int64)
        kernel[blocks, block](x, first, n, doubled, sums)
        visited = np.arange(first, n)
        owners = (visited - first) // block % blocks
        np.testing.assert_array_equal(sums, np.bincount(owners, x[visited], blocks))
        assert doubled.sum() == 2 * x[visited].sum()
        np.testing.assert_array_equal(doubled[visited], 2 * x[visited])


def test_a_grid_stride_loop_before_a_warp_reduction(jit):
    @jit
    def kernel(x, out):
        i, total = ws.grid(1), np.int64(0)
        while i < x.size:
            total += x[i]
            i += ws.gridsize(1)
        for shift in range(5):
            total += ws.shfl_xor_sync(FULL_MASK, total, 1 << shift)
        if ws.laneid == 0:
            ws.atomic.add(out, 0, total)

    x, out = rng.integers(0, 1000, 300_001), np.zeros(1, np.int64)
    kernel[333, 64](x, out)
    assert out[0] == x.sum()


@pytest.mark.cpu_only
def test_a_fault_names_its_thread_in_a_grid_stride_loop(jit):
    @jit
    def kernel(places, out):
        for i in range(ws.grid(1), places.size, ws.gridsize(1)):
            out[places[i]] = 1

    places = np.zeros(1000 * 64 * 3, np.int32)
    places[1000 * 64 + 407 * 64 + 35] = 9
    with pytest.raises(IndexError, match=r"thread \(35, 0, 0\) of block \(407, 0, 0\)"):
        kernel[1000, 64](places, np.zeros(9))


@pytest.mark.parametrize("test", ["t < n", "t <= n", "t == n", "t < n and t % 2 == 1"])
def test_only_the_first_threads_work(jit, test):
    kernel = jit(
        define(f"""
        def kernel(n, out):
            t = ws.threadIdx.x
            if {test}:
                out[t] = 1
    """)
    )
    for n in (-(2**31), -1, 0, 31, 32, 33, 199, 2**31 - 1):
        out = np.zeros(200, bool)
        kernel[1, 200](n, out)
        assert out.tolist() == [eval(test, {"t": t, "n": n}) for t in range(200)]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64"])
def test_gathers_and_scatters(jit, dtype):
    @jit
    def kernel(table, places, gathered, scattered):
        i = ws.grid(1)
        gathered[i] = table[places[i]]
        scattered[places[i]] = places[i]

    table = rng.random(100)
    places = rng.integers(0, 100, 128).astype(dtype)
    places[70] = 99 if dtype.startswith("u") else -3
    gathered, scattered, expected = np.zeros(128), np.zeros(100), np.zeros(100)
    places[places == 97] = 0
    kernel[1, 128](table, places, gathered, scattered)
    expected[places] = places
    np.testing.assert_array_equal(gathered, table[places])
    np.testing.assert_array_equal(scattered, expected)


@pytest.mark.parametrize("start", [0, 1, 4])
def test_outputs_that_bypass_the_cache(jit, start):
    @jit
    def kernel(out):
        i = ws.grid(1)
        if i < out.size:
            out[i] = i

    out = np.zeros(9_000_001, np.int32)[start:]
    kernel.forall(out.size)(out)
    assert (out == np.arange(out.size)).all()


def test_many_block_shapes_share_code(jit):
    @jit
    def kernel(out):
        numbers = ws.shared.array(1024, np.int32)
        size = ws.blockDim.x * ws.blockDim.y * ws.blockDim.z
        t = (ws.threadIdx.z * ws.blockDim.y + ws.threadIdx.y) * ws.blockDim.x + ws.threadIdx.x
        numbers[t] = t
        ws.syncthreads()
        found = numbers[size - 1 - t] + 1024 * ws.shfl_sync(
            ws.activemask(), ws.laneid + 1, ws.laneid
        )
        out[ws.blockIdx.x, ws.threadIdx.z, ws.threadIdx.y, ws.threadIdx.x] = found

    shapes = [(x, 1, 1) for x in range(1, 1025, 31)]
    shapes += [(64, 3, 2), (32, 1, 7), (5, 7, 3), (1, 1024, 1), (16, 16, 4), (33, 2, 1)]
    for shape in shapes:
        out = np.zeros((2, *shape[::-1]), np.int32)
        kernel[2, shape](out)
        t = np.arange(out[0].size)
        assert (out.reshape(2, -1) == t[::-1] + 1024 * (t % 32 + 1)).all(), shape


def test_changing_the_block_does_not_compile_without_bound(monkeypatch, capfd):
    @ws.jit
    def kernel(out):
        out[ws.threadIdx.x, ws.threadIdx.y] = 1

    monkeypatch.setenv("WARPSMITH_DUMP", "1")
    for threads in range(1, 400):
        kernel[1, (threads, threads % 2 + 1)](np.zeros((400, 2)))
    assert capfd.readouterr().err.count("// after schedule") == 18
    with pytest.raises(IndexError, match=r"thread \(0, 2, 0\) of block"):
        kernel[1, (7, 3)](np.zeros((400, 2)))


@pytest.mark.cpu_only
@pytest.mark.breaks_rules
@pytest.mark.parametrize("loop", ["range(2)", "range(ws.grid(1), 999, ws.gridsize(1))"])
def test_no_barrier_is_added_where_threads_meet_at_different_ones(jit, loop):
    kernel = define(f"""
        def kernel(flag, out):
            if ws.threadIdx.x == 0:
                ws.syncthreads()
                out[0] = flag[0]
            for k in {loop}:
                flag[0] = 1
                {"ws.syncthreads()" if loop == "range(2)" else "pass"}
    """)
    out = np.zeros(1, np.int32)
    jit(kernel)[1, 64](np.zeros(1, np.int32), out)
    assert out[0] == 1
