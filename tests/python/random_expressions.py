"""A seeded generator of exact expressions over every real dtype, with their values from NumPy.

Code generators go wrong on particular values in particular patterns, so the inputs are edge values,
and the forms include idioms that LLVM rewrites, such as tests for overflow.
"""

import random
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from support import FLOATS, HALVES, INTEGERS, edge_values

REALS = HALVES + FLOATS
DTYPES = INTEGERS + REALS
CASTS = {name: getattr(np, name, ml_dtypes.bfloat16) for name in DTYPES}
VARIABLES = "abc"
SAMPLES = 128


def converted(values, dtype):
    """As a kernel's cast does it: rounded once, or saturated."""
    is_real = values.dtype.name in REALS
    if dtype in INTEGERS and is_real:
        info = np.iinfo(dtype)
        exact = np.nan_to_num(values.astype(np.float64)).astype(np.longdouble)
        return exact.clip(info.min, info.max).astype(dtype)
    if dtype in HALVES:
        # Rounding to odd in between keeps the second rounding right.
        exact = (values.astype(np.float64) if is_real else values).astype(np.longdouble)
        near = exact.astype(np.float32)
        other = np.nextafter(near, np.where(exact > near, np.inf, -np.inf).astype(np.float32))
        values = np.where((near == exact) | (near.view(np.uint32) % 2 == 1), near, other)
    return values.astype(CASTS[dtype])


def on_bits(function):
    def apply(x):
        width, mask = 8 * x.itemsize, 2 ** (8 * x.itemsize) - 1
        results = [function(f"{number & mask:0{width}b}") for number in x.tolist()]
        return np.array(results, np.uint64)

    return apply


reverse = on_bits(lambda bits: int(bits[::-1], 2))


def extreme(function, zero):
    """Of two zeros, the lesser is the negative one."""
    return lambda x, y: np.where((x == 0) & (y == 0), zero(x, y), function(x, y))


def lesser_zero(x, y):
    return np.where(np.signbit(x), x, y)


def greater_zero(x, y):
    return np.where(np.signbit(x), y, x)


COMMON_FORMS = {
    "{0} + {1}": np.add,
    "{0} - {1}": np.subtract,
    "{0} * {1}": np.multiply,
    "{0} // {1}": np.floor_divide,
    "{0} % {1}": np.remainder,
    "-{0}": np.negative,
    "abs({0})": np.abs,
    "not {0}": lambda x: x == 0,
}
INTEGER_FORMS = COMMON_FORMS | {
    "{0} << {1}": np.left_shift,
    "{0} >> {1}": np.right_shift,
    "{0} & {1}": np.bitwise_and,
    "{0} | {1}": np.bitwise_or,
    "{0} ^ {1}": np.bitwise_xor,
    "~{0}": np.invert,
    "min({0}, {1})": np.minimum,
    "max({0}, {1})": np.maximum,
    "ws.popc({0})": on_bits(lambda bits: bits.count("1")),
    "ws.clz({0})": on_bits(lambda bits: len(bits) - len(bits.lstrip("0"))),
    "ws.ffs({0})": on_bits(lambda bits: bits[::-1].find("1") + 1),
    "ws.brev({0})": lambda x: reverse(x.astype(np.promote_types(x.dtype, f"{x.dtype.kind}4"))),
    "{0} * {1} + {2}": lambda x, y, z: x * y + z,
    "{0} + {1} < {0}": lambda x, y: x + y < x,
    "{0} - {1} if {0} > {1} else {2}": lambda x, y, z: np.where(x > y, x - y, z),
    "min(max({0}, {1}), {2})": lambda x, y, z: np.minimum(np.maximum(x, y), z),
    "{0} << 3 | {0} >> 5": lambda x: x << 3 | x >> 5,
}
REAL_FORMS = COMMON_FORMS | {
    "{0} / {1}": np.divide,
    "min({0}, {1})": extreme(np.minimum, lesser_zero),
    "max({0}, {1})": extreme(np.maximum, greater_zero),
    "np.fmin({0}, {1})": extreme(np.fmin, lesser_zero),
    "np.fmax({0}, {1})": extreme(np.fmax, greater_zero),
    "math.copysign({0}, {1} if {1} == {1} else 1)": lambda x, y: np.copysign(
        x, np.where(y == y, y, 1)
    ),
    "ws.libdevice.floor({0})": np.floor,
    "ws.libdevice.ceil({0})": np.ceil,
    "ws.libdevice.trunc({0})": np.trunc,
    "ws.libdevice.nearbyint({0})": np.rint,
    "math.sqrt({0})": np.sqrt,
    "math.isnan({0})": np.isnan,
    "math.isinf({0})": np.isinf,
}
RELATIONS = {
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
WHOLE_CONSTANTS = [0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 63, 255, 65535, 2**23 - 1, 2**24 - 1]
WHOLE_CONSTANTS += [2**31, 2**32 - 1, -1, -2, -8, 2**64, -(2**64)]
REAL_CONSTANTS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.125, 255.0]


