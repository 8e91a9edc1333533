"""`jvp` and `vjp` of what the language has, against central differences."""

import math
from typing import NamedTuple

import numpy as np
import pytest

import warpsmith as ws
from differences import check_derivatives, paired, random_like
from support import FULL_MASK, define

rng = np.random.default_rng(0)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def check_with_checker(kernel, config, *arguments, **options):
    check_derivatives(kernel, config, *arguments, **options)
    with ws.checking():
        ws.vjp(kernel)[config](*paired(arguments, random_like(arguments, rng)))


def of_elements(jit, expression):
    source = f"""
        def kernel(xs, ys, out):
            i = ws.grid(1)
            x, y = xs[i], ys[i]
            out[i] = {expression}
    """
    return jit(define(source, lib=ws.cuda.libdevice))


ANYWHERE = [
    *(
        f"math.{f}(x)"
        for f in "sin cos tan atan sinh cosh tanh asinh exp exp2 expm1 erf erfc".split()
    ),
    *(f"ws.libdevice.{f}(x)" for f in "exp10 erfcx j0 j1 cyl_bessel_i0 cyl_bessel_i1".split()),
    *(f"lib.{f}(x)" for f in "sinpi cospi normcdf".split()),
    *[
        "x**3 - x**-2 * 0 if x else 0.0",
        "y**x",
        "x**int(y + 2)",
        "math.atan2(x, y)",
        "math.hypot(x, y)",
        "x / y",
        "-x * y",
    ],
    *[
        "math.ldexp(x, 3)",
        "np.sinc(x)",
        "np.logaddexp(x, y)",
        "np.logaddexp(x, x * 1.0)",
        "ws.fma(x, y, x)",
        "math.radians(x)",
    ],
    *[
        "np.float32(2) * np.square(x)",
        "math.nextafter(x, 9.0)",
        "sum(lib.sincospi(x))",
        "x**2.0",
        "x**0.0",
    ],
]
AWAY_FROM_ZERO = [
    *(f"math.{f}(y)" for f in "sqrt log log2 log10 log1p".split()),
    *(f"math.{f}(x / 3)" for f in "asin acos atanh".split()),
    *[
        "math.acosh(y + 1)",
        "math.cbrt(x)",
        "math.gamma(x)",
        "math.lgamma(x)",
        "abs(x)",
        "x % y",
        "x // y",
    ],
    *[
        "math.fmod(x, y)",
        "math.remainder(x, y)",
        "math.copysign(y, x)",
        "math.frexp(x)[0]",
        "math.modf(x)[0]",
    ],
    *[
        "max(x, y)",
        "min(x, y, 0.3)",
        "np.maximum(x, y)",
        "np.clip(x, -1, 1)",
        "math.floor(x) * y",
        "round(x, 1)",
    ],
    *(f"ws.libdevice.{f}" for f in ["rsqrt(y)", "erfinv(x / 3)", "y0(y)", "y1(y)"]),
    *(
        f"lib.{f}"
        for f in [
            "rcbrt(y)",
            "erfcinv(y / 3)",
            "normcdfinv(y / 3)",
            "fdim(x, y)",
            "dsqrt_rn(y)",
            "powi(x, 3)",
        ]
    ),
]


@pytest.mark.parametrize("expression", ANYWHERE + AWAY_FROM_ZERO)
def test_real_functions(place, expression):
    x = [-2.33, -1.27, -0.42, 0.17, 0.63, 1.38, 2.72] + [0, 1, -1, 2] * (expression in ANYWHERE)
    y = np.resize([0.11, 0.29, 1.13, 2.41], len(x))
    check_derivatives(
        of_elements(ws.cuda.jit, expression), (1, len(x)), np.array(x), y, np.zeros(len(x))
    )


COMPLEX = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh"
COMPLEX += " tanh arcsinh arccosh arctanh sign conj square"


