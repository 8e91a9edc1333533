"""`ws.constexpr` and `ws.unroll`."""

import collections
import enum
import math

import numpy as np
import pytest

import warpsmith as ws
from support import define

X = np.arange(96, dtype=np.float32) % 13


class Mode(enum.Enum):
    LEAST = "least"
    MOST = "most"


def window_sums(x, out, WIDTH: ws.constexpr, scale=1):
    window = ws.local.array(WIDTH, x.dtype)
    i = ws.grid(1)
    for k in ws.unroll(range(WIDTH)):
        window[k] = x[i + k]
    out[i] = window.sum() * scale


def summed(width):
    return np.convolve(X, np.ones(width), "valid")[:64]


def test_by_position_and_by_name(jit):
    kernel, out = jit(window_sums), np.zeros(64, np.float32)
    kernel[2, 32](X, out, 3)
    np.testing.assert_array_equal(out, summed(3))
    kernel[2, 32](X, out, WIDTH=20)
    np.testing.assert_array_equal(out, summed(20))
    # The others close ranks around one that is named.
    kernel.forall(64, 32)(X, out, 2, WIDTH=np.int16(5))
    np.testing.assert_array_equal(out, 2 * summed(5))


def test_each_value_is_compiled_once():
    kernel, out = ws.jit(window_sums), np.zeros(64, np.float32)
    typed = [kernel._typed_for((X, out), {"WIDTH": width}) for width in (3, 4, 3)]
    assert typed[0] is typed[2]
    assert typed[0] is not typed[1]


def test_equal_values_that_mean_different_things(jit):
    @jit
    def kernel(out, VALUE: ws.constexpr):
        out[0] = math.copysign(1, VALUE)
        out[1] = (VALUE + 1) // 0

    out = np.zeros(2)
    for value in 0.0, -0.0, 0, 1, 1.0:
        kernel[1, 1](out, value)
        assert out.tolist() == [
            math.copysign(1, value),
            math.inf if isinstance(value, float) else 0,
        ]


def test_values_of_every_kind(jit):
    twice = jit(lambda x: 2 * x)
    Shape = collections.namedtuple("Shape", "rows columns")

    @jit
    def kernel(
        out, SHAPE: ws.constexpr, DTYPE: ws.constexpr, *, F: ws.constexpr, MODE: ws.constexpr = None
    ):
        tile = ws.shared.array((SHAPE[0], SHAPE[1]), DTYPE)
        tile[1, 2] = 2.75
        out[0] = tile.size + tile[1, 2]
        if F is not None:
            out[0] = F(out[0])
        if MODE is Mode.MOST:
            out[0] += 100

    out = np.zeros(1)
    kernel[1, 1](out, (2, 3), np.int8, F=None)
    assert out[0] == 8
    kernel[1, 1](out, Shape(4, 5), np.dtype("float32"), F=twice, MODE=Mode.MOST)
    assert out[0] == 145.5


def test_a_branch_that_is_ruled_out_is_not_typed(jit):
    @jit
    def kernel(a, RANK: ws.constexpr, WORD: ws.constexpr = "one"):
        if RANK == 2 and WORD == "one":
            a[1, 1] = 1
        else:
            a[1] = 2

    line, plane = np.zeros(2), np.zeros((2, 2))
    kernel[1, 1](line, 1)
    kernel[1, 1](plane, 2)
    assert (line.tolist(), plane.tolist()) == ([0, 2], [[0, 0], [0, 1]])


def test_a_device_function_takes_constants(jit):
    @jit
    def power(x, N: ws.constexpr, HALF: ws.constexpr = 0.5):
        if HALF > 1:
            return no_such_name  # noqa: F821
        return x * power(x, N - 1) if N > 0 else HALF

    @jit
    def kernel(out, N: ws.constexpr):
        for k in ws.unroll(range(N)):
            out[k] = power(out[k], k)

    out = np.full(4, 3.0)
    kernel[1, 1](out, 4)
    assert out.tolist() == [0.5, 1.5, 4.5, 13.5]


def test_with_a_signature(jit):
    for signature in "void(f4[:], f4[:], i8)", "void(f4[:], f4[:], i8, i8)":
        out = np.zeros(64, np.float32)
        jit(signature)(window_sums)[2, 32](X, out, 4, 3)
        np.testing.assert_array_equal(out, 3 * summed(4))


@pytest.mark.parametrize(
    "spelling", ["constexpr", "warpsmith.constexpr", "'ws.constexpr'", "Fixed"]
)
def test_spellings_of_the_annotation(spelling):
    source = f"def kernel(out, N: {spelling}):\n    out[0] = ws.local.array(N, np.int8).size"
    kernel = ws.jit(define(source, constexpr=ws.constexpr, Fixed=ws.constexpr, warpsmith=ws))
    kernel[1, 1](out := np.zeros(1), 7)
    assert out[0] == 7


