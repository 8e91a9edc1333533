"""Device arrays, the other kinds of memory, and where a launch runs."""

import gc
import pickle

import numpy as np
import pytest

import warpsmith as ws
from support import COMPLEXES, FLOATS, HALVES, INTEGERS, add_one, define
from warpsmith import cuda

HOST = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
RECORD = np.dtype([("id", "u1"), ("weight", "f4"), ("name", "S3")])
KEYS = ["1", "-1, 2", ":, 1", "::-1, 1:, -2", "..., ::2", "None, 0", "2:1", "np.int8(1), :, 3:4"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (3, 4)])
def test_round_trip(place, shape, order):
    host = np.asarray(np.random.default_rng(0).random(shape), order=order)
    x = ws.to_device(host)
    assert (x.device, x.shape, x.dtype, x.nbytes) == (place, shape, host.dtype, host.nbytes)
    assert x.is_f_contiguous() == host.flags.f_contiguous
    back = x.copy_to_host()
    assert back.flags.f_contiguous == host.flags.f_contiguous
    np.testing.assert_array_equal(back, host)
    assert ws.to_device(x) is x


@pytest.mark.parametrize(
    "dtype", ["bfloat16", "complex128", "datetime64[s]", ">i2", RECORD], ids=str
)
def test_any_dtype_can_be_copied_with_strides(place, dtype):
    host = np.arange(24).astype(dtype)
    x = ws.to_device(host)
    x[::3] = x[1:9]
    host[::3] = host[1:9].copy()
    assert x[::-1].copy_to_host().tobytes() == host[::-1].tobytes()
    assert x[2] == host[2]


@pytest.mark.parametrize("key", KEYS)
def test_views_read_write_and_launch(place, key):
    x, host = ws.to_device(HOST), HOST.copy()
    view, expected = eval(f"x[{key}]"), eval(f"host[{key}]")
    np.testing.assert_array_equal(view.copy_to_host(), expected, strict=True)
    view.copy_to_device(-expected)
    expected *= -1
    bump = ws.jit(
        define(f"def kernel(a):\n    if a.size:\n        a[{'-1, ' * view.ndim}] += 1000")
    )
    bump[1, 1](view)
    expected.flat[max(expected.size - 1, 0) :] += 1000
    np.testing.assert_array_equal(np.asarray(x), host)


def test_assignment_broadcasts_casts_and_may_overlap(place):
    x, host = ws.to_device(HOST), HOST.copy()
    for array, row in ((x, ws.to_device(np.arange(6.0))), (host, np.arange(6.0))):
        array[0] = 7.9
        array[1] = row
        array[2, :, 0] = [1, 2, 3, 4, 5]
        array[3] = array[2, 1]
        array[1:] = array[:-1]
        array[3, 4, 5] = -1
    np.testing.assert_array_equal(x.copy_to_host(), host)


def test_copies_between_any_layouts(place):
    x = ws.device_array(HOST.shape, HOST.dtype, order="F")
    x.copy_to_device(np.repeat(HOST, 2, axis=1)[:, ::2])
    y = ws.device_array(HOST.shape, HOST.dtype, strides=(256, 32, 4))
    y.copy_to_device(x)
    for out in (np.zeros_like(HOST), np.zeros((4, 5, 12), np.int32)[..., ::-2]):
        for source in (x, y):
            out[...] = 0
            assert source.copy_to_host(out) is out
            np.testing.assert_array_equal(out, HOST)


def test_other_views(place):
    x = ws.to_device(HOST)
    for expression in [
        "x.reshape(10, -1)",
        "x.T.reshape((30, 4), order='F')",
        "x.ravel()",
        "x.view(np.uint8)",
        "x.transpose((1, 0, 2))",
        "x[:1].squeeze()",
    ]:
        expected = eval(expression, {"x": HOST, "np": np})
        np.testing.assert_array_equal(eval(expression).copy_to_host(), expected, strict=True)
    assert [len(part) for part in x.split(3)] == [3, 1]
    assert list(x[0, 0]) == list(range(6))
    assert ws.to_device(np.array([(1, 2.5, b"a")], RECORD))["weight"][0] == 2.5


