"""Atomics, and threads that wait for each other through them."""

import numpy as np
import pytest

import warpsmith as ws
from support import FLOATS, FULL_MASK, HALVES, all_pairs, define, edge_values

UNSIGNED = ["uint32", "uint64"]
WHOLE = ["int32", "int64", *UNSIGNED]
SHORT = ["int16", "uint16", *HALVES]

# What each operation stores, and for which dtypes.
OPERATIONS = {
    "add": (np.add, WHOLE + FLOATS + SHORT),
    "sub": (np.subtract, WHOLE + FLOATS + SHORT),
    "and_": (np.bitwise_and, WHOLE),
    "or_": (np.bitwise_or, WHOLE),
    "xor": (np.bitwise_xor, WHOLE),
    "exch": (lambda old, v: v, WHOLE + FLOATS + SHORT),
    "inc": (lambda old, v: np.where(old >= v, 0, old + 1), UNSIGNED),
    "dec": (lambda old, v: np.where((old == 0) | (old > v), v, old - 1), UNSIGNED),
    "max": (lambda old, v: np.where(v > old, v, old), WHOLE + FLOATS),
    "min": (lambda old, v: np.where(v < old, v, old), WHOLE + FLOATS),
    "nanmax": (lambda old, v: np.where((v > old) | np.isnan(old), v, old), WHOLE + FLOATS),
    "nanmin": (lambda old, v: np.where((v < old) | np.isnan(old), v, old), WHOLE + FLOATS),
    "cas": (lambda old, v: np.where(old == 7, v, old), WHOLE),
}


@pytest.mark.parametrize(("name", "dtype"), [(n, d) for n in OPERATIONS for d in OPERATIONS[n][1]])
def test_each_operation_in_global_and_shared_memory(device, name, dtype):
    operands = "7, values[i]" if name == "cas" else "values[i]"
    kernel = define(f"""
        def kernel(memory, returned, values):
            i = ws.blockIdx.x
            shared = ws.shared.array(1, memory.dtype)
            shared[0] = memory[1, i]
            returned[0, i] = ws.atomic.{name}(memory, (0, i), {operands})
            returned[1, i] = ws.atomic.{name}(shared, -1, {operands})
            memory[1, i] = shared[0]
    """)
    old, values = all_pairs(edge_values(dtype), edge_values(dtype))
    memory, returned = np.array([old, old]), np.zeros((2, old.size), dtype)
    ws.cuda.jit(kernel)[old.size, 1](memory, returned, values)
    with np.errstate(all="ignore"):
        expected = OPERATIONS[name][0](old, values)
    assert returned.tobytes() == old.tobytes() * 2
    if device == "gpu" and dtype == "float32" and name in ("add", "sub"):
        # A GPU may flush subnormals in these, in global memory.
        is_subnormal = (abs(np.array([old, values])) == np.finfo(dtype).smallest_subnormal).any(0)
        np.testing.assert_allclose(memory[0, is_subnormal], expected[is_subnormal], 0, 3e-45)
        memory[0, is_subnormal] = expected[is_subnormal]
    if dtype in HALVES:
        memory, expected = memory.astype(np.float32), expected.astype(np.float32)
    np.testing.assert_array_equal(memory, [expected, expected])
    np.testing.assert_array_equal(
        np.signbit(memory[0, expected == 0]), np.signbit(expected[expected == 0])
    )


def test_contended_maxima_and_swaps(jit):
    @jit
    def kernel(extremes, owner, winners, values):
        i = ws.grid(1)
        ws.atomic.max(extremes, 0, values[i])
        ws.atomic.nanmin(extremes, 1, values[i])
        if ws.atomic.compare_and_swap(owner, -1, i) == -1:
            winners[i] = True

    values = np.random.default_rng(0).normal(size=100_000).astype(np.float32)
    extremes, owner, winners = np.float32([0, np.nan]), np.array([-1]), np.zeros(values.size, bool)
    kernel[1000, 100](extremes, owner, winners, values)
    assert extremes.tolist() == [values.max(), values.min()]
    assert np.flatnonzero(winners).tolist() == owner.tolist()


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


