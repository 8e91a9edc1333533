"""Measures the math functions against mpmath. As a program, prints the manual's table."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
import numpy as np

import warpsmith as ws
from support import FLOATS, elementwise


@dataclass(frozen=True)
class Function:
    exact: Callable
    bounds: tuple[int, int]
    """NVIDIA's, for float32 and float64: the distance from the correctly rounded result."""
    landmarks: tuple[float, ...] = ()
    """Where it is hard to get right. Samples crowd around each."""
    arity: int = 1
    module: str = "ws.libdevice"
    bounded_absolutely: Callable = lambda x: False
    """Where NVIDIA bounds the absolute error instead."""


def clamped(function, limit):
    """mpmath takes too long over huge arguments, whose result is settled anyway."""
    return lambda x: function(max(min(x, limit), -limit))


def erfcx(x):
    if x > 1e9:
        return (1 - 1 / (2 * x * x)) / (x * mp.sqrt(mp.pi))
    return mp.exp(x * x) * mp.erfc(x) if x > -30 else mp.inf


def power(x, y):
    if x < 0 and not mp.isint(y):
        return mp.nan
    sign = -1 if x < 0 and y % 2 else 1
    return sign * clamped(mp.exp, 1000)(y * mp.log(abs(x)))


def away_from_poles(function, at_poles):
    return lambda x: at_poles if x <= 0 and mp.isint(x) else function(x)


def bessel(function, order, zeros):
    def exact(x):
        if function is mp.bessely and x < 0:
            return mp.nan
        return function(order, x) if abs(x) < 1e26 else mp.mpf(0)

    roots = tuple(float(zeros(order, k)) for k in (1, 2, 3))
    edges = tuple(root + side / 32 for root in roots for side in (-1, 1))
    return Function(exact, (9, 7), (*roots, *edges, 8), bounded_absolutely=lambda x: abs(x) >= 8)


EXP_ENDS = (88.03, 88.72, 89.41, 103.9, 709.1, 709.78, 710.47, 745.1)
QUARTER_TURNS = tuple(k * np.pi / 2 for k in (1, 2, 3, 4, 1001, 2**20 + 1))
SQUARE_ENDS = (1, 1.3e19, 1.85e19, 9.5e153, 1.34e154)

FUNCTIONS = {
    "sqrt": Function(mp.sqrt, (0, 0)),
    "rsqrt": Function(lambda x: 1 / mp.sqrt(x), (2, 1)),
    "cbrt": Function(lambda x: mp.sign(x) * mp.cbrt(abs(x)), (1, 1), module="math"),
    "hypot": Function(mp.hypot, (3, 2), arity=2),
    "pow": Function(power, (4, 2), (1, 2), arity=2),
    "exp": Function(clamped(mp.exp, 1000), (2, 1), EXP_ENDS),
    "exp2": Function(clamped(lambda x: 2**x, 2000), (2, 1), (126, 128, 149, 1022, 1024, 1074)),
    "expm1": Function(clamped(mp.expm1, 1000), (1, 1), EXP_ENDS),
    "log": Function(mp.log, (1, 1), (1,)),
    "log2": Function(lambda x: mp.log(x, 2), (1, 1), (1,)),
    "log10": Function(mp.log10, (2, 1), (1,)),
    "log1p": Function(mp.log1p, (1, 1), SQUARE_ENDS),
    "sin": Function(mp.sin, (2, 2), QUARTER_TURNS),
    "cos": Function(mp.cos, (2, 2), QUARTER_TURNS),
    "tan": Function(mp.tan, (4, 2), QUARTER_TURNS),
    "asin": Function(mp.asin, (2, 2), (0.5, 1)),
    "acos": Function(mp.acos, (2, 2), (0.5, 1)),
    "atan": Function(mp.atan, (2, 2), (1,)),
    "atan2": Function(mp.atan2, (3, 2), arity=2),
    "sinh": Function(clamped(mp.sinh, 1000), (3, 2), EXP_ENDS),
    "cosh": Function(clamped(mp.cosh, 1000), (2, 1), EXP_ENDS),
    "tanh": Function(clamped(mp.tanh, 1000), (2, 1), (8.7, 18.7)),
    "asinh": Function(mp.asinh, (3, 3), SQUARE_ENDS),
    "acosh": Function(mp.acosh, (4, 3), SQUARE_ENDS),
    "atanh": Function(mp.atanh, (3, 2), (1,)),
    "erf": Function(clamped(mp.erf, 100), (2, 2), (1, 4, 6)),
    "erfc": Function(clamped(mp.erfc, 100), (4, 5), (1, 9.2, 10, 26.5, 27.2)),
    "erfcx": Function(erfcx, (4, 4), (1, 9.38, 26.63)),
    "erfinv": Function(
        lambda x: mp.erfinv(x) if abs(x) <= 1 else mp.nan, (2, 5), (0.5, 0.99903, 1 - 5.6e-8, 1)
    ),
    "gamma": Function(
        away_from_poles(lambda x: mp.gamma(min(x, 200)), mp.nan),
        (5, 10),
        (1, 2, 35.04, 42, 171.62, 178),
        module="math",
    ),
    "lgamma": Function(
        away_from_poles(lambda x: mp.loggamma(x).real, mp.inf),
        (6, 4),
        (1, 2, 2.457, 4.08e36, 2.55e305),
        bounded_absolutely=lambda x: -23.0001 <= x <= -2.2637,
    ),
    "j0": bessel(mp.besselj, 0, mp.besseljzero),
    "j1": bessel(mp.besselj, 1, mp.besseljzero),
    "y0": bessel(mp.bessely, 0, mp.besselyzero),
    "y1": bessel(mp.bessely, 1, mp.besselyzero),
    "cyl_bessel_i0": Function(clamped(lambda x: mp.besseli(0, x), 1000), (6, 6), (25, 91.9, 713.9)),
    "cyl_bessel_i1": Function(clamped(lambda x: mp.besseli(1, x), 1000), (6, 6), (25, 91.9, 713.9)),
}
ABSOLUTE_BOUNDS = {"float32": 2.2e-6, "float64": 5e-12}


