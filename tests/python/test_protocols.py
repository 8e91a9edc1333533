"""Real synchronisation is clean under the checker, and races once any part of it is taken away."""

import inspect
import re

import numpy as np
import pytest

import protocols
import warpsmith as ws
from protocols import BLOCK, KERNELS, arguments
from support import define

BLOCKS = 5


def counts_of(keys):
    return np.bincount(keys, minlength=BLOCKS * BLOCK)


EXPECTED = {
    "spin_lock": counts_of,
    "ticket_lock": counts_of,
    "two_of_many_locks": lambda keys: counts_of(keys) + counts_of(keys[keys]),
    "last_block_sum": lambda keys: keys,
    "look_back_scan": lambda keys: np.cumsum(keys % 8),
    "double_buffering": lambda keys: np.roll(keys.reshape(-1, BLOCK), -6, 1).ravel() + 6,
}


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda x: x.__name__)
def test_it_is_clean_and_right(kernel):
    words, data, keys = arguments(BLOCKS)
    with ws.checking() as checker:
        kernel[BLOCKS, BLOCK](words, data, keys)
    assert not checker.findings
    if kernel is protocols.work_queue:
        assert sorted(abs(data[:-2])) == sorted(keys[:-2] + 1)
        assert (data < 0).sum() == data.size - 18
    else:
        assert (data == EXPECTED[kernel.__name__](keys)).all()


def mutants():
    for kernel in KERNELS:
        source = inspect.getsource(kernel.py_func)
        for found in re.finditer(r"^( +)\S.*  # (.*)$", source, re.M):
            changed = source[: found.start()] + found[1] + found[2] + source[found.end() :]
            line = source.count("\n", 0, found.start())
            yield pytest.param(changed, kernel.__name__, id=f"{kernel.__name__}-{line}")


@pytest.mark.parametrize(("source", "name"), list(mutants()))
def test_each_part_is_needed(source, name):
    kernel = define(source, name, BLOCK=BLOCK)
    with pytest.raises(ws.CheckError) as caught, ws.checking():
        kernel[BLOCKS, BLOCK](*arguments(BLOCKS))
    assert caught.value.kind == "race"


def test_lanes_at_one_fence_stay_apart():
    @ws.jit
    def kernel(locks, data):
        own = ws.threadIdx.x
        while ws.atomic.cas(locks, own, 0, 1) != 0:
            pass
        ws.threadfence()
        data[(own + ws.blockIdx.x) % 2] += 1
        ws.threadfence()
        ws.atomic.exch(locks, own, 0)

    with pytest.raises(ws.CheckError, match=r"race: two threads access data\["), ws.checking():
        kernel[2, 2](np.zeros(2, np.int32), np.zeros(2))


def test_waiting_with_plain_reads_for_a_later_thread_is_a_race_and_no_hang():
    @ws.jit
    def kernel(flag):
        if ws.threadIdx.x == 0:
            while flag[0] == 0:
                pass
        elif ws.threadIdx.x == 63:
            flag[0] = 1

    with pytest.raises(ws.CheckError, match=r"race: two threads access flag"), ws.checking():
        kernel[1, 64](np.zeros(1))


def test_lanes_on_one_line_with_other_masks_make_other_calls(jit):
    @jit
    def kernel(masks, out):
        t = ws.threadIdx.x
        for mask in masks[t]:
            if mask != 0:
                out[t] += ws.shfl_sync(mask, out[t] + 1, 2)

    kernel[1, 3](np.array([[5, 0], [6, 0], [6, 5]], np.uint32), out := np.zeros(3, np.int32))
    assert out.tolist() == [2, 1, 3]
