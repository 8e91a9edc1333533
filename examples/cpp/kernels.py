"""The kernels of the C++ application."""

import math

import numpy as np

import warpsmith as ws


@ws.jit("void(uint32, float32[:, :])")
def fill_normal(seed, out):
    """Box and Muller's transform, on Threefry's bits. One block fills one row."""
    row = ws.blockIdx.x
    for column in range(ws.threadIdx.x, out.shape[1], ws.blockDim.x):
        a, b = ws.threefry2x32(seed, 0, row, column)
        u, v = (np.float32(a >> 8) + 1) / 2**24, np.float32(b >> 8) / 2**24
        out[row, column] = math.sqrt(-2 * math.log(u)) * math.cos(2 * math.pi * v)


@ws.jit("void(float32[:, :], float32[:])")
def log_mean_exp(x, out):
    """One block reduces one row: within each warp by shuffles, and then through shared memory."""
    sums = ws.shared.array(32, np.float32)
    row, total = ws.blockIdx.x, 0.0
    for column in range(ws.threadIdx.x, x.shape[1], ws.blockDim.x):
        total += math.exp(x[row, column])
    for power in range(5):
        total += ws.shfl_xor_sync(0xFFFFFFFF, total, 1 << power)
    if ws.laneid == 0:
        sums[ws.threadIdx.x // 32] = total
    ws.syncthreads()
    if ws.threadIdx.x == 0:
        for warp in range(1, ws.blockDim.x // 32):
            total += sums[warp]
        out[row] = math.log(total / x.shape[1])
