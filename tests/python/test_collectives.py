"""The reductions and scans of `ws.cub`."""

import functools
import itertools
import math

import numpy as np
import pytest

import warpsmith as ws
from support import define

BLOCKS = [(256, 1, 1), (7, 5, 3), (20, 1, 1), (16, 4, 1), (1, 1, 1), (1024, 1, 1)]
MODULUS = 1009


@ws.jit(device=True)
def compose(f, g):
    """Associative but not commutative: each number stands for a map x -> a * x + b."""
    a = f // MODULUS * (g // MODULUS) % MODULUS
    return a * MODULUS + (g // MODULUS * (f % MODULUS) + g) % MODULUS


def run(jit, family, call, values, block):
    """Each thread's result of `call`, on one block. Also the slices that work together."""
    threads = math.prod(block)
    spans_block = family.startswith("Block")
    parameters = (values.dtype, threads) if spans_block else values.dtype
    kernel = define(
        f"""
        def kernel(out, values):
            t = ws.threadIdx.x + ws.blockDim.x * (ws.threadIdx.y + ws.blockDim.y * ws.threadIdx.z)
            storage = ws.shared.array(32, R.TempStorage)
            x = values[t]
            out[t] = R(storage[{-1 if spans_block else "t // 32"}]).{call}
        """,
        R=getattr(ws.cub, family)[parameters],
        compose=compose,
    )
    out = np.zeros(threads, values.dtype)
    jit(kernel)[1, block](out, values)
    size = threads if spans_block else 32
    return [
        (out[at : at + size], values[:threads][at : at + size]) for at in range(0, threads, size)
    ]


def maps():
    return np.random.default_rng(0).integers(MODULUS, MODULUS**2, 1024)


@pytest.mark.parametrize("block", BLOCKS, ids=str)
@pytest.mark.parametrize("family", ["WarpReduce", "BlockReduce"])
def test_reductions_keep_thread_order(jit, family, block):
    for call, valid in [
        ("Reduce(x, compose)", None),
        ("Reduce(x, compose, 19)", 19),
        ("Reduce(x, compose, valid_items=70)", 70),
    ]:
        for out, values in run(jit, family, call, maps(), block):
            assert out[0] == functools.reduce(compose.py_func, values[:valid].tolist())


@pytest.mark.parametrize("block", BLOCKS, ids=str)
@pytest.mark.parametrize("family", ["WarpScan", "BlockScan"])
def test_scans_keep_thread_order(jit, family, block):
    for out, values in run(jit, family, "InclusiveScan(x, compose)", maps(), block):
        assert out.tolist() == list(itertools.accumulate(values.tolist(), compose.py_func))
    for out, values in run(jit, family, "ExclusiveScan(x, 5000, compose)", maps(), block):
        assert out.tolist() == list(
            itertools.accumulate([5000, *values[:-1].tolist()], compose.py_func)
        )


@pytest.mark.parametrize("dtype", ["int8", "uint32", "uint64", "float32", "float64"])
def test_sums_and_functors_stay_in_their_type(jit, dtype):
    values = np.random.default_rng(0).integers(-100, 100, 100).astype(dtype)
    sums = values.cumsum(dtype=dtype)

    def result(family, call):
        return run(jit, family, call, values, (100, 1, 1))[0][0]

    assert result("BlockReduce", "Sum(x)")[0] == sums[-1]
    assert result("BlockReduce", "Reduce(x, ws.cub.Sum(), 40)")[0] == sums[39]
    assert result("BlockReduce", "Reduce(x, ws.cub.Max())")[0] == values.max()
    assert result("WarpReduce", "Reduce(x, ws.cub.Min())")[0] == values[:32].min()
    np.testing.assert_array_equal(result("BlockScan", "InclusiveSum(x)"), sums)
    assert result("BlockScan", "ExclusiveSum(x)").tolist() == [0, *sums[:-1].tolist()]


def test_floats_add_in_pairs_within_a_warp_and_then_warp_by_warp(jit):
    values = pairs = np.random.default_rng(0).normal(size=256).astype(np.float32)
    for _ in range(5):
        pairs = pairs[::2] + pairs[1::2]
    assert run(jit, "BlockReduce", "Sum(x)", values, (256, 1, 1))[0][0][0] == pairs.cumsum()[-1]


def test_a_reducer_can_be_passed_on_and_reused_after_a_barrier(jit):
    @jit(device=True)
    def extreme(reducer, x, op):
        result = reducer.Reduce(x, op)
        ws.syncthreads()
        return result

    @jit
    def spread(samples, out):
        Fold = ws.cub.BlockReduce[np.float32, 128]
        storage = ws.shared.array(1, Fold.TempStorage)
        for row in range(ws.blockIdx.x, out.size, ws.gridDim.x):
            reducer, mine = Fold(storage[0]), samples[row, ws.threadIdx.x]
            width = extreme(reducer, mine, ws.cub.Max()) - extreme(reducer, mine, min)
            if ws.threadIdx.x == 0:
                out[row] = width

    samples, out = np.random.default_rng(0).random((9, 128), np.float32), np.zeros(9, np.float32)
    spread[2, 128](samples, out)
    np.testing.assert_array_equal(out, np.ptp(samples, axis=1))


PROLOGUE = """def kernel(a):
    R = ws.cub.BlockReduce[np.int32, 64]
    s = ws.shared.array(1, R.TempStorage)
    """


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("R(s[0]).Sum(np.int64(1))", "BlockReduce[int32, 64] takes int32, not int64"),
        ("R(s)", "takes a BlockReduce[int32, 64].TempStorage, not an array of BlockReduce"),
        ("ws.cub.BlockReduce[np.int32, 32](s[0])", "not a BlockReduce[int32, 64].TempStorage"),
        ("ws.cub.WarpReduce[np.int32](s[0])", "takes a WarpReduce[int32].TempStorage, not a Block"),
        ("ws.cub.WarpReduce[np.int32, 32]", "WarpReduce takes 1 parameter, not 2"),
        ("ws.cub.BlockScan[np.int32]", "BlockScan takes 2 parameters, not 1"),
        ("ws.cub.BlockScan[np.int32, a[0]]", "must be a constant from 1 to 1024"),
        ("ws.cub.WarpScan[bool]", "not defined for bool"),
        ("R(s[0]).InclusiveSum(a[0])", "no attribute 'InclusiveSum'"),
        ("R(s[0]).Reduce(a[0], 3)", "cannot call int"),
        ("ws.local.array(1, R.TempStorage)", "must be a dtype"),
        ("if a[0]: r = R(s[0])\n    r.Sum(a[0])", "'r' is not assigned on every path"),
        ("while a[0]: r = R(s[0])\n    r.Sum(a[0])", "'r' is not assigned on every path"),
    ],
)
def test_compile_errors(statement, problem):
    with pytest.raises(ws.CompileError) as error:
        ws.cuda.jit(define(PROLOGUE + statement))[1, 64](np.zeros(1, np.int32))
    assert problem in str(error.value)
    assert error.value.lineno == 4 + statement.count("\n")


def test_launch_and_index_errors(jit):
    kernel, a = jit(define(PROLOGUE + "a[1] = R(s[a[0]]).Sum(a[1])")), np.int32([0, 1])
    with pytest.raises(ws.LaunchError, match=r"has 32 threads, but this call needs 64\n.*line 4"):
        kernel[1, 32](a)
    kernel = jit(kernel.py_func, debug=True)
    with pytest.raises(IndexError, match=r"index 1 .* shape \(1,\).*\n.*line 4"):
        kernel[1, (8, 8)](np.int32([1, 1]))