@pytest.mark.parametrize(
    "expression",
    [
        *(f"np.{f}(x)" for f in COMPLEX.split()),
        "x * y - x / y",
        "x**y",
        "x**3",
        "abs(x) * y.real",
        "cmath.phase(x)",
        "cmath.rect(x.real, x.imag)",
    ],
)
def test_complex_functions(place, expression):
    z = np.array(
        [
            0.5 + 0.7j,
            -1.5 + 0.2j,
            -0.3 - 2j,
            2 - 0.1j,
            0.4j,
            0.6 + 0j * ("cosh" not in expression) + 1j * ("cosh" in expression),
        ]
    )
    check_derivatives(
        of_elements(ws.cuda.jit, expression), (1, 6), z, z[::-1] + 0.3, np.zeros_like(z)
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "complex64"])
def test_narrow_floats(jit, dtype):
    x, y = np.array([0.5, -1.5, 2], dtype), np.array([1, 0.25, -3], dtype)
    dx, dy, d_out = np.zeros_like(x), np.zeros_like(x), np.ones_like(x)
    kernel = of_elements(jit, "x * x * y")
    ws.vjp(kernel)[1, 3](ws.dual(x, dx), ws.dual(y, dy), ws.dual(np.zeros_like(x), d_out))
    assert (dx.tolist(), dy.tolist(), d_out.tolist()) == ([1, -0.75, -12], [0.25, 2.25, 4], [0] * 3)


@pytest.mark.parametrize(
    "expression",
    [
        "math.sqrt(x) if x > 0 else y",
        "np.where(x > 0, np.sqrt(x), y)",
        "np.fmax(y, 1 / x * 0 + np.sqrt(x))",
    ],
)
def test_what_is_not_used_makes_no_nan(jit, expression):
    kernel, x, y = of_elements(jit, expression), np.array([-1.0, 0, 4]), np.ones(3)
    ws.vjp(kernel)[1, 3](ws.dual(x, dx := np.zeros(3)), y, ws.dual(np.zeros(3), np.ones(3)))
    ws.jvp(kernel)[1, 3](ws.dual(x, np.ones(3)), y, ws.dual(np.zeros(3), d_out := np.ones(3)))
    assert dx.tolist() == d_out.tolist() == [0, 0, 0.25]


def test_the_one_rule_of_vjp(jit):
    @jit
    def kernel(x, updated, overwritten):
        i = ws.grid(1)
        updated[i] *= x[i]
        if i > 0:
            overwritten[i] = updated[i] * updated[i]

    values = [np.array([2.0, 3]), np.array([5.0, 7]), np.array([1.0, 1])]
    shadows = [np.full(2, 1000.0), np.ones(2), np.full(2, 0.5)]
    ws.vjp(kernel)[1, 2](*map(ws.dual, values, shadows))
    assert np.array(values).tolist() == [[2, 3], [5, 7], [1, 1]]
    assert np.array(shadows).tolist() == [[1005, 1000 + 7 + 21 * 7], [2, 3 + 21 * 3], [0.5, 0]]


def test_an_array_without_a_shadow_gets_one_and_is_left_as_it_was(jit):
    @jit
    def kernel(x, scratch, out):
        t = ws.threadIdx.x
        scratch[t] = x[t] * x[t]
        ws.syncthreads()
        out[t] = scratch[3 - t] * scratch[3 - t]

    x, dx, scratch, d_out = np.arange(4.0), np.zeros(4), np.ones(8)[::-2], np.zeros(4)
    ws.vjp(kernel)[1, 4](ws.dual(x, dx), scratch, ws.dual(np.zeros(4), np.ones(4)))
    assert (dx.tolist(), scratch.tolist()) == ([0, 4, 32, 108], [1] * 4)
    ws.jvp(kernel)[1, 4](ws.dual(x, np.ones(4)), scratch, ws.dual(np.zeros(4), d_out))
    assert (d_out.tolist(), scratch.tolist()) == ([108, 32, 4, 0], [0, 1, 4, 9])


