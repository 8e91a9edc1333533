"""An example for each intrinsic's docstring. Each is the body of one small kernel."""

import textwrap
from collections.abc import Sequence

_TILE = """tile = ws.shared.array(32, np.float32)
tile[i] = a[i]
ws.{}
a[i] = tile[31 - i]"""
_PUBLISH = """if i == 0:
    a[0] = 42
    ws.{}()  # Whoever sees the flag also sees 42.
    ws.atomic.exch(n, 0, 1)"""
_CUB = """Tool = ws.cub.{}
storage = ws.shared.array(1, Tool.TempStorage)
result = Tool(storage[0]).{}
"""
_FOR_FIRST = "if i == 0:\n    a[0] = result"

# In each, `a` holds float32, `n` holds uint32, and `i` is the thread's position.
_BODIES = {
    "grid": "column, row = ws.grid(2)\nn[i] = 32 * row + column",
    "gridsize": "for j in range(i, a.size, ws.gridsize(1)):\n    a[j] *= 2",
    "laneid": "n[i] = ws.laneid",
    "warpsize": "n[i] = ws.threadIdx.x // ws.warpsize  # Its warp.",
    "shared.array": _TILE.format("syncthreads()"),
    "local.array": "own = ws.local.array(4, np.float32)\nown[:] = a[i]\na[i] = own.sum()",
    "const.array_like": "n[i] = ws.const.array_like(a)[31 - i]",
    "syncthreads": _TILE.format("syncthreads()"),
    "syncwarp": _TILE.format("syncwarp()"),
    "cg.this_grid": "mine = a[31 - i]\nws.cg.this_grid().sync()\na[i] = mine",
    "nanosleep": "ws.nanosleep(100)",
    "activemask": "if a[i] > 3:\n    n[i] = ws.activemask()",
    "lanemask_lt": "chosen = ws.ballot_sync(0xFFFFFFFF, a[i] > 3)\n"
    "n[i] = ws.popc(chosen & ws.lanemask_lt())  # How many were chosen before it.",
    "shfl_sync": "a[i] -= ws.shfl_sync(0xFFFFFFFF, a[i], 0)  # Relative to lane 0.",
    "shfl_up_sync": "a[i] -= ws.shfl_up_sync(0xFFFFFFFF, a[i], 1)  # The step from its left.",
    "shfl_down_sync": "for delta in (16, 8, 4, 2, 1):  # Lane 0 ends with the sum.\n"
    "    a[i] += ws.shfl_down_sync(0xFFFFFFFF, a[i], delta)",
    "shfl_xor_sync": "a[i] = ws.shfl_xor_sync(0xFFFFFFFF, a[i], 1)  # Neighbours swap.",
    "shfl_sync_intrinsic": "n[i], _ = ws.shfl_sync_intrinsic(0xFFFFFFFF, 3, n[i], 1, 31)",
    "vote_sync_intrinsic": "n[i], _ = ws.vote_sync_intrinsic(0xFFFFFFFF, 3, a[i] > 3)",
    "match_any_sync": "n[i] = ws.match_any_sync(0xFFFFFFFF, i // 4)  # Its group of four.",
    "match_all_sync": "_, n[i] = ws.match_all_sync(0xFFFFFFFF, a[i])",
    "atomic.cas": "if ws.atomic.cas(n, 0, 0, 1) == 0:  # Only one thread wins.\n    a[0] = i",
    "atomic.compare_and_swap": "if ws.atomic.compare_and_swap(n, 0, 1) == 0:\n    a[0] = i",
    "cub.WarpReduce": _CUB.format("WarpReduce[np.float32]", "Sum(a[i])") + _FOR_FIRST,
    "cub.BlockReduce": _CUB.format("BlockReduce[np.float32, 32]", "Sum(a[i])") + _FOR_FIRST,
    "cub.WarpScan": _CUB.format("WarpScan[np.float32]", "InclusiveSum(a[i])") + "a[i] = result",
    "cub.BlockScan": _CUB.format("BlockScan[np.float32, 32]", "ExclusiveSum(a[i])")
    + "a[i] = result",
    "selp": "a[i] = ws.selp(a[i] > 3, a[i], 0.0)",
    "threefry2x32": "n[i], _ = ws.threefry2x32(0, 42, 0, i)",
    "libdevice.ldexp": "a[i] = ws.libdevice.ldexp(a[i], 3)",
    "unroll": "for power in ws.unroll(range(3)):\n    a[i] += 2**power",
    "vector": "a[i] = ws.norm(ws.vector(a[i], 3.0, 4.0))",
    "matrix": "a[i] = ws.det(ws.matrix((a[i], 1.0), (2.0, 3.0)))",
    "stop_gradient": "a[i] = a[i] * ws.stop_gradient(a[i])",
}


def body_of(name: str, parameters: Sequence[str]) -> str:
    group, _, member = name.rpartition(".")
    if name in _BODIES:
        return _BODIES[name]
    if member in ("x", "y", "z"):
        return f"n[i] = ws.{name}"
    if name.startswith("threadfence"):
        return _PUBLISH.format(name)
    if group == "cub":
        return _CUB.format("WarpReduce[np.float32]", f"Reduce(a[i], ws.{name}())") + _FOR_FIRST
    if group == "atomic":
        return f"ws.{name}(n, i % 4, 5)"
    if name in ("popc", "clz", "ffs", "brev"):
        return f"n[i] = ws.{name}(n[i])"
    known = {"array": "a", "i": "i", "mask": "0xFFFFFFFF", "predicate": "a[i] > 3", "op": "max"}
    numbers = iter(["a[i]", "2.0", "1.0"])
    call = f"ws.{name}({', '.join(known.get(x) or next(numbers) for x in parameters)})"
    if "value" in parameters:
        return call
    return f"{'n' if 'predicate' in parameters else 'a'}[i] = {call}"


def with_launch(body: str) -> str:
    """The part of a docstring that defines and launches a kernel with this body."""
    return f"""Example:
    @ws.jit
    def kernel(a, n):
        i = ws.grid(1)
{textwrap.indent(body, " " * 8)}

    kernel[1, 32](np.arange(32, dtype=np.float32), np.arange(32, dtype=np.uint32))"""


def example(name: str, parameters: Sequence[str]) -> str:
    return with_launch(body_of(name, parameters))
