"""`ws.random`, against results recorded from JAX and against the installed JAX."""

import contextlib

import jax
import jax.extend
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import warpsmith as ws
from support import COMPLEXES, FLOATS, HALVES, INTEGERS, define, recorded
from warpsmith import random

RECORDED = recorded("threefry")
KEY = np.uint32([0xDEADBEEF, 7])


def words(text, dtype=np.uint32):
    size = np.dtype(dtype).itemsize
    return np.array([int(word, 16) for word in text.split()], f"u{size}").view(dtype)


@contextlib.contextmanager
def both_set_to(x64, partitionable):
    with (
        ws.config.override(enable_x64=x64, threefry_partitionable=partitionable),
        jax.enable_x64(x64),
        jax.threefry_partitionable(partitionable),
    ):
        yield


def assert_agrees(name, result, expected, low=0.0, high=1.0):
    result, expected = np.asarray(result), np.asarray(expected)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    if name == "normal":
        # XLA's erfinv is an approximation, which is worst in the tails.
        eps = float(ml_dtypes.finfo(result.dtype).eps)
        np.testing.assert_allclose(result.astype(complex), expected.astype(complex), rtol=64 * eps)
    elif name == "uniform" and (low, high) != (0, 1):
        slack = float(ml_dtypes.finfo(result.dtype).eps) * max(high - low, abs(high), abs(low))
        np.testing.assert_allclose(result.astype(float), expected.astype(float), rtol=0, atol=slack)
    else:
        assert result.tobytes() == expected.tobytes()


def test_the_block_function(place):
    key, counter, out = (
        np.array([words(case[field]) for case in RECORDED["block"]])
        for field in ("key", "counter", "out")
    )
    np.testing.assert_array_equal(
        np.transpose(random.threefry2x32(*key.T, *counter.T, device=place)), out
    )

    first, second = random.threefry2x32(key[:, :1], key[:, 1:], counter[:, 0], counter[:, 1])
    np.testing.assert_array_equal(np.transpose([first.diagonal(), second.diagonal()]), out)
    assert random.threefry2x32(0, 0, 0, np.zeros((0, 3), np.uint32))[0].shape == (0, 3)


def test_the_block_function_in_kernels(jit):
    kernel = define(
        "def kernel(x):\n    x[0], x[1] = ws.random.threefry2x32(x[0], x[1], x[2], x[3])"
    )
    kernel = jit(kernel)
    for case in RECORDED["block"]:
        x = words(f"{case['key']} {case['counter']}")
        kernel[1, 1](x)
        np.testing.assert_array_equal(x[:2], words(case["out"]))


@pytest.mark.parametrize("case", RECORDED["seeds"], ids=lambda case: case["seed"])
def test_recorded_seeds(case):
    for x64, expected in ((False, case["x64_off"]), (True, case["x64_on"])):
        with ws.enable_x64(x64):
            if expected.startswith("!"):
                with pytest.raises(eval(expected[1:]), match="seed"):
                    random.key(eval(case["seed"]))
            else:
                np.testing.assert_array_equal(
                    random.key(eval(case["seed"])), words(expected), strict=True
                )


@pytest.mark.parametrize("mode", ["partitionable", "legacy"])
def test_recorded_samples(place, mode):
    for case in RECORDED[mode]:
        name, key, shape = case["op"], words(case["key"]), tuple(case.get("shape", ()))
        dtype, bounds = (
            np.dtype(case.get("dtype", "uint32")),
            [case[x] for x in ("minval", "maxval") if x in case],
        )
        arguments = {
            "split": [shape],
            "fold_in": [case.get("data")],
            "randint": [shape, *bounds, dtype],
            "bernoulli": [np.asarray(case.get("p", 0)).astype(dtype), shape, case.get("mode")],
        }.get(name, [shape, dtype, *bounds])
        with both_set_to(True, mode == "partitionable"):
            result = getattr(random, name)(
                key, *arguments, **({} if name == "fold_in" else {"device": place})
            )
        expected = words(case["out"], bool if name == "bernoulli" else dtype).reshape(result.shape)
        assert_agrees(name, result, expected, *bounds)
        if name == "normal":
            eps = float(ml_dtypes.finfo(dtype).eps) * (12 if dtype == "float64" else 4)
            np.testing.assert_allclose(
                np.asarray(result).astype(float), expected.astype(float), rtol=eps
            )


@st.composite
def calls(draw):
    shape = tuple(draw(st.lists(st.integers(0, 9), max_size=3)))
    name = draw(st.sampled_from(["split", "bits", "uniform", "normal", "bernoulli", "randint"]))
    floats = st.sampled_from(HALVES + FLOATS)
    if name == "split":
        return name, (shape,)
    if name == "bits":
        return name, (shape, draw(st.sampled_from(INTEGERS[4:])))
    if name == "bernoulli":
        p = np.array(draw(st.floats(0, 1))).astype(draw(floats))
        return name, (p, shape, draw(st.sampled_from(["low", "high"])))
    if name == "randint":
        bound = st.integers(-(2**31), 2**31 - 1) | st.integers(-300, 300)
        return name, (shape, draw(bound), draw(bound), draw(st.sampled_from(INTEGERS)))
    return name, (shape, draw(floats | st.sampled_from(COMPLEXES) if name == "normal" else floats))