def test_a_view_keeps_the_memory(place):
    view = ws.to_device(HOST)[2]
    gc.collect()
    ws.to_device(np.zeros_like(HOST))
    np.testing.assert_array_equal(view.copy_to_host(), HOST[2])


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[4]", IndexError, "index 4 is out of bounds"),
        ("x[[0, 1]]", IndexError, "takes integers, slices"),
        ("x[x]", IndexError, "takes integers, slices"),
        ("x[True]", IndexError, "takes integers, slices"),
        ("x[0] = [1, 2]", ValueError, "broadcast"),
        ("x.reshape(7)", ValueError, "cannot reshape"),
        ("x[:, ::2].ravel()", ValueError, "contiguous in order 'C'"),
        ("x.view(object)", TypeError, "references|object"),
        ("x.copy_to_host(np.zeros(3))", ValueError, r"shape \(4, 5, 6\) and a float64 array"),
        ("x.copy_to_host(np.broadcast_to(np.int32(0), x.shape))", TypeError, "writable"),
        ("x.copy_to_device(HOST + 0.5)", ValueError, "int32 array .* float64 array"),
        ("pickle.dumps(x)", TypeError, "or copy_to_host"),
        ("ws.to_device(np.ma.zeros(2))", ValueError, "no mask"),
        ("ws.to_device([None])", TypeError, "cannot hold Python objects"),
        ("ws.device_array(-1)", ValueError, "negative"),
        ("ws.device_array(2, order='K')", ValueError, "order must be"),
        ("ws.device_array((2, 2), strides=(8,))", ValueError, "strides must be 2 numbers"),
        ("ws.device_array(2**55)", MemoryError, "allocating 288230376151711744 bytes on"),
        ("ws.pinned_array(2**55)", MemoryError, "allocating"),
    ],
)
def test_bad_requests_leave_the_array_and_the_device_usable(place, statement, error, message):
    x = ws.to_device(HOST)
    with pytest.raises(error, match=message):
        exec(statement, {"x": x, "ws": ws, "np": np, "pickle": pickle, "HOST": HOST})
    np.testing.assert_array_equal(ws.to_device(x.copy_to_host()).copy_to_host(), HOST)


@pytest.mark.parametrize("kind", ["pinned", "mapped", "managed"])
def test_host_memory_for_a_device(place, kind):
    host = getattr(ws, f"{kind}_array")((2, 3), np.float32, order="F")
    assert isinstance(host, np.ndarray)
    assert host.flags.f_contiguous
    host[...] = 1
    cuda.jit(add_one.py_func)[1, 3](host[1])
    add_one[1, 3](host[1])
    ws.synchronize()
    assert host.tolist() == [[1] * 3, [3] * 3]


def test_mapped_memory_works_beside_device_arrays(place):
    host = ws.mapped_array_like(HOST)
    ws.jit(define("def kernel(a, b):\n    a[:] = b"))[1, 1](host, ws.to_device(HOST))
    ws.synchronize()
    np.testing.assert_array_equal(host, HOST)


def test_pinning_and_mapping_for_a_block(place):
    host, stream = np.zeros(4096), ws.stream()
    for _ in range(2):
        with ws.pinned(host):
            x = ws.to_device(host, stream)
            add_one[1, 4, stream](x)
            x.copy_to_host(host, stream)
        with ws.mapped(host) as view:
            add_one[1, 2](view)
    assert host[:5].tolist() == [4, 4, 2, 2, 0]
    with pytest.raises(ValueError, match="mapped only within its `with` block"):
        add_one[1, 2](view)


def test_frees_can_be_deferred(place):
    with ws.defer_cleanup():
        addresses = {ws.pinned_array(1000).ctypes.data for _ in range(20)}
    assert len(addresses) == 20


def test_cuda_jit_copies_host_arrays_in_and_out(place):
    @cuda.jit
    def kernel(whole, part, given, on_device):
        part[0] = given[1] + on_device[0]
        whole[0] = whole[-1]

    whole, given = np.arange(9, dtype=np.int16), np.broadcast_to(40, 2**40)
    kernel[1, 1](whole[1:], whole[:1:-2], given, ws.to_device([2]))
    assert whole.tolist() == [0, 42, 2, 3, 4, 5, 6, 7, 42]


def test_ws_jit_runs_where_its_arrays_live(gpu):
    host, x = np.zeros(2), ws.to_device(np.zeros(2), device="cpu")
    add_one[1, 2](host)
    add_one[1, 2](x)
    assert host.tolist() == x.copy_to_host().tolist() == [1, 1]
    pair = ws.jit(define("def kernel(a, b):\n    a[0] = b[0]"))
    with pytest.raises(ValueError, match=f"'b' is on {gpu} and 'a' is on the host"):
        pair[1, 1](host, ws.to_device(x))
    with pytest.raises(ValueError, match=f"'a' is on cpu and 'b' is on {gpu}"):
        pair[1, 1](x, ws.to_device(x))


def test_every_kind_of_argument_arrives(place):
    numbers = tuple(np.array(-101).astype(dtype)[()] for dtype in INTEGERS + HALVES + FLOATS)
    numbers += (True, *(np.dtype(dtype).type(1.5 - 2j) for dtype in COMPLEXES), -7, 0.1, 3j)
    stores = "; ".join(f"out[{at}] = numbers[{at}]" for at in range(len(numbers)))
    kernel = define(f"def kernel(nothing, numbers, out):\n    {stores}")
    out = ws.device_array(2 * len(numbers), complex)[::-2]
    ws.jit(kernel)[1, 1](None, numbers, out)
    assert out.copy_to_host().tolist() == [complex(number) for number in numbers]


def test_more_than_48_kib_of_dynamic_shared_memory(place):
    @ws.jit
    def kernel(out):
        memory = ws.shared.array(0, np.int32)
        memory[-1] = memory.size
        out[0] = memory[-1]

    out = ws.device_array(1, int)
    kernel[1, 1, 0, 60_000](out)
    assert out[0] == 15_000
