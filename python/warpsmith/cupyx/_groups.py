"""`jit.cg`: CuPy's cooperative groups. A group holds nothing, so each is an empty named tuple."""

from typing import Any, NamedTuple

from .._kernels import _intrinsics
from .._kernels._adapting import in_callers_rules as device

_ws = _intrinsics.namespace()


class Dim3(NamedTuple):
    x: Any
    y: Any
    z: Any


@device
def _as_dim3(axes: Any) -> Dim3:
    return Dim3(axes.x, axes.y, axes.z)


@device
def _rank(position: Any, extents: Any) -> Any:
    return (position.z * extents.y + position.y) * extents.x + position.x


class ThreadBlock(NamedTuple):
    def sync(self) -> None:
        _ws.syncthreads()

    def thread_rank(self) -> Any:
        return _rank(_ws.threadIdx, _ws.blockDim)

    def group_index(self) -> Any:
        return _as_dim3(_ws.blockIdx)

    def thread_index(self) -> Any:
        return _as_dim3(_ws.threadIdx)

    def dim_threads(self) -> Any:
        return _as_dim3(_ws.blockDim)

    def num_threads(self) -> Any:
        return _ws.blockDim.x * _ws.blockDim.y * _ws.blockDim.z

    def group_dim(self) -> Any:
        return self.dim_threads()

    def size(self) -> Any:
        return self.num_threads()


class Grid(NamedTuple):
    def is_valid(self) -> bool:
        return True

    def sync(self) -> None:
        _ws.cg.this_grid().sync()

    def block_rank(self) -> Any:
        return _rank(_ws.blockIdx, _ws.gridDim)

    def thread_rank(self) -> Any:
        return self.block_rank() * ThreadBlock().num_threads() + ThreadBlock().thread_rank()

    def num_blocks(self) -> Any:
        return _ws.gridDim.x * _ws.gridDim.y * _ws.gridDim.z

    def num_threads(self) -> Any:
        return self.num_blocks() * ThreadBlock().num_threads()

    def dim_blocks(self) -> Any:
        return _as_dim3(_ws.gridDim)

    def block_index(self) -> Any:
        return _as_dim3(_ws.blockIdx)

    def group_dim(self) -> Any:
        return self.dim_blocks()

    def size(self) -> Any:
        return self.num_threads()


this_thread_block, this_grid = ThreadBlock, Grid


@device
def sync(group: Any) -> None:
    """Waits for the group, as in `jit.cg.sync(jit.cg.this_thread_block())`."""
    group.sync()


@device
def memcpy_async(
    group: Any,
    dst: Any,
    dst_idx: Any,
    src: Any,
    src_idx: Any,
    size: Any,
    *,
    aligned_size: Any = None,
) -> None:
    """The group's threads copy `size` bytes between them, which `wait` then makes visible."""
    for at in range(group.thread_rank(), size // src.itemsize, group.num_threads()):
        dst[dst_idx + at] = src[src_idx + at]


wait = sync


@device
def wait_prior(group: Any, step: Any = 0) -> None:
    """`wait`, since every copy has been made by then."""
    group.sync()
