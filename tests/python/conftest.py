import pytest

import warpsmith as ws
from warpsmith import cuda

# How each device is selected. A kernel reads WARPSMITH_LANES when it is decorated.
DEVICES = {"cpu": "32", "cpu-scalar": "1"}


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    """Runs the test once on every device."""
    monkeypatch.setenv("WARPSMITH_LANES", DEVICES[request.param])
    return request.param


@pytest.fixture(params=[ws.jit, cuda.jit], ids=["ws", "cuda"])
def jit(request, device):
    """Runs the test with each decorator, on every device."""
    return request.param
