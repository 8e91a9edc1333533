"""Signals reach Python while a kernel runs on the CPU."""

import contextlib
import os
import signal
import threading

import numpy as np
import pytest

import warpsmith as ws
from support import add_one, define

ENDLESS = {
    "an empty loop": ("while True: pass", 1),
    "a long count": ("for i in range(2**62): x[0] += i", 4),
    "barriers": ("while x[1] == 0: ws.syncthreads()", 4),
    "a flag that is never set": ("while ws.atomic.add(x, 1, 0) == 0: pass", 2),
    "grid syncs": ("while x[1] == 0: ws.cg.this_grid().sync()", 64),
    "only a later block": ("while ws.blockIdx.x == 1 and x[1] == 0: x[0] += 1", 2),
    "a huge grid": ("x[0] += 1", (2**31 - 1, 65535)),
    "a huge narrow grid": ("x[0] += 1", (1, 65535, 65535)),
}


@contextlib.contextmanager
def signalled_soon(number):
    timer = threading.Timer(0.3, os.kill, (os.getpid(), number))
    timer.start()
    yield
    timer.join()


@pytest.fixture(autouse=True)
def handlers():
    # A shell's background jobs ignore Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.cpu_only
@pytest.mark.parametrize("kind", ENDLESS)
def test_ctrl_c_stops(device, kind):
    statement, grid = ENDLESS[kind]
    kernel = ws.jit(define(f"def kernel(x):\n    {statement}\n"))
    with signalled_soon(signal.SIGINT), pytest.raises(KeyboardInterrupt):
        kernel[grid, 64](np.zeros(2, np.int64))
    x = np.zeros(256)
    add_one[4, 64](x)
    assert (x == 1).all()


def test_a_handler_that_does_not_raise_lets_the_kernel_go_on():
    @ws.jit
    def wait(flag, out):
        kept = ws.shared.array(32, np.int32)
        kept[ws.threadIdx.x] = flag[0] + 7
        while ws.atomic.add(flag, 0, 0) == 0:
            pass
        out[ws.threadIdx.x] = kept[ws.threadIdx.x]

    def release(*_):
        wait[1, 32](np.ones(1, np.int32), np.zeros(32, np.int32))
        flag[0] = 1

    flag, out = np.zeros(1, np.int32), np.zeros(32, np.int32)
    signal.signal(signal.SIGINT, release)
    with signalled_soon(signal.SIGINT):
        wait[1, 32](flag, out)
    assert (out == 7).all()


def test_a_fault_stops_later_blocks_that_wait_for_it():
    @ws.jit
    def kernel(flag):
        if ws.blockIdx.x == 0:
            flag[1] = 1
        while ws.atomic.add(flag, 0, 0) == 0:
            pass

    with pytest.raises(IndexError):
        kernel[8, 32](np.zeros(1, np.int32))


def test_a_fault_stops_earlier_blocks_that_wait_for_it(python):
    program = """import numpy as np, warpsmith as ws
@ws.jit
def kernel(flag):
    if ws.blockIdx.x == 1:
        flag[1] = 1
    while ws.atomic.add(flag, 0, 0) == 0:
        pass
kernel[2, 32](np.zeros(1, np.int32))
"""
    errors = python("-c", program, WARPSMITH_THREADS="2").stderr
    assert "IndexError" in errors
    assert "line 5" in errors


def test_ctrl_c_stops_a_compilation_and_leaves_the_kernel_usable(monkeypatch):
    monkeypatch.setenv("WARPSMITH_CACHE", "0")
    line = "    if x > {}:\n        x += ws.shfl_xor_sync(ws.activemask(), x, 1)\n"
    body = "".join(map(line.format, range(100, 124)))
    kernel = ws.jit(define(f"def kernel(a):\n    x = a[0]\n{body}    a[1] = x\n"))
    a = np.array([7, 0], np.int32)
    with signalled_soon(signal.SIGINT), pytest.raises(KeyboardInterrupt):
        kernel[1, 32](a)
    assert a[1] == 0
    kernel[1, 32](a)
    assert a[1] == 7
