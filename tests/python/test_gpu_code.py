"""The instructions that a GPU gets where a launch allows them, and only there."""

import math
import re

import numpy as np
import pytest

import warpsmith as ws
from support import FULL_MASK, aligned, define
from warpsmith import cuda


def code_of(kernel, *arguments, target="sm_90", block=256):
    return ws.compile(kernel, arguments, target, block, as_launched=True).asm


@cuda.jit
def copy(x, out):
    i = cuda.grid(1)
    out[i] = x[i]


@pytest.mark.parametrize(
    "dtype", [np.complex64, np.complex128, np.dtype([("a", "f4"), ("b", "i4", 3)])], ids=str
)
def test_an_element_of_several_words_moves_at_once(dtype):
    x, out = aligned(8, dtype), aligned(8, dtype)
    assert len(re.findall(r"(?:ld|st)\.global", code_of(copy, x, out))) == 2
    assert f"global_load_dwordx{x.itemsize // 4}" in code_of(copy, x, out, target="gfx942")


def test_neighbours_move_together_only_in_aligned_rows():
    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        out[i] = a[i, 0] + a[i, 1] + a[i, 2] + a[i, 3]

    a, out = aligned((8, 8), np.float32), np.zeros(8, np.float32)
    assert code_of(kernel, a, out).count("ld.global") == 1
    for other in a[:, 1:], aligned((8, 7), np.float32):
        assert code_of(kernel, other, out).count("ld.global") == 4
    assert ws.compile(kernel, (a, out), "sm_90").asm.count("ld.global") == 4


def test_only_what_cannot_change_is_read_through_the_read_only_cache():
    x, out = np.zeros(8), np.zeros(8)
    assert "ld.global.nc" in code_of(copy, x, out)
    assert "ld.global.nc" not in code_of(copy, x, x[::-1])
    assert "ld.global.nc" not in ws.compile(copy, (x, out), "sm_90").asm
    polls = define("def kernel(x, out):\n    while x[0] == 0: ws.threadfence()\n    out[0] = x[1]")
    assert "ld.global.nc" not in code_of(cuda.jit(polls), x, out)


@pytest.mark.parametrize(("target", "sign"), [("sm_90", ".local"), ("gfx942", "scratch_")])
def test_a_local_array_stays_in_registers_if_its_indices_allow(target, sign):
    source = """
        def kernel(x, out):
            sums = ws.local.array(96, np.float32)
            sums[:] = 0
            for j in range(x.shape[0]):
                for d in range(96):
                    sums[d] += x[j, d] * out[ws.grid(1), 0]
            for d in range(96):
                out[ws.grid(1), d] = sums[{}]
    """
    arguments = np.zeros((8, 96), np.float32), np.zeros((8, 96), np.float32)
    fixed, free = (cuda.jit(define(source.format(x))) for x in ("d", "int(x[0, d])"))
    assert sign not in code_of(fixed, *arguments, target=target)
    assert sign in code_of(free, *arguments, target=target)


def test_small_arrays_get_short_divisions():
    @cuda.jit
    def kernel(a):
        i = cuda.grid(1)
        a[i // a.shape[1], i % a.shape[1]] = 1

    a = np.zeros((8, 8))
    assert not re.search(r"(div|rem)\.[su]64", code_of(kernel, a))
    assert re.search(r"(div|rem)\.[su]64", ws.compile(kernel, (a,), "sm_90").asm)


def test_conversions_and_maxima_are_single_instructions():
    @ws.jit
    def kernel(x, out):
        out[0] = np.int32(max(x[0], x[1]))

    arguments = np.zeros(2, np.float32), np.zeros(1, np.int32)
    text = code_of(kernel, *arguments)
    assert "max.NaN.f32" in text
    assert "cvt.rzi.s32.f32" in text
    assert "selp" not in text
    assert "max.NaN" not in code_of(kernel, *arguments, target="sm_75")


def test_amd_swaps_lanes_by_patterns():
    source = "def kernel(x):\n    x[ws.laneid] = ws.shfl_xor_sync({}, x[ws.laneid], {})"

    def code_for(mask, target):
        return code_of(
            cuda.jit(define(source.format(FULL_MASK, mask))), np.zeros(1, "i4"), target=target
        )

    assert "quad_perm:[2,3,0,1]" in code_for(2, "gfx942")
    assert "row_xmask:4" in code_for(4, "gfx1100")
    assert "ds_swizzle_b32" in code_for(4, "gfx942")
    assert "ds_bpermute_b32" in code_for("x[0]", "gfx942")


def test_every_constant_xor_shuffle(jit):
    @jit
    def kernel(x, out):
        t = ws.threadIdx.x
        for mask in ws.unroll(range(32)):
            out[mask, t] = x[t] - ws.shfl_xor_sync(FULL_MASK, x[t], mask)

    t = np.arange(96)
    for dtype in np.int32, np.float32, np.int64:
        x, out = (t * t).astype(dtype), np.zeros((32, 96), dtype)
        kernel[1, 96](x, out)
        np.testing.assert_array_equal(out, [x - x[t ^ mask] for mask in range(32)])


@cuda.jit
def accumulate(x, total):
    cuda.atomic.add(total, cuda.grid(1) % 2, math.fabs(x[cuda.grid(1)]))


@pytest.mark.parametrize("target", ["gfx90a", "gfx1100"])
def test_amds_own_atomics_need_ordinary_memory(gpu, target):
    x = np.ones(64, np.float32)
    assert "cmpswap" in ws.compile(accumulate, (x, x.copy()), target).asm
    for allocate in ws.device_array, ws.mapped_array, ws.managed_array:
        total = allocate(2, np.float32)
        total[:] = 1
        is_native = "cmpswap" not in code_of(accumulate, x, total, target=target)
        assert is_native == (allocate is ws.device_array)
        accumulate[1, 64](x, total)
        assert (total[0], total[1]) == (33, 33)
