"""The order of work on streams, and graphs. The mock driver runs work as late as it may."""

import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import warpsmith as ws
from support import CudaInterface, DlpackProducer, add_one, define

# More than is kept for reuse, so that dropping it would call the driver.
LARGE = 300 << 20


@ws.jit
def copy(to, source):
    to[ws.grid(1)] = source[ws.grid(1)]


@pytest.fixture
def side(mock):
    return mock.foreign_stream()


@pytest.fixture
def tensor(side, monkeypatch):
    """An array of ones, of a stand-in for CuPy whose current stream is `side`."""

    class Array(DlpackProducer):
        def __dlpack__(self, stream=None, **options):
            return self.array.__dlpack__(stream=-1, **options)

    current = SimpleNamespace(ptr=side.handle)
    cuda = SimpleNamespace(get_current_stream=lambda index: current)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=Array, cuda=cuda))
    return Array(settled(np.ones(3)))


def settled(values):
    array = ws.to_device(values)
    ws.synchronize()
    return array


def test_a_launch_only_queues_and_leaves_no_context(mock):
    x, stream = ws.to_device(np.zeros(3)), ws.stream()
    with mock.no_host_wait():
        add_one[1, 3, stream](x)
        add_one[1, 3](x)
        assert not stream.query()
    assert mock.driver.mock_contexts_pushed() == 0
    assert x.copy_to_host().tolist() == [2, 2, 2]


@pytest.mark.parametrize("protocol", [DlpackProducer, CudaInterface])
def test_the_protocols_order_streams_without_waiting(mock, gpu, side, protocol):
    if protocol is CudaInterface and gpu.kind != "cuda":
        pytest.skip("only CUDA has this")
    consumer, out = mock.foreign_stream(), ws.pinned_array(3)
    with mock.no_host_wait():
        x = ws.to_device(np.zeros(3), side)
        add_one[1, 3, side](x)
        add_one[1, 3, consumer](protocol(x))
        x.copy_to_host(out, consumer)
    consumer.synchronize()
    assert out.tolist() == [2, 2, 2]


def test_an_interface_lends_the_launch_its_stream(nvidia, side):
    x = ws.to_device(np.zeros(3), side)
    add_one[1, 3](CudaInterface(x))
    assert x.copy_to_host(stream=side).tolist() == [1, 1, 1]


def test_a_launch_on_a_librarys_stream_follows_the_default_one(mock, side, tensor):
    scratch = settled(np.full(3, 6.0))
    with mock.no_host_wait():
        add_one[1, 3](scratch)
        copy[1, 3](tensor, scratch)
    assert tensor.array.copy_to_host(stream=side).tolist() == [7, 7, 7]


@pytest.mark.parametrize("names_streams", [False, True])
def test_later_launches_follow_one_on_a_librarys_stream(mock, tensor, names_streams):
    scratch, outputs = settled(np.zeros(3)), [settled(np.zeros(3)) for _ in range(2)]
    streams = [ws.stream() if names_streams else 0 for _ in outputs]
    with mock.no_host_wait():
        copy[1, 3](scratch, tensor)
        for out, stream in zip(outputs, streams, strict=True):
            copy[1, 3, stream](out, scratch)
    assert outputs[1].copy_to_host(stream=streams[1]).tolist() == [1, 1, 1]


def test_a_launch_with_no_stream_follows_one_that_had_one(side):
    x = settled(np.zeros(3))
    add_one[1, 3, side](x)
    out = settled(np.zeros(3))
    add_one[1, 3, side](x)
    copy[1, 3](out, x)
    assert out.copy_to_host().tolist() == [2, 2, 2]


def test_a_dropped_array_lasts_until_its_launch_ends(side):
    x = ws.to_device(np.zeros(3))
    add_one[1, 3, side](x)
    reference = weakref.ref(x)
    del x
    ws.default_stream().synchronize()
    assert reference() is not None
    side.synchronize()
    assert reference() is None


def test_dropped_memory_is_used_again_without_waiting(mock, side):
    out = settled(np.zeros((2, 3)))
    with mock.no_host_wait():
        for row, stream in enumerate([side, mock.foreign_stream()]):
            for _ in range(3):
                scratch = ws.to_device(np.full(3, row + 1.0), stream)
                copy[1, 3, stream](out[row], scratch)
                del scratch
    ws.synchronize()
    assert out.copy_to_host().tolist() == [[1, 1, 1], [2, 2, 2]]


