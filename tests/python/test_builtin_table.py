"""Every entry of the compiler's table, at every dtype that it accepts, for every target."""

import re

import numpy as np
import pytest

import warpsmith as ws
from support import COMPLEXES, FLOATS, HALVES, INTEGERS, define

ENTRIES = {f"{entry.module}.{entry.name}": entry for entry in ws._core.builtin_table()}
del ENTRIES["builtins.breakpoint"]  # Only a launch on the CPU takes it.
GPUS = ["sm_75", "sm_90", "sm_120", "gfx90a", "gfx942", "gfx1100"]

# What to pass for a parameter of each name. Any other gets an element of the array `a`.
ARGUMENTS = {"ary": "a", "idx": "i", "shape": "64", "dtype": "a.dtype", "ndim": "1", "mask": "-1"}
ARGUMENTS |= {"src_lane": "i", "delta": "1", "lane_mask": "1", "mode": "2", "clamp": "31"}
ARGUMENTS |= {"ndigits": "i", "T": "a.dtype", "N": "256", "exp": "i"}
ARGUMENTS |= {
    "x1": "a",
    "out": "a",
    "array": "a",
    "i": "i",
    "alignment": "16",
    "op": "max",
    "dst": "a[i : i + 1]",
}

COLLECTIVE = "a[i] = {call}(ws.shared.array(1, {call}.TempStorage)[0])"

# The statements for entries that do not simply give a number.
STATEMENTS = {
    "builtins.divmod": "a[i], a[-i] = {call}",
    "builtins.complex": "a[i] = abs({call})",
    "cmath.polar": "a[i], a[-i] = {call}",
    "cmath.rect": "a[i] = abs({call})",
    "math.frexp": "a[i], a[-i] = {call}",
    "math.modf": "a[i], a[-i] = {call}",
    "warpsmith.vector": "a[i] = (2 * ws.vector(a[i], a[0])).y",
    "warpsmith.matrix": "a[i] = ws.matrix((a[i], a[0]), (a[1], a[2])).T[1][0]",
    "builtins.len": "a[i] = len(a)",
    "builtins.print": "if i == 0: {call}",
    "builtins.range": "for k in range(a[i]): a[k] = k",
    "builtins.sum": "a[i] = sum(a)",
    "builtins.enumerate": "for k, x in enumerate(a): a[k] = x",
    "builtins.reversed": "for x in reversed(a): a[i] = x",
    "builtins.zip": "for x, y in zip(a, a[1:]): a[i] = x",
    "builtins.any": "a[i] = any(a)",
    "builtins.all": "a[i] = all(a)",
    "builtins.slice": "a[slice(i, i + 1)] = a[0]",
    "builtins.type": "a[i] = {call}(1)",
    "builtins.isinstance": "a[i] = isinstance(a[i], int)",
    "numpy.ndindex": "for k in np.ndindex(a.shape): a[i] = k[0]",
    "numpy.ndenumerate": "for k, x in np.ndenumerate(a): a[i] = x",
    "numpy.ldexp": "a[i] = np.ldexp(a[i], i)",
    "warpsmith.unroll": "for k in ws.unroll(range(3)): a[i + k] = k",
    "warpsmith.cg.this_grid": "{call}.sync()",
    "warpsmith.const.array_like": "a[i] = {call}[-i]",
    "warpsmith.threefry2x32": "a[i], a[-i] = {call}",
    "warpsmith.match_all_sync": "a[i], a[-i] = {call}",
    "warpsmith.shfl_sync_intrinsic": "a[i], a[-i] = {call}",
    "warpsmith.vote_sync_intrinsic": "a[i], a[-i] = {call}",
    "warpsmith.cub.Sum": "a[i] = {call}(a[i], a[0])",
    "warpsmith.cub.Max": "a[i] = {call}(a[i], a[0])",
    "warpsmith.cub.Min": "a[i] = {call}(a[i], a[0])",
    "warpsmith.cub.WarpReduce": COLLECTIVE + ".Sum(a[i])",
    "warpsmith.cub.BlockReduce": COLLECTIVE + ".Sum(a[i])",
    "warpsmith.cub.WarpScan": COLLECTIVE + ".ExclusiveSum(a[i])",
    "warpsmith.cub.BlockScan": COLLECTIVE + ".ExclusiveSum(a[i])",
    "warpsmith.local.array": "b = {call}; b[i % 64] = a[i]; a[i] = b[-i % 64]",
    "warpsmith.shared.array": "b = {call}; b[i % 64] = a[i]; a[i] = b[-i % 64]",
}