@dataclass(frozen=True, eq=False)
class Expression:
    text: str
    values: np.ndarray
    operands: tuple = ()


def samples_of(dtype, rng):
    """A row of values for each variable."""
    if dtype in REALS:
        ties = [255.5, -128.5, 65504, 2.0**31, -(2.0**31), 2.0**32, 2.0**63, 1.5, 1 + 2**-11]
        more = np.append(rng.normal(size=12) * 10.0 ** rng.integers(-3, 6, 12), ties)
    else:
        powers = np.uint64(1) << rng.integers(0, 64, 6, np.uint64)
        more = np.concatenate([rng.integers(0, 2**64, 6, np.uint64), powers, powers - 1, -powers])
    pool = np.concatenate([edge_values(dtype), more.astype(CASTS[dtype])])
    return rng.choice(pool, (len(VARIABLES), SAMPLES))


class Generator:
    """The variable `b_int8` has the values `inputs["int8"][1]`."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        numbers = np.random.default_rng(seed)
        with np.errstate(all="ignore"):
            self.inputs = {dtype: samples_of(dtype, numbers) for dtype in DTYPES}
        # Every third seed keeps to integers, and mostly to wide ones.
        self.dtypes = DTYPES if seed % 3 else INTEGERS + ["int64", "uint64", "int32"] * 3

    def expression(self):
        with np.errstate(all="ignore"):
            return self.of_type(self.rng.choice(self.dtypes), self.rng.choice([1, 2, 2, 3, 3]))

    def of_type(self, dtype, depth):
        if depth == 0 or self.rng.random() < 0.1:
            return self.constant(dtype) if self.rng.random() < 0.25 else self.variable(dtype)
        roll = self.rng.random()
        if roll < 0.2:
            operand = self.of_type(self.rng.choice(self.dtypes), depth - 1)
            return self.cast(dtype, "{0}", operand.values, [operand])
        if roll < 0.33:
            return self.choice(dtype, depth - 1)
        form, function = self.rng.choice(
            [*(REAL_FORMS if dtype in REALS else INTEGER_FORMS).items()]
        )
        count = sum(f"{{{at}}}" in form for at in range(3))
        operands = [self.of_type(dtype, depth - 1) for _ in range(count)]
        # 16-bit floats are worked on in float32.
        working = np.float32 if dtype in HALVES else dtype
        values = function(*(operand.values.astype(working) for operand in operands))
        return self.cast(dtype, form, values, operands)

    def choice(self, dtype, depth):
        compared = self.rng.choice([dtype, dtype, self.rng.choice(self.dtypes)])
        symbol, holds = self.rng.choice([*RELATIONS.items()])
        operands = [self.of_type(each, depth) for each in (dtype, compared, compared, dtype)]
        yes, left, right, no = (operand.values for operand in operands)
        form = f"{{0}} if {{1}} {symbol} {{2}} else {{3}}"
        return self.cast(dtype, form, np.where(holds(left, right), yes, no), operands)

    def cast(self, dtype, form, values, operands):
        text = form.format(*(operand.text for operand in operands))
        return Expression(f"{dtype}({text})", converted(values, dtype), tuple(operands))

    def variable(self, dtype):
        row = self.rng.randrange(len(VARIABLES))
        return Expression(f"{VARIABLES[row]}_{dtype}", self.inputs[dtype][row])

    def constant(self, dtype):
        if dtype in REALS:
            number = self.rng.choice(REAL_CONSTANTS)
        else:
            info = np.iinfo(dtype)
            number = min(max(self.rng.choice(WHOLE_CONSTANTS), info.min), info.max)
        return Expression(f"{dtype}({number})", np.full(SAMPLES, number, CASTS[dtype]))
