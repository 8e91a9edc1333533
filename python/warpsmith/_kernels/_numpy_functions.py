"""The NumPy functions that kernels call as device functions, typed by their caller's rules.

Each has NumPy's name and means the same, for the arguments that it takes. None allocates.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

FUNCTIONS: dict[object, Callable[..., Any]] = {}
"""By the function of NumPy's that each stands for."""

METHODS: dict[str, Callable[..., Any]] = {}
"""Those that are methods of arrays, by name."""


def _for(*originals: object, is_method: bool = False) -> Callable[[Any], Any]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        FUNCTIONS.update(dict.fromkeys([*originals, function], function))
        if is_method:
            METHODS[function.__name__] = function
        return function

    return register


# Of numbers


@_for(np.where)
def where(condition: Any, x: Any, y: Any) -> Any:
    return x if condition else y


@_for(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    raised = a if a_min is None else np.maximum(a, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


@_for(np.real)
def real(val: Any) -> Any:
    return val.real


@_for(np.imag)
def imag(val: Any) -> Any:
    return val.imag


@_for(np.angle)
def angle(z: Any, deg: bool = False) -> Any:
    radians = np.arctan2(z.imag, z.real)
    return np.degrees(radians) if deg else radians


@_for(np.round, np.around)
def around(a: Any, decimals: int = 0) -> Any:
    return np.rint(a) if decimals == 0 else type(a)(round(a, decimals))


# NumPy has deprecated it, and its removal must not break our import.
@_for(*[np.fix] if hasattr(np, "fix") else [])
def fix(x: Any) -> Any:
    return np.trunc(x)


@_for(np.reciprocal)
def reciprocal(x: Any) -> Any:
    return type(x)(type(x)(1) / x)


@_for(np.float_power)
def float_power(x1: Any, x2: Any) -> Any:
    return (np.float64(1) * x1) ** x2


@_for(np.divmod)
def quotient_and_remainder(x1: Any, x2: Any) -> Any:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)


@_for(np.modf)
def modf(x: Any) -> Any:
    return math.modf(x)


@_for(np.frexp)
def frexp(x: Any) -> Any:
    return math.frexp(x)


@_for(np.heaviside)
def heaviside(x1: Any, x2: Any) -> Any:
    return x2 if x1 == 0 else np.maximum(np.sign(x1), type(x1)(0))


@_for(np.sinc)
def sinc(x: Any) -> Any:
    y = x if isinstance(x, float) else float(x)
    y *= type(y)(math.pi)
    return type(y)(1) if y == 0 else np.sin(y) / y


@_for(np.logaddexp)
def logaddexp(x1: Any, x2: Any) -> Any:
    # Two infinities of one sign have no difference.
    gap = type(x1 - x2)(0) if x1 == x2 else abs(x1 - x2)
    return np.maximum(x1, x2) + np.log1p(np.exp(-gap))


@_for(np.gcd, math.gcd)
def gcd(x1: Any, x2: Any) -> Any:
    while x2 != 0:
        x1, x2 = x2, np.fmod(x1, x2)
    return abs(x1)


@_for(np.lcm, math.lcm)
def lcm(x1: Any, x2: Any) -> Any:
    return np.multiply(np.floor_divide(abs(x1), np.gcd(x1, x2)), abs(x2))


@_for(np.isclose)
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Any:
    if np.isfinite(a) and np.isfinite(b):
        return abs(a - b) <= atol + rtol * abs(b)
    return a == b or (equal_nan and np.isnan(a) and np.isnan(b))


@_for(math.isclose)
def is_close_either_way(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Any:
    if math.isfinite(a) and math.isfinite(b):
        return abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return a == b


@_for(np.nan_to_num)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if not isinstance(x, np.inexact):
        return x
    largest = np.finfo(type(x.real)).max
    if x == math.inf:
        return type(x)(largest if posinf is None else posinf)
    if x == -math.inf:
        return type(x)(-largest if neginf is None else neginf)
    return type(x)(nan) if math.isnan(x) else x


# Of whole arrays


@_for(np.shape)
def shape(a: Any) -> Any:
    return a.shape if isinstance(a, np.ndarray) else ()


@_for(np.ndim)
def ndim(a: Any) -> Any:
    return len(np.shape(a))


@_for(np.size)
def size(a: Any, axis: Any = None) -> Any:
    return a.size if axis is None else a.shape[axis]


@_for(is_method=True)
def item(a: Any, *index: Any) -> Any:
    if len(index) == 0:
        if a.size != 1:
            raise ValueError("only an array of size 1 is one item, not one of size", a.size)
        return a.flat[0]
    if len(index) > 1:
        return a[index]
    return a[index[0]] if isinstance(index[0], tuple) else a.flat[index[0]]


@_for(np.take, is_method=True)
def take(a: Any, indices: Any) -> Any:
    return a.flat[indices]


@_for(np.sum)
def total(a: Any) -> Any:
    return a.sum() if isinstance(a, np.ndarray) else sum(a)


@_for(np.prod)
def prod(a: Any) -> Any:
    return a.prod()


@_for(np.min, np.amin)
def least(a: Any) -> Any:
    return a.min() if isinstance(a, np.ndarray) else min(a)


@_for(np.max, np.amax)
def greatest(a: Any) -> Any:
    return a.max() if isinstance(a, np.ndarray) else max(a)


@_for(np.any)
def has_any(a: Any) -> Any:
    return any(a)


@_for(np.all)
def has_all(a: Any) -> Any:
    return all(a)


@_for(np.ptp)
def ptp(a: Any) -> Any:
    return np.subtract(a.max(), a.min())


@_for(np.count_nonzero)
def count_nonzero(a: Any) -> Any:
    count = 0
    for x in a.flat:
        count += 1 if x else 0
    return count


@_for()
def _zero_for_sums(a: Any) -> Any:
    return type(a.sum())(0) if a.itemsize > 2 or not isinstance(a.sum(), float) else np.float32(0)


@_for()
def _zero_for_means(a: Any) -> Any:
    zero = _zero_for_sums(a)
    return zero if isinstance(zero, np.inexact) else np.float64(0)


@_for(np.mean, is_method=True)
def mean(a: Any) -> Any:
    so_far = _zero_for_means(a)
    for x in a.flat:
        so_far += type(so_far)(x)
    return so_far / type(so_far.real)(a.size)


@_for(np.var, is_method=True)
def var(a: Any, *, ddof: int = 0) -> Any:
    centre = mean(a)
    squares = type(centre.real)(0)
    for x in a.flat:
        gap = type(centre)(x) - centre
        squares += (gap * gap.conjugate()).real
    return squares / type(squares)(max(a.size - ddof, 0))


@_for(np.std, is_method=True)
def std(a: Any, *, ddof: int = 0) -> Any:
    return np.sqrt(var(a, ddof=ddof))


@_for(np.nansum)
def nansum(a: Any) -> Any:
    so_far = _zero_for_sums(a)
    for x in a.flat:
        if not np.isnan(x):
            so_far += type(so_far)(x)
    return so_far


@_for(np.nanmean)
def nanmean(a: Any) -> Any:
    count = 0
    for x in a.flat:
        count += 0 if np.isnan(x) else 1
    zero = _zero_for_means(a)
    return type(zero)(nansum(a)) / type(zero.real)(count)


@_for(np.nanmin)
def nanmin(a: Any) -> Any:
    best = a.flat[0]
    for x in a.flat:
        best = np.fmin(best, x)
    return best


@_for(np.nanmax)
def nanmax(a: Any) -> Any:
    best = a.flat[0]
    for x in a.flat:
        best = np.fmax(best, x)
    return best


@_for()
def _position_of_best(a: Any, beats: Any) -> Any:
    """The first NaN beats all."""
    best, found = a.flat[0], 0
    for at, x in enumerate(a.flat):
        if not np.isnan(best) and (beats(x, best) or np.isnan(x)):
            best, found = x, at
    return found


@_for(np.argmin, is_method=True)
def argmin(a: Any) -> Any:
    return _position_of_best(a, np.less)


@_for(np.argmax, is_method=True)
def argmax(a: Any) -> Any:
    return _position_of_best(a, np.greater)


@_for()
def _sum_of_products(a: Any, b: Any, conjugates: bool) -> Any:
    if a.size != b.size:
        raise ValueError("a product needs arrays of one size, not", a.size, "and", b.size)
    so_far = np.multiply(a.dtype.type(0), b.dtype.type(0))
    for x, y in zip(a.flat, b.flat):  # noqa: B905
        so_far = np.add(so_far, np.multiply(x.conjugate() if conjugates else x, y))
    return so_far


@_for(np.vdot)
def vdot(a: Any, b: Any) -> Any:
    return _sum_of_products(a, b, True)


@_for(np.dot, np.inner, is_method=True)
def dot(a: Any, b: Any) -> Any:
    if a.ndim != 1 or b.ndim != 1:
        return _product_of_matrices()  # This has no device function, so it is refused.
    return _sum_of_products(a, b, False)


def _product_of_matrices() -> Any:
    """A kernel cannot allocate the result. Loop over it, with np.dot of a row and a column."""


@_for(np.linalg.norm)
def norm(x: Any) -> Any:
    squares = _zero_for_means(x).real
    for element in x.flat:
        squares += type(squares)(element.real) ** 2 + type(squares)(element.imag) ** 2
    return np.sqrt(squares)


@_for(np.trace, is_method=True)
def trace(a: Any) -> Any:
    so_far = _zero_for_sums(a)
    for at in range(min(a.shape)):
        so_far += type(so_far)(a[at, at])
    return so_far


@_for(np.array_equal)
def array_equal(a1: Any, a2: Any) -> Any:
    if a1.shape != a2.shape:
        return False
    for x, y in zip(a1.flat, a2.flat):  # noqa: B905
        if x != y:
            return False
    return True


# Of sorted arrays, in which NaNs come last


@_for()
def _comes_before(x: Any, y: Any) -> Any:
    return np.less(x, y) or (np.isnan(y) and not np.isnan(x))


@_for(np.searchsorted, is_method=True)
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if side not in ("left", "right"):
        raise ValueError("side must be 'left' or 'right', not", side)
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) // 2
        if _comes_before(a[middle], v) if side == "left" else not _comes_before(v, a[middle]):
            low = middle + 1
        else:
            high = middle
    return low


@_for(np.interp)
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    real = type(_zero_for_means(fp) + type(_zero_for_means(xp))(0))
    if np.isnan(x):
        return real(x)
    above = searchsorted(xp, x, "right")
    if above == 0:
        return real(fp[0] if left is None else left)
    if above == len(xp):
        return real(fp[-1] if right is None or x == xp[-1] else right)
    low, start = real(fp[above - 1]), real(xp[above - 1])
    return (real(fp[above]) - low) / (real(xp[above]) - start) * (real(x) - start) + low


@_for()
def _sift_down(a: Any, at: Any, end: Any) -> None:
    while (child := 2 * at + 1) < end:
        if child + 1 < end and _comes_before(a[child], a[child + 1]):
            child += 1
        if not _comes_before(a[at], a[child]):
            return
        a[at], a[child], at = a[child], a[at], child


@_for(is_method=True)
def sort(a: Any) -> None:
    """A heap sort along the last axis, which needs no room."""
    if a.ndim > 1:
        for row in a:
            sort(row)
        return
    for at in range(len(a) // 2 - 1, -1, -1):
        _sift_down(a, at, len(a))
    for end in range(len(a) - 1, 0, -1):
        a[0], a[end] = a[end], a[0]
        _sift_down(a, 0, end)
