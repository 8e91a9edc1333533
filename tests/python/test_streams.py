"""Streams, events and the choice of device."""

import threading

import numpy as np
import pytest

import warpsmith as ws
from support import GPU, add_one

STREAMS = ["stream", "default_stream", "legacy_default_stream", "per_thread_default_stream"]


@pytest.mark.parametrize("kind", STREAMS)
def test_work_on_a_stream_is_in_order(place, kind):
    host = ws.pinned_array_like(np.zeros(100))
    host[:] = np.arange(100)
    with getattr(ws, kind)().auto_synchronize() as stream:
        x = ws.to_device(host, stream)
        add_one[1, 100, stream](x)
        add_one.forall(100, 32, stream)(x)
        x.copy_to_host(host, stream)
    assert stream.query()
    assert stream.device is place
    np.testing.assert_array_equal(host, np.arange(100) + 2)


def test_a_plain_copy_waits_for_the_last_stream_used(place):
    x, stream = ws.to_device(np.zeros(8)), ws.stream()
    add_one[1, 8, ws.external_stream(stream.handle)](x)
    assert x[7] == 1
    assert x.bind(stream).copy_to_host().sum() == 8


def test_an_array_outlives_its_stream(place):
    x = ws.to_device(np.zeros(8), ws.stream())
    ws.synchronize()
    add_one[1, 8, ws.stream()](x)
    assert x.copy_to_host().sum() == 8


def test_an_event_orders_two_streams(place):
    first, second, done = ws.stream(), ws.stream(), ws.event(timing=False)
    x, out = ws.to_device(np.zeros(8)), ws.pinned_array(8)
    add_one[1, 8, first](x)
    done.record(first)
    done.wait(second)
    x.copy_to_host(out, second)
    second.synchronize()
    assert done.query()
    assert out.sum() == 8


def test_events_measure_time(place):
    start, end = ws.event(), ws.event()
    with pytest.raises(ValueError, match="with timing, and recorded"):
        start.elapsed_time(end)
    start.record()
    add_one[4096, 256](ws.device_array(2**20))
    end.record()
    end.synchronize()
    assert ws.event_elapsed_time(start, end) == start.elapsed_time(end) > 0


def test_callbacks_come_in_order_after_the_work(place):
    stream, out, seen = ws.stream(), ws.pinned_array(1), []
    ws.to_device([5.0], stream).copy_to_host(out, stream)
    for number in range(3):
        stream.add_callback(lambda *given: seen.append((*given, out[0])), number)
    stream.add_callback(lambda own, *_: own.synchronize())
    stream.synchronize()
    assert seen == [(stream, 0, number, 5) for number in range(3)]


@pytest.mark.parametrize("stream", ["text", 1234, object()], ids=["str", "int", "object"])
def test_what_is_no_stream_is_refused(stream):
    with pytest.raises(ws.LaunchError, match=r"stream must be 0, a Stream.*external_stream"):
        add_one[1, 1, stream]
    with pytest.raises(TypeError, match="stream must be 0, a Stream"):
        ws.to_device([1], stream)


def test_the_current_device(place):
    assert ws.get_current_device() is ws.current_context().device is ws.gpus.current is place
    assert ws.gpus[place.id] is ws.device(str(place)) is ws.select_device(place.id) is place
    assert place in ws.devices()
    assert ws.is_available()
    assert 0 < place.get_memory_info().free <= place.get_memory_info().total
    assert place.compute_capability >= (7, 0)
    with pytest.raises(ws.DeviceError, match=f"there is no {place.kind}:99: the last is"):
        ws.select_device(99)
    with pytest.raises(ValueError, match="'gpu' is not cpu, cuda or hip"):
        ws.device("gpu")


def test_a_selection_belongs_to_its_thread(gpu):
    seen = []
    thread = threading.Thread(target=lambda: seen.append(ws.get_current_device()))
    thread.start()
    thread.join()
    assert seen == [ws.device("cpu")]
    x = ws.to_device([1])
    ws.close()
    assert (ws.get_current_device(), x[0]) == (seen[0], 1)


@pytest.mark.skipif(GPU is not None, reason="this machine has a GPU")
def test_a_missing_driver_is_an_error_only_when_a_gpu_is_asked_for(python):
    script = "from warpsmith import cuda; print(cuda.to_device([1]).device)"
    assert python("-c", script, WARPSMITH_DEVICE="").stdout == "cpu\n"
    assert (
        "DeviceError: there is no cuda:0: " in python("-c", script, WARPSMITH_DEVICE="cuda").stderr
    )
    assert (
        "WARPSMITH_DEVICE must name a device" in python("-c", script, WARPSMITH_DEVICE="tpu").stderr
    )
    assert python("-m", "warpsmith", "info", WARPSMITH_DEVICE="hip").returncode == 1


def test_info(python):
    result = python("-m", "warpsmith", "info")
    assert result.returncode == 0
    for expected in (
        "  cpu  CPU",
        "\ncuda: ",
        "\nhip: ",
        "libdevice.10.bc",
        "ocml.bc",
        "current device",
    ):
        assert expected in result.stdout
