"""Controls the mock driver that scripts/emulate has put in the place of a GPU's."""

import contextlib
import ctypes

import warpsmith as ws
from support import GPU

driver = ctypes.CDLL("libcuda.so.1" if GPU.kind == "cuda" else "libamdhip64.so.7")
driver.mock_foreign_stream.restype = ctypes.c_void_p


def foreign_stream():
    """Like PyTorch's side streams, it does not take turns with the default one."""
    return ws.external_stream(driver.mock_foreign_stream())


@contextlib.contextmanager
def no_host_wait():
    before = driver.mock_host_waits()
    yield
    assert driver.mock_host_waits() == before


@contextlib.contextmanager
def capturing(stream):
    """Captures a graph, during which nothing may be freed."""
    frees = driver.mock_frees()
    driver.mock_capture(ctypes.c_void_p(stream.handle), True)
    try:
        yield
    finally:
        driver.mock_capture(ctypes.c_void_p(stream.handle), False)
    assert driver.mock_frees() == frees


def replay(stream, times):
    for _ in range(times):
        driver.mock_replay(ctypes.c_void_p(stream.handle))
    ws.synchronize()
