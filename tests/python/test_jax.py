"""Kernels inside JAX."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec
from jax.test_util import check_grads

import warpsmith as ws
import warpsmith.jax
from support import GPU, define, is_mock

X = np.linspace(-2, 2, 600, dtype=np.float32)


@pytest.fixture(autouse=True)
def on_each_device(place):
    if is_mock(place):
        pytest.skip("JAX needs a real driver")
    with jax.default_device(jax.devices("cpu" if place.kind == "cpu" else "gpu")[0]):
        yield


@ws.jit
def scaled_sine(a, x, out):
    i = ws.grid(1)
    if i < out.size:
        out[i] = a * math.sin(x[i])


def sine(a, x):
    return ws.jax.call(scaled_sine, a, x, out=x, block=64)


def assert_close(result, expected):
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6)


def test_eagerly_and_under_jit_as_one_custom_call():
    assert_close(sine(2.0, X), 2 * np.sin(X))
    assert_close(jax.jit(sine)(np.float32(3), X), 3 * np.sin(X))
    text = jax.jit(sine).lower(2, X).as_text()
    assert text.count("custom_call @warpsmith_launch") == 1
    assert "callback" not in text
    assert sine(2.0, X[:0]).shape == (0,)


def test_vmap():
    rows = X.reshape(3, 200)
    assert_close(jax.vmap(sine)(jnp.arange(3.0), rows), np.arange(3)[:, None] * np.sin(rows))
    assert_close(jax.jit(jax.vmap(sine, (None, 1), 1))(2.0, rows), 2 * np.sin(rows))


def test_vmap_is_one_launch_in_which_each_element_sees_its_own_grid():
    @ws.jit
    def positions(x, out):
        for i in range(ws.grid(1), out.size, ws.gridsize(1)):
            out[i] = x[i] + 100 * ws.gridDim.x + ws.blockIdx.x

    nested = jax.vmap(jax.vmap(lambda x: ws.jax.call(positions, x, out=x, grid=3, block=2)), 1)
    x = X[:60].reshape(2, 3, 10)
    assert_close(nested(x), x.swapaxes(0, 1) + 300 + np.arange(10) // 2 % 3)
    assert "while" not in jax.jit(nested).lower(x).as_text()


def test_vmap_keeps_a_launch_each_for_a_kernel_that_syncs_its_grid():
    @ws.jit
    def reverse(x, scratch, out):
        scratch[ws.grid(1)] = x[ws.grid(1)] ** 2
        ws.cg.this_grid().sync()
        out[ws.grid(1)] = scratch[-1 - ws.grid(1)]

    each = jax.vmap(lambda x: ws.jax.call(reverse, x, out=(x, x), grid=2, block=3)[1])
    x = X[:24].reshape(4, 6)
    assert_close(each(x), x[:, ::-1] ** 2)
    assert_close(jax.grad(lambda x: each(x).sum())(x), 2 * x)
    assert "while" in jax.jit(each).lower(x).as_text()


def test_ctrl_c_stops_a_kernel(python):
    script = """if True:
        import os, signal, threading, jax, numpy as np, warpsmith as ws

        @ws.jit
        def spin(x, out):
            while x[0] > 0:
                out[0] += 1

        x = np.zeros(1, "f")
        run = jax.jit(lambda x: ws.jax.call(spin, x, out=x, block=1))
        run(x).block_until_ready()
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            try:
                run(x + 1).block_until_ready()
            finally:
                threading.Event().wait(0.2)
        except KeyboardInterrupt:
            print("stopped", run(x).block_until_ready().shape)
    """
    result = python("-c", script, JAX_PLATFORMS="cpu")
    assert result.stdout == "stopped (1,)\n", result.stderr


def test_scan():
    last, totals = jax.lax.scan(lambda x, a: (sine(a, x), x.sum()), X + 1, jnp.array([2.0, 3.0]))
    assert_close(last, 3 * np.sin(2 * np.sin(X + 1)))
    assert_close(totals, [(X + 1).sum(), 2 * np.sin(X + 1).sum()])


def test_shard_map(place):
    devices = jax.devices("cpu" if place.kind == "cpu" else "gpu")
    assert len(devices) == 4 or place.kind != "cpu"

    @ws.jit
    def reverse(x, out):
        out[ws.grid(1)] = x[-1 - ws.grid(1)]

    mesh, rows = jax.sharding.Mesh(devices, ("rows",)), PartitionSpec("rows")
    each = jax.shard_map(
        lambda x: ws.jax.call(reverse, x, out=x, block=5), mesh=mesh, in_specs=rows, out_specs=rows
    )
    assert_close(jax.jit(each)(X), X.reshape(len(devices), -1)[:, ::-1].ravel())


def test_custom_vjp():
    @ws.jit
    def backward(x, gradient, out):
        i = ws.grid(1)
        if i < out.size:
            out[i] = 2 * math.cos(x[i]) * gradient[i]

    function = jax.custom_vjp(functools.partial(sine, 2.0))
    function.defvjp(lambda x: (sine(2.0, x), x), lambda x, g: (ws.jax.call(backward, x, g, out=x),))
    assert_close(jax.jit(jax.grad(lambda x: function(x).sum()))(X), 2 * np.cos(X))
    check_grads(function, (X[:9],), order=1, modes=["rev"])


@pytest.mark.parametrize("parameters", ["a, y", "a, old, y"])
def test_an_aliased_input_is_updated_in_place(parameters):
    kernel = ws.jit(define(f"def kernel({parameters}):\n    y[ws.grid(1)] += a"))

    def bump(y):
        return ws.jax.call(kernel, 1, y, out=y, grid=2, block=3, input_output_aliases={1: 0})

    y = jnp.arange(8)
    assert bump(y).tolist() == [1, 2, 3, 4, 5, 6, 6, 7]
    assert y.tolist() == list(range(8))
    # JAX 0.11 does not donate an array that the host has read.
    y = jnp.arange(8)
    address = y.unsafe_buffer_pointer()
    assert jax.jit(bump, donate_argnums=0)(y).unsafe_buffer_pointer() == address


def test_tuples_keys_several_outputs_and_two_axes():
    @ws.cuda.jit
    def dropout(key, operands, nothing, out, kept):
        x, rate = operands
        at = ws.grid(2)
        if at[0] < x.shape[0] and at[1] < x.shape[1] and nothing is None:
            kept[at] = ws.random.bernoulli_at(key, at[0] * x.shape[1] + at[1], 1 - rate)
            out[at] = x[at] if kept[at] else 0

    key, x = jax.random.key(1), jnp.asarray(X.reshape(20, 30), "bfloat16")
    out = {"a": x, "b": jax.ShapeDtypeStruct(x.shape, bool)}
    result = ws.jax.call(dropout, key, (x, 0.25), None, out=out, block=(8, 8))
    kept = jax.random.bernoulli(key, 0.75, x.shape)
    np.testing.assert_array_equal(result["b"], kept)
    np.testing.assert_array_equal(result["a"], jnp.where(kept, x, 0))


def test_threefry():
    counters = np.arange(6, dtype=np.uint32).reshape(2, 3)
    found = jax.jit(ws.jax.threefry2x32)(np.uint32(5), np.uint32(6), counters[:, :1], counters[0])
    np.testing.assert_array_equal(found, ws.random.threefry2x32(5, 6, counters[:, :1], counters[0]))


def test_an_export_has_symbolic_shapes_and_runs_in_a_fresh_process(place, tmp_path, python):
    specs = (
        jax.ShapeDtypeStruct((), np.float32),
        jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32),
    )
    platforms = [{"hip": "rocm"}.get(place.kind, place.kind)]
    exporter = jax.export.export(
        jax.jit(sine), platforms=platforms, disabled_checks=ws.jax.SAFETY_CHECKS
    )
    (tmp_path / "sine").write_bytes(exporter(*specs).serialize())
    script = """if True:
        import sys, jax, numpy as np, warpsmith.jax
        function = jax.export.deserialize(bytearray(open(sys.argv[1], "rb").read()))
        for x in (np.ones(3, "f"), np.arange(1000, dtype="f")):
            print(np.allclose(function.call(np.float32(2), x), 2 * np.sin(x), atol=1e-6))
    """
    result = python("-c", script, tmp_path / "sine", JAX_PLATFORMS=platforms[0])
    assert result.stdout == "True\nTrue\n", result.stderr


def test_the_grid_reaches_xla_as_an_array_without_rows():
    """XLA's compiler loops over the rows of an empty constant, for seconds if it has millions."""
    text = jax.jit(sine).lower(2.0, jax.ShapeDtypeStruct((2**28,), np.float32)).as_text()
    assert f"tensor<0x{2**22}x1x1x0xui8>" in text


