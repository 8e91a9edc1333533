"""The checker beyond one launch: streams, copies, JAX, and its two other warnings."""

import sys
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import warpsmith as ws


@pytest.fixture(autouse=True)
def checker():
    with warnings.catch_warnings(), ws.checking() as checker:
        warnings.simplefilter("error", ws.CheckWarning)
        yield checker


@ws.jit
def fill(a, first, step):
    a[first + step * ws.grid(1)] = 1


@ws.jit
def copy(a, out):
    out[ws.grid(1)] = a[ws.grid(1)]


@ws.jit
def count(a):
    ws.atomic.add(a, 0, 1)


def line_of(kernel):
    return kernel.py_func.__code__.co_firstlineno + 2


def zeros():
    return ws.to_device(np.zeros(64))


def recorded(stream):
    (event := ws.event()).record(stream)
    return event


def by_a_third(first, second):
    recorded(first).wait(third := ws.stream())
    recorded(third).wait(second)


@pytest.mark.parametrize(
    "order",
    [
        lambda first, second: recorded(first).wait(second),
        by_a_third,
        lambda first, second: first.synchronize(),
        lambda first, second: first.query(),
        lambda first, second: recorded(first).synchronize(),
        lambda first, second: ws.synchronize(),
        lambda first, second: count[1, 1](np.zeros(1)),
        lambda first, second: count[1, 1, first](np.zeros(1)),
    ],
)
def test_what_orders_streams(order):
    a, out, first, second = zeros(), zeros(), ws.stream(), ws.stream()
    fill[1, 64, first](a, 0, 1)
    order(first, second)
    copy[1, 64, second](a, out)
    assert (out.copy_to_host() == 1).all()


@pytest.mark.parametrize(
    "disorder",
    [
        lambda first, second, early: None,
        lambda first, second, early: early.wait(second),
        lambda first, second, early: early.synchronize(),
        lambda first, second, early: second.synchronize(),
        lambda first, second, early: recorded(second).wait(first),
    ],
)
def test_what_does_not(disorder):
    a, out, first, second = zeros(), zeros(), ws.stream(), ws.stream()
    fill[1, 1, first](a, 0, 1)
    early = recorded(first)
    fill[1, 4, first](a, 5, 1)
    disorder(first, second, early)
    with pytest.raises(ws.CheckError, match="two streams access byte 40 of") as caught:
        copy[1, 8, second](a[1:], out)
    (finding,) = caught.value.findings
    assert [(x.action, x.line, x.stream) for x in finding.parties] == [
        ("write", line_of(fill), first.handle),
        ("read", line_of(copy), second.handle),
    ]


def test_streams_may_share_an_array_if_they_share_no_element_or_only_read_or_add(checker):
    a, source, total, outs = zeros(), zeros(), zeros(), [zeros(), zeros()]
    for part, stream in enumerate([ws.stream(), ws.stream()]):
        fill[1, 32, stream](a, part, 2)
        copy[1, 64, stream](source, outs[part])
        count[1, 64, stream](total)
    assert not checker.findings
    assert total[0] == 128


def test_memory_that_is_allocated_again_starts_afresh(checker):
    for stream in [ws.stream() for _ in range(8)]:
        fill[1, 64, stream](ws.device_array(64), 0, 1)
    assert not checker.findings


def test_copies_race_too():
    first, second, out = ws.stream(), ws.stream(), zeros()
    a, line = ws.to_device(np.ones(64), first), sys._getframe().f_lineno
    with pytest.raises(ws.CheckError, match=f"writes it in a copy:\n.*, line {line}, in test_"):
        copy[1, 64, second](a, out)
    with pytest.raises(ws.CheckError, match="reads it in a copy"):
        out.copy_to_host(stream=first)


def test_copying_out_what_nothing_wrote_warns(checker):
    out = ws.device_array((10, 10))
    fill[3, 32](out.ravel(), 0, 1)
    out[:9].copy_to_host()
    with pytest.warns(
        ws.UnwrittenWarning, match=r"4 of the 100 elements, starting at \[6, 9\]"
    ) as caught:
        out.T.copy_to_host()
    assert caught[0].filename == __file__
    assert not checker.findings


def test_padding_counts_as_written():
    @ws.jit
    def kernel(records):
        records[0].small, records[0].large = 1, 2

    records = ws.device_array(1, np.dtype([("small", "i1"), ("large", "i8")], align=True))
    kernel[1, 1](records)
    assert records.copy_to_host().tolist() == [(1, 2)]


def test_a_computed_negative_index_warns_on_request():
    @ws.jit
    def kernel(x, out):
        last = x[-1]
        out[ws.grid(1)] = x[ws.grid(1) - 1] + last

    kernel[1, 4](np.ones(4), np.ones(4))
    pattern = rf"index -1 .*\n  Thread \(0, 0, 0\) .* indexes x:\n.*line {line_of(kernel) + 1},"
    with (
        ws.checking(negative_indices=True) as checker,
        pytest.warns(ws.NegativeIndexWarning, match=pattern) as caught,
    ):
        kernel[1, 4](np.ones(4), np.ones(4))
    assert len(caught) == 1
    assert not checker.findings


def on_the_cpu(size):
    return jax.device_put(jnp.arange(float(size)), jax.devices("cpu")[0])


@ws.jit
def racy(x, out):
    out[0] = x[ws.grid(1)]


@pytest.mark.parametrize("transform", [lambda f: f, lambda f: lambda x: jax.vmap(f)(x[None])])
def test_kernels_that_jax_calls(checker, transform):
    call = transform(lambda x: ws.jax.call(racy, x, out=x[:1], grid=1, block=32))
    with pytest.raises(jax.errors.JaxRuntimeError, match=f"(?s)race: .*line {line_of(racy)}"):
        jax.jit(call)(on_the_cpu(32)).block_until_ready()
    assert [x.kind for x in checker.findings] == ["race"]
    x = on_the_cpu(64)
    assert (jax.grad(lambda x: ws.jax.call(copy, x, out=x, block=64).sum())(x) == 1).all()
    with pytest.warns(ws.UnwrittenWarning, match="copy leaves .* flat index 32"):
        ws.jax.call(copy, x, out=x, grid=1, block=32).block_until_ready()
