"""The kernels of library_test.cpp."""

import numpy as np
from numba import from_dtype

import warpsmith as ws

Reduce = ws.cub.BlockReduce[np.int32, 64]


@ws.jit(["void(float32, float32[:], float32[:])", "void(float64, float64[:], float64[:])"])
def axpy(a, x, y):
    i = ws.grid(1)
    if i < y.size:
        y[i] += a * x[i]


@ws.jit("void(int32[:, ::1], int32[:, :])")
def copy(source, new):
    x, y = ws.grid(2)
    if y < source.shape[0] and x < source.shape[1]:
        new[y, x] = source[y, x]


@ws.jit("void(int32[:], int32[:])")
def block_sums(x, out):
    storage = ws.shared.array(1, Reduce.TempStorage)
    total = Reduce(storage[0]).Sum(x[ws.grid(1)])
    if ws.threadIdx.x == 0:
        out[ws.blockIdx.x] = total


@ws.jit("void(boolean, int8, complex64, float16, float64[:], uint32[:])")
def numbers(flag, small, z, half, out, bits):
    out[0], out[1], out[2], out[3] = flag, small, z.imag, np.float16(half * half)
    out[4], out[5] = ws.libdevice.j0(np.float64(z.real)), ws.libdevice.exp(z.real)
    bits[0], bits[1] = ws.threefry2x32(0x13198A2E, 0x03707344, 0x243F6A88, 0x85A308D3)


@ws.jit("void(int64)", debug=True)
def complain(n):
    print("got", n)
    raise KeyError("no good")


Point = np.dtype([("x", np.float32), ("y", np.float32)], align=True)
Body = np.dtype(
    [("id", np.int8), ("at", Point), ("speed", np.float64, 2), ("class", "S3")], align=True
)
Totals = np.dtype([("count", np.int32), ("flag", np.int8), ("mass", np.float32)], align=True)
Packed = np.dtype([("value", np.int16), ("low", np.uint8), ("odd", np.int32), ("end", np.uint8)])


@ws.jit((from_dtype(Body)[:], Point, Totals, from_dtype(Packed)[:]))
def move(bodies, shift, totals, packed):
    i = ws.grid(1)
    bodies[i].at.x += shift.x * bodies[i].speed[0]
    bodies[i].at.y += shift.y * bodies[i].speed[1]
    packed[i].value = bodies[i].id + packed[i].end
    if i == 0:
        totals.count += bodies.size


@ws.jit("void(UniTuple(float32[:], 2), Tuple((int8, UniTuple(float64, 2), float32[:])))")
def blend(sources, how):
    first, (left, right), out = how
    i = ws.grid(1) + first
    out[i] = left * sources[0][i] + right * sources[1][i]


@ws.jit("void(bfloat16, bfloat16[:])")
def scale(factor, x):
    x[ws.grid(1)] *= factor
