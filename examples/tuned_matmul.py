"""A matrix product in which each thread keeps a patch of sums in registers.

The inputs have 16 bits, and the sums are float32. The sizes of the tiles are tuned for the device.
"""

import numpy as np

import warpsmith as ws


@ws.jit
def matmul(a, b, out, SIDE: ws.constexpr, PATCH: ws.constexpr, DEPTH: ws.constexpr):
    """A block of SIDE by SIDE threads makes a square of SIDE * PATCH rows and columns."""
    tile_a = ws.shared.array((DEPTH, SIDE * PATCH), np.float32)
    tile_b = ws.shared.array((DEPTH, SIDE * PATCH), np.float32)
    sums = ws.local.array((PATCH, PATCH), np.float32)
    sums[:] = 0
    x, y = ws.threadIdx.x, ws.threadIdx.y
    top, left = ws.blockIdx.y * SIDE * PATCH, ws.blockIdx.x * SIDE * PATCH
    (height, depth), width = a.shape, b.shape[1]
    for base in range(0, depth, DEPTH):
        for at in range(y * SIDE + x, tile_a.size, SIDE * SIDE):
            row, k = divmod(at, DEPTH)
            is_inside = top + row < height and base + k < depth
            tile_a[k, row] = a[top + row, base + k] if is_inside else 0
            k, column = divmod(at, SIDE * PATCH)
            is_inside = base + k < depth and left + column < width
            tile_b[k, column] = b[base + k, left + column] if is_inside else 0
        ws.syncthreads()
        for k in range(DEPTH):
            # A patch is spread out, so that neighbouring threads read neighbouring words.
            for i in ws.unroll(range(PATCH)):
                for j in ws.unroll(range(PATCH)):
                    sums[i, j] += tile_a[k, i * SIDE + y] * tile_b[k, j * SIDE + x]
        ws.syncthreads()
    for i in ws.unroll(range(PATCH)):
        for j in ws.unroll(range(PATCH)):
            row, column = top + i * SIDE + y, left + j * SIDE + x
            if row < height and column < width:
                out[row, column] = sums[i, j]


def grid(config, a, b, out):
    side = config["SIDE"] * config["PATCH"]
    return -(-out.shape[1] // side), -(-out.shape[0] // side)


CONFIGS = [
    {"block": (side, side), "SIDE": side, "PATCH": patch, "DEPTH": depth}
    for side, patch, depth in [(16, 2, 32), (16, 4, 16), (16, 8, 8)]
]
multiply = ws.autotune(matmul, CONFIGS, grid)


def main() -> None:
    rng = np.random.default_rng(0)
    a, b = (rng.random(shape).astype(np.float16) for shape in [(150, 70), (70, 200)])
    out = ws.device_array((150, 200), np.float32)
    multiply(ws.to_device(a), ws.to_device(b), out)
    print(multiply.table())
    np.testing.assert_allclose(out.copy_to_host(), a.astype(float) @ b.astype(float), rtol=1e-5)
    print("The product matches NumPy's.")


if __name__ == "__main__":
    main()