class Spring(NamedTuple):
    rest: float
    stiffness: np.ndarray


def test_numbers_tuples_and_constexprs(jit):
    @jit
    def kernel(spring, scale, out, POWER: ws.constexpr = 2):
        i = ws.grid(1)
        out[i] = scale * spring.stiffness[i] * spring.rest**POWER

    spring, gradient, d_scale = (
        Spring(3.0, np.array([1.0, 2])),
        Spring(np.ones(1), np.zeros(2)),
        np.zeros((), np.float32),
    )
    ws.vjp(kernel)[1, 2](
        ws.dual(spring, gradient), ws.dual(2.0, d_scale), ws.dual(np.zeros(2), np.ones(2))
    )
    assert (gradient.rest.tolist(), gradient.stiffness.tolist(), d_scale) == ([37], [18, 18], 27)
    ws.jvp(kernel).forall(2, 2)(
        spring, ws.dual(2.0, 1), ws.dual(np.zeros(2), d_out := np.zeros(2)), POWER=3
    )
    assert d_out.tolist() == [27, 54]


def test_shadows_may_be_laid_out_otherwise_and_inputs_may_overlap(jit):
    @jit
    def kernel(a, b, out):
        i, j = ws.grid(2)
        out[i, j] = a[i, j] * b[j, i]

    x, weights, dx = normal(3, 3), normal(3, 4)[:, 1:], np.zeros((3, 3))
    ws.vjp(kernel)[(3, 1), (1, 3)](
        ws.dual(x, dx), ws.dual(x, dx), ws.dual(np.zeros((3, 3)), weights.copy("F"))
    )
    np.testing.assert_allclose(dx, (weights + weights.T) * x.T)
    row = np.broadcast_to(x[0], (3, 3))
    ws.vjp(kernel)[1, (3, 3)](
        ws.dual(row, dx := np.zeros((3, 3))), x, ws.dual(np.zeros((3, 3)), weights.copy())
    )
    np.testing.assert_allclose(dx, weights * x.T)


def test_device_arrays_streams_and_captured_arrays(place):
    scratch, stream = ws.to_device(np.ones(4)), ws.stream()

    @ws.jit
    def kernel(x, rounds):
        i = ws.grid(1)
        for _ in range(rounds):
            scratch[i] *= x[i]
        x[i] = scratch[i]

    x, dx = ws.to_device(np.arange(4.0)), ws.to_device(np.ones(8))[::2]
    ws.vjp(kernel)[1, 4, stream](ws.dual(x, dx), 3)
    stream.synchronize()
    assert [np.asarray(a).tolist() for a in (x, dx, scratch)] == [
        [0, 1, 2, 3],
        [0, 3, 12, 27],
        [1] * 4,
    ]


def test_records(jit):
    particle = np.dtype(
        [("id", "i4"), ("mass", "f8"), ("at", "f8", 2), ("wave", "c16")], align=True
    )

    @jit
    def kernel(particles, out):
        i = ws.grid(1)
        kept = ws.local.array(1, particle)
        kept[0] = particles[i]
        kept[0].at[kept[0].id] *= kept[0].mass
        kept[0].wave *= particles.at[i, 0]
        out[i] = kept[0]

    particles = random_like([np.zeros(3, particle)], rng)[0]
    particles["id"] = [1, 0, 1]
    check_derivatives(kernel, (1, 3), particles, np.zeros_like(particles))


def test_views_and_arrays_that_take_turns(jit):
    @jit
    def kernel(a, b, rounds):
        row = ws.grid(1)
        old, new = a[row], b[row, ::-1]
        for _ in range(rounds):
            new[1:] = old[:-1]
            new[0] = old[1:].prod() + old.max()
            old, new = new, old

    check_derivatives(kernel, (1, 3), normal(3, 4), normal(3, 4), 3)