def test_calls_that_were_exported_with_the_grid_first_still_run(place):
    types = (ws._core.ArgumentType.scalar(X.dtype, is_in_memory=True), X, X)
    code = scaled_sine._typed_for(types).compile(place.architecture, 64).module()
    call = jax.ffi.ffi_call("warpsmith_launch", jax.ShapeDtypeStruct(X.shape, X.dtype))
    attributes = {"module": code, "digest": "grid first", "passed_outputs": np.array([0, -1])}
    result = call(np.float32(2), X, jnp.zeros((10, 1, 1, 0), np.uint8), **attributes)
    assert_close(result, 2 * np.sin(X))


def test_a_write_to_an_input_is_refused():
    kernel = ws.jit(define("def kernel(x, out):\n    x[0] = 1"))
    with pytest.raises(ws.CompileError, match=r"(?s)read-only.*line 2.*alias the input"):
        ws.jax.call(kernel, X, out=X)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("out[600] = 1", "IndexError: index 600 is out of bounds"),
        ("raise KeyError(7)", "KeyError: 7"),
    ],
)
def test_a_fault_becomes_a_jax_error(statement, message):
    kernel = ws.jit(define(f"def kernel(out):\n    {statement}"), debug=True)
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=f"(?s){message}.*line 2"):
        ws.jax.call(kernel, out=X, grid=1, block=1).block_until_ready()
    assert_close(sine(1.0, X), np.sin(X))