@pytest.mark.parametrize("dtype", SHORT)
def test_short_neighbours_lose_nothing(jit, dtype):
    @jit
    def kernel(counts, keys):
        ws.atomic.add(counts, keys[ws.grid(1)], 1)

    keys, counts = np.random.default_rng(0).integers(0, 301, 2**15), np.zeros(303, dtype)
    kernel[2**7, 2**8](counts[2:], keys)
    assert counts.tolist() == [0, 0, *np.bincount(keys)]


def test_atomic_add_returns_each_old_value_once(jit):
    @jit
    def kernel(counter, tickets):
        tickets[ws.grid(1)] = ws.atomic.add(counter, 0, 1)

    tickets = np.zeros(500 * 32, np.int32)
    kernel[500, 32](np.zeros(1, np.int32), tickets)
    np.testing.assert_array_equal(np.sort(tickets), np.arange(tickets.size))


@pytest.mark.parametrize("memory", ["locks", "ws.shared.array(1, np.int32)"])
def test_a_lock_contended_within_warps_and_blocks(jit, memory):
    kernel = define(f"""
        def kernel(totals, locks):
            lock, slot = {memory}, {0 if memory == "locks" else "ws.blockIdx.x"}
            if {memory != "locks"}:
                lock[0] = 0
            ws.syncthreads()
            while ws.atomic.cas(lock, 0, 0, 1) != 0:
                pass
            ws.threadfence()
            totals[slot] += 1
            ws.threadfence()
            ws.atomic.exch(lock, 0, 0)
    """)
    totals = np.zeros(20, np.int64)
    jit(kernel)[20, 70](totals, np.zeros(1, np.int32))
    assert totals.sum() == 20 * 70


@pytest.mark.parametrize(
    "wait",
    [
        "while ws.atomic.add(turn, 0, 0) != t: pass",
        "while turn[0] != t: ws.threadfence_block()",
        "while turn[0] != t: ws.nanosleep(t)",
        "while not mine: mine = ws.atomic.max(turn, 0, -1) == t",
    ],
)
@pytest.mark.breaks_rules
def test_threads_take_turns_from_the_last_to_the_first(jit, wait):
    kernel = define(f"""
        def kernel(order, turn):
            t, mine = ws.threadIdx.x, False
            {wait}
            order[t] = ws.atomic.add(turn, 1, 1)
            ws.atomic.sub(turn, 0, 1)
    """)
    order = np.zeros(70, np.int32)
    jit(kernel)[1, 70](order, np.int32([69, 0]))
    assert order.tolist() == list(range(69, -1, -1))


def test_a_warp_call_waits_for_lanes_that_are_polling(jit):
    @jit
    def kernel(out, turn):
        t = ws.threadIdx.x
        while ws.atomic.add(turn, 0, 0) != t:
            pass
        ws.atomic.sub(turn, 0, 1)
        out[t] = ws.shfl_xor_sync(FULL_MASK, t, 31)

    out = np.zeros(64, np.int64)
    kernel[1, 64](out, np.int32([63]))
    np.testing.assert_array_equal(out, np.arange(64) ^ 31)


@pytest.mark.parametrize("target", ["own", "own[1:]", "own if out[0] else out"])
def test_a_local_array_is_refused_however_it_gets_there(jit, target):
    bump = jit(define("def kernel(a):\n    ws.atomic.add(a, 0, 1)"))
    source = f"def kernel(out):\n    own = ws.local.array(4, np.int32)\n    bump({target})"
    with pytest.raises(ws.CompileError, match=r"(?s)not defined for local arrays.*line 2"):
        jit(define(source, bump=bump))[1, 1](np.zeros(4, np.int32))