# Patterns for the instruction that an entry must produce, on NVIDIA and on AMD. There,
# ordering within a warp or a block takes no instruction of its own.
INSTRUCTIONS = {
    "syncthreads": (r"barrier\.sync", "s_barrier"),
    "shfl_sync": (r"shfl\.sync\.idx", "ds_bpermute"),
    "shfl_up_sync": (r"shfl\.sync\.up", "ds_bpermute"),
    "shfl_down_sync": (r"shfl\.sync\.down", "ds_bpermute"),
    "shfl_xor_sync": (r"shfl\.sync\.bfly", "quad_perm"),
    "shfl_sync_intrinsic": (r"shfl\.sync", "ds_bpermute"),
    "syncthreads_count": (r"barrier\.red\.popc", "s_barrier"),
    "syncthreads_and": (r"barrier\.red\.popc", "s_barrier"),
    "syncthreads_or": (r"barrier\.red\.popc", "s_barrier"),
    "threadfence_block": (r"membar\.cta", ""),
    "threadfence": (r"membar\.gl", "buffer_(wbinvl1|inv|gl1_inv)"),
    "threadfence_system": (r"membar\.sys", "buffer_(wbl2|gl1_inv)"),
    "nanosleep": (r"nanosleep\.u32", "s_sleep"),
    "syncwarp": (r"bar\.warp\.sync", ""),
    "activemask": (r"activemask\.b32", "exec"),
    "match_any_sync": (r"match\.any\.sync\.b64", "ds_bpermute|v_readlane"),
    "match_all_sync": (r"match\.any\.sync\.b64", "ds_bpermute|v_readlane"),
    "atomic.add": (r"atom\S*\.add\.f32", "global_atomic_add"),
    "atomic.sub": (r"atom\S*\.add\.f64", "global_atomic_(add|sub)"),
    "atomic.and_": (r"atom\S*\.and\.b64", "global_atomic_and"),
    "atomic.or_": (r"atom\S*\.or\.b64", "global_atomic_or"),
    "atomic.xor": (r"atom\S*\.xor\.b64", "global_atomic_xor"),
    "atomic.exch": (r"atom\S*\.exch\.b64", "global_atomic_swap"),
    "atomic.inc": (r"atom\S*\.inc\.u32", "global_atomic_inc"),
    "atomic.dec": (r"atom\S*\.dec\.u32", "global_atomic_dec"),
    "atomic.max": (r"atom\S*\.max\.s64", "global_atomic_(smax|max_i)"),
    "atomic.min": (r"atom\S*\.min\.u64", "global_atomic_(umin|min_u)"),
    "atomic.nanmax": (r"atom\S*\.cas\.b64", "global_atomic_cmpswap"),
    "atomic.nanmin": (r"atom\S*\.cas\.b32", "global_atomic_cmpswap"),
    "atomic.cas": (r"atom\S*\.cas\.b64", "global_atomic_cmpswap"),
    "atomic.compare_and_swap": (r"atom\S*\.cas\.b32", "global_atomic_cmpswap"),
    "fp16.hadd": (r"add\.rn\.f16", "v_add_f16"),
    "fp16.hsub": (r"sub\.rn\.f16", "v_sub_f16"),
    "fp16.hmul": (r"mul\.rn\.f16", "v_mul_f16"),
    "fp16.hfma": (r"fma\.rn\.f16", "v_fmac?_f16"),
    "fp16.hneg": (r"neg\.f16|xor\.b16", "0x8000|0xffff8000"),
    "fp16.habs": (r"abs\.f16|and\.b16", "0x7fff"),
    **dict.fromkeys(
        ("fp16.hlt", "fp16.hgt", "fp16.hmax", "fp16.hmin"), (r"setp\.[gl]t\.f16", "v_cmp_[gl]t_f16")
    ),
    "fp16.heq": (r"setp\.eq\.f16", "v_cmp_eq_f16"),
    "fp16.hne": (r"setp\.ne\.f16", "v_cmp_lg_f16"),
    **dict.fromkeys(("fp16.hle", "fp16.hge"), (r"setp\.[gl]e\.f16", "v_cmp_[gl]e_f16")),
    **dict.fromkeys(
        ("all_sync", "any_sync", "eq_sync", "ballot_sync", "vote_sync_intrinsic"),
        (r"vote\.sync\.ballot", "v_cmp"),
    ),
}


def statement(name):
    entry = ENTRIES[name]
    call = name.replace("warpsmith.", "ws.").replace("builtins.", "").replace("numpy.", "np.")
    if entry.form != "variable":
        parameters = entry.parameters + ["more"] * (entry.form == "variadic")
        arguments = [ARGUMENTS.get(p, f"a[i + {at}]") for at, p in enumerate(parameters)]
        call += ("[{}]" if entry.form == "template" else "({})").format(", ".join(arguments))
    plain = "{call}" if entry.module == "numpy" else "r = {call}; a[i] = 0 if r is None else r"
    return STATEMENTS.get(name, plain).format(call=call)


def accepts(decorate, function, array):
    """Whether it compiles for the CPU, where it is then run."""
    try:
        decorate(function)[1, 256](array)
    except ws.CompileError:
        return False
    return True


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("decorate", [ws.jit, ws.cuda.jit], ids=["ws", "cuda"])
def test_entry_compiles_everywhere(build, decorate, name):
    use = define(f"def kernel(a):\n    i = ws.grid(1)\n    {statement(name)}")
    candidates = [
        np.zeros(300, dtype) for dtype in ["bool", *INTEGERS, *HALVES, *FLOATS, *COMPLEXES]
    ]
    arrays = tuple(array for array in candidates if accepts(decorate, use, array))
    assert arrays, "no dtype is accepted; does the entry need a line in ARGUMENTS or STATEMENTS?"

    calls = "; ".join(f"use(arrays[{at}])" for at in range(len(arrays)))
    kernel = decorate(define(f"def kernel(arrays):\n    {calls}", use=decorate(use)))
    rounds_to_half = (r"cvt\.rn\.f16\.f32", "v_cvt_f16_f32")
    default = rounds_to_half if ".fp16." in name else ("", "")
    patterns = INSTRUCTIONS.get(name.removeprefix("warpsmith."), default)
    # The dialects differ only before any target is known.
    for target in GPUS if decorate is ws.jit else ("sm_90", "gfx942"):
        compiled = build(kernel, (arrays,), target)
        pattern = patterns[target.startswith("gfx")]
        if "atomic" in pattern and target != "gfx942":
            # The others' own instructions would be wrong on host memory.
            pattern += "|global_atomic_cmpswap"
        assert not pattern or re.search(pattern, compiled.asm), target


def test_the_tables_above_name_real_entries():
    assert {*STATEMENTS, *(f"warpsmith.{name}" for name in INSTRUCTIONS)} <= ENTRIES.keys()