def test_recursion(jit):
    @jit(device=True)
    def chebyshev(x, n):
        if n < 2:
            return x[ws.grid(1)] if n else 1.0
        return 2 * x[ws.grid(1)] * chebyshev(x, n - 1) - chebyshev(x, n - 2)

    @jit
    def kernel(x, out):
        out[ws.grid(1)] = chebyshev(x, ws.grid(1))

    check_derivatives(kernel, (1, 6), normal(6), np.zeros(6))


def test_threads_that_return_before_barriers(jit):
    @jit
    def kernel(x, out):
        tile = ws.shared.array(0, np.float64)
        t, i = ws.threadIdx.x, ws.grid(1)
        if i >= x.size:
            return
        live = min(tile.size, x.size - ws.blockIdx.x * tile.size)
        tile[t] = x[i]
        for step in range(1, 4):
            ws.syncthreads()
            other = tile[(t + step) % live]
            ws.syncthreads()
            if t % 5 == step:
                return
            tile[t] *= math.cos(other)
        out[i] = tile[t]

    check_with_checker(kernel, (2, 37, 0, 37 * 8), normal(50), np.zeros(50))


def test_warp_calls_among_some_lanes(jit):
    @jit
    def kernel(x, out):
        i = ws.grid(1)
        value = x[i]
        group = ws.ballot_sync(FULL_MASK, ws.laneid < 8)
        if ws.laneid < 8:
            value *= ws.shfl_sync(group, value, 7 - ws.laneid)
        else:
            value += ws.popc(ws.ballot_sync(~group, i % 2)) * ws.shfl_sync(~group, value, 9) ** 2
        out[i] = value * ws.shfl_down_sync(FULL_MASK, value, 3)

    check_with_checker(kernel, (1, 64), normal(64), np.zeros(64))


def test_collectives(jit):
    Scan = ws.cub.BlockScan[np.float64, 64]

    @jit
    def kernel(x, out):
        i = ws.grid(1)
        sums = Scan(ws.shared.array(1, Scan.TempStorage)[0]).InclusiveSum(x[i])
        out[i] = math.sin(sums) * ws.block.reduce(1 + x[i] / 9, lambda a, b: a * b)

    check_with_checker(kernel, (2, 64), normal(128), np.zeros(128))


def test_a_grid_sync(jit):
    @jit
    def kernel(x, total):
        i = ws.grid(1)
        ws.atomic.add(total, 0, x[i] ** 2)
        ws.cg.this_grid().sync()
        x[i] /= total[0]

    check_derivatives(kernel, (2, 32), normal(64), np.ones(1))


def test_threads_that_store_the_same_value_share_one_gradient(jit):
    @jit
    def kernel(x, out):
        tile = ws.shared.array(2, np.float64)
        t, total = ws.threadIdx.x, 0.0
        for k in range(x.shape[0]):
            tile[t % 2] = x[k, t % 2]
            ws.syncthreads()
            for j in range(x.shape[0]):
                total += tile[j % 2] * tile[0]
            ws.syncthreads()
        out[0] = total

    check_derivatives(kernel, (1, 96), normal(5, 2), np.zeros(1))


def test_random_numbers_are_constants(jit):
    @jit
    def kernel(key, x):
        i = ws.grid(1)
        x[i] *= x[i] * ws.random.normal_at(key, i)

    check_derivatives(kernel, (1, 8), np.array([1, 2], np.uint32), normal(8))


def test_rules_and_stop_gradient(jit):
    @jit(device=True)
    def quantised(x, step):
        return step * round(x / step), x

    @quantised.derivative
    def _(x, step):
        return (1, None), (quantised(x, step)[0], 10)

    @jit
    def kernel(x, out):
        first, second = quantised(x[0], x[1])
        out[0] = first * ws.stop_gradient(x[2]) + second

    x, dx = np.array([1.3, 0.5, 4]), np.zeros(3)
    ws.vjp(kernel)[1, 1](ws.dual(x, dx), ws.dual(np.zeros(1), np.ones(1)))
    assert dx.tolist() == [4 + 1.5, 10, 0]


