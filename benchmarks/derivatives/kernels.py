"""Six kernels, as they are written for a GPU. The first two are those of the field benchmark."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import warpsmith as ws
from field.cases import attention, layer_norm
from field.cases.layer_norm import EPSILON, WARPS, block_sum

f32 = np.float32
TILE, NEIGHBOURS = 16, 16


@ws.jit
def softmax(x, out):
    row, n = ws.blockIdx.x, x.shape[1]
    top, total = f32(-math.inf), f32(0)
    for j in range(ws.threadIdx.x, n, 32):
        top = max(top, x[row, j])
    top = ws.warp.max(top)
    for j in range(ws.threadIdx.x, n, 32):
        total += math.exp(x[row, j] - top)
    scale = 1 / ws.warp.sum(total)
    for j in range(ws.threadIdx.x, n, 32):
        out[row, j] = math.exp(x[row, j] - top) * scale


@ws.jit
def matmul(a, b, out):
    left, right = ws.shared.array((TILE, TILE), f32), ws.shared.array((TILE, TILE), f32)
    column, row = ws.grid(2)
    x, y = ws.threadIdx.x, ws.threadIdx.y
    total = f32(0)
    for base in range(0, a.shape[1], TILE):
        left[y, x], right[y, x] = a[row, base + x], b[base + y, column]
        ws.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        ws.syncthreads()
    out[row, column] = total


@ws.jit
def stencil(a, out):
    x, y = ws.grid(2)
    if 0 < x < a.shape[1] - 1 and 0 < y < a.shape[0] - 1:
        around = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]
        out[y, x] = a[y, x] + 0.1 * a[y, x] * (around - 4 * a[y, x])


@ws.jit
def particle_step(positions, neighbours, counts, out):
    i, points = ws.grid(1), ws.as_vectors(positions, 3)
    if i < len(points):
        force = ws.float32x3(0, 0, 0)
        for k in range(counts[i]):
            gap = points[neighbours[i, k]] - points[i]
            force += gap * (1 - 0.5 / ws.norm(gap))
        ws.as_vectors(out, 3)[i] = points[i] + 0.01 * force


@ws.cuda.jit
def layer_norm_backward(x, gain, d_out, d_x, d_gain, d_bias):
    partial = ws.shared.array(WARPS, f32)
    row, t, width = ws.blockIdx.x, ws.threadIdx.x, x.shape[1]
    total = squares = plain = weighted = f32(0)
    for j in range(t, width, ws.blockDim.x):
        total += x[row, j]
    mean = block_sum(total, partial) / f32(width)
    for j in range(t, width, ws.blockDim.x):
        gap, change = x[row, j] - mean, d_out[row, j] * gain[j]
        squares, plain, weighted = squares + gap * gap, plain + change, weighted + change * gap
    scale = f32(1) / math.sqrt(block_sum(squares, partial) / f32(width) + EPSILON)
    plain = block_sum(plain, partial) / f32(width)
    weighted = block_sum(weighted, partial) * scale / f32(width)
    for j in range(t, width, ws.blockDim.x):
        normal = (x[row, j] - mean) * scale
        d_x[row, j] = scale * (d_out[row, j] * gain[j] - plain - normal * weighted)
        ws.atomic.add(d_gain, j, d_out[row, j] * normal)
        ws.atomic.add(d_bias, j, d_out[row, j])


class Case(NamedTuple):
    kernel: ws.Kernel
    config: tuple[object, ...]
    arguments: list[np.ndarray]
    """The last is the output."""
    reference: Callable[..., object]
    """Of `jax.numpy` and the inputs."""


def normalised(xp, scores):
    return xp.exp(scores) / xp.exp(scores).sum(-1, keepdims=True)


def diffused(xp, a):
    inner = a[1:-1, 1:-1]
    around = a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]
    return xp.pad(inner + 0.1 * inner * (around - 4 * inner), 1)


def stepped(xp, positions, neighbours, counts):
    gaps = positions[neighbours] - positions[:, None]
    pulls = gaps * (1 - 0.5 / xp.linalg.norm(gaps, axis=2, keepdims=True))
    return positions + 0.01 * (pulls * (xp.arange(NEIGHBOURS) < counts[:, None])[..., None]).sum(1)


def cases(size: int) -> dict[str, Callable[[], Case]]:
    """The work of each is in proportion to `size`."""
    rng = np.random.default_rng(0)
    rows, count = 1024 * size, 16384 * size

    def normal(*shapes):
        return [rng.standard_normal(shape, f32) for shape in shapes]

    def particles():
        steps = rng.integers(1, 200, (count, NEIGHBOURS))
        neighbours = ((np.arange(count)[:, None] + steps) % count).astype(np.int32)
        positions, out = normal((count, 3), (count, 3))
        return [positions, neighbours, rng.integers(8, NEIGHBOURS + 1, count, np.int32), out]

    return {
        "layer_norm": lambda: Case(
            layer_norm.layer_norm,
            (rows, layer_norm.BLOCK),
            normal((rows, 768), 768, 768, (rows, 768)),
            lambda xp, x, gain, bias: (
                (x - x.mean(1, keepdims=True)) / xp.sqrt(x.var(1, keepdims=True) + EPSILON) * gain
                + bias
            ),
        ),
        "softmax": lambda: Case(softmax, (rows, 32), normal((rows, 768), (rows, 768)), normalised),
        "matmul": lambda: Case(
            matmul,
            ((512 // TILE, 128 * size // TILE), (TILE, TILE)),
            normal((128 * size, 512), (512, 512), (128 * size, 512)),
            lambda xp, a, b: a @ b,
        ),
        "attention": lambda: Case(
            attention.attention,
            ((8, size), 64),
            normal(*[(size, 512, 32)] * 4),
            lambda xp, q, k, v: normalised(xp, q @ k.swapaxes(1, 2) * attention.SCALE) @ v,
        ),
        "stencil": lambda: Case(
            stencil, ((32, rows // 16), (32, 8)), normal(*[(rows // 2, 1024)] * 2), diffused
        ),
        "particle_step": lambda: Case(particle_step, (count // 256, 256), particles(), stepped),
    }
