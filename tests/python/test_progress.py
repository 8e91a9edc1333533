"""Threads that wait at different places. On AMD they are scheduled, unless proved to converge."""

import numpy as np
import pytest

import reductions
import warpsmith as ws
from support import FULL_MASK, define
from workloads import cuda_kernels
from workloads.cases import CASES, SECOND_SET

BLOCKS = [2, 40, 130]


@pytest.mark.breaks_rules
@pytest.mark.parametrize("threads", BLOCKS)
def test_a_barrier_in_each_branch(jit, threads):
    @jit
    def kernel(out):
        box = ws.shared.array(130, np.int64)
        t = ws.threadIdx.x
        if t % 2 == 0:
            box[t] = 10 * t
            ws.syncthreads()
            out[t] = box[t + 1] + ws.syncthreads_count(True)
        else:
            box[t] = -t
            ws.syncthreads()
            out[t] = box[t - 1] + ws.syncthreads_count(False)

    out = np.zeros(threads, np.int64)
    kernel[1, threads](out)
    expected = [10 * (t - 1) if t % 2 else -(t + 1) for t in range(threads)]
    assert (out - threads // 2).tolist() == expected


@pytest.mark.breaks_rules
@pytest.mark.parametrize(
    "leaving",
    [
        "if t >= n: box[t] = 5; return",
        "if t >= n: box[t] = 5\n    if t >= n: return",
    ],
)
def test_a_barrier_waits_for_the_last_stores_of_threads_that_return(jit, leaving):
    kernel = define(
        f"""def kernel(out, n):
    box, t = ws.shared.array(64, np.int64), ws.threadIdx.x
    {leaving}
    ws.syncthreads()
    out[t] = box[t + n]"""
    )
    out = np.zeros(9, np.int64)
    jit(kernel)[1, 64](out, 9)
    assert out.tolist() == [5] * 9


LOCKS = {
    "with a break": """
        while True:
            if ws.atomic.cas(locks, bin, 0, 1) == 0:
                add(totals, locks, bin, i)
                break""",
    "with a flag": """
        done = False
        while not done:
            if ws.atomic.exch(locks, bin, 1) == 0:
                add(totals, locks, bin, i)
                done = True""",
    "in a grid-stride loop": """
        for k in range(i, 300, ws.gridsize(1)):
            while ws.atomic.cas(locks, bin, 0, 1) != 0:
                ws.nanosleep(8)
            add(totals, locks, bin, i if k == i else 0)""",
}


@pytest.mark.parametrize("locking", LOCKS.values(), ids=LOCKS)
def test_a_lock_for_each_bin(jit, locking):
    @jit
    def add(totals, locks, bin, amount):
        ws.threadfence()
        totals[bin] += amount
        ws.threadfence()
        ws.atomic.exch(locks, bin, 0)

    source = "def kernel(totals, locks):\n        i = ws.grid(1)\n        bin = i % 3" + locking
    totals = np.zeros(3, np.int64)
    jit(define(source, add=add))[2, 70](totals, np.zeros(3, np.int32))
    assert totals.tolist() == [sum(range(bin, 140, 3)) for bin in range(3)]


@pytest.mark.parametrize("threads", [8, 64, 100])
def test_a_lock_that_is_all_the_kernel_does(jit, threads):
    @jit
    def kernel(out, lock):
        while ws.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        ws.threadfence()
        out[0] += 1
        ws.threadfence()
        ws.atomic.exch(lock, 0, 0)

    out = np.zeros(1, np.int32)
    kernel[1, threads](out, np.zeros(1, np.int32))
    assert out[0] == threads


def test_a_block_takes_jobs_from_a_queue(jit):
    @jit
    def kernel(out, taken):
        job, t = ws.shared.array(1, np.int32), ws.threadIdx.x
        if t == 0:
            job[0] = ws.atomic.add(taken, 0, 1)
        while True:
            ws.syncthreads()
            if job[0] >= out.shape[0]:
                break
            out[job[0], t] += 1
            ws.syncthreads()
            if t == 0:
                job[0] = ws.atomic.add(taken, 0, 1)

    out = np.zeros((9, 128), np.int32)
    kernel[2, 128](out, np.zeros(1, np.int32))
    assert (out == 1).all()


def test_a_block_waits_for_the_one_before_it_after_a_grid_stride_loop(jit):
    @jit
    def kernel(x, ready, sums):
        own, block = 0, ws.blockIdx.x
        for i in range(ws.grid(1), x.size, ws.gridsize(1)):
            own += x[i]
        if ws.threadIdx.x == 0 and block > 0:
            while ws.atomic.add(ready, block - 1, 0) == 0:
                pass
        ws.syncthreads()
        if ws.threadIdx.x == 0:
            ws.threadfence()
            sums[block + 1] = sums[block] + own
            ws.threadfence()
            ws.atomic.exch(ready, block, 1)

    sums = np.zeros(41, np.int64)
    kernel[40, 64](np.ones(2 * 40 * 64, np.int64), np.zeros(40, np.int32), sums)
    assert sums.tolist() == list(range(0, 82, 2))


def test_a_lock_and_a_grid_sync(jit):
    @jit
    def kernel(out, total, lock):
        while ws.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        ws.threadfence()
        total[0] += 1
        ws.threadfence()
        ws.atomic.exch(lock, 0, 0)
        ws.cg.this_grid().sync()
        out[ws.grid(1)] = total[0]

    out = np.zeros(3 * 70, np.int64)
    kernel[3, 70](out, np.zeros(1, np.int64), np.zeros(1, np.int32))
    assert out.tolist() == [out.size] * out.size


def test_the_two_warps_of_a_wavefront_make_different_calls(jit):
    @jit
    def kernel(out):
        t = ws.threadIdx.x
        value = 0.5 * t
        for _ in range(1 + t // 32):
            if t % 2:
                value = ws.shfl_xor_sync(FULL_MASK, value + 1, 1)
            else:
                value = ws.shfl_xor_sync(FULL_MASK, value, 1)
        out[t] = value

    out = np.zeros(64)
    kernel[1, 64](out)
    assert out.tolist() == [(t ^ 1) / 2 + 1 - t % 2 if t < 32 else t / 2 + 1 for t in range(64)]


@pytest.fixture
def is_scheduled(monkeypatch, capfd):
    def check(kernel, arguments, target, block):
        monkeypatch.setenv("WARPSMITH_DUMP", "1")
        assert ws.compile(kernel, arguments, target, block).binary
        return "schedule_wavefronts" in capfd.readouterr().err

    return check


@pytest.mark.parametrize("name", [*CASES, *SECOND_SET, "block_reduce"])
def test_no_workload_is_scheduled(is_scheduled, name):
    case = (CASES | SECOND_SET).get(name, CASES["block_sum"])(np.random.default_rng(0), 1e-5)
    kernel = getattr(reductions if name == "block_reduce" else cuda_kernels, name)
    assert not is_scheduled(kernel, case.arguments(), "gfx942", case.block)


@pytest.mark.parametrize(
    ("body", "scheduled_on"),
    [
        ("if t >= a.size: return\n    a[t] = 1; ws.syncthreads(); a[t] += a[0]", []),
        ("for k in range(a[0]): ws.syncthreads(); a[t] = k", []),
        ("while ws.syncthreads_or(a[t] > 0): a[t] -= 1", []),
        ("if t < 32: a[t] = ws.shfl_down_sync(-1, a[t], 1)\n    a[t] += ws.ballot_sync(-1, t)", []),
        ("ws.atomic.max(a, 0, t); a[t] = ws.atomic.add(a, 1, 1)", []),
        ("if t < 64: ws.syncthreads()\n    a[t] = 1", []),
        ("if t < 32: ws.syncthreads()\n    a[t] = 1", ["gfx942"]),
        ("if t < 16: ws.syncthreads()\n    a[t] = 1", ["gfx942", "gfx1100"]),
        ("if t % 2: ws.syncwarp()\n    else: a[t] = 1; ws.syncwarp()", ["gfx942", "gfx1100"]),
        ("while ws.atomic.cas(a, 0, 0, 1): pass", ["gfx942", "gfx1100"]),
    ],
)
def test_only_what_is_not_proved_to_converge_is_scheduled(is_scheduled, body, scheduled_on):
    kernel = ws.jit(define(f"def kernel(a):\n    t = ws.threadIdx.x\n    {body}"))
    arguments = (np.zeros(1, np.int32),)
    found = [t for t in ("gfx942", "gfx1100") if is_scheduled(kernel, arguments, t, 256)]
    assert found == scheduled_on
