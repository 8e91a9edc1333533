"""Typical kernels, written as a numba.cuda user would. kernels.cu has their twins."""

import math

import numpy as np

import warpsmith as ws
from warpsmith import cuda

f32 = np.float32


def saxpy(a, x, y, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a * x[i] + y[i]


def saxpy_stride(a, x, y, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a * x[i] + y[i]


def stencil(a, out):
    x, y = cuda.grid(2)
    h, w = a.shape
    if 0 < x < w - 1 and 0 < y < h - 1:
        out[y, x] = f32(0.2) * (a[y, x] + a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1])


def matmul(a, b, out):
    ta = cuda.shared.array((16, 16), f32)
    tb = cuda.shared.array((16, 16), f32)
    col, row = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    n = out.shape[0]
    total = f32(0)
    for base in range(0, n, 16):
        ta[ty, tx] = a[row, base + tx] if row < n and base + tx < n else f32(0)
        tb[ty, tx] = b[base + ty, col] if col < n and base + ty < n else f32(0)
        cuda.syncthreads()
        for k in range(16):
            total += ta[ty, k] * tb[k, tx]
        cuda.syncthreads()
    if row < n and col < n:
        out[row, col] = total


def matmul_naive(a, b, out):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        total = f32(0)
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, col]
        out[row, col] = total


def matmul_regs(a, b, out):
    ta = cuda.shared.array((16, 128), f32)
    tb = cuda.shared.array((16, 128), f32)
    acc = cuda.local.array((8, 8), f32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    t = ty * 16 + tx
    row, col = cuda.blockIdx.y * 128, cuda.blockIdx.x * 128
    for i in range(8):
        for j in range(8):
            acc[i, j] = 0
    for base in range(0, a.shape[1], 16):
        for part in range(8):
            at = part * 256 + t
            ta[at % 16, at // 16] = a[row + at // 16, base + at % 16]
            tb[at // 128, at % 128] = b[base + at // 128, col + at % 128]
        cuda.syncthreads()
        for k in range(16):
            for i in range(8):
                for j in range(8):
                    acc[i, j] += ta[k, ty * 8 + i] * tb[k, tx * 8 + j]
        cuda.syncthreads()
    for i in range(8):
        for j in range(8):
            out[row + ty * 8 + i, col + tx * 8 + j] = acc[i, j]


def reduce_sum(x, out):
    partial = cuda.shared.array(256, f32)
    t = cuda.threadIdx.x
    total = f32(0)
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    partial[t] = total
    cuda.syncthreads()
    step = cuda.blockDim.x // 2
    while step > 0:
        if t < step:
            partial[t] += partial[t + step]
        cuda.syncthreads()
        step //= 2
    if t == 0:
        cuda.atomic.add(out, 0, partial[0])


def softmax(x, out):
    row, lane = cuda.blockIdx.x, cuda.threadIdx.x
    n = x.shape[1]
    top = f32(-math.inf)
    for j in range(lane, n, 32):
        top = max(top, x[row, j])
    for s in (16, 8, 4, 2, 1):
        top = max(top, cuda.shfl_xor_sync(0xFFFFFFFF, top, s))
    total = f32(0)
    for j in range(lane, n, 32):
        total += math.exp(x[row, j] - top)
    for s in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, s)
    scale = f32(1) / total
    for j in range(lane, n, 32):
        out[row, j] = math.exp(x[row, j] - top) * scale


def histogram(x, low, scale, out):
    counts = cuda.shared.array(256, np.int32)
    t = cuda.threadIdx.x
    counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        k = int((x[i] - low) * scale)
        if 0 <= k < 256:
            cuda.atomic.add(counts, k, 1)
    cuda.syncthreads()
    cuda.atomic.add(out, t, counts[t])


def layernorm(x, gain, bias, out):
    row, lane = cuda.blockIdx.x, cuda.threadIdx.x
    n = x.shape[1]
    first = second = f32(0)
    for j in range(lane, n, 32):
        v = x[row, j]
        first += v
        second += v * v
    for s in (16, 8, 4, 2, 1):
        first += cuda.shfl_xor_sync(0xFFFFFFFF, first, s)
        second += cuda.shfl_xor_sync(0xFFFFFFFF, second, s)
    mean = first / f32(n)
    inverse = f32(1) / math.sqrt(second / f32(n) - mean * mean + f32(1e-5))
    for j in range(lane, n, 32):
        out[row, j] = (x[row, j] - mean) * inverse * gain[j] + bias[j]


def threefry(k0, k1, out):
    i = cuda.grid(1)
    if i < out.size:
        a, b = ws.threefry2x32(k0, k1, np.uint32(0), np.uint32(i))
        out[i] = a ^ b


def copy4(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i]


def unravel(a, out):
    i = cuda.grid(1)
    h, w = a.shape
    if i < h * w:
        out[i % w, i // w] = a[i // w, i % w]


def spmv(starts, columns, values, x, out):
    row = cuda.grid(1)
    if row < out.size:
        total = f32(0)
        for at in range(starts[row], starts[row + 1]):
            total += values[at] * x[columns[at]]
        out[row] = total


def attention(q, k, v, out):
    row = cuda.grid(1)
    mine, acc = cuda.local.array(64, f32), cuda.local.array(64, f32)
    for d in range(64):
        mine[d] = q[row, d]
        acc[d] = 0
    for j in range(k.shape[0]):
        s = f32(0)
        for d in range(64):
            s += mine[d] * k[j, d]
        p = math.exp(s)
        for d in range(64):
            acc[d] += p * v[j, d]
    for d in range(64):
        out[row, d] = acc[d]


def apart(example):
    """A new array like `example`, on a 256-byte boundary as a GPU's are."""
    if not isinstance(example, np.ndarray):
        return example
    space = np.zeros(example.nbytes + 256, np.uint8)
    return (
        space[-space.ctypes.data % 256 :][: example.nbytes]
        .view(example.dtype)
        .reshape(example.shape)
    )


v, m, i32 = np.zeros(64, f32), np.zeros((64, 64), f32), np.zeros(64, np.int32)
v4 = np.zeros(8, np.dtype([(c, "f4") for c in "xyzw"], align=True))
EXAMPLES = {
    saxpy: ((f32(1), v, v, v), 256),
    saxpy_stride: ((f32(1), v, v, v), 256),
    stencil: ((m, m), (32, 8)),
    matmul: ((m, m, m), (16, 16)),
    matmul_naive: ((m, m, m), (16, 16)),
    matmul_regs: ((m, m, m), (16, 16)),
    reduce_sum: ((v, v), 256),
    softmax: ((m, m), 32),
    histogram: ((v, f32(0), f32(1), i32), 256),
    layernorm: ((m, v, v, m), 32),
    threefry: ((np.uint32(1), np.uint32(2), np.zeros(4, np.uint32)), 256),
    copy4: ((v4, v4), 256),
    unravel: ((m, m), 256),
    spmv: ((i32, i32, v, v, v), 256),
    attention: ((m, m, m, m), 128),
}
CASES = {
    kernel: (tuple(map(apart, arguments)), block) for kernel, (arguments, block) in EXAMPLES.items()
}