def samples(function, dtype, count, rng):
    """Finite and not zero. Some have any exponent, some a moderate one, some are near landmarks."""
    info = np.finfo(dtype)
    landmarks = [x for x in function.landmarks if x < float(info.max)] or [1]
    nearness = rng.uniform(-1, 1, count) * 2.0 ** rng.uniform(-info.nmant - 1, -2, count)
    sizes = [
        [info.smallest_subnormal, info.tiny, info.max],
        2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1e-6, count),
        2.0 ** rng.uniform(-6, 5, count),
        rng.choice(landmarks, count) * (1 + nearness),
    ]
    sizes = np.concatenate(sizes).astype(dtype)
    return rng.permutation(np.concatenate([sizes, -sizes[::3]]))


def rounded(value, dtype):
    """An mpmath number, correctly rounded; NaN for a complex one."""
    if isinstance(value, mp.mpc) or mp.isnan(value):
        return np.nan
    if value == 0 or mp.isinf(value):
        return float(value)
    info = np.finfo(dtype)
    place = max(mp.frexp(value)[1] - 1, info.minexp) - info.nmant
    nearest = mp.ldexp(mp.nint(mp.ldexp(value, -place)), place)
    return float(nearest if abs(nearest) <= float(info.max) else nearest * mp.inf)


@functools.cache
def cases(name, dtype, count):
    function, rng = FUNCTIONS[name], np.random.default_rng(0)
    arguments = [samples(function, dtype, count, rng) for _ in range(function.arity)]
    with mp.workprec(160):
        rows = zip(*(map(mp.mpf, column.tolist()) for column in arguments), strict=True)
        return arguments, np.array([rounded(function.exact(*row), dtype) for row in rows], dtype)


def ulps_apart(x, y):
    """How many floats lie from x to y. Two NaNs are together, and far from any number."""

    def position(values):
        steps = np.abs(values).view(f"int{8 * values.itemsize}").astype(object)
        return np.where(np.isnan(values), 2**70, np.where(np.signbit(values), -steps, steps))

    return np.abs(position(x) - position(y))


def worst_error(jit, name, dtype, count):
    """The largest distance from the correctly rounded result, and the arguments that gave it."""
    function = FUNCTIONS[name]
    arguments, expected = cases(name, dtype, count)
    call = f"{function.module}.{name}({', '.join('ab'[: function.arity])})"
    result = elementwise(jit, call, dtype, *arguments)
    errors = ulps_apart(result, expected)
    with np.errstate(invalid="ignore"):
        is_near = np.abs(result - expected) <= ABSOLUTE_BOUNDS[dtype]
    errors[is_near & np.vectorize(function.bounded_absolutely)(arguments[0])] = 0
    at = errors.argmax()
    return errors[at], [column[at] for column in arguments]


if __name__ == "__main__":
    print(
        "| Function | float32 | NVIDIA's bound | float64 | NVIDIA's bound |\n|---|--:|--:|--:|--:|"
    )
    for name in sys.argv[2:] or FUNCTIONS:
        cells = []
        for dtype, bound in zip(FLOATS, FUNCTIONS[name].bounds, strict=True):
            error, arguments = worst_error(ws.jit, name, dtype, int(sys.argv[1]))
            cells += [f"{error} at {arguments}" if error > bound else str(error), str(bound)]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