def test_other_annotations_are_not_evaluated():
    source = (
        "from __future__ import annotations\ndef kernel(out: 1 / 0, n: no.such):\n    out[0] = n"
    )
    ws.jit(define(source))[1, 1](out := np.zeros(1), 7)
    assert out[0] == 7


def test_compiling_without_launching(assemble):
    kernel = ws.jit(window_sums)
    short, long = (assemble(kernel, (X, X.copy(), width), block=32) for width in (2, 9))
    assert long.count("ld.global") - short.count("ld.global") == 7
    assert long.count(".param .") == short.count(".param .") == 7


def test_checked_launches_take_constants():
    out = np.zeros(64, np.float32)
    with ws.checking():
        ws.jit(window_sums)[2, 32](X, out, WIDTH=3)
    np.testing.assert_array_equal(out, summed(3))


@pytest.mark.parametrize(
    ("arguments", "named", "message"),
    [
        ((X, X), {}, "window_sums needs a value for its constexpr parameter 'WIDTH'"),
        ((X, X, [3]), {}, "'WIDTH' is constexpr, so it must be a number, .* not list"),
        ((X, X, (1, X)), {}, "'WIDTH' is constexpr, so it must be a number, .* not ndarray"),
        ((X, X, 3, 1), {"scale": 2}, "got two values for 'scale'"),
        ((X, X, 1, 2), {"WIDTH": 3}, "takes 4 arguments, not 5"),
    ],
)
def test_bad_arguments(arguments, named, message):
    with pytest.raises(TypeError, match=message):
        ws.jit(window_sums)[1, 1](*arguments, **named)


def test_many_values_draw_one_warning():
    kernel = ws.jit(define("def kernel(out, N: ws.constexpr):\n    out[0] = N"), opt=False)
    out = np.zeros(1)
    for value in range(64):
        kernel[1, 1](out, value)
    with pytest.warns(RuntimeWarning, match="'N' of kernel has had more than 64 values") as caught:
        kernel[1, 1](out, 64), kernel[1, 1](out, 65)
    assert ([warning.filename for warning in caught], out[0]) == ([__file__], 65)


@pytest.mark.parametrize(
    "iterable",
    [
        "ws.unroll(range(5))",
        "ws.unroll(range(9, -4, -3))",
        "ws.unroll(range(0))",
        "ws.unroll(reversed(range(2, 7)))",
        "reversed(ws.unroll(range(2, 7)))",
        "ws.unroll((4, 1, 6))",
    ],
)
def test_an_unrolled_loop_does_what_a_plain_one_does(jit, iterable):
    source = """
        def kernel(out, stop):
            total = 0
            for k in {}:
                if k == 3:
                    continue
                if k == stop:
                    break
                total = 10 * total + k
            else:
                total = -total
            out[0] = total
    """
    kernel, plain = (
        define(source.format(x)) for x in (iterable, iterable.replace("ws.unroll", ""))
    )
    kernel, out, expected = jit(kernel), np.zeros(1, np.int64), [0]
    for stop in 4, 6, 99:
        kernel[1, 1](out, stop), plain(expected, stop)
        assert out.tolist() == expected


def test_the_counter_is_a_constant(jit):
    @jit
    def kernel(out, arrays):
        for k in ws.unroll(range(len(arrays))):
            for at, j in enumerate(ws.unroll(range(k, 3))):
                out[k] += arrays[k].size * ws.local.array(j + at + 1, np.int8).size

    out = np.zeros(2, np.int32)
    kernel[1, 1](out, (np.zeros(10), np.zeros((10, 10), np.int8)))
    assert out.tolist() == [10 * (1 + 3 + 5), 100 * (2 + 4)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("for k in ws.unroll(range(a.size)): pass", "a number of rounds that is known when"),
        ("for k in ws.unroll(a): pass", "a number of rounds that is known when"),
        ("for k in ws.unroll(range(10**9)): pass", "1000000000 rounds; the limit is 1024"),
        ("rounds = ws.unroll(range(3))", "can only be looped over directly"),
        ("sized(a.size)", "'N' of sized is constexpr, but .* only known when the kernel runs"),
    ],
)
def test_what_is_no_constant_is_refused(line, message):
    sized = ws.jit(define("def sized(N: ws.constexpr): pass", "sized"))
    with pytest.raises(ws.CompileError, match=message) as caught:
        ws.jit(define(f"def kernel(a):\n    pass\n    {line}", sized=sized))[1, 1](X)
    assert caught.value.lineno == 3


def test_nested_unrolling_has_a_limit():
    kernel = define("""
        def kernel(a):
            for i in ws.unroll(range(1000)):
                for j in ws.unroll(range(1000)):
                    a[i, j] += 1
    """)
    with pytest.raises(ws.CompileError, match="unrolled, the function exceeds 500000") as caught:
        ws.jit(kernel)[1, 1](np.zeros((1, 1)))
    assert caught.value.lineno == 3
