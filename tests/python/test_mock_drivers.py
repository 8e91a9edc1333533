"""Devices and their drivers, as only a mock lets us see them."""

import gc
import os

import numpy as np
import pytest

import warpsmith as ws
from support import add_one, define

pytestmark = pytest.mark.usefixtures("mock")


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


def test_a_driver_error_has_its_name_and_the_operation(gpu, mock):
    gc.collect()
    mock.driver.mock_fail_next(700)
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
    version = {"cuda": "13.0", "hip": "6.3"}[gpu.kind]
    assert f"version {version}\n  {gpu}  Mock, {gpu.architecture}, 4" in capsys.readouterr().out


def test_a_grid_sync_is_launched_cooperatively(gpu):
    kernel = ws.cuda.jit("void(f8[:])")(define("def kernel(a):\n    ws.cg.this_grid().sync()"))
    (overload,) = kernel.overloads.values()
    limit = overload.max_cooperative_grid_blocks(256)
    assert limit == 2048 // 256 * gpu.MULTIPROCESSOR_COUNT
    kernel[3, 256](np.zeros(1))
    with pytest.raises(ws.LaunchError, match=f"at most {limit} blocks"):
        kernel[limit + 1, 256](np.zeros(1))
