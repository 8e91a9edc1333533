"""Random kernels give the same results on every device as they do as plain Python.

For a longer run: WARPSMITH_TEST_SEEDS=1000:5000 pytest tests/python/test_random_kernels.py
"""

import collections
import functools
import itertools
import math
from dataclasses import astuple

import numpy as np
import pytest

import warpsmith as ws
from python_model import run_in_python
from random_idioms import generate
from random_kernels import INPUT_SHAPE, LINE_SIZE, OUTPUTS, PLANE_SHAPE, TALLY_SHAPE, shrink
from support import DEVICES, FLOATS, INTEGERS, define, seeds, tunings_of

SEEDS = seeds(432)
GPUS = ["sm_75", "gfx942", "sm_120", "gfx1100", "sm_90", "gfx90a"]
TUNINGS = [
    "assume_launch_facts",
    "unroll_loops",
    "promote_locals",
    "forward_loads",
    "refine_ranges",
    "sink_stores",
    "plan_rows",
    "loop_in_unison",
    "try_int32_first",
    "prefetch_listed_rows",
    "vectorize_inner_loops",
    "hoist_slow_ops",
    "add_joins",
    "rotate_barriers",
    "mark_final_stores",
    "join_blocks",
    "step_grid_stride_loops",
    "gangs_along_y",
    "no_vectors",
    "prefetch_for_later_blocks",
    "skip_idle_gangs",
    "add_interior_path",
]
GPU_TUNINGS = [
    "assume_layout",
    "guard_loops",
    "unroll_for_registers",
    "unroll_in_fours",
    "step_addresses",
    "flatten_indices",
    "narrow_integers",
]
SIGNS = {"a lock": "slot = ", "a fence": "threadfence", "a look-back": "(chain", "overlap": "twin["}


def arguments_of(kernel, seed):
    table = np.random.default_rng(seed).integers(-40, 200, INPUT_SHAPE).astype(kernel.table_dtype)
    out = np.full((OUTPUTS, math.prod(kernel.grid + kernel.block)), -99, np.int64)
    table, tally = np.asarray(table, order="CCF"[seed % 3]), np.zeros(TALLY_SHAPE, np.int64)
    # Stores bypass the cache in arrays of 32 MiB.
    line = np.zeros(2**22 if is_large(kernel, "line") else LINE_SIZE, np.int64)
    plane = np.zeros((2**11, 2**11) if is_large(kernel, "plane") else PLANE_SHAPE, np.int64)
    plane[: PLANE_SHAPE[0], : PLANE_SHAPE[1]] = np.random.default_rng(seed).integers(
        -9, 99, PLANE_SHAPE
    )
    chain = np.zeros((2, math.prod(kernel.grid) + 1), np.int64)
    # Without overlap, and with this much work, arrays that only take atomics get private copies.
    twin = out[::-1] if "twin[" in kernel.source else np.zeros((1, 2**16), np.int64)
    echo = line[:] if "echo[" in kernel.source else np.zeros(1, np.int64)
    return table, out, twin, tally, line, echo, plane, chain


def is_large(kernel, name):
    return kernel.is_large and f" {name}[" in kernel.source


@functools.lru_cache(1)
def expected_of(kernel, seed):
    arguments = arguments_of(kernel, seed)
    return arguments, run_in_python(*astuple(kernel)[:4], arguments)


def can_run_here(kernel, seed):
    """A few would deadlock on NVIDIA."""
    return ws.get_current_device().kind != "cuda" or expected_of(kernel, seed)[1]


def jitted(kernel):
    jit = (ws.cuda.jit if kernel.dialect == "cuda" else ws.jit)(fuse=False)
    dtypes = {name: getattr(np, name) for name in INTEGERS + FLOATS}
    return jit(define(kernel.source, cuda=ws.cuda, device=jit, **dtypes))


def is_wrong(kernel, seed):
    if not can_run_here(kernel, seed):
        return False
    expected, arguments = expected_of(kernel, seed)[0], arguments_of(kernel, seed)
    jitted(kernel)[kernel.grid, kernel.block](*arguments)
    return not all(map(np.array_equal, arguments, expected))


def shrunk(kernel, fails):
    def still_fails(candidate):
        try:
            return fails(candidate)
        except (SyntaxError, NameError, ws.CompileError):
            return False

    return shrink(kernel, still_fails)


@pytest.mark.parametrize("device", DEVICES, indirect=True)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernel(seed, device):
    candidates = map(generate, itertools.count(seed, 10**9))
    kernel = next(each for each in candidates if can_run_here(each, seed))
    fails = functools.partial(is_wrong, seed=seed)
    assert not fails(kernel), f"{kernel.grid}, {kernel.block}\n{shrunk(kernel, fails).source}"


@pytest.mark.parametrize("seed", SEEDS[::11])
def test_gpu_toolchains_accept(seed, build):
    kernel = generate(seed)
    assert build(jitted(kernel), arguments_of(kernel, seed), GPUS[seed % len(GPUS)]).binary


def reached_by(seed):
    kernel = generate(seed)
    launch = jitted(kernel), arguments_of(kernel, seed), kernel.block
    tunings = tunings_of(*launch) + [x for x in tunings_of(*launch, "sm_90") if x not in TUNINGS]
    streams = "mark_final_stores" in tunings and (
        is_large(kernel, "line") or is_large(kernel, "plane")
    )
    signs = [name for name, text in SIGNS.items() if text in kernel.source]
    return tunings + signs + ["a large output"] * streams


def test_every_tuning_pass_fires_in_one_kernel_of_twenty(record_property):
    counts = collections.Counter(name for seed in SEEDS for name in reached_by(seed))
    table = "\n".join(f"{count:7} {name}" for name, count in counts.most_common())
    record_property("summary", f"Of {len(SEEDS)} random kernels:\n{table}")
    assert counts.keys() == {*TUNINGS, *GPU_TUNINGS, *SIGNS, "a large output"}
    assert min(counts.values()) >= len(SEEDS) / 20, table


def test_shrinking_keeps_only_what_the_failure_needs():
    def writes_a_tally(kernel):
        return expected_of(kernel, 0)[0][3].any()

    # A lock's lines stay together.
    kernels = (x for x in map(generate, range(1, 200, 7)) if SIGNS["a lock"] not in x.source)
    kernel = next(filter(writes_a_tally, kernels))
    small = shrunk(kernel, writes_a_tally)
    assert small.source.count("(tally, ") == 1
    assert "out[0, i]" not in small.source
