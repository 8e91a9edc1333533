"""Sharing arrays with other libraries."""

import gc
import weakref

import numpy as np
import pytest

import warpsmith as ws
from support import (
    COMPLEXES,
    FLOATS,
    HALVES,
    CudaInterface,
    DlpackProducer,
    add_one,
    define,
    is_mock,
)

DTYPES = ["bool", "uint8", "int32", "int64", *HALVES, *FLOATS, *COMPLEXES, "float8_e4m3fn"]


@pytest.fixture
def real_cuda(nvidia, gpu):
    if is_mock(gpu):
        pytest.skip("this library needs a real driver")


@pytest.mark.parametrize("dtype", DTYPES)
def test_tensors_are_used_in_place(torch, dtype):
    tensor = torch.zeros(4, 6, dtype=getattr(torch, dtype))
    add_one[1, 8](tensor[1, 1::2])
    ws.cuda.jit(add_one.py_func)[1, 8](tensor.T[0])
    expected = np.zeros((4, 6))
    expected[1, 1::2] = expected[:, 0] = 1
    assert tensor.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", DTYPES)
def test_device_arrays_and_tensors_share_memory_both_ways(torch, place, dtype):
    x = ws.to_device(np.zeros((4, 6), dtype))
    tensor = torch.from_dlpack(x[1:, ::2])
    assert (tensor.dtype, tensor.shape) == (getattr(torch, dtype), (3, 3))
    tensor[0, 1] = 1
    again = ws.from_dlpack(tensor)
    assert (again.device, again.dtype) == (place, x.dtype)
    add_one[1, 1](again[2])
    del again, tensor
    assert np.argwhere(x.copy_to_host()).tolist() == [[1, 2], [3, 0]]


def test_each_side_keeps_the_others_memory(torch):
    tensor = torch.from_dlpack(ws.to_device(np.arange(1000)))
    x = ws.from_dlpack(torch.arange(1000))
    gc.collect()
    overwriters = [ws.to_device(np.zeros(1000, int)), torch.zeros(1000, dtype=torch.int64)]
    assert tensor.tolist() == x.copy_to_host().tolist() == list(range(len(overwriters[0])))


def test_parameters_and_odd_tensors(torch):
    weights = torch.nn.Parameter(torch.zeros(3))
    add_one[1, 3](weights)
    assert weights.tolist() == [1, 1, 1]
    add_one[1, 3](torch.zeros(0))
    assert ws.to_device(weights).copy_to_host().tolist() == [1, 1, 1]
    for tensor, message in [
        (torch.ones(2, dtype=torch.complex64).conj(), "resolve_conj"),
        (torch.ones(4).view(torch.complex32), "its dtype is torch.complex32; kernels take"),
        (torch.ones(2).to_sparse(), ""),
        (torch.ones(2, device="meta"), ""),
    ]:
        with pytest.raises(TypeError, match=f"the argument 'x' cannot be used: .*{message}"):
            add_one[1, 1](tensor)


def test_any_dlpack_producer(place):
    x = ws.to_device(np.zeros((2, 3)))
    add_one[1, 3](DlpackProducer(x[1]))
    add_one[1, 3](DlpackProducer(x[:, 0], is_old=True))
    assert ws.to_device(DlpackProducer(x), device="cpu").copy_to_host().tolist() == [
        [1, 0, 0],
        [2, 1, 1],
    ]


@pytest.mark.skipif(np.__version__ < "2.1", reason="NumPy has DLPack 1.0 from 2.1 on")
def test_numpy_and_read_only_arrays(place):
    x = ws.to_device(np.arange(3))
    assert np.from_dlpack(x[::-1], device="cpu").tolist() == [2, 1, 0]
    frozen = ws.from_dlpack(np.broadcast_to(1, 3))
    assert not np.from_dlpack(frozen).flags.writeable
    with pytest.raises(ws.CompileError, match="read-only"):
        add_one[1, 1](DlpackProducer(frozen))
    with pytest.raises(ValueError, match="read-only"):
        frozen[0] = 2


def test_an_unused_capsule_lets_go():
    host = np.zeros(3)
    reference, capsule = weakref.ref(host), ws.from_dlpack(host).__dlpack__()
    del host
    assert reference() is not None
    del capsule
    assert reference() is None


def test_arrays_on_the_cpu_have_no_cuda_interface():
    x = ws.to_device([1])
    assert not hasattr(x, "__cuda_array_interface__")
    assert ws.is_cuda_array(x)
    assert ws.as_cuda_array(x) is x
    assert not ws.is_cuda_array(np.zeros(1))
    with pytest.raises(TypeError, match="ndarray has no __cuda_array_interface__"):
        ws.as_cuda_array(np.zeros(1))


def test_the_cuda_array_interface(nvidia):
    stream = ws.stream()
    x = ws.to_device(np.zeros((2, 3), np.int16))
    assert x.__cuda_array_interface__ | {"data": 0, "descr": 0} == {
        "shape": (2, 3),
        "typestr": "<i2",
        "strides": None,
        "version": 3,
        "stream": 1,
        "data": 0,
        "descr": 0,
    }
    add_one[1, 2, stream](x[:, 1])
    assert x.__cuda_array_interface__["stream"] == stream.handle
    assert x[:0].__cuda_array_interface__["data"] == (0, False)
    add_one[1, 3](CudaInterface(x[1, ::-1]))
    add_one[1, 3](CudaInterface(x[0, :0]))
    assert ws.as_cuda_array(CudaInterface(x.T)).copy_to_host().T.tolist() == [[0, 1, 0], [1, 2, 1]]

    for change, message in [({"stream": 0}, "cannot be 0"), ({"mask": x}, "no mask")]:
        with pytest.raises(ValueError, match=message):
            ws.from_cuda_array_interface(x.__cuda_array_interface__ | change)
    with pytest.raises(ValueError, match="has no 'data'"):
        ws.from_cuda_array_interface({"shape": (), "typestr": "<f4"})


def test_a_tensor_launches_on_pytorchs_stream_and_in_its_graphs(real_cuda):
    import torch

    tensor, side = torch.zeros(64, device="cuda"), torch.cuda.Stream()
    # Compiling and loading come first: either could outlast the sleep, or wait for it.
    add_one[1, 64](tensor.fill_(0))
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(2 * 10**9)
        tensor.fill_(1)
        add_one[1, 64](tensor)
        assert not side.query()
    add_one[1, 64, side](tensor)
    side.synchronize()

    graph, counter = torch.cuda.CUDAGraph(), ws.to_device(np.zeros(1))
    with torch.cuda.graph(graph):
        add_one[1, 1](counter)
        add_one[2, 32](tensor)
    for _ in range(3):
        graph.replay()
    assert (tensor.tolist(), counter[0]) == ([6] * 64, 3)


def test_cupy(real_cuda):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(8)
        add_one[1, 8](x[::2])
        add_one[1, 8, stream](x)
        assert x.tolist() == [2, 1] * 4
    ours = ws.to_device(np.arange(3))
    assert cupy.asarray(ours).tolist() == cupy.from_dlpack(ours).tolist() == [0, 1, 2]


def test_jax_arrays_are_read_only(real_cuda):
    jnp = pytest.importorskip("jax.numpy")
    given, out = jnp.arange(3, dtype="bfloat16"), ws.device_array(3)
    ws.jit(define("def kernel(a, b):\n    a[:] = b"))[1, 1](out, given)
    assert out.copy_to_host().tolist() == [0, 1, 2]
    with pytest.raises(ws.CompileError, match="read-only"):
        add_one[1, 1](given)