def test_print(capfd):
    ws.jax.call(
        ws.jit(define("def kernel(x, out):\n    print('got', x)")), 1.5, out=X, grid=1, block=1
    ).block_until_ready()
    assert capfd.readouterr().out == "got 1.5\n"


@pytest.mark.parametrize("platform", ["cuda", "rocm"])
def test_a_missing_driver_is_named_when_lowering(platform):
    if GPU and (GPU.kind == "cuda") == (platform == "cuda"):
        pytest.skip("this machine has that driver")
    with pytest.raises(ws.DeviceError, match=f"cannot run on {platform}: .*lib"):
        jax.jit(sine).trace(2.0, X).lower(lowering_platforms=(platform,))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ("scaled_sine, 1.0, np.ma.zeros(2), out=X", ValueError, r"masked array.*\.filled"),
        ("scaled_sine, 2**40, X, out=X", OverflowError, "int"),
        ("scaled_sine, 1.0, jnp.zeros(2, 'int4'), out=X", TypeError, "XLA packs arrays of int4"),
        ("scaled_sine, 1.0, X, out=(3,)", TypeError, "out must be"),
        ("scaled_sine, X, out=X", TypeError, "takes 3 arguments, not 2"),
        ("scaled_sine, 1.0, X, out=X, block=2048", ws.LaunchError, "between 1 and 1024"),
        ("scaled_sine, 1.0, X, out=X, block=(8, 8)", ValueError, "give a grid"),
        ("np.sin, X, out=X", TypeError, "decorated with jit"),
    ],
)
def test_bad_calls(arguments, error, message):
    with pytest.raises(error, match=message):
        eval(f"ws.jax.call({arguments})")


@ws.jit
def shifted(x, STEP: ws.constexpr, out, TILE: ws.constexpr = 1):
    for k in ws.unroll(range(TILE)):
        i = ws.grid(1) * TILE + k
        if i < out.size:
            out[i] = x[i] + STEP + 100 * TILE


def test_constexpr_arguments():
    assert_close(jax.jit(lambda x: ws.jax.call(shifted, x, 2, out=x))(X), X + 102)
    assert_close(ws.jax.call(shifted, X, out=X, STEP=3, TILE=2), X + 203)
    with pytest.raises(TypeError, match="shifted has no constexpr parameter 'WIDTH'"):
        ws.jax.call(shifted, X, 2, out=X, WIDTH=2)
    with pytest.raises(TypeError, match="'STEP' is constexpr, so it must be a number"):
        jax.jit(lambda x, step: ws.jax.call(shifted, x, step, out=x))(X, 2)


def test_a_tuned_kernel_takes_its_stored_choice_or_the_first(monkeypatch):
    configs = [{"block": 32, "TILE": 2}, {"block": 64, "TILE": 4}]
    tuned = ws.autotune(shifted, configs, lambda c, x, *_: -(-x.size // (c["block"] * c["TILE"])))
    assert_close(jax.jit(lambda x: ws.jax.call(tuned, x, 1, out=x))(X), X + 201)
    monkeypatch.setattr(ws._core, "milliseconds_of_trial", lambda _, shape, *__: 1 / shape[1])
    tuned(ws.to_device(X), 1, ws.to_device(X))
    assert_close(jax.jit(lambda x: ws.jax.call(tuned, x, 1, out=x))(X), X + 401)
