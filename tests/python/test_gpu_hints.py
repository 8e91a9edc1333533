"""What an author can tell a GPU: cache hints, `launch_bounds` and `alignment`."""

import re

import numpy as np
import pytest

import warpsmith as ws
from support import FLOATS, HALVES, INTEGERS, define, edge_values
from warpsmith import cuda

LOADS = ["ldca", "ldcg", "ldcs", "ldlu", "ldcv"]
STORES = ["stcg", "stcs", "stwb", "stwt"]


def hinted_copy():
    lines = [
        f"    cuda.{store}(out, ({at}, -1 - i), cuda.{load}(x, i))\n"
        for at, (load, store) in enumerate(zip(LOADS, [*STORES, "stwt"], strict=True))
    ]
    return define("def kernel(x, out):\n    i = ws.grid(1)\n" + "".join(lines), cuda=cuda)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS + HALVES)
def test_hints_change_no_value(device, dtype):
    x = edge_values(dtype)
    out = np.zeros((5, x.size), dtype)
    cuda.jit(hinted_copy())[1, x.size](x, out)
    assert out.tobytes() == x[::-1].tobytes() * 5


def test_hints_on_the_kernels_own_arrays(jit):
    table = np.arange(4, dtype=np.int32)

    @jit
    def kernel(out):
        shared, local = ws.shared.array(4, np.int32), ws.local.array(4, np.int32)
        ws.stcs(shared, 1, ws.ldca(table, 3) + 0.5)
        ws.stwt(local, 2, ws.ldcv(shared, 1))
        either = out if out[0] > 0 else shared
        ws.stcg(out, 1, ws.ldlu(local, 2) + ws.ldcs(either, 1))

    kernel[1, 1](out := np.zeros(2, np.int32))
    assert out[1] == 6


def test_hints_reach_the_code(assemble):
    kernel, arguments = cuda.jit(hinted_copy()), (np.zeros(1, np.float32), np.zeros((5, 1), "f4"))
    found = re.findall(r"(ld|st)\.global\.(\w\w)\.b32", assemble(kernel, arguments))
    assert set(map("".join, found)) == {*LOADS, *STORES}
    assert {" nt", " sc1", " sc0 sc1"} <= set(
        re.findall(r"global_.*?((?: sc0| sc1| nt)+)$", assemble(kernel, arguments, "gfx942"), re.M)
    )


@pytest.mark.parametrize("load", ["ldcg", "ldcv"])
@pytest.mark.breaks_rules
def test_a_thread_can_wait_with_a_load_that_passes_the_cache(jit, load):
    kernel = define(f"""
        def kernel(turn, order):
            t = ws.threadIdx.x
            while ws.{load}(turn, 0) != t:
                pass
            order[t] = t
            ws.stwt(turn, 0, t - 1)
    """)
    turn, order = np.array([39]), np.zeros(40, np.int64)
    jit(kernel)[1, 40](turn, order)
    assert (turn[0], order.tolist()) == (-1, list(range(40)))


def test_hinted_indices_are_checked():
    with pytest.raises(IndexError, match=r"line 2, in kernel"):
        ws.jit(define("def kernel(a):\n    ws.stcs(a, 0, ws.ldcs(a, 3))"))[1, 1](np.zeros(3))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ws.ldca(z, 0)", "ldca is not defined for complex128 arrays"),
        ("ws.stcg(a, 0, 1)", "2"),
        ("ws.ldcs(1, 0)", "the first argument of ldcs must be an array"),
        ("ws.shared.array(4, np.int8, alignment=12)", "a constant power of 2 from 8 to 4096"),
        ("ws.local.array(4, np.int8, a.size)", "a constant power of 2 from 8 to 4096"),
        ("ws.local.array(4, np.int8, 8192)", "a constant power of 2 from 8 to 4096"),
    ],
)
def test_bad_hints(line, message):
    with pytest.raises(ws.CompileError, match=message) as caught:
        ws.jit(define(f"def kernel(a, z):\n    {line}"))[1, 1](np.zeros((1, 1)), np.zeros(1, "D"))
    assert caught.value.lineno == 2


def aligned_arrays(out):
    t = ws.threadIdx.x
    odd = ws.shared.array(3, np.int8, alignment=None)
    shared = ws.shared.array(40, np.int8, alignment=256)
    local = ws.local.array(2000, np.int8, 64)
    odd[t % 3], shared[t], local[out[t]] = 1, t, 2
    ws.syncthreads()
    out[t] = odd[t % 3] + shared[39 - t] + local[out[t] + out[t]]


@pytest.mark.breaks_rules
def test_alignment(jit, assemble):
    kernel, out = jit(aligned_arrays), np.zeros(40, np.int32)
    kernel[1, 40](out)
    assert out.tolist() == list(range(42, 2, -1))
    text = assemble(kernel, (out,))
    assert ".shared .align 256" in text
    assert ".local .align 64" in text


def fill(out):
    out[ws.grid(1)] = 1


def test_launch_bounds_limit_the_block(jit):
    kernel, out = jit(fill, launch_bounds=(64, 2, 4)), np.zeros(64)
    kernel[1, 64](out)
    assert out.all()
    with pytest.raises(ws.LaunchError, match=r"has 66 threads, but .* launch_bounds allow 64"):
        kernel[1, (33, 2)](out)


def test_launch_bounds_reach_the_code(assemble):
    kernel = cuda.jit(fill, launch_bounds=(128, 2, 4))
    text = assemble(kernel, (np.zeros(1),))
    assert all(x in text for x in (".maxntid 128", ".minnctapersm 2", ".maxclusterrank 4"))
    assert ".maxclusterrank" not in assemble(kernel, (np.zeros(1),), "sm_80")
    assert ".max_flat_workgroup_size: 128" in assemble(kernel, (np.zeros(1),), "gfx942")
    assert ".maxntid 96" in cuda.compile_ptx(fill, "void(f8[:])", launch_bounds=96)[0]


@pytest.mark.parametrize("bounds", [0, 2048, (), (32, 0), (32, 1, 1, 1)])
def test_bad_launch_bounds(bounds):
    with pytest.raises(ValueError, match="launch_bounds is the most threads in a block"):
        cuda.jit(fill, launch_bounds=bounds)
