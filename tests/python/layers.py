"""Four kernels of machine learning, each with the same function in JAX. They have no backward."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import warpsmith as ws

TILE, WIDTH = 8, 4


@ws.jit
def layer_norm(x, gain, bias, out):
    row, n = ws.blockIdx.x, x.shape[1]
    total = squares = x.dtype.type(0)
    for j in range(ws.threadIdx.x, n, ws.blockDim.x):
        total += x[row, j]
    mean = ws.block.sum(total) / n
    for j in range(ws.threadIdx.x, n, ws.blockDim.x):
        squares += (x[row, j] - mean) ** 2
    scale = 1 / math.sqrt(ws.block.sum(squares) / n + 1e-5)
    for j in range(ws.threadIdx.x, n, ws.blockDim.x):
        out[row, j] = (x[row, j] - mean) * scale * gain[j] + bias[j]


@ws.jit
def softmax(x, out):
    row, n = ws.blockIdx.x, x.shape[1]
    top, total = x.dtype.type(-math.inf), x.dtype.type(0)
    for j in range(ws.laneid, n, 32):
        top = max(top, x[row, j])
    for step in (16, 8, 4, 2, 1):
        top = max(top, ws.shfl_xor_sync(0xFFFFFFFF, top, step))
    for j in range(ws.laneid, n, 32):
        out[row, j] = math.exp(x[row, j] - top)
        total += out[row, j]
    total = ws.warp.sum(total)
    for j in range(ws.laneid, n, 32):
        out[row, j] /= total


@ws.jit
def matmul(a, b, out):
    left, right = ws.shared.array((TILE, TILE), a.dtype), ws.shared.array((TILE, TILE), a.dtype)
    column, row = ws.grid(2)
    x, y, n = ws.threadIdx.x, ws.threadIdx.y, a.shape[1]
    total = a.dtype.type(0)
    for base in range(0, n, TILE):
        left[y, x] = a[row, base + x] if row < a.shape[0] and base + x < n else 0
        right[y, x] = b[base + y, column] if column < b.shape[1] and base + y < n else 0
        ws.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        ws.syncthreads()
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


@ws.jit
def attention(q, k, v, out):
    tile, sums = ws.shared.array((2, TILE, WIDTH), q.dtype), ws.local.array(WIDTH, q.dtype)
    row, t = ws.grid(1), ws.threadIdx.x
    top, total = q.dtype.type(-math.inf), q.dtype.type(0)
    sums[:] = 0
    for base in range(0, len(k), TILE):
        count = min(TILE, len(k) - base)
        for at in range(t, count * WIDTH, ws.blockDim.x):
            j, d = divmod(at, WIDTH)
            tile[0, j, d], tile[1, j, d] = k[base + j, d], v[base + j, d]
        ws.syncthreads()
        for j in range(count if row < len(q) else 0):
            score = q[row].dot(tile[0, j]) / math.sqrt(WIDTH)
            highest = max(top, score)
            fade, weight = math.exp(top - highest), math.exp(score - highest)
            top, total = highest, total * fade + weight
            for d in range(WIDTH):
                sums[d] = sums[d] * fade + weight * tile[1, j, d]
        ws.syncthreads()
    if row < len(q):
        for d in range(WIDTH):
            out[row, d] = sums[d] / total


class Layer(NamedTuple):
    kernel: ws.Kernel
    shapes: list[tuple[int, ...]]
    """Of the inputs, and then of the output."""
    grid: tuple[int, ...]
    block: tuple[int, ...]
    reference: Callable
    """Of `jax.numpy` and the inputs."""

    def inputs(self):
        rng = np.random.default_rng(0)
        return [rng.normal(size=shape) for shape in self.shapes[:-1]]


def normalised(xp, x):
    return xp.exp(x) / xp.exp(x).sum(-1, keepdims=True)


LAYERS = {
    "layer_norm": Layer(
        layer_norm,
        [(2, 70), (70,), (70,), (2, 70)],
        (2,),
        (64,),
        lambda xp, x, gain, bias: (
            (x - x.mean(1, keepdims=True)) / xp.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + bias
        ),
    ),
    "softmax": Layer(softmax, [(3, 45)] * 2, (3,), (32,), normalised),
    "matmul": Layer(
        matmul, [(9, 11), (11, 10), (9, 10)], (2, 2), (TILE, TILE), lambda xp, a, b: a @ b
    ),
    "attention": Layer(
        attention,
        [(20, WIDTH), (11, WIDTH), (11, WIDTH), (20, WIDTH)],
        (2,),
        (16,),
        lambda xp, q, k, v: normalised(xp, q @ k.T / 2) @ v,
    ),
}
