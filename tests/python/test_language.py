"""Iteration, unpacking, closures and recursion, against the same source run as Python."""

import collections
import enum
import operator
from types import SimpleNamespace

import numpy as np
import pytest

import warpsmith as ws
from support import define

THREADS = 37
Point = collections.namedtuple("Point", "x y")


class Colour(enum.Enum):
    RED = 3
    BLUE = 5


class Planet(enum.Enum):
    EARTH = (1, "a")
    MARS = (2, "b")


class Level(enum.IntEnum):
    LOW = 3
    HIGH = 4


# Each defines f(i, a, m), for a thread's index, an array of 8 and a 4 x 6 matrix.
PROGRAMS = {
    "arrays": """
        def f(i, a, m):
            total = 0
            for row in m[i % 3 :]:
                for x in row[:: i % 2 + 1]:
                    if x == i: continue
                    if x > 20 + i % 4: break
                    total += x
                else:
                    total += 1000
            return total""",
    "enumerate, zip and reversed": """
        def f(i, a, m):
            total = 0
            for k, (x, y, z) in enumerate(zip(a, reversed(m[i % 4]), range(i, -5, -3)), start=i):
                total = total * 3 + k * x - y + z
            for (k, x), y in zip(enumerate(reversed(range(2, i, 5))), a):
                total += k * x * y
            return total""",
    "tuples": """
        def f(i, a, m):
            total = 0
            for array, weight in ((a, 2), (m[0], 3), (m[:, 1], i)):
                for x in array: total += x * weight
                if total > 400: break
            else:
                total = -total
            for k, x in zip((5, 6, 7, 8), a[: i % 6]):
                for sign in [1, -3]: total += sign * k * x
            for x in (): total = 0
            return total + (i in [1, 5]) + (i not in {2, 3})""",
    "ranges as values": """
        def f(i, a, m):
            steps = range(i) if i % 2 else range(i, 0, -3)
            total = 100 * len(steps)
            for k in steps: total += k
            return total""",
    "unpacking": """
        def g(x, *rest, scale=2, shift):
            return (x + len(rest) + sum(rest)) * scale + shift
        def f(i, a, m):
            first, *middle, last = (i, *m.shape, a[2])
            [p, q], (r, s, t, u) = (i, 2), m[:, i % 6]
            return g(first, *middle, shift=last) + g(p, shift=q, scale=r) + s * t - u""",
    "closures": """
        def apply(function, x): return function(function(x))
        def adder(k): return lambda x: x + k
        def f(i, a, m):
            k = 1
            def scaled(x, by=i):
                return x * by + k + a[x % 8]
            alias = scaled
            k = 10 if i % 2 else i
            total = alias(2) + apply(scaled, 1) + apply(adder(i), 5)
            for j in range(3):
                total += (lambda: (lambda: j + scaled(j, by=2))())()
            return total""",
    "a nested function that calls itself": """
        def f(i, a, m):
            def depth(n):
                return a[n % 8] if n < 2 else depth(n // 2) + i
            return depth(i)""",
    "recursion": """
        def fib(n):
            if n < 2: return n
            return fib(n - 1) + fib(n - 2)
        def f(i, a, m): return fib(i % 12) + fib(5)""",
    "mutual recursion": """
        def even(n, a): return (1, n) if n == 0 else odd(n - 1, a[::-1])
        def odd(n, a):
            if n == 0: return 0, a[0]
            parity, total = even(n - 1, a)
            return parity, total + a[n % 8]
        def f(i, a, m): return even(i, a)[0] + 10 * odd(i, a)[1]""",
    "recursion in loops, with local arrays": """
        def count(n, parts, a):
            seen = ws.local.array(3, np.int64)
            total = 0
            for k in range(3): seen[k] = n * k
            for k in range(1, parts):
                if k > n: break
                while total % 7 != 3:
                    total += 1
                    if total % 5 == 0: total += count(n - k, k + 1, a)
            return total + seen[1] + seen[2] + a[n]
        def f(i, a, m): return count(i % 7, 4, a)""",
    "recursion whose result widens": """
        def halve(n): return 1 if n == 0 else halve(n - 1) / 2 + 1
        def f(i, a, m): return int(halve(i % 9) * 256)""",
    "recursion along a tuple": """
        def dot(xs, ys): return 0 if len(xs) == 0 else xs[0] * ys[0] + dot(xs[1:], ys[1:])
        def f(i, a, m): return dot((i, 2, a[1]), (3, i, i))""",
    "constants pass through calls": """
        def last(shape, fill):
            b = ws.local.array(shape, np.int64)
            b[...] = fill
            return b.sum()
        def f(i, a, m): return last((2, 3), i) + last(4, a[i % 8])""",
    "views": """
        def f(i, a, m):
            v = m.T[i % 6] if i % 2 else m[..., 1]
            w = m.reshape(2, -1, 3)[1, i % 4]
            sizes = a[None, :].shape[0] + a.strides[0] + m.nbytes
            return v[1] + w[2] + m.ravel()[i % 24] + a.imag[2] + sizes""",
    "views of other dtypes": """
        def f(i, a, m):
            b = ws.local.array(12, np.uint8)
            b.fill(i)
            b[4:].view(np.int32)[1] = a[i % 8] * 258
            bits = np.float32(i).view(np.int32)
            return int(b[3:10].sum()) + a.view(np.int32)[2 * (i % 8)] + (bits >> 20)""",
    "reductions of arrays": """
        def f(i, a, m):
            part = m[i % 4 :, : i % 5 + 1]
            total = part.sum() + 7 * part.min() - part.max()
            return total + max(a) + a[1:4].prod() + a[:1].any() + a.all()""",
    "named tuples": """
        def swap(p): return Point(y=p.x, x=p[1])
        def f(i, a, m):
            p = ORIGIN
            for k in range(i % 4): p = swap(Point(p.x + i, a[k]))
            x, y = p
            return p.x * 100 + y + x""",
    "enums": """
        def f(i, a, m):
            colour, planet = Colour["BLUE"], Planet.EARTH
            if i % 2: colour, planet = Colour.RED, Planet.MARS
            level = Level.LOW if i % 3 else Level.HIGH
            same = (colour is Colour.RED) + 2 * (planet == Planet.MARS) + 4 * (level is Level.HIGH)
            return colour.value * 100 + level * 10 + same + level.value + (colour != planet)""",
    "recursions within and beside each other": """
        def digits(n):
            return 0 if n == 0 else n % 3 + digits(n // 3)
        def tree(n, weight):
            total = weight
            for k in range(n % 4):
                if k != 1 or n > 5:
                    total += k * tree(n // 3 + k // 2, digits(n + k)) + n
                    if total > 60: break
            return total
        def f(i, a, m):
            return tree(i, 1) * 1000 + tree(digits(i), tree(i % 7, 2)) + digits(i)""",
    "what the standard modules offer": """
        def f(i, a, m):
            limits = np.iinfo(np.int16).max + int(np.finfo(np.float32).eps * 2**25) + TABLE["k"]
            return operator.add(operator.neg(i), operator.lt(i, 5)) + limits + a.dtype.type(2.5)""",
}
NAMES = {"Point": Point, "ORIGIN": Point(1, 2), "Colour": Colour, "Planet": Planet, "Level": Level}
NAMES |= {"operator": operator, "TABLE": {"k": 9}}
ARRAYS = (np.arange(8) * 3, np.arange(24).reshape(4, 6))