@pytest.mark.filterwarnings("ignore:Explicitly requested dtype")
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.integers(-(2**63), 2**63 - 1), calls(), st.booleans(), st.booleans())
def test_agrees_with_the_installed_jax(seed, call, x64, partitionable):
    name, arguments = call
    with both_set_to(x64, partitionable), jax.default_device(jax.devices("cpu")[0]):
        expected = getattr(jax.random, name)(jax.random.key(seed), *arguments)
        expected = jax.random.key_data(expected) if name == "split" else expected
        assert_agrees(name, getattr(random, name)(random.key(seed), *arguments), expected)


def test_parameters_broadcast(place):
    low, p = np.float32([[0], [10]]), np.linspace(0, 1, 50, dtype=np.float32)
    for name, arguments in {
        "uniform": ((2, 50), "float32", low, 11),
        "bernoulli": (p,),
        "randint": ((2, 50), low.astype(np.int8), np.arange(50)),
    }.items():
        result = getattr(random, name)(KEY, *arguments, device=place)
        assert result.device is place
        assert_agrees(name, result, getattr(jax.random, name)(KEY, *arguments), 0, 11)


def test_a_thread_draws_its_own_element_of_jaxs_array(jit):
    @jit
    def kernel(out, key):
        i = ws.grid(1)
        out[0, i] = random.uniform_at(key, i)
        out[1, i] = random.bernoulli_at(random.split_at(key, 1), i, 0.3)
        out[2, i] = random.randint_at(key, i, -5, 1000)
        out[3, i] = random.bits_at(key, i, legacy_size=out.shape[1], dtype=np.uint8)

    with jax.default_device(jax.devices("cpu")[0]):
        key, out = jax.random.key(3), np.zeros((4, 77))
        kernel[7, 11](out, key)
    expected = [
        jax.random.uniform(key, 77),
        jax.random.bernoulli(jax.random.split(key)[1], 0.3, 77),
        jax.random.randint(key, 77, -5, 1000),
    ]
    with jax.threefry_partitionable(False):
        np.testing.assert_array_equal(out, [*expected, jax.random.bits(key, 77, np.uint8)])


def test_elements_beyond_2_to_the_32(device):
    @ws.jit
    def kernel(out, key, i, size):
        out[0], out[1] = random.bits_at(key, i), random.bits_at(key, i, legacy_size=size)

    out, longest = np.zeros(2, np.uint32), 2**32 - 1
    kernel[1, 1](out, KEY, np.int64(longest + 3), np.int64(longest + 9))
    with jax.threefry_partitionable(False):
        assert out[1] == jax.random.bits(jax.random.split(KEY)[1], 9)[3]
    assert out[0] == np.bitwise_xor(*jax.extend.random.threefry_2x32(KEY, np.uint32([1, 2])))


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_samplers_compile_for_gpus(assemble, target):
    @ws.jit
    def kernel(out, key):
        out[0] = random.normal_at(key, ws.grid(1)) + random.randint_at(key, 0, 0, 9)

    assert "f64" not in assemble(kernel, (np.zeros(1, np.float32), KEY), target)


def test_jax_keys_are_accepted():
    for key in (jax.random.key(5), jax.random.PRNGKey(5), ws.to_device(random.key(5))):
        assert_agrees("bits", random.bits(key, 9), jax.random.bits(jax.random.key(5), 9))
    assert_agrees(
        "fold_in",
        random.fold_in(jax.random.key(5), 9),
        jax.random.fold_in(jax.random.PRNGKey(5), 9),
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("random.bits(5)", TypeError, r"a key is two uint32, .* not int64 of shape \(\)"),
        ("random.bits(np.zeros(3, 'u4'))", TypeError, r"shape \(3,\)"),
        ("random.bits(np.zeros(2))", TypeError, "not float64"),
        ("random.bits(np.ma.array(KEY))", TypeError, "a key is two uint32"),
        ("random.bits(random.split(KEY))", ValueError, "one key, not an array"),
        ("random.bits(jax.random.key(0, impl='rbg'))", TypeError, "must be Threefry's"),
        ("random.key([1, 2])", TypeError, "one integer"),
        ("random.fold_in(KEY, [1])", TypeError, "one integer"),
        ("random.fold_in(KEY, 2**32)", OverflowError, "uint32"),
        ("random.bits(KEY, -1)", ValueError, "negative extent"),
        ("random.bits(KEY, 2.0)", TypeError, "integer"),
        ("random.bits(KEY, 2, float)", ValueError, "dtype must be one of uint8"),
        ("random.uniform(KEY, 2, int)", ValueError, "dtype must be one of float16"),
        ("random.uniform(KEY, 2, minval=[[0], [0]])", ValueError, "does not broadcast"),
        ("random.bernoulli(KEY, 1)", TypeError, "must be a float"),
        ("random.bernoulli(KEY, mode='mid')", ValueError, "mode must be"),
        ("random.randint(KEY, 2, 0, 1.5)", TypeError, "must be integers"),
        ("random.randint(KEY, 2, 0, 2**70)", OverflowError, "at most 64 bits"),
        ("random.threefry2x32(0, 0, 0, 0.5)", TypeError, "made of integers"),
    ],
)
def test_bad_requests(call, error, message):
    with pytest.raises(error, match=message):
        eval(call)