def test_a_derivative_sees_the_globals_that_the_kernel_saw():
    settings = type("Settings", (), {"factor": 2})

    @ws.jit
    def kernel(x):
        x[0] *= settings.factor

    kernel[1, 1](np.ones(1))
    settings.factor = 3
    ws.vjp(kernel)[1, 1](ws.dual(np.ones(1), dx := np.ones(1)))
    assert dx == 2


@pytest.mark.parametrize("blocks", [(4, 1), (4, 3)])
def test_blocks_that_meet_on_an_element_lose_nothing(jit, blocks):
    @jit
    def kernel(x, y, out):
        for i in range(ws.grid(1), x.size - 1, ws.gridsize(1)):
            ws.atomic.add(out, i, x[i] * (y[i] + y[i + 1]))

    size = 4001
    dx, dy = np.zeros(size), np.zeros(size)
    ws.vjp(kernel)[blocks, 64](
        ws.dual(np.ones(size), dx),
        ws.dual(np.ones(size), dy),
        ws.dual(np.zeros(size), np.ones(size)),
    )
    assert (dx[:-1] == 2 * blocks[1]).all()
    assert (dy[1:-1] == 2 * blocks[1]).all()


@ws.jit
def damp(x, rounds):
    value = x[0]
    for _ in range(rounds):
        value = math.sin(value)
    x[0] = value


def test_room_for_saved_values_grows(place):
    gradient = ws.vjp(damp)
    for rounds in (0, 3, 3000, 5):
        x, dx, expected, value = ws.to_device(np.ones(1)), ws.to_device(np.ones(1)), 1, 1
        for _ in range(rounds):
            expected, value = expected * math.cos(value), math.sin(value)
        gradient[1, 1](ws.dual(x, dx), rounds)
        assert (dx[0], gradient.saved_bytes) == (pytest.approx(expected), 8 * rounds)


def test_past_the_limit_of_saved_values_nothing_is_touched():
    with pytest.raises(
        MemoryError,
        match=r"limit is 33554432. This loop goes round 5000000 times:(.|\n)*in range\(rounds\)",
    ):
        ws.vjp(damp)[1, 1](ws.dual(np.ones(1), dx := np.ones(1)), 5_000_000)
    assert dx == 1


def test_sums_and_tiles_save_little():
    @ws.jit
    def kernel(x, out):
        tile = ws.shared.array(32, np.float64)
        t, total = ws.threadIdx.x, 0.0
        for j in range(x.size):
            total += math.exp(x[j])
        for base in range(0, x.size * out.ndim, 32):
            tile[t] = x[base + t]
            ws.syncthreads()
            for k in range(32):
                total += tile[k] * tile[t]
            ws.syncthreads()
        out[t] = total

    gradient = ws.vjp(kernel)
    gradient[1, 32](*paired([normal(320), normal(32)], [normal(320), normal(32)]))
    assert gradient.saved_bytes == 10 * (8 + 1)


@pytest.mark.parametrize(
    ("index", "is_owned"),
    [
        ("i", True),
        ("2 * i + 1", True),
        ("i // 64", False),
        ("ws.threadIdx.x", False),
        ("n[i]", False),
    ],
)
def test_a_shadow_needs_no_lock_only_if_blocks_keep_apart(index, is_owned, monkeypatch, capfd):
    monkeypatch.setenv("WARPSMITH_DUMP", "1")
    kernel = define(f"@ws.jit\ndef kernel(x, n, out):\n    i = ws.grid(1)\n    out[i] = x[{index}]")
    x, out = (ws.dual(np.ones(256), np.ones(256)) for _ in range(2))
    ws.vjp(kernel)[4, 32](x, np.zeros(128, int), out)
    reverse = capfd.readouterr().err.split("// after derive")[1].split("// after")[0]
    (addition,) = (line for line in reverse.splitlines() if '"the shadow of x"' in line)
    assert ("private" in addition) == is_owned
    assert x.shadow.sum() == 256 + 128