def kernel_of(decorate, source):
    f = define(source, "f", **NAMES)
    for name, value in list(f.__globals__.items()):
        if getattr(value, "__globals__", None) is f.__globals__:
            f.__globals__[name] = decorate(value)
    return decorate(
        define(
            "def kernel(out, a, m):\n    i = ws.grid(1)\n    out[i] = f(i, a, m)",
            f=f.__globals__["f"],
        )
    )


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_it_means_what_it_does_in_python(jit, source):
    in_python = define(
        source, "f", **NAMES, ws=SimpleNamespace(local=SimpleNamespace(array=np.zeros))
    )
    out = np.zeros(THREADS, np.int64)
    kernel_of(jit, source)[1, THREADS](out, *ARRAYS)
    assert out.tolist() == [in_python(i, *ARRAYS) for i in range(THREADS)]


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_it_compiles_for_gpus(build, source):
    for target in ("sm_90", "gfx942"):
        assert build(kernel_of(ws.jit, source), (ARRAYS[0], *ARRAYS), target).binary


def test_recursion_through_barriers(jit):
    @jit
    def fold(values, count):
        if count > 1:
            ws.syncthreads()
            if ws.threadIdx.x < count // 2:
                values[ws.threadIdx.x] += values[ws.threadIdx.x + count // 2]
            fold(values, count // 2)

    a = np.arange(128)
    fold[1, 128](a, 128)
    assert a[0] == 127 * 64


def test_too_deep_a_recursion_raises(jit):
    down = define("def down(n):\n    return 0 if n == 0 else 1 + down(n - 1)", "down")
    down.__globals__["down"] = jit(down)
    kernel = jit(
        define("def kernel(a):\n    a[0] = down(a[0])", down=down.__globals__["down"]), debug=True
    )
    a = np.array([255])
    kernel[1, 1](a)
    assert a[0] == 255
    with pytest.raises(RecursionError, match=r"(?s)more than 256 calls deep.*line 2, in down"):
        kernel[1, 1](a + 1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(i, a, m):\n    return f(i, a, m) + 1", "recursion never ends"),
        (
            "def f(i, a, m):\n    return f((i, i), a, m)",
            "keeps calling itself with arguments of new types",
        ),
        ("def f(i, a, m):\n    return () if i else (f(i, a, m),)", "on one path"),
        (
            "def f(i, a, m):\n    g = lambda: g()\n    return g()",
            "reaches itself through a variable",
        ),
        (
            "def f(i, a, m):\n    g = lambda: k\n    g()\n    k = 1",
            "'k' is read before it is assigned",
        ),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ws.CompileError, match=f"(?s){message}.*line [123]"):
        kernel_of(ws.jit, source)[1, 1](ARRAYS[0], *ARRAYS)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x, y = a", "a length of 8 does not fit, where 2 is needed"),
        ("a.reshape(3, -1)", "a length of 8 does not fit, where 6 is needed"),
        ("a.reshape(2**32, 2**32)[5, 5] = 1", "a length of 8 does not fit"),
        ("a[::2].view(np.int8)", "needs an array that is contiguous"),
        ("a.view(np.int8)[1:].view(np.int16)", "a length of 63 does not fit"),
    ],
)
def test_what_only_a_run_can_refuse(jit, statement, message):
    with pytest.raises(ValueError, match=f"(?s){message}.*line 2"):
        jit(define(f"def kernel(a):\n    {statement}"), debug=True)[1, 1](np.arange(8))


