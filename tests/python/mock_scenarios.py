"""What only a mock driver lets us see or cause. test_mock_drivers.py runs these."""

import contextlib
import ctypes
import functools
import gc
import os
import weakref

import numpy as np
import pytest

import warpsmith as ws
from mock_driver import driver
from support import GPU, CudaInterface, DlpackProducer, add_one, define


@contextlib.contextmanager
def no_host_wait():
    before = driver.mock_host_waits()
    yield
    assert driver.mock_host_waits() == before


def foreign_stream():
    """It does not take turns with the default stream."""
    return ws.external_stream(driver.mock_foreign_stream())


@contextlib.contextmanager
def capturing(stream):
    driver.mock_capture(ctypes.c_void_p(stream.handle), True)
    try:
        yield
    finally:
        driver.mock_capture(ctypes.c_void_p(stream.handle), False)


def test_a_launch_only_queues_and_leaves_no_context(gpu):
    x, stream = ws.to_device(np.zeros(3)), ws.stream()
    with no_host_wait():
        add_one[1, 3, stream](x)
        add_one[1, 3](x)
        assert not stream.query()
    assert driver.mock_contexts_pushed() == 0
    assert x.copy_to_host().tolist() == [2, 2, 2]


@pytest.mark.parametrize("protocol", [DlpackProducer, CudaInterface])
def test_the_protocols_order_streams_without_waiting(gpu, protocol):
    if protocol is CudaInterface and gpu.kind != "cuda":
        pytest.skip("only CUDA has this")
    producer, consumer = foreign_stream(), foreign_stream()
    out = ws.pinned_array(3)
    with no_host_wait():
        x = ws.to_device(np.zeros(3), producer)
        add_one[1, 3, producer](x)
        add_one[1, 3, consumer](protocol(x))
        x.copy_to_host(out, consumer)
    consumer.synchronize()
    assert out.tolist() == [2, 2, 2]


def test_an_interface_lends_the_launch_its_stream(nvidia):
    producer = foreign_stream()
    x = ws.to_device(np.zeros(3), producer)
    add_one[1, 3](CudaInterface(x))
    assert x.copy_to_host(stream=producer).tolist() == [1, 1, 1]


def test_a_dropped_array_lasts_until_its_launch_ends(gpu):
    stream = foreign_stream()
    x = ws.to_device(np.zeros(3))
    add_one[1, 3, stream](x)
    reference = weakref.ref(x)
    del x
    ws.default_stream().synchronize()
    assert reference() is not None
    stream.synchronize()
    assert reference() is None


def test_memory_held_for_launches_is_reclaimed_when_it_runs_out(gpu):
    stream = foreign_stream()
    for _ in range(4):
        x = ws.device_array(600 << 20, np.uint8)
        add_one[1, 3, stream](x)
        del x
    ws.synchronize()
    ws.synchronize()
    assert gpu.get_memory_info().free > 1000 << 20


def test_launches_can_be_captured_and_replayed(gpu):
    stream, busy = foreign_stream(), foreign_stream()
    x, other = ws.to_device(np.zeros(3)), ws.to_device(np.zeros(3))
    add_one[1, 3, busy](other)
    with capturing(stream):
        ws.jit(add_one.py_func)[1, 3, stream](x)
        add_one[1, 3, stream](x)
    for _ in range(3):
        driver.mock_replay(ctypes.c_void_p(stream.handle))
    assert x.copy_to_host().tolist() == [6, 6, 6]


def test_what_cannot_be_captured_says_so(gpu):
    stream = foreign_stream()
    talker = ws.jit(define("def kernel():\n    print(1)"))
    with capturing(stream):
        with pytest.raises(ws.LaunchError, match=r"prints, .* cannot be captured"):
            talker[1, 1, stream]()
        with pytest.raises(ws.LaunchError, match="copies host arrays cannot be captured"):
            ws.cuda.jit(add_one.py_func)[1, 1, stream](np.zeros(1))


def test_two_devices(gpu):
    first = ws.to_device(np.arange(3))
    with ws.gpus[1] as other:
        second = ws.to_device(first)
        assert (second.device, ws.gpus.current, len(ws.gpus)) == (other, other, 2)
    add_one[1, 3](second)
    assert (first.copy_to_host().tolist(), second.copy_to_host().tolist()) == ([0, 1, 2], [1, 2, 3])

    pair = ws.jit(define("def kernel(a, b):\n    a[0] = b[0]"))
    with pytest.raises(ValueError, match=f"'a' is on {gpu} and 'b' is on {other}"):
        pair[1, 1](first, second)
    with pytest.raises(ValueError, match=f"stream is on {gpu}, but the launch is on {other}"):
        add_one[1, 1, ws.stream()](second)
    with pytest.raises(ValueError, match=f"current device, {gpu}, but 'x' is on {other}"):
        ws.cuda.jit(add_one.py_func)[1, 1](second)


def test_a_driver_error_has_its_name_and_the_operation(gpu):
    gc.collect()
    driver.mock_fail_next(700)
    expected = f"waiting for all work on {gpu} failed with ILLEGAL_ADDRESS.*debug=True"
    with pytest.raises(ws.DeviceError, match=expected):
        ws.synchronize()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_fork(gpu):
    x = ws.to_device(np.zeros(3))
    if os.fork() == 0:
        status = 1
        try:
            with pytest.raises(ws.DeviceError, match=r"after fork.*spawn"):
                x.copy_to_host()
            del x
            add_one[1, 3](np.zeros(3))
            status = 0
        finally:
            os._exit(status)
    assert os.wait()[1] == 0


def test_info_names_the_driver(gpu, capsys):
    assert ws.detect()
    version = {"cuda": "13.0", "hip": "6.3"}[GPU.kind]
    assert f"version {version}\n  {gpu}  Mock, {gpu.architecture}, 4" in capsys.readouterr().out


def test_a_grid_sync_is_launched_cooperatively(gpu):
    kernel = ws.cuda.jit("void(f8[:])")(define("def kernel(a):\n    ws.cg.this_grid().sync()"))
    (overload,) = kernel.overloads.values()
    limit = overload.max_cooperative_grid_blocks(256)
    assert limit == 2048 // 256 * gpu.MULTIPROCESSOR_COUNT
    launch = functools.partial(ws._core.Kernel.__getitem__, kernel)
    launch((limit, 256))(np.zeros(1))
    with pytest.raises(ws.LaunchError, match=f"at most {limit} blocks"):
        launch((limit + 1, 256))(np.zeros(1))
