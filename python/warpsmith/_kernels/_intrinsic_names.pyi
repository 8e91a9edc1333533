# Generated from the table in src/builtins by `make reference`. Do not edit.
# fmt: off
from typing import Any

class threadIdx:
    x: int
    """The thread's position in its block along x.

    In a kernel:
        n[i] = ws.threadIdx.x
    """
    y: int
    """The thread's position in its block along y.

    In a kernel:
        n[i] = ws.threadIdx.y
    """
    z: int
    """The thread's position in its block along z.

    In a kernel:
        n[i] = ws.threadIdx.z
    """
class blockIdx:
    x: int
    """The block's position in the grid along x.

    In a kernel:
        n[i] = ws.blockIdx.x
    """
    y: int
    """The block's position in the grid along y.

    In a kernel:
        n[i] = ws.blockIdx.y
    """
    z: int
    """The block's position in the grid along z.

    In a kernel:
        n[i] = ws.blockIdx.z
    """
class blockDim:
    x: int
    """The number of threads in a block along x.

    In a kernel:
        n[i] = ws.blockDim.x
    """
    y: int
    """The number of threads in a block along y.

    In a kernel:
        n[i] = ws.blockDim.y
    """
    z: int
    """The number of threads in a block along z.

    In a kernel:
        n[i] = ws.blockDim.z
    """
class gridDim:
    x: int
    """The number of blocks in the grid along x.

    In a kernel:
        n[i] = ws.gridDim.x
    """
    y: int
    """The number of blocks in the grid along y.

    In a kernel:
        n[i] = ws.gridDim.y
    """
    z: int
    """The number of blocks in the grid along z.

    In a kernel:
        n[i] = ws.gridDim.z
    """
def grid(ndim: Any) -> Any:
    """The thread's position in the whole grid: an integer, or a tuple of 2 or 3.

    In a kernel:
        column, row = ws.grid(2)
        n[i] = 32 * row + column
    """
def gridsize(ndim: Any) -> Any:
    """The number of threads in the whole grid: an integer, or a tuple of 2 or 3.

    In a kernel:
        for j in range(i, a.size, ws.gridsize(1)):
            a[j] *= 2
    """
laneid: int
"""The thread's position in its warp, 0 to 31.

In a kernel:
    n[i] = ws.laneid
"""
warpsize: int
"""The number of threads in a warp: always 32.

In a kernel:
    n[i] = ws.threadIdx.x // ws.warpsize  # Its warp.
"""
class shared:
    @staticmethod
    def array(shape: Any, dtype: Any, alignment: Any = ...) -> Any:
        """An uninitialised array, of constant shape, that the threads of a block share. A shape
        of 0 gives the launch's dynamic shared memory.

        In a kernel:
            tile = ws.shared.array(32, np.float32)
            tile[i] = a[i]
            ws.syncthreads()
            a[i] = tile[31 - i]
        """
class local:
    @staticmethod
    def array(shape: Any, dtype: Any, alignment: Any = ...) -> Any:
        """An uninitialised array, of constant shape, that is private to the thread.

        In a kernel:
            own = ws.local.array(4, np.float32)
            own[:] = a[i]
            a[i] = own.sum()
        """
class const:
    @staticmethod
    def array_like(ary: Any) -> Any:
        """`ary`, read-only. Any captured array is a constant even without this call.

        In a kernel:
            n[i] = ws.const.array_like(a)[31 - i]
        """
def ldca(array: Any, i: Any) -> Any:
    """`array[i]`, which a GPU caches at all levels.

    In a kernel:
        a[i] = ws.ldca(a, i)
    """
def ldcg(array: Any, i: Any) -> Any:
    """`array[i]`, read anew from the cache that all blocks share.

    In a kernel:
        a[i] = ws.ldcg(a, i)
    """
def ldcs(array: Any, i: Any) -> Any:
    """`array[i]`, which is unlikely to be needed again.

    In a kernel:
        a[i] = ws.ldcs(a, i)
    """
def ldlu(array: Any, i: Any) -> Any:
    """`array[i]`, which is used for the last time.

    In a kernel:
        a[i] = ws.ldlu(a, i)
    """
def ldcv(array: Any, i: Any) -> Any:
    """`array[i]`, read anew from memory, which the host may have written.

    In a kernel:
        a[i] = ws.ldcv(a, i)
    """
