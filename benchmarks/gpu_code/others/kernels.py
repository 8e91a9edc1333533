"""More kernels, of other kinds. kernels.cu has their twins."""

import math

import numpy as np

from warpsmith import cuda

f32 = np.float32


def transpose(a, out):
    tile = cuda.shared.array((32, 33), f32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x, y = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
    h, w = a.shape
    for j in range(0, 32, 8):
        if x + tx < w and y + ty + j < h:
            tile[ty + j, tx] = a[y + ty + j, x + tx]
    cuda.syncthreads()
    for j in range(0, 32, 8):
        if y + tx < h and x + ty + j < w:
            out[x + ty + j, y + tx] = tile[tx, ty + j]


def fir(x, taps, out):
    i = cuda.grid(1)
    if taps.size <= i < out.size:
        total = f32(0)
        for k in range(taps.size):
            total += taps[k] * x[i - k]
        out[i] = total


def box_blur(a, radius, out):
    x, y = cuda.grid(2)
    h, w = a.shape
    if radius <= x < w - radius and radius <= y < h - radius:
        total = f32(0)
        for dy in range(-radius, radius + 1):
            for dx in range(-radius, radius + 1):
                total += a[y + dy, x + dx]
        out[y, x] = total


def sharpen(a, weights, out):
    x, y = cuda.grid(2)
    h, w = a.shape
    if x < w and y < h:
        total = f32(0)
        for dy in range(3):
            for dx in range(3):
                row, column = min(max(y + dy - 1, 0), h - 1), min(max(x + dx - 1, 0), w - 1)
                total += weights[dy * 3 + dx] * a[row, column]
        out[y, x] = total


def embed(ids, table, out):
    row = cuda.blockIdx.x
    word = ids[row]
    for d in range(cuda.threadIdx.x, out.shape[1], cuda.blockDim.x):
        out[row, d] = table[word, d]


def bilinear(a, xs, ys, out):
    i = cuda.grid(1)
    if i < out.size:
        x, y = xs[i], ys[i]
        left, top = int(x), int(y)
        if 0 <= left < a.shape[1] - 1 and 0 <= top < a.shape[0] - 1:
            u, v = x - f32(left), y - f32(top)
            upper = a[top, left] + u * (a[top, left + 1] - a[top, left])
            lower = a[top + 1, left] + u * (a[top + 1, left + 1] - a[top + 1, left])
            out[i] = upper + v * (lower - upper)


def gravity(bodies, out):
    i = cuda.grid(1)
    if i < out.size:
        x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
        total = f32(0)
        for j in range(bodies.shape[0]):
            dx, dy, dz = bodies[j, 0] - x, bodies[j, 1] - y, bodies[j, 2] - z
            total += bodies[j, 3] / math.sqrt(dx * dx + dy * dy + dz * dz + f32(1e-3))
        out[i] = total


def scan(x, out):
    sums = cuda.shared.array(8, np.int32)
    i, lane, warp = cuda.grid(1), cuda.threadIdx.x % 32, cuda.threadIdx.x // 32
    value = x[i]
    step = 1
    while step < 32:
        other = cuda.shfl_up_sync(0xFFFFFFFF, np.int32(value), step)
        if lane >= step:
            value += other
        step *= 2
    if lane == 31:
        sums[warp] = value
    cuda.syncthreads()
    for before in range(warp):
        value += sums[before]
    out[i] = value


def modulate(x, y, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] * y[i]


def to_grey(image, out):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = (77 * image[y, x, 0] + 150 * image[y, x, 1] + 29 * image[y, x, 2]) >> 8


def nearest(points, centres, out):
    i = cuda.grid(1)
    if i < out.size:
        best, least = 0, f32(math.inf)
        for c in range(centres.shape[0]):
            distance = f32(0)
            for d in range(points.shape[1]):
                gap = points[i, d] - centres[c, d]
                distance += gap * gap
            if distance < least:
                best, least = c, distance
        out[i] = best


def laplace3d(a, out):
    x, y, z = cuda.grid(3)
    d, h, w = a.shape
    if 1 <= x < w - 1 and 1 <= y < h - 1 and 1 <= z < d - 1:
        along = a[z, y, x - 1] + a[z, y, x + 1] + a[z, y - 1, x] + a[z, y + 1, x]
        out[z, y, x] = along + a[z - 1, y, x] + a[z + 1, y, x] - f32(6) * a[z, y, x]


def flat_matmul(a, b, out, n):
    column, row = cuda.grid(2)
    if row < n and column < n:
        total = f32(0)
        for k in range(n):
            total += a[row * n + k] * b[k * n + column]
        out[row * n + column] = total


def bitonic_step(keys, step, size):
    i = cuda.grid(1)
    other = i ^ step
    if other > i:
        mine, theirs = keys[i], keys[other]
        if (mine > theirs) == (i & size == 0):
            keys[i], keys[other] = theirs, mine


def top_eight(x, out):
    row = cuda.grid(1)
    best = cuda.local.array(8, f32)
    best[:] = -math.inf
    for j in range(x.shape[1]):
        value = x[row, j]
        for k in range(8):
            value, best[k] = min(value, best[k]), max(value, best[k])
    for k in range(8):
        out[row, k] = best[k]


def search(sorted_keys, queries, out):
    i = cuda.grid(1)
    if i < out.size:
        query, low, high = queries[i], 0, sorted_keys.size
        while low < high:
            middle = (low + high) // 2
            if sorted_keys[middle] < query:
                low = middle + 1
            else:
                high = middle
        out[i] = low


def frontier(starts, edges, depths, level):
    node = cuda.grid(1)
    if node < depths.size and depths[node] == level:
        for at in range(starts[node], starts[node + 1]):
            cuda.atomic.min(depths, edges[at], level + 1)


def scale_halves(x, factor, out):
    i = cuda.grid(1) * 8
    if i < out.size:
        for k in range(8):
            out[i + k] = f32(x[i + k]) * factor


def array(shape, dtype=f32):
    """A new one, on a 256-byte boundary as a GPU's are."""
    size = math.prod(np.atleast_1d(shape)) * np.dtype(dtype).itemsize
    space = np.zeros(size + 256, np.uint8)
    return space[-space.ctypes.data % 256 :][:size].view(dtype).reshape(shape)


def floats(count, shape=64):
    return tuple(array(shape) for _ in range(count))


def integers(count):
    return tuple(array(64, np.int32) for _ in range(count))


SQUARE = (64, 64)
CASES = {
    transpose: (floats(2, SQUARE), (32, 8)),
    fir: (floats(3), 256),
    box_blur: ((array(SQUARE), 2, array(SQUARE)), (32, 8)),
    sharpen: ((array(SQUARE), array(9), array(SQUARE)), (32, 8)),
    embed: ((*integers(1), *floats(2, SQUARE)), 128),
    bilinear: ((array(SQUARE), *floats(3)), 256),
    gravity: ((array((1024, 4)), array(1024)), 256),
    scan: (integers(2), 256),
    modulate: (tuple(array(64, np.complex64) for _ in range(3)), 256),
    to_grey: ((array((*SQUARE, 3), np.uint8), array(SQUARE, np.uint8)), (32, 8)),
    nearest: ((*floats(2, SQUARE), *integers(1)), 256),
    laplace3d: (floats(2, (16, 16, 16)), (32, 4, 2)),
    flat_matmul: ((*floats(3), 8), (16, 16)),
    bitonic_step: ((array(64), 1, 2), 256),
    top_eight: (floats(2, SQUARE), 128),
    search: ((*floats(2), *integers(1)), 256),
    frontier: ((*integers(3), 1), 256),
    scale_halves: ((array(64, np.float16), f32(2), array(64, np.float16)), 256),
}