def test_memory_held_for_launches_is_reclaimed_when_it_runs_out(gpu, side):
    size = gpu.get_memory_info().free * 2 // 3
    for _ in range(4):
        x = ws.device_array(size, np.uint8)
        add_one[1, 3, side](x)
        del x
    ws.synchronize()
    assert gpu.get_memory_info().free > size


def test_memory_kept_for_reuse_is_limited_and_given_up_when_needed(mock, gpu):
    for megabytes in range(30, 60):
        ws.device_array(megabytes << 20, np.uint8)
    free, total = gpu.get_memory_info()
    assert 30 << 20 <= total - free <= 257 << 20
    assert ws.device_array(total - (20 << 20), np.uint8).size > free


def test_launches_can_be_captured_and_replayed(mock, side):
    x, other = ws.to_device(np.zeros(3)), ws.to_device(np.zeros(3))
    add_one[1, 3, mock.foreign_stream()](other)
    with mock.capturing(side):
        ws.jit(add_one.py_func)[1, 3, side](x)
        add_one[1, 3, side](x)
    mock.replay(side, 3)
    assert x.copy_to_host().tolist() == [6, 6, 6]


def test_work_with_no_stream_joins_a_librarys_capture(mock, side, tensor):
    counter, scratch, other = (settled(np.zeros(3)) for _ in range(3))
    with mock.capturing(side):
        add_one[1, 3](counter)
        copy[1, 3](scratch, tensor)
        add_one[1, 3](scratch)
        other[:] = scratch
        copy[1, 3](tensor, other)
    mock.replay(side, 3)
    assert counter.copy_to_host().tolist() == [3, 3, 3]
    assert tensor.array.copy_to_host().tolist() == [4, 4, 4]


@pytest.mark.parametrize("takes_turns", [False, True])
def test_work_with_no_stream_joins_this_threads_capture(mock, side, takes_turns):
    stream = ws.stream() if takes_turns else side
    x, y = settled(np.zeros(3)), settled(np.zeros(3))
    add_one[1, 3](y)
    with mock.capturing(stream):
        add_one[1, 3, stream](x)
        add_one[1, 3](y)
    mock.replay(stream, 2)
    assert (x[0], y[0]) == (2, 3)


def test_nothing_is_freed_during_a_capture(mock, gpu, side):
    x = settled(np.zeros(3))
    unrelated = [ws.device_array(LARGE, np.uint8, stream=s) for s in (0, side)]
    unrelated.append(ws.pinned_array(3))
    free = gpu.get_memory_info().free
    with mock.capturing(side):
        scratch = ws.device_array(3, stream=side)
        copy[1, 3, side](scratch, x)
        unrelated.clear()
        add_one[1, 3, side](scratch)
        copy[1, 3, side](x, scratch)
        del scratch
    bystander = ws.to_device(np.full(3, 9.0), side)
    mock.replay(side, 2)
    assert (x[0], bystander[0]) == (2, 9)
    assert gpu.get_memory_info().free > free + LARGE


def test_a_grid_sync_can_be_captured(mock, side):
    source = "def kernel(a):\n    old = a[2 - ws.grid(1)]\n    ws.cg.this_grid().sync()\n"
    kernel, x = ws.jit(define(source + "    a[ws.grid(1)] = old + 1")), settled(np.arange(3))
    with mock.capturing(side):
        kernel[3, 1, side](x)
    bystander = ws.to_device(np.int32([9]), side)
    mock.replay(side, 3)
    assert (x.copy_to_host().tolist(), bystander[0]) == ([5, 4, 3], 9)


def test_what_cannot_be_captured_says_so(mock, side):
    talker, x = ws.jit(define("def kernel():\n    print(1)")), settled(np.zeros(3))
    with mock.capturing(side):
        with pytest.raises(ws.LaunchError, match=r"prints, .* cannot be captured"):
            talker[1, 1, side]()
        with pytest.raises(ws.LaunchError, match="copies host arrays cannot be captured"):
            ws.cuda.jit(add_one.py_func)[1, 1, side](np.zeros(1))
        add_one[1, 3, side](x)
        with pytest.raises(ws.LaunchError, match="waits for the host cannot be captured"):
            x.copy_to_host()
