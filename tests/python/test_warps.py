"""Shuffles, votes and matches, in whole, partial and divergent warps."""

import numpy as np
import pytest

import warpsmith as ws
from support import FULL_MASK, define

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


@pytest.mark.cpu_only
@pytest.mark.breaks_rules
def test_shuffles_that_wait_for_each_other_raise(jit):
    kernel = define("""
        def kernel(out):
            if ws.laneid < 16:
                out[0] = ws.shfl_sync(0xFFFFFFFF, 1, 0)
            else:
                out[1] = ws.shfl_sync(0xFFFF00FF, 1, 0)
    """)
    with pytest.raises(RuntimeError, match=r"calls with different masks.*\n.*line 3"):
        jit(kernel)[1, 32](np.zeros(2))


def mask_of(lanes):
    return sum(1 << lane for lane in lanes)


@pytest.mark.parametrize("threads", [64, 45])
def test_votes(jit, threads):
    @jit
    def kernel(out, flags):
        t = ws.threadIdx.x
        for row in range(flags.shape[0]):
            flag = flags[row, t]
            out[row, t, 0] = ws.ballot_sync(FULL_MASK, flag)
            out[row, t, 1] = ws.all_sync(FULL_MASK, flag)
            out[row, t, 2] = ws.any_sync(FULL_MASK, flag)
            out[row, t, 3] = ws.eq_sync(FULL_MASK, flag)
            out[row, t, 4] = ws.vote_sync_intrinsic(FULL_MASK, 3, flag)[0]
            out[row, t, 5] = ws.vote_sync_intrinsic(FULL_MASK, 1, flag)[1]

    t = np.arange(threads)
    flags = np.array([t < 0, t >= 0, t % 3 == 0, t < 32, t == 33])
    out = np.zeros((5, threads, 6), np.int64)
    kernel[1, threads](out, flags)
    for row, thread in np.ndindex(flags.shape):
        warp = flags[row, thread - thread % 32 :][:32]
        ballot = np.uint32(mask_of(np.flatnonzero(warp).tolist())).astype(np.int32)
        votes = [ballot, warp.all(), warp.any(), warp.all() or not warp.any()]
        assert out[row, thread].tolist() == [*votes, ballot, warp.any()]


@pytest.mark.parametrize("dtype", ["int8", "int64", "float32", "float64"])
def test_matches_compare_bits(jit, dtype):
    @jit
    def kernel(out, values):
        t = ws.threadIdx.x
        out[0, t] = ws.match_any_sync(FULL_MASK, values[t])
        out[1, t], out[2, t] = ws.match_all_sync(FULL_MASK, values[t])

    kinds = np.array([0.0, -0.0, np.nan, 1.5] if "float" in dtype else [0, -1, 5, 64], dtype)
    values = np.append(kinds[np.arange(32) ** 2 % 7 % 4], [kinds[2]] * 32).astype(dtype)
    out = np.zeros((3, 64), np.uint32)
    kernel[1, 64](out, values)
    for t, value in enumerate(values):
        warp = values[t - t % 32 :][:32]
        same = mask_of(n for n in range(32) if warp[n].tobytes() == value.tobytes())
        assert out[:, t].tolist() == [same, FULL_MASK * (t >= 32), t >= 32]


def test_groups_of_lanes_vote_apart_and_then_together(jit):
    @jit
    def kernel(out):
        lane = ws.laneid
        quarter = 0xFF << (lane // 8 * 8)
        out[0, lane] = ws.ballot_sync(quarter, lane % 2)
        if lane < 8:
            out[1, lane] = ws.match_any_sync(0xFF, lane // 3)
            out[2, lane] = ws.ballot_sync(FULL_MASK, lane == 2)
        elif lane < 30:
            out[2, lane] = ws.ballot_sync(FULL_MASK, lane > 27)

    out = np.zeros((3, 32), np.uint32)
    kernel[1, 32](out)
    assert out[0].tolist() == [0xAA << (lane // 8 * 8) for lane in range(32)]
    assert out[1, :8].tolist() == [0b111] * 3 + [0b111000] * 3 + [0b11000000] * 2
    assert out[2].tolist() == [mask_of([2, 28, 29])] * 30 + [0, 0]


def test_syncwarp_orders_memory_across_branches(jit):
    @jit
    def kernel(out):
        slots = ws.shared.array(64, np.int64)
        t = ws.threadIdx.x
        if t % 2:
            slots[t] = t
            ws.syncwarp()
            out[t] = slots[t - 1]
        else:
            slots[t] = -t
            ws.syncwarp(mask=FULL_MASK)
            out[t] = slots[t + 1]

    out = np.zeros(64, np.int64)
    kernel[1, 64](out)
    assert out.tolist() == [1 - t if t % 2 else t + 1 for t in range(64)]


def test_lane_masks(jit, device):
    @jit
    def kernel(out):
        t = ws.threadIdx.x + 8 * ws.threadIdx.y
        out[0, t] = ws.lanemask_lt()
        if t % 3 == 0:
            out[1, t] = ws.activemask()

    out = np.zeros((2, 40), np.uint32)
    kernel[1, (8, 5)](out)
    assert out[0].tolist() == [2 ** (t % 32) - 1 for t in range(40)]
    for t in range(0, 40, 3):
        together = [t] if device == "cpu-scalar" else range(0, 40, 3)
        assert out[1, t] == mask_of(u % 32 for u in together if u // 32 == t // 32)


@pytest.mark.parametrize("mode", range(4))
def test_shuffles_within_segments(jit, mode):
    @jit
    def kernel(out, clamp):
        lane = ws.laneid
        out[0, lane], out[1, lane] = ws.shfl_sync_intrinsic(FULL_MASK, mode, lane, 3, clamp)

    width, out = 8, np.zeros((2, 32), np.int64)
    kernel[1, 32](out, (32 - width) << 8 | (0 if mode == 1 else 31))
    for lane in range(32):
        start = lane - lane % width
        source = [start + 3, lane - 3, lane + 3, lane ^ 3][mode]
        in_range = start <= source < start + width
        assert out[:, lane].tolist() == [source if in_range else lane, in_range]


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_a_shuffle_reduction_without_the_optimiser(jit, build, dtype):
    @jit(opt=False)
    def kernel(out):
        total = out.dtype(ws.laneid)
        for step in range(5):
            total += ws.shfl_down_sync(FULL_MASK, total, 16 >> step)
        out[ws.laneid] = total + ws.libdevice.erfinv(0.0 * total)

    out = np.zeros(32, dtype)
    kernel[1, 32](out)
    assert out[0] == 496
    assert "shfl.sync.down" in build(kernel, (out,), "sm_90").asm
    assert "ds_bpermute" in build(kernel, (out,), "gfx942").asm
