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
    def array(shape: Any, dtype: Any, alignment: Any = ...) -> Any:
        """An uninitialised array, of constant shape, that the threads of a block share. A shape
        of 0 gives the launch's dynamic shared memory."""
class local:
    @staticmethod
    def array(shape: Any, dtype: Any, alignment: Any = ...) -> Any:
        """An uninitialised array, of constant shape, that is private to the thread."""
class const:
    @staticmethod
    def array_like(ary: Any) -> Any:
        """`ary`, read-only. Any captured array is a constant even without this call."""
def ldca(array: Any, i: Any) -> Any:
    """`array[i]`, which a GPU caches at all levels."""
def ldcg(array: Any, i: Any) -> Any:
    """`array[i]`, read anew from the cache that all blocks share."""
def ldcs(array: Any, i: Any) -> Any:
    """`array[i]`, which is unlikely to be needed again."""
def ldlu(array: Any, i: Any) -> Any:
    """`array[i]`, which is used for the last time."""
def ldcv(array: Any, i: Any) -> Any:
    """`array[i]`, read anew from memory, which the host may have written."""
def stcg(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, into the cache that all blocks share."""
def stcs(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, which is unlikely to be needed again."""
def stwb(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, which a GPU may hold in any cache."""
def stwt(array: Any, i: Any, value: Any) -> Any:
    """`array[i] = value`, written through to memory."""
def syncthreads() -> Any:
    """Waits until every thread of the block has reached a barrier or has returned."""
def syncthreads_count(predicate: Any) -> Any:
    """A barrier that returns, as int32, for how many threads `predicate` holds."""
def syncthreads_and(predicate: Any) -> Any:
    """A barrier that returns 1 if `predicate` holds for every thread, else 0."""
def syncthreads_or(predicate: Any) -> Any:
    """A barrier that returns 1 if `predicate` holds for some thread, else 0."""
class cg:
    @staticmethod
    def this_grid() -> Any:
        """An object whose `sync()` waits for every thread of the launch. All its blocks must
        then fit on the device at once."""
def threadfence_block() -> Any:
    """Orders the thread's earlier memory accesses before its later ones, for its block."""
def threadfence() -> Any:
    """The same, for the whole device."""
def threadfence_system() -> Any:
    """The same, for the host and other devices too."""
def nanosleep(ns: Any) -> Any:
    """May pause the thread, for up to about twice `ns` nanoseconds."""
def syncwarp(mask: Any = ...) -> Any:
    """Waits for the lanes of `mask`, by default all, and orders their memory accesses."""
def activemask() -> Any:
    """The lanes that make this call together, as uint32. They may be fewer than took the
    branch."""
def lanemask_lt() -> Any:
    """The lanes below the caller's, as uint32."""
def shfl_sync(mask: Any, value: Any, src_lane: Any) -> Any:
    """`value` as lane `src_lane % 32` of the warp has it."""
def shfl_up_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta % 32` below has it; the caller's own if there is none."""
def shfl_down_sync(mask: Any, value: Any, delta: Any) -> Any:
    """`value` as the lane `delta % 32` above has it; the caller's own if there is none."""
def shfl_xor_sync(mask: Any, value: Any, lane_mask: Any) -> Any:
    """`value` as lane `(laneid ^ lane_mask) % 32` has it."""
def shfl_sync_intrinsic(mask: Any, mode: Any, value: Any, delta: Any, clamp: Any) -> Any:
    """PTX's `shfl.sync`, as `(value, in_range)`. The constant `mode` is 0 for index, 1 up,
    2 down or 3 xor."""
def all_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` holds in every lane of `mask`."""
def any_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` holds in some lane of `mask`."""
def eq_sync(mask: Any, predicate: Any) -> Any:
    """Whether `predicate` is the same in every lane of `mask`."""
def ballot_sync(mask: Any, predicate: Any) -> Any:
    """The lanes of `mask` in which `predicate` holds, as a signed int32."""
def vote_sync_intrinsic(mask: Any, mode: Any, predicate: Any) -> Any:
    """A vote, as `(ballot, truth)`. The constant `mode` is 0 for all, 1 any, 2 equal or 3
    ballot."""
def match_any_sync(mask: Any, value: Any) -> Any:
    """The lanes of `mask` whose `value` has the same bits as the caller's, as int32."""
def match_all_sync(mask: Any, value: Any) -> Any:
    """`(mask, True)` if `value` has the same bits in every lane of `mask`, else `(0,
    False)`."""
class atomic:
    @staticmethod
    def add(ary: Any, idx: Any, val: Any) -> Any:
        """Adds `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers or
        floats."""
    @staticmethod
    def sub(ary: Any, idx: Any, val: Any) -> Any:
        """Subtracts `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers
        or floats."""
    @staticmethod
    def and_(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old & val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers."""
    @staticmethod
    def or_(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old | val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers."""
    @staticmethod
    def xor(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `old ^ val`, indivisibly. Returns the old element. For 32-bit or 64-bit
        integers."""
    @staticmethod
    def exch(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val`, indivisibly. Returns the old element. For 16-bit to 64-bit integers or
        floats."""
    @staticmethod
    def inc(ary: Any, idx: Any, val: Any) -> Any:
        """Stores 0 if `old >= val`, else `old + 1`, indivisibly. Returns the old element. For
        32-bit or 64-bit unsigned integers."""
    @staticmethod
    def dec(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `old == 0 or old > val`, else `old - 1`, indivisibly. Returns the old
        element. For 32-bit or 64-bit unsigned integers."""
    @staticmethod
    def max(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val > old`, indivisibly. Returns the old element. For 32-bit or
        64-bit integers or floats."""
    @staticmethod
    def min(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val < old`, indivisibly. Returns the old element. For 32-bit or
        64-bit integers or floats."""
    @staticmethod
    def nanmax(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val > old`, or if only `old` is NaN, indivisibly. Returns the old
        element. For 32-bit or 64-bit integers or floats."""
    @staticmethod
    def nanmin(ary: Any, idx: Any, val: Any) -> Any:
        """Stores `val` if `val < old`, or if only `old` is NaN, indivisibly. Returns the old
        element. For 32-bit or 64-bit integers or floats."""
    @staticmethod
    def cas(ary: Any, idx: Any, expected: Any, val: Any) -> Any:
        """Stores `val` if `old == expected`, indivisibly. Returns the old element. For 32-bit
        or 64-bit integers."""
    @staticmethod
    def compare_and_swap(ary: Any, expected: Any, val: Any) -> Any:
        """`cas` on the first element of a 1-d array, indivisibly. Returns the old element. For
        32-bit or 64-bit integers."""
class cub:
    WarpReduce: Any
    """Reduces one `T` from each lane of a warp, into lane 0."""
    BlockReduce: Any
    """Reduces one `T` from each of a block's `N` threads, into thread 0."""
    WarpScan: Any
    """Running totals of one `T` from each lane of a warp."""
    BlockScan: Any
    """Running totals of one `T` from each of a block's `N` threads."""
    @staticmethod
    def Sum() -> Any:
        """The operator `a + b`, for `Reduce` and the scans."""
    @staticmethod
    def Max() -> Any:
        """The operator `b if a < b else a`, for `Reduce` and the scans."""
    @staticmethod
    def Min() -> Any:
        """The operator `b if b < a else a`, for `Reduce` and the scans."""
class warp:
    @staticmethod
    def sum(x: Any) -> Any:
        """The sum of the whole warp's `x`, for each of its threads."""
    @staticmethod
    def min(x: Any) -> Any:
        """The least of the whole warp's `x`, for each of its threads."""
    @staticmethod
    def max(x: Any) -> Any:
        """The greatest of the whole warp's `x`, for each of its threads."""
    @staticmethod
    def reduce(x: Any, op: Any) -> Any:
        """The combination by `op` of the whole warp's `x`, for each of its threads."""
class block:
    @staticmethod
    def sum(x: Any) -> Any:
        """The sum of the whole block's `x`, for each of its threads."""
    @staticmethod
    def min(x: Any) -> Any:
        """The least of the whole block's `x`, for each of its threads."""
    @staticmethod
    def max(x: Any) -> Any:
        """The greatest of the whole block's `x`, for each of its threads."""
    @staticmethod
    def reduce(x: Any, op: Any) -> Any:
        """The combination by `op` of the whole block's `x`, for each of its threads."""
def popc(x: Any) -> Any:
    """The number of set bits, at the width of `x`."""
def clz(x: Any) -> Any:
    """The number of leading zeros, at the width of `x`."""
def ffs(x: Any) -> Any:
    """The position of the lowest set bit, from 1, as uint32; 0 if none."""
def brev(x: Any) -> Any:
    """The bits of `x` in reverse, as uint64 if it has 64, else as uint32."""
def selp(predicate: Any, a: Any, b: Any) -> Any:
    """`a` if `predicate`, else `b`. Both are evaluated."""
def threefry2x32(k0: Any, k1: Any, c0: Any, c1: Any) -> Any:
    """The two uint32 that Threefry makes of a key and a counter. Also
    `random.threefry2x32`."""
def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
def cbrt(x: Any) -> Any:
    """The real cube root."""
class libdevice:
    @staticmethod
    def floor(x: Any) -> Any:
        """C's `floor`."""
    @staticmethod
    def ceil(x: Any) -> Any:
        """C's `ceil`."""
    @staticmethod
    def trunc(x: Any) -> Any:
        """C's `trunc`."""
    @staticmethod
    def sqrt(x: Any) -> Any:
        """C's `sqrt`."""
    @staticmethod
    def exp(x: Any) -> Any:
        """C's `exp`."""
    @staticmethod
    def exp2(x: Any) -> Any:
        """C's `exp2`."""
    @staticmethod
    def expm1(x: Any) -> Any:
        """C's `expm1`."""
    @staticmethod
    def log(x: Any) -> Any:
        """C's `log`."""
    @staticmethod
    def log2(x: Any) -> Any:
        """C's `log2`."""
    @staticmethod
    def log10(x: Any) -> Any:
        """C's `log10`."""
    @staticmethod
    def log1p(x: Any) -> Any:
        """C's `log1p`."""
    @staticmethod
    def hypot(x: Any, y: Any) -> Any:
        """C's `hypot`."""
    @staticmethod
    def sin(x: Any) -> Any:
        """C's `sin`."""
    @staticmethod
    def cos(x: Any) -> Any:
        """C's `cos`."""
    @staticmethod
    def tan(x: Any) -> Any:
        """C's `tan`."""
    @staticmethod
    def asin(x: Any) -> Any:
        """C's `asin`."""
    @staticmethod
    def acos(x: Any) -> Any:
        """C's `acos`."""
    @staticmethod
    def atan(x: Any) -> Any:
        """C's `atan`."""
    @staticmethod
    def atan2(y: Any, x: Any) -> Any:
        """C's `atan2`."""
    @staticmethod
    def sinh(x: Any) -> Any:
        """C's `sinh`."""
    @staticmethod
    def cosh(x: Any) -> Any:
        """C's `cosh`."""
    @staticmethod
    def tanh(x: Any) -> Any:
        """C's `tanh`."""
    @staticmethod
    def asinh(x: Any) -> Any:
        """C's `asinh`."""
    @staticmethod
    def acosh(x: Any) -> Any:
        """C's `acosh`."""
    @staticmethod
    def atanh(x: Any) -> Any:
        """C's `atanh`."""
    @staticmethod
    def erf(x: Any) -> Any:
        """C's `erf`."""
    @staticmethod
    def erfc(x: Any) -> Any:
        """C's `erfc`."""
    @staticmethod
    def lgamma(x: Any) -> Any:
        """C's `lgamma`."""
    @staticmethod
    def fmod(x: Any, y: Any) -> Any:
        """C's `fmod`."""
    @staticmethod
    def copysign(x: Any, y: Any) -> Any:
        """C's `copysign`."""
    @staticmethod
    def nearbyint(x: Any) -> Any:
        """The nearest whole number, ties to even."""
    @staticmethod
    def rsqrt(x: Any) -> Any:
        """`1 / sqrt(x)`."""
    @staticmethod
    def erfcx(x: Any) -> Any:
        """`exp(x * x) * erfc(x)`, with no overflow in between."""
    @staticmethod
    def erfinv(x: Any) -> Any:
        """The inverse of `erf`."""
    @staticmethod
    def j0(x: Any) -> Any:
        """The Bessel function of the first kind, of order 0."""
    @staticmethod
    def j1(x: Any) -> Any:
        """The Bessel function of the first kind, of order 1."""
    @staticmethod
    def y0(x: Any) -> Any:
        """The Bessel function of the second kind, of order 0."""
    @staticmethod
    def y1(x: Any) -> Any:
        """The Bessel function of the second kind, of order 1."""
    @staticmethod
    def cyl_bessel_i0(x: Any) -> Any:
        """The modified Bessel function of the first kind, of order 0."""
    @staticmethod
    def cyl_bessel_i1(x: Any) -> Any:
        """The modified Bessel function of the first kind, of order 1."""
    @staticmethod
    def pow(x: Any, y: Any) -> Any:
        """C's `pow`. `y` may be an integer."""
    @staticmethod
    def fma(a: Any, b: Any, c: Any) -> Any:
        """`a * b + c`, rounded once."""
    @staticmethod
    def ldexp(x: Any, exp: Any) -> Any:
        """`x * 2**exp`, rounded once."""
    @staticmethod
    def nextafter(x: Any, y: Any) -> Any:
        """The float next to `x`, towards `y`."""
    @staticmethod
    def abs(x: Any) -> Any:
        """The magnitude, in the same type. The least integer stays."""
    @staticmethod
    def isnan(x: Any) -> Any:
        """Whether `x` is NaN."""
    @staticmethod
    def isinf(x: Any) -> Any:
        """Whether `x` is infinite."""
    @staticmethod
    def signbit(x: Any) -> Any:
        """The sign bit, as int32."""
    @staticmethod
    def ilogb(x: Any) -> Any:
        """`floor(log2(abs(x)))`, as int32: the least for 0 and NaN, the greatest for
        infinity."""
    @staticmethod
    def llrint(x: Any) -> Any:
        """The nearest int64, ties to even. It saturates, and NaN gives the least."""
    @staticmethod
    def fast_expf(x: Any) -> Any:
        """`exp` in float32, as `fastmath` has it."""
    @staticmethod
    def fast_dividef(x: Any, y: Any) -> Any:
        """`x / y` in float32, as `fastmath` has it."""
class fp16:
    @staticmethod
    def hadd(a: Any, b: Any) -> Any:
        """`a + b` in float16."""
    @staticmethod
    def hsub(a: Any, b: Any) -> Any:
        """`a - b` in float16."""
    @staticmethod
    def hmul(a: Any, b: Any) -> Any:
        """`a * b` in float16."""
    @staticmethod
    def hdiv(a: Any, b: Any) -> Any:
        """`a / b` in float16."""
    @staticmethod
    def hfma(a: Any, b: Any, c: Any) -> Any:
        """`a * b + c` in float16, rounded once."""
    @staticmethod
    def heq(a: Any, b: Any) -> Any:
        """`a == b` in float16."""
    @staticmethod
    def hne(a: Any, b: Any) -> Any:
        """`a < b or a > b` in float16."""
    @staticmethod
    def hlt(a: Any, b: Any) -> Any:
        """`a < b` in float16."""
    @staticmethod
    def hle(a: Any, b: Any) -> Any:
        """`a <= b` in float16."""
    @staticmethod
    def hgt(a: Any, b: Any) -> Any:
        """`a > b` in float16."""
    @staticmethod
    def hge(a: Any, b: Any) -> Any:
        """`a >= b` in float16."""
    @staticmethod
    def hmax(a: Any, b: Any) -> Any:
        """`a if a > b else b` in float16."""
    @staticmethod
    def hmin(a: Any, b: Any) -> Any:
        """`a if a < b else b` in float16."""
    @staticmethod
    def hneg(a: Any) -> Any:
        """`-a` in float16."""
    @staticmethod
    def habs(a: Any) -> Any:
        """`abs(a)` in float16."""
    @staticmethod
    def hrcp(a: Any) -> Any:
        """`1 / a` in float16."""
    @staticmethod
    def hrint(a: Any) -> Any:
        """`round(a)` in float16."""
    @staticmethod
    def hfloor(a: Any) -> Any:
        """`floor(a)` in float16."""
    @staticmethod
    def hceil(a: Any) -> Any:
        """`ceil(a)` in float16."""
    @staticmethod
    def htrunc(a: Any) -> Any:
        """`trunc(a)` in float16."""
    @staticmethod
    def hsqrt(a: Any) -> Any:
        """`sqrt(a)` in float16."""
    @staticmethod
    def hrsqrt(a: Any) -> Any:
        """`rsqrt(a)` in float16."""
    @staticmethod
    def hexp(a: Any) -> Any:
        """`exp(a)` in float16."""
    @staticmethod
    def hexp2(a: Any) -> Any:
        """`exp2(a)` in float16."""
    @staticmethod
    def hexp10(a: Any) -> Any:
        """`exp10(a)` in float16."""
    @staticmethod
    def hlog(a: Any) -> Any:
        """`log(a)` in float16."""
    @staticmethod
    def hlog2(a: Any) -> Any:
        """`log2(a)` in float16."""
    @staticmethod
    def hlog10(a: Any) -> Any:
        """`log10(a)` in float16."""
    @staticmethod
    def hsin(a: Any) -> Any:
        """`sin(a)` in float16."""
    @staticmethod
    def hcos(a: Any) -> Any:
        """`cos(a)` in float16."""
def unroll(iterable: Any) -> Any:
    """In a `for` statement: the body is written out for each element, of which there must
    be a constant number. Those of a range are constants."""
def vector(x: Any) -> Any:
    """The vector of these numbers, in their common dtype."""
def matrix(row: Any) -> Any:
    """The matrix of these rows, in their common dtype."""
def stop_gradient(x: Any) -> Any:
    """`x`, a number or a tuple of them, which a derivative takes for a constant."""
