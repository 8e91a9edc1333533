"""Kernels whose threads hand data to one another through atomics, fences and barriers.

Each takes int32 arrays: `words` of zeros for its flags and locks, `data` of zeros, and `keys`, of
random numbers below `data.size // 4`. All have one element for each thread.
A line that ends in a comment orders something: the kernel races if it is changed to what the
comment says.
"""

import numpy as np

import warpsmith as ws

BLOCK = 64


def arguments(blocks: int) -> list[np.ndarray]:
    count = blocks * BLOCK
    keys = np.random.default_rng(0).integers(0, count // 4, count, np.int32)
    return [np.zeros(count, np.int32), np.zeros(count, np.int32), keys]


@ws.jit
def spin_lock(words, data, keys):
    while ws.atomic.cas(words, 0, 0, 1) != 0:  # while False:
        pass
    ws.threadfence()
    data[keys[ws.grid(1)]] += 1
    ws.threadfence()  # pass
    ws.atomic.exch(words, 0, 0)  # words[0] = 0


@ws.jit
def two_of_many_locks(words, data, keys):
    for key in (keys[ws.grid(1)], keys[keys[ws.grid(1)]]):
        while ws.atomic.cas(words, key // 4, 0, 1) != 0:  # while False:
            pass
        ws.threadfence()
        data[key] += 1
        ws.threadfence()  # pass
        ws.atomic.exch(words, key // 4, 0)  # words[key // 4] = 0


@ws.jit
def ticket_lock(words, data, keys):
    ticket = ws.atomic.add(words, 0, 1)
    while ws.atomic.add(words, 1, 0) != ticket:  # while words[1] != ticket:
        pass
    ws.threadfence()
    data[keys[ws.grid(1)]] += 1
    ws.threadfence()  # pass
    ws.atomic.add(words, 1, 1)  # words[1] += 1


@ws.jit
def last_block_sum(words, data, keys):
    is_last = ws.shared.array(1, np.bool_)
    data[ws.grid(1)] = keys[ws.grid(1)]
    ws.threadfence()  # pass
    ws.syncthreads()  # pass
    if ws.threadIdx.x == 0:
        ticket = ws.atomic.add(words, 0, 1)  # ticket = words[0]; words[0] += 1
        is_last[0] = ticket == ws.gridDim.x - 1
    ws.syncthreads()  # pass
    if is_last[0]:
        ws.atomic.add(words, 1, data[ws.threadIdx.x :: BLOCK].sum())
        if ws.threadIdx.x == 0:
            words[0] = 0


@ws.jit
def look_back_scan(words, data, keys):
    """A block's words are its status, its own sum and its inclusive prefix."""
    tile, before = ws.shared.array(BLOCK, np.int32), ws.shared.array(1, np.int32)
    block, t = ws.blockIdx.x, ws.threadIdx.x
    tile[t] = keys[ws.grid(1)] % 8
    ws.syncthreads()  # pass
    if t == 0:
        words[3 * block + 1] = tile.sum()
        ws.threadfence()
        ws.atomic.exch(words, 3 * block, 1)
        total, other = np.int32(0), block - 1
        while other >= 0:
            status = ws.atomic.add(words, 3 * other, 0)  # status = words[3 * other]
            if status != 0:
                ws.threadfence()
                total += words[3 * other + status]
                other = other - 1 if status == 1 else -1
        before[0], words[3 * block + 2] = total, total + tile.sum()
        ws.threadfence()  # pass
        ws.atomic.exch(words, 3 * block, 2)  # words[3 * block] = 2
    ws.syncthreads()  # pass
    data[ws.grid(1)] = before[0] + tile[: t + 1].sum()


@ws.jit
def work_queue(words, data, keys):
    """A thread pushes an item, and pops one. `words` has the two ends, and each slot's flag."""
    slots = data.size - 2
    if ws.grid(1) < slots:
        slot = ws.atomic.add(words, 0, 1)  # slot = words[0]; words[0] += 1
        data[slot] = keys[ws.grid(1)] + 1
        ws.threadfence()  # pass
        ws.atomic.exch(words, 2 + slot, 1)  # words[2 + slot] = 1
    # The first half of a warp is left out, so that nobody pops an item of its own.
    if 16 <= ws.grid(1) < slots:
        slot = ws.atomic.add(words, 1, 1)
        while ws.atomic.add(words, 2 + slot, 0) == 0:  # while words[2 + slot] == 0:
            pass
        ws.threadfence()
        data[slot] *= -1


@ws.jit
def double_buffering(words, data, keys):
    buffers, t = ws.shared.array((2, BLOCK), np.int32), ws.threadIdx.x
    buffers[0, t] = keys[ws.grid(1)]
    ws.syncthreads()  # pass
    for step in range(6):
        buffers[(step + 1) % 2, t] = buffers[step % 2, (t + 1) % BLOCK] + 1
        ws.syncthreads()  # pass
    data[ws.grid(1)] = buffers[0, t]


KERNELS = [
    spin_lock,
    two_of_many_locks,
    ticket_lock,
    last_block_sum,
    look_back_scan,
    work_queue,
    double_buffering,
]
