# Generated from the table in src/builtins by `make reference`. Do not edit.
# fmt: off
from typing import Any

class threadIdx:
    x: int
    """The thread's position in its block along x."""
    y: int
    """The thread's position in its block along y."""
    z: int
    """The thread's position in its block along z."""
class blockIdx:
    x: int
    """The block's position in the grid along x."""
    y: int
    """The block's position in the grid along y."""
    z: int
    """The block's position in the grid along z."""
class blockDim:
    x: int
    """The number of threads in a block along x."""
    y: int
    """The number of threads in a block along y."""
    z: int
    """The number of threads in a block along z."""
class gridDim:
    x: int
    """The number of blocks in the grid along x."""
    y: int
    """The number of blocks in the grid along y."""
    z: int
    """The number of blocks in the grid along z."""
def grid(ndim: Any) -> Any:
    """The thread's position in the whole grid: an integer, or a tuple of 2 or 3."""
def gridsize(ndim: Any) -> Any:
    """The number of threads in the whole grid: an integer, or a tuple of 2 or 3."""
laneid: int
"""The thread's position in its warp, 0 to 31."""
warpsize: int
"""The number of threads in a warp: always 32."""
class shared:
    @staticmethod
    def array(shape: Any, dtype: Any) -> Any:
        """An uninitialised array, of constant shape, that the threads of a block share."""
class local:
    @staticmethod
    def array(shape: Any, dtype: Any) -> Any:
        """An uninitialised array, of constant shape, that is private to the thread."""
def syncthreads() -> Any:
    """Waits until every thread of the block has reached a barrier or has returned."""
def shfl_sync(mask: Any, value: Any, src_lane: Any) -> Any:
    """`value` as lane `src_lane` of the warp has it."""
def shfl_up_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta` below has it; the caller's own if there is none."""
def shfl_down_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta` above has it; the caller's own if there is none."""
def shfl_xor_sync(mask: Any, value: Any, lane_mask: Any) -> Any:
    """`value` as lane `laneid ^ lane_mask` has it."""
class atomic:
    @staticmethod
    def add(ary: Any, idx: Any, val: Any) -> Any:
        """Adds `val` to `ary[idx]` in one indivisible step, and returns the old element."""