def stcg(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, into the cache that all blocks share.

    In a kernel:
        ws.stcg(a, i, a[i])
    """
def stcs(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, which is unlikely to be needed again.

    In a kernel:
        ws.stcs(a, i, a[i])
    """
def stwb(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, which a GPU may hold in any cache.

    In a kernel:
        ws.stwb(a, i, a[i])
    """
def stwt(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, written through to memory.

    In a kernel:
        ws.stwt(a, i, a[i])
    """
def syncthreads() -> Any:
    """Waits until every thread of the block has reached a barrier or has returned.

    In a kernel:
        tile = ws.shared.array(32, np.float32)
        tile[i] = a[i]
        ws.syncthreads()
        a[i] = tile[31 - i]
    """
def syncthreads_count(predicate: Any) -> Any:
    """A barrier that returns, as int32, for how many threads `predicate` holds.

    In a kernel:
        n[i] = ws.syncthreads_count(a[i] > 3)
    """
def syncthreads_and(predicate: Any) -> Any:
    """A barrier that returns 1 if `predicate` holds for every thread, else 0.

    In a kernel:
        n[i] = ws.syncthreads_and(a[i] > 3)
    """
def syncthreads_or(predicate: Any) -> Any:
    """A barrier that returns 1 if `predicate` holds for some thread, else 0.

    In a kernel:
        n[i] = ws.syncthreads_or(a[i] > 3)
    """
class cg:
    @staticmethod
    def this_grid() -> Any:
        """An object whose `sync()` waits for every thread of the launch. All its blocks must
        then fit on the device at once.

        In a kernel:
            mine = a[31 - i]
            ws.cg.this_grid().sync()
            a[i] = mine
        """
def threadfence_block() -> Any:
    """Orders the thread's earlier memory accesses before its later ones, for its block.

    In a kernel:
        if i == 0:
            a[0] = 42
            ws.threadfence_block()  # Whoever sees the flag also sees 42.
            ws.atomic.exch(n, 0, 1)
    """
def threadfence() -> Any:
    """The same, for the whole device.

    In a kernel:
        if i == 0:
            a[0] = 42
            ws.threadfence()  # Whoever sees the flag also sees 42.
            ws.atomic.exch(n, 0, 1)
    """
def threadfence_system() -> Any:
    """The same, for the host and other devices too.

    In a kernel:
        if i == 0:
            a[0] = 42
            ws.threadfence_system()  # Whoever sees the flag also sees 42.
            ws.atomic.exch(n, 0, 1)
    """
def nanosleep(ns: Any) -> Any:
    """May pause the thread, for up to about twice `ns` nanoseconds.

    In a kernel:
        ws.nanosleep(100)
    """
def syncwarp(mask: Any = ...) -> Any:
    """Waits for the lanes of `mask`, by default all, and orders their memory accesses.

    In a kernel:
        tile = ws.shared.array(32, np.float32)
        tile[i] = a[i]
        ws.syncwarp()
        a[i] = tile[31 - i]
    """
def activemask() -> Any:
    """The lanes that make this call together, as uint32. They may be fewer than took the
    branch.

    In a kernel:
        if a[i] > 3:
            n[i] = ws.activemask()
    """
def lanemask_lt() -> Any:
    """The lanes below the caller's, as uint32.

    In a kernel:
        chosen = ws.ballot_sync(0xFFFFFFFF, a[i] > 3)
        n[i] = ws.popc(chosen & ws.lanemask_lt())  # How many were chosen before it.
    """
def shfl_sync(mask: Any, value: Any, src_lane: Any) -> Any:
    """`value` as lane `src_lane % 32` of the warp has it.

    In a kernel:
        a[i] -= ws.shfl_sync(0xFFFFFFFF, a[i], 0)  # Relative to lane 0.
    """
def shfl_up_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta % 32` below has it; the caller's own if there is none.

    In a kernel:
        a[i] -= ws.shfl_up_sync(0xFFFFFFFF, a[i], 1)  # The step from its left.
    """
def shfl_down_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta % 32` above has it; the caller's own if there is none.

    In a kernel:
        for delta in (16, 8, 4, 2, 1):  # Lane 0 ends with the sum.
            a[i] += ws.shfl_down_sync(0xFFFFFFFF, a[i], delta)
    """
def shfl_xor_sync(mask: Any, value: Any, lane_mask: Any) -> Any:
    """`value` as lane `(laneid ^ lane_mask) % 32` has it.

    In a kernel:
        a[i] = ws.shfl_xor_sync(0xFFFFFFFF, a[i], 1)  # Neighbours swap.
    """
def shfl_sync_intrinsic(mask: Any, mode: Any, value: Any, delta: Any, clamp: Any) -> Any:
    """PTX's `shfl.sync`, as `(value, in_range)`. The constant `mode` is 0 for index, 1 up,
    2 down or 3 xor.

    In a kernel:
        n[i], _ = ws.shfl_sync_intrinsic(0xFFFFFFFF, 3, n[i], 1, 31)
    """
def all_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` holds in every lane of `mask`.

    In a kernel:
        n[i] = ws.all_sync(0xFFFFFFFF, a[i] > 3)
    """
def any_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` holds in some lane of `mask`.

    In a kernel:
        n[i] = ws.any_sync(0xFFFFFFFF, a[i] > 3)
    """
def eq_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` is the same in every lane of `mask`.

    In a kernel:
        n[i] = ws.eq_sync(0xFFFFFFFF, a[i] > 3)
    """
def ballot_sync(mask: Any, predicate: Any) -> Any:
    """The lanes of `mask` in which `predicate` holds, as a signed int32.

    In a kernel:
        n[i] = ws.ballot_sync(0xFFFFFFFF, a[i] > 3)
    """
def vote_sync_intrinsic(mask: Any, mode: Any, predicate: Any) -> Any:
    """A vote, as `(ballot, truth)`. The constant `mode` is 0 for all, 1 any, 2 equal or 3
    ballot.

    In a kernel:
        n[i], _ = ws.vote_sync_intrinsic(0xFFFFFFFF, 3, a[i] > 3)
    """
def match_any_sync(mask: Any, value: Any) -> Any:
    """The lanes of `mask` whose `value` has the same bits as the caller's, as int32.

    In a kernel:
        n[i] = ws.match_any_sync(0xFFFFFFFF, i // 4)  # Its group of four.
    """
def match_all_sync(mask: Any, value: Any) -> Any:
    """`(mask, True)` if `value` has the same bits in every lane of `mask`, else `(0,
    False)`.

    In a kernel:
        _, n[i] = ws.match_all_sync(0xFFFFFFFF, a[i])
    """
class atomic:
    @staticmethod
    def add(ary: Any, idx: Any, val: Any) -> Any:
        """Adds `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers or
        floats.

        In a kernel:
            ws.atomic.add(n, i % 4, 5)
        """
    @staticmethod
    def sub(ary: Any, idx: Any, val: Any) -> Any:
        """Subtracts `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers
        or floats.

        In a kernel:
            ws.atomic.sub(n, i % 4, 5)
        """
    @staticmethod
    def and_(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old & val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers.

        In a kernel:
            ws.atomic.and_(n, i % 4, 5)
        """
    @staticmethod
    def or_(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old | val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers.

        In a kernel:
            ws.atomic.or_(n, i % 4, 5)
        """
    @staticmethod
    def xor(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old ^ val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers.

        In a kernel:
            ws.atomic.xor(n, i % 4, 5)
        """
    @staticmethod
    def exch(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers or
        floats.

        In a kernel:
            ws.atomic.exch(n, i % 4, 5)
        """
    @staticmethod
    def inc(ary: Any, idx: Any, val: Any) -> Any:
        """Stores 0 if `old >= val`, else `old + 1`, indivisibly. Returns the old element. For
        32-bit or 64-bit unsigned integers.

        In a kernel:
            ws.atomic.inc(n, i % 4, 5)
        """
    @staticmethod
    def dec(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `old == 0 or old > val`, else `old - 1`, indivisibly. Returns the old
        element. For 32-bit or 64-bit unsigned integers.

        In a kernel:
            ws.atomic.dec(n, i % 4, 5)
        """
    @staticmethod
    def max(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val > old`, indivisibly. Returns the old element. For 32-bit or
        64-bit integers or floats.

        In a kernel:
            ws.atomic.max(n, i % 4, 5)
        """
    @staticmethod
    def min(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val < old`, indivisibly. Returns the old element. For 32-bit or
        64-bit integers or floats.

        In a kernel:
            ws.atomic.min(n, i % 4, 5)
        """
    @staticmethod
    def nanmax(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val > old`, or if only `old` is NaN, indivisibly. Returns the old
        element. For 32-bit or 64-bit integers or floats.

        In a kernel:
            ws.atomic.nanmax(n, i % 4, 5)
        """
    @staticmethod
    def nanmin(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val < old`, or if only `old` is NaN, indivisibly. Returns the old
        element. For 32-bit or 64-bit integers or floats.

        In a kernel:
            ws.atomic.nanmin(n, i % 4, 5)
        """
    @staticmethod
    def cas(ary: Any, idx: Any, expected: Any, val: Any) -> Any:
        """Stores `val` if `old == expected`, indivisibly. Returns the old element. For 32-bit
        or 64-bit integers.

        In a kernel:
            if ws.atomic.cas(n, 0, 0, 1) == 0:  # Only one thread wins.
                a[0] = i
        """
    @staticmethod
    def compare_and_swap(ary: Any, expected: Any, val: Any) -> Any:
        """`cas` on the first element of a 1-d array, indivisibly. Returns the old element. For
        32-bit or 64-bit integers.

        In a kernel:
            if ws.atomic.compare_and_swap(n, 0, 1) == 0:
                a[0] = i
        """
class cub:
    WarpReduce: Any
    """Reduces one `T` from each lane of a warp, into lane 0.

    In a kernel:
        Tool = ws.cub.WarpReduce[np.float32]
        storage = ws.shared.array(1, Tool.TempStorage)
        result = Tool(storage[0]).Sum(a[i])
        if i == 0:
            a[0] = result
    """
    BlockReduce: Any
    """Reduces one `T` from each of a block's `N` threads, into thread 0.

    In a kernel:
        Tool = ws.cub.BlockReduce[np.float32, 32]
        storage = ws.shared.array(1, Tool.TempStorage)
        result = Tool(storage[0]).Sum(a[i])
        if i == 0:
            a[0] = result
    """
    WarpScan: Any
    """Running totals of one `T` from each lane of a warp.

    In a kernel:
        Tool = ws.cub.WarpScan[np.float32]
        storage = ws.shared.array(1, Tool.TempStorage)
        result = Tool(storage[0]).InclusiveSum(a[i])
        a[i] = result
    """
    BlockScan: Any
    """Running totals of one `T` from each of a block's `N` threads.

    In a kernel:
        Tool = ws.cub.BlockScan[np.float32, 32]
        storage = ws.shared.array(1, Tool.TempStorage)
        result = Tool(storage[0]).ExclusiveSum(a[i])
        a[i] = result
    """
    @staticmethod
    def Sum() -> Any:
        """The operator `a + b`, for `Reduce` and the scans.

        In a kernel:
            Tool = ws.cub.WarpReduce[np.float32]
            storage = ws.shared.array(1, Tool.TempStorage)
            result = Tool(storage[0]).Reduce(a[i], ws.cub.Sum())
            if i == 0:
                a[0] = result
        """
    @staticmethod
    def Max() -> Any:
        """The operator `b if a < b else a`, for `Reduce` and the scans.

        In a kernel:
            Tool = ws.cub.WarpReduce[np.float32]
            storage = ws.shared.array(1, Tool.TempStorage)
            result = Tool(storage[0]).Reduce(a[i], ws.cub.Max())
            if i == 0:
                a[0] = result
        """
    @staticmethod
    def Min() -> Any:
        """The operator `b if b < a else a`, for `Reduce` and the scans.

        In a kernel:
            Tool = ws.cub.WarpReduce[np.float32]
            storage = ws.shared.array(1, Tool.TempStorage)
            result = Tool(storage[0]).Reduce(a[i], ws.cub.Min())
            if i == 0:
                a[0] = result
        """
class warp:
    @staticmethod
    def sum(x: Any) -> Any:
        """The sum of the whole warp's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.warp.sum(a[i])
        """
    @staticmethod
    def min(x: Any) -> Any:
        """The least of the whole warp's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.warp.min(a[i])
        """
    @staticmethod
    def max(x: Any) -> Any:
        """The greatest of the whole warp's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.warp.max(a[i])
        """
    @staticmethod
    def reduce(x: Any, op: Any) -> Any:
        """The combination by `op` of the whole warp's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.warp.reduce(a[i], max)
        """
class block:
    @staticmethod
    def sum(x: Any) -> Any:
        """The sum of the whole block's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.block.sum(a[i])
        """
    @staticmethod
    def min(x: Any) -> Any:
        """The least of the whole block's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.block.min(a[i])
        """
    @staticmethod
    def max(x: Any) -> Any:
        """The greatest of the whole block's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.block.max(a[i])
        """
    @staticmethod
    def reduce(x: Any, op: Any) -> Any:
        """The combination by `op` of the whole block's `x`, for each of its threads.

        In a kernel:
            a[i] = ws.block.reduce(a[i], max)
        """
def popc(x: Any) -> Any:
    """The number of set bits, at the width of `x`.

    In a kernel:
        n[i] = ws.popc(n[i])
    """
def clz(x: Any) -> Any:
    """The number of leading zeros, at the width of `x`.

    In a kernel:
        n[i] = ws.clz(n[i])
    """
def ffs(x: Any) -> Any:
    """The position of the lowest set bit, from 1, as uint32; 0 if none.

    In a kernel:
        n[i] = ws.ffs(n[i])
    """
def brev(x: Any) -> Any:
    """The bits of `x` in reverse, as uint64 if it has 64, else as uint32.

    In a kernel:
        n[i] = ws.brev(n[i])
    """
def selp(predicate: Any, a: Any, b: Any) -> Any:
    """`a` if `predicate`, else `b`. Both are evaluated.

    In a kernel:
        a[i] = ws.selp(a[i] > 3, a[i], 0.0)
    """
def threefry2x32(k0: Any, k1: Any, c0: Any, c1: Any) -> Any:
    """The two uint32 that Threefry makes of a key and a counter. Also
    `random.threefry2x32`.

    In a kernel:
        n[i], _ = ws.threefry2x32(0, 42, 0, i)
    """
def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once.

    In a kernel:
        a[i] = ws.fma(a[i], 2.0, 1.0)
    """
def cbrt(x: Any) -> Any:
    """The real cube root.

    In a kernel:
        a[i] = ws.cbrt(a[i])
    """
class libdevice:
    @staticmethod
    def floor(x: Any) -> Any:
        """C's `floor`.

        In a kernel:
            a[i] = ws.libdevice.floor(a[i])
        """
    @staticmethod
    def ceil(x: Any) -> Any:
        """C's `ceil`.

        In a kernel:
            a[i] = ws.libdevice.ceil(a[i])
        """
    @staticmethod
    def trunc(x: Any) -> Any:
        """C's `trunc`.

        In a kernel:
            a[i] = ws.libdevice.trunc(a[i])
        """
    @staticmethod
    def sqrt(x: Any) -> Any:
        """C's `sqrt`.

        In a kernel:
            a[i] = ws.libdevice.sqrt(a[i])
        """
    @staticmethod
    def exp(x: Any) -> Any:
        """C's `exp`.

        In a kernel:
            a[i] = ws.libdevice.exp(a[i])
        """
    @staticmethod
    def exp2(x: Any) -> Any:
        """C's `exp2`.

        In a kernel:
            a[i] = ws.libdevice.exp2(a[i])
        """
    @staticmethod
    def expm1(x: Any) -> Any:
        """C's `expm1`.

        In a kernel:
            a[i] = ws.libdevice.expm1(a[i])
        """
    @staticmethod
    def log(x: Any) -> Any:
        """C's `log`.

        In a kernel:
            a[i] = ws.libdevice.log(a[i])
        """
    @staticmethod
    def log2(x: Any) -> Any:
        """C's `log2`.

        In a kernel:
            a[i] = ws.libdevice.log2(a[i])
        """
    @staticmethod
    def log10(x: Any) -> Any:
        """C's `log10`.

        In a kernel:
            a[i] = ws.libdevice.log10(a[i])
        """
    @staticmethod
    def log1p(x: Any) -> Any:
        """C's `log1p`.

        In a kernel:
            a[i] = ws.libdevice.log1p(a[i])
        """
    @staticmethod
    def hypot(x: Any, y: Any) -> Any:
        """C's `hypot`.

        In a kernel:
            a[i] = ws.libdevice.hypot(a[i], 2.0)
        """
    @staticmethod
    def sin(x: Any) -> Any:
        """C's `sin`.

        In a kernel:
            a[i] = ws.libdevice.sin(a[i])
        """
    @staticmethod
    def cos(x: Any) -> Any:
        """C's `cos`.

        In a kernel:
            a[i] = ws.libdevice.cos(a[i])
        """
    @staticmethod
    def tan(x: Any) -> Any:
        """C's `tan`.

        In a kernel:
            a[i] = ws.libdevice.tan(a[i])
        """
    @staticmethod
    def asin(x: Any) -> Any:
        """C's `asin`.

        In a kernel:
            a[i] = ws.libdevice.asin(a[i])
        """
    @staticmethod
    def acos(x: Any) -> Any:
        """C's `acos`.

        In a kernel:
            a[i] = ws.libdevice.acos(a[i])
        """
    @staticmethod
    def atan(x: Any) -> Any:
        """C's `atan`.

        In a kernel:
            a[i] = ws.libdevice.atan(a[i])
        """
    @staticmethod
    def atan2(y: Any, x: Any) -> Any:
        """C's `atan2`.

        In a kernel:
            a[i] = ws.libdevice.atan2(a[i], 2.0)
        """
    @staticmethod
    def sinh(x: Any) -> Any:
        """C's `sinh`.

        In a kernel:
            a[i] = ws.libdevice.sinh(a[i])
        """
    @staticmethod
    def cosh(x: Any) -> Any:
        """C's `cosh`.

        In a kernel:
            a[i] = ws.libdevice.cosh(a[i])
        """
    @staticmethod
    def tanh(x: Any) -> Any:
        """C's `tanh`.

        In a kernel:
            a[i] = ws.libdevice.tanh(a[i])
        """
    @staticmethod
    def asinh(x: Any) -> Any:
        """C's `asinh`.

        In a kernel:
            a[i] = ws.libdevice.asinh(a[i])
        """
    @staticmethod
    def acosh(x: Any) -> Any:
        """C's `acosh`.

        In a kernel:
            a[i] = ws.libdevice.acosh(a[i])
        """
    @staticmethod
    def atanh(x: Any) -> Any:
        """C's `atanh`.

        In a kernel:
            a[i] = ws.libdevice.atanh(a[i])
        """
    @staticmethod
    def erf(x: Any) -> Any:
        """C's `erf`.

        In a kernel:
            a[i] = ws.libdevice.erf(a[i])
        """
    @staticmethod
    def erfc(x: Any) -> Any:
        """C's `erfc`.

        In a kernel:
            a[i] = ws.libdevice.erfc(a[i])
        """
    @staticmethod
    def lgamma(x: Any) -> Any:
        """C's `lgamma`.

        In a kernel:
            a[i] = ws.libdevice.lgamma(a[i])
        """
    @staticmethod
    def fmod(x: Any, y: Any) -> Any:
        """C's `fmod`.

        In a kernel:
            a[i] = ws.libdevice.fmod(a[i], 2.0)
        """
    @staticmethod
    def copysign(x: Any, y: Any) -> Any:
        """C's `copysign`.

        In a kernel:
            a[i] = ws.libdevice.copysign(a[i], 2.0)
        """
    @staticmethod
    def nearbyint(x: Any) -> Any:
        """The nearest whole number, ties to even.

        In a kernel:
            a[i] = ws.libdevice.nearbyint(a[i])
        """
    @staticmethod
    def rsqrt(x: Any) -> Any:
        """`1 / sqrt(x)`.

        In a kernel:
            a[i] = ws.libdevice.rsqrt(a[i])
        """
    @staticmethod
    def erfcx(x: Any) -> Any:
        """`exp(x * x) * erfc(x)`, with no overflow in between.

        In a kernel:
            a[i] = ws.libdevice.erfcx(a[i])
        """
    @staticmethod
    def erfinv(x: Any) -> Any:
        """The inverse of `erf`.

        In a kernel:
            a[i] = ws.libdevice.erfinv(a[i])
        """
    @staticmethod
    def j0(x: Any) -> Any:
        """The Bessel function of the first kind, of order 0.

        In a kernel:
            a[i] = ws.libdevice.j0(a[i])
        """
    @staticmethod
    def j1(x: Any) -> Any:
        """The Bessel function of the first kind, of order 1.

        In a kernel:
            a[i] = ws.libdevice.j1(a[i])
        """
    @staticmethod
    def y0(x: Any) -> Any:
        """The Bessel function of the second kind, of order 0.

        In a kernel:
            a[i] = ws.libdevice.y0(a[i])
        """
    @staticmethod
    def y1(x: Any) -> Any:
        """The Bessel function of the second kind, of order 1.

        In a kernel:
            a[i] = ws.libdevice.y1(a[i])
        """
    @staticmethod
    def cyl_bessel_i0(x: Any) -> Any:
        """The modified Bessel function of the first kind, of order 0.

        In a kernel:
            a[i] = ws.libdevice.cyl_bessel_i0(a[i])
        """
    @staticmethod
    def cyl_bessel_i1(x: Any) -> Any:
        """The modified Bessel function of the first kind, of order 1.

        In a kernel:
            a[i] = ws.libdevice.cyl_bessel_i1(a[i])
        """
    @staticmethod
    def pow(x: Any, y: Any) -> Any:
        """C's `pow`. `y` may be an integer.

        In a kernel:
            a[i] = ws.libdevice.pow(a[i], 2.0)
        """
    @staticmethod
    def fma(a: Any, b: Any, c: Any) -> Any:
        """`a * b + c`, rounded once.

        In a kernel:
            a[i] = ws.libdevice.fma(a[i], 2.0, 1.0)
        """
    @staticmethod
    def ldexp(x: Any, exp: Any) -> Any:
        """`x * 2**exp`, rounded once.

        In a kernel:
            a[i] = ws.libdevice.ldexp(a[i], 3)
        """
    @staticmethod
    def nextafter(x: Any, y: Any) -> Any:
        """The float next to `x`, towards `y`.

        In a kernel:
            a[i] = ws.libdevice.nextafter(a[i], 2.0)
        """
    @staticmethod
    def abs(x: Any) -> Any:
        """The magnitude, in the same type. The least integer stays.

        In a kernel:
            a[i] = ws.libdevice.abs(a[i])
        """
    @staticmethod
    def isnan(x: Any) -> Any:
        """Whether `x` is NaN.

        In a kernel:
            a[i] = ws.libdevice.isnan(a[i])
        """
    @staticmethod
    def isinf(x: Any) -> Any:
        """Whether `x` is infinite.

        In a kernel:
            a[i] = ws.libdevice.isinf(a[i])
        """
    @staticmethod
    def signbit(x: Any) -> Any:
        """The sign bit, as int32.

        In a kernel:
            a[i] = ws.libdevice.signbit(a[i])
        """
    @staticmethod
    def ilogb(x: Any) -> Any:
        """`floor(log2(abs(x)))`, as int32: the least for 0 and NaN, the greatest for infinity.

        In a kernel:
            a[i] = ws.libdevice.ilogb(a[i])
        """
    @staticmethod
    def llrint(x: Any) -> Any:
        """The nearest int64, ties to even. It saturates, and NaN gives the least.

        In a kernel:
            a[i] = ws.libdevice.llrint(a[i])
        """
    @staticmethod
    def fast_expf(x: Any) -> Any:
        """`exp` in float32, as `fastmath` has it.

        In a kernel:
            a[i] = ws.libdevice.fast_expf(a[i])
        """
    @staticmethod
    def fast_dividef(x: Any, y: Any) -> Any:
        """`x / y` in float32, as `fastmath` has it.

        In a kernel:
            a[i] = ws.libdevice.fast_dividef(a[i], 2.0)
        """
class fp16:
    @staticmethod
    def hadd(a: Any, b: Any) -> Any:
        """`a + b` in float16.

        In a kernel:
            a[i] = ws.fp16.hadd(a[i], 2.0)
        """
    @staticmethod
    def hsub(a: Any, b: Any) -> Any:
        """`a - b` in float16.

        In a kernel:
            a[i] = ws.fp16.hsub(a[i], 2.0)
        """
    @staticmethod
    def hmul(a: Any, b: Any) -> Any:
        """`a * b` in float16.

        In a kernel:
            a[i] = ws.fp16.hmul(a[i], 2.0)
        """
    @staticmethod
    def hdiv(a: Any, b: Any) -> Any:
        """`a / b` in float16.

        In a kernel:
            a[i] = ws.fp16.hdiv(a[i], 2.0)
        """
    @staticmethod
    def hfma(a: Any, b: Any, c: Any) -> Any:
        """`a * b + c` in float16, rounded once.

        In a kernel:
            a[i] = ws.fp16.hfma(a[i], 2.0, 1.0)
        """
    @staticmethod
    def heq(a: Any, b: Any) -> Any:
        """`a == b` in float16.

        In a kernel:
            a[i] = ws.fp16.heq(a[i], 2.0)
        """
    @staticmethod
    def hne(a: Any, b: Any) -> Any:
        """`a < b or a > b` in float16.

        In a kernel:
            a[i] = ws.fp16.hne(a[i], 2.0)
        """
    @staticmethod
    def hlt(a: Any, b: Any) -> Any:
        """`a < b` in float16.

        In a kernel:
            a[i] = ws.fp16.hlt(a[i], 2.0)
        """
    @staticmethod
    def hle(a: Any, b: Any) -> Any:
        """`a <= b` in float16.

        In a kernel:
            a[i] = ws.fp16.hle(a[i], 2.0)
        """
    @staticmethod
    def hgt(a: Any, b: Any) -> Any:
        """`a > b` in float16.

        In a kernel:
            a[i] = ws.fp16.hgt(a[i], 2.0)
        """
    @staticmethod
    def hge(a: Any, b: Any) -> Any:
        """`a >= b` in float16.

        In a kernel:
            a[i] = ws.fp16.hge(a[i], 2.0)
        """
    @staticmethod
    def hmax(a: Any, b: Any) -> Any:
        """`a if a > b else b` in float16.

        In a kernel:
            a[i] = ws.fp16.hmax(a[i], 2.0)
        """
    @staticmethod
    def hmin(a: Any, b: Any) -> Any:
        """`a if a < b else b` in float16.

        In a kernel:
            a[i] = ws.fp16.hmin(a[i], 2.0)
        """
    @staticmethod
    def hneg(a: Any) -> Any:
        """`-a` in float16.

        In a kernel:
            a[i] = ws.fp16.hneg(a[i])
        """
    @staticmethod
    def habs(a: Any) -> Any:
        """`abs(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.habs(a[i])
        """
    @staticmethod
    def hrcp(a: Any) -> Any:
        """`1 / a` in float16.

        In a kernel:
            a[i] = ws.fp16.hrcp(a[i])
        """
    @staticmethod
    def hrint(a: Any) -> Any:
        """`round(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hrint(a[i])
        """
    @staticmethod
    def hfloor(a: Any) -> Any:
        """`floor(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hfloor(a[i])
        """
    @staticmethod
    def hceil(a: Any) -> Any:
        """`ceil(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hceil(a[i])
        """
    @staticmethod
    def htrunc(a: Any) -> Any:
        """`trunc(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.htrunc(a[i])
        """
    @staticmethod
    def hsqrt(a: Any) -> Any:
        """`sqrt(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hsqrt(a[i])
        """
    @staticmethod
    def hrsqrt(a: Any) -> Any:
        """`rsqrt(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hrsqrt(a[i])
        """
    @staticmethod
    def hexp(a: Any) -> Any:
        """`exp(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hexp(a[i])
        """
    @staticmethod
    def hexp2(a: Any) -> Any:
        """`exp2(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hexp2(a[i])
        """
    @staticmethod
    def hexp10(a: Any) -> Any:
        """`exp10(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hexp10(a[i])
        """
    @staticmethod
    def hlog(a: Any) -> Any:
        """`log(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hlog(a[i])
        """
    @staticmethod
    def hlog2(a: Any) -> Any:
        """`log2(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hlog2(a[i])
        """
    @staticmethod
    def hlog10(a: Any) -> Any:
        """`log10(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hlog10(a[i])
        """
    @staticmethod
    def hsin(a: Any) -> Any:
        """`sin(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hsin(a[i])
        """
    @staticmethod
    def hcos(a: Any) -> Any:
        """`cos(a)` in float16.

        In a kernel:
            a[i] = ws.fp16.hcos(a[i])
        """
def unroll(iterable: Any) -> Any:
    """In a `for` statement: the body is written out for each element, of which there must
    be a constant number. Those of a range are constants.

    In a kernel:
        for power in ws.unroll(range(3)):
            a[i] += 2**power
    """
def vector(x: Any) -> Any:
    """The vector of these numbers, in their common dtype.

    In a kernel:
        a[i] = ws.norm(ws.vector(a[i], 3.0, 4.0))
    """
def matrix(row: Any) -> Any:
    """The matrix of these rows, in their common dtype.

    In a kernel:
        a[i] = ws.det(ws.matrix((a[i], 1.0), (2.0, 3.0)))
    """
def stop_gradient(x: Any) -> Any:
    """`x`, a number or a tuple of them, which a derivative takes for a constant.

    In a kernel:
        a[i] = a[i] * ws.stop_gradient(a[i])
    """