def test_launch_arguments_of_every_kind(jit):
    double, negate = jit(lambda x: 2 * x), jit(lambda x: -x)

    @jit
    def kernel(out, function, dtype, mode, point, *rest, bias=100):
        colour, level, planet = rest
        out[0] = function(dtype(point.x + point.y)) + (mode == "more") + bias
        out[1] = colour.value + 10 * (level is Level.LOW) + 100 * (planet is Planet.MARS)

    out = np.zeros(2)
    kernel[1, 1](out, double, np.int8, "more", Point(1.5, 2), Colour.RED, Level.LOW, Planet.MARS)
    assert out.tolist() == [107, 113]
    kernel[1, 1](
        out, negate, np.float32, "less", Point(1.5, 2), Colour.BLUE, Level.HIGH, Planet.EARTH
    )
    assert out.tolist() == [96.5, 5]


def test_grid_sync(jit):
    @jit
    def rotate(a, b, count):
        i, grid = ws.grid(1), ws.cg.this_grid()
        if i >= count:
            return
        for _ in range(10):
            b[i] = a[(i + 41) % count] + 1
            grid.sync()
            a, b = b, a

    a = np.arange(250)
    rotate[7, 40](a, a.copy(), 250)
    np.testing.assert_array_equal(a, np.roll(np.arange(250), -410) + 10)
    with pytest.raises(ws.LaunchError, match=r"syncs its grid, so .* at most \d+ blocks"):
        rotate[10**6, 40](a, a, 0)


@pytest.mark.cpu_only
def test_a_fault_before_a_grid_sync_does_not_hang(jit, build):
    kernel = jit(define("def kernel(a):\n    a[ws.blockIdx.x] = 1\n    ws.cg.this_grid().sync()"))
    with pytest.raises(IndexError, match=r"block \(3, 0, 0\)"):
        kernel[8, 32](np.zeros(3))
    assert "membar.gl" in build(kernel, (np.zeros(3),)).asm
    assert "global_atomic_add" in build(kernel, (np.zeros(3),), "gfx942").asm
