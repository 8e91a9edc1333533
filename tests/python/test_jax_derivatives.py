"""JAX differentiates kernels unasked."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec

import warpsmith as ws
from layers import LAYERS
from support import define, is_mock

rng = np.random.default_rng(0)
X, W = rng.normal(size=(8, 5)), rng.normal(size=5)


@pytest.fixture(autouse=True)
def devices(place):
    if is_mock(place):
        pytest.skip("JAX needs a real driver")
    found = jax.devices("cpu" if place.kind == "cpu" else "gpu")
    with jax.default_device(found[0]), jax.enable_x64():
        yield found


def assert_close(result, expected):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-9, 1e-11), result, expected)


def summed(function):
    return lambda *inputs: jnp.sin(jnp.abs(function(*inputs))).sum()


@pytest.mark.parametrize("name", LAYERS)
def test_layers_match_jax(name):
    layer = LAYERS[name]
    out, inputs = jax.ShapeDtypeStruct(layer.shapes[-1], float), tuple(layer.inputs())

    def derivatives(function):
        gradient = jax.grad(summed(function), range(len(inputs)))
        return jax.jit(gradient)(*inputs), jax.jvp(function, inputs, inputs)

    assert_close(
        derivatives(
            lambda *x: ws.jax.call(layer.kernel, *x, out=out, grid=layer.grid, block=layer.block)
        ),
        derivatives(lambda *x: layer.reference(jnp, *x)),
    )


@ws.jit
def weigh(x, w, scale, out):
    row, column = ws.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = scale * math.sin(x[row, column]) * w[column] * w[0]


def ours(x, w, scale=2.0, **options):
    return ws.jax.call(weigh, x, w, scale, out=x, block=(2, 8), **options)


def theirs(x, w, scale=2.0, **options):
    return scale * jnp.sin(x) * w * w[0]


BATCH = np.stack([X, 2 * X, X + 1])
TRANSFORMS = {
    "a number": lambda f: jax.grad(summed(f), (1, 2))(X, W, 1.5),
    "jacfwd": lambda f: jax.jacfwd(f, 1)(X, W),
    "jacrev": lambda f: jax.jacrev(f, (0, 1))(X, W),
    "vmap of grad": lambda f: jax.vmap(jax.grad(summed(f), (0, 1)), (0, None))(BATCH, W),
    "grad of vmap": lambda f: jax.grad(summed(jax.vmap(f, (0, None))), (0, 1))(BATCH, W),
    "vmap of both": lambda f: jax.vmap(jax.grad(summed(jax.vmap(f, (0, None))), 1), (None, 0))(
        BATCH, X
    ),
    "jvp of vmap": lambda f: jax.jvp(jax.vmap(f, (None, 0)), (X, X), (X, -X)),
    "scan": lambda f: jax.grad(
        lambda w: jax.lax.scan(lambda x, a: (f(x, w, a), None), X, W)[0].sum()
    )(W),
    "checkpoint": lambda f: jax.grad(summed(jax.checkpoint(f)))(X, W),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(name):
    assert_close(TRANSFORMS[name](ours), TRANSFORMS[name](theirs))


def test_shard_map_sums_the_gradient_of_what_all_shards_use(devices):
    mesh, rows, whole = (
        jax.sharding.Mesh(devices, ("rows",)),
        PartitionSpec("rows"),
        PartitionSpec(),
    )

    def gradients(function):
        def loss(x, w):
            x = jax.lax.scan(lambda x, _: (function(x, w), None), x, length=2)[0]
            return jax.lax.psum((w[1] * x).sum(), "rows")

        sharded = jax.shard_map(loss, mesh=mesh, in_specs=(rows, whole), out_specs=whole)
        return jax.grad(sharded, (0, 1))(X, W)

    assert_close(gradients(ours), gradients(theirs))


def test_independent_axes_are_not_gathered(devices):
    def step(function):
        return jax.jit(
            jax.value_and_grad(
                summed(lambda x, w: function(x, w, independent_axes=(0, None, None, 0))), (0, 1)
            )
        )

    x = jax.device_put(
        X, NamedSharding(jax.sharding.Mesh(devices, ("rows",)), PartitionSpec("rows"))
    )
    assert_close(step(ours)(x, W), step(theirs)(X, W))
    assert_close(step(ours)(X, W), step(theirs)(X, W))
    assert "all-gather" not in step(ours).lower(x, W).compile().as_text()
    with pytest.raises(ValueError, match="an axis or None for each input"):
        ours(X, W, independent_axes=0)
    with pytest.raises(ValueError, match="the grid must be a function"):
        ours(X, W, independent_axes=(0, None, None, 0), grid=(4, 1))


@pytest.mark.parametrize("parameters", ["x, total", "x, start, total"])
def test_aliased_inputs(parameters):
    kernel = ws.jit(
        define(
            f"def kernel({parameters}):\n"
            "    ws.atomic.add(total, ws.grid(1) % 5, x[ws.grid(1)] ** 2)"
        )
    )

    def add_squares(x, start):
        return ws.jax.call(
            kernel, x, start, out=start, grid=2, block=20, input_output_aliases={1: 0}
        )

    def derivatives(function):
        return jax.grad(summed(function), (0, 1))(X.ravel(), W), jax.jacfwd(function, (0, 1))(
            X.ravel(), W
        )

    assert_close(
        derivatives(add_squares),
        derivatives(lambda x, start: start + (x.reshape(8, 5) ** 2).sum(0)),
    )


def test_complex_numbers_integers_and_dynamic_shared_memory():
    @ws.jit
    def kernel(z, order, out, signs):
        tile, t = ws.shared.array(0, np.complex128), ws.threadIdx.x
        tile[t] = z[t] * z[t]
        ws.syncthreads()
        out[t], signs[t] = tile[order[t]] * 1j, z[t].real > 0

    z, order = X[0] + 1j * W, np.array([4, 4, 0, 1, 2])

    def function(z):
        return (
            ws.jax.call(kernel, z, order, out=(z, order), block=5, dynamic_shared_bytes=80)[0] + 1
        )

    assert_close(
        jax.grad(summed(function))(z), jax.grad(summed(lambda z: (z * z)[order] * 1j + 1))(z)
    )


def test_what_cannot_be_differentiated_says_so():
    with pytest.raises(NotImplementedError, match="only first derivatives"):
        jax.hessian(summed(ours))(X, W)

    @ws.jit
    def damp(x, rounds, out):
        out[0] = x
        for _ in range(rounds):
            out[0] = math.sin(out[0])

    gradient = jax.grad(lambda x, n: ws.jax.call(damp, x, n, out=W[:1], block=1, saved_bytes=80)[0])
    assert gradient(0.0, 10) == 1
    with pytest.raises(
        (jax.errors.JaxRuntimeError, ValueError), match=r"(?s)has room.*range\(rounds\)"
    ):
        gradient(0.0, 11).block_until_ready()
