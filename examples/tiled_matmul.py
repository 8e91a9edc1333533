"""A matrix product through tiles in shared memory, for any shapes, on any device."""

import numpy as np

import warpsmith as ws

TILE = 16


@ws.jit
def matmul(a, b, out):
    tile_a = ws.shared.array((TILE, TILE), a.dtype)
    tile_b = ws.shared.array((TILE, TILE), b.dtype)
    column, row = ws.grid(2)
    x, y = ws.threadIdx.x, ws.threadIdx.y
    (height, depth), width = a.shape, b.shape[1]
    total = 0.0
    for base in range(0, depth, TILE):
        # Threads past the edge load zeros: they cannot return, as the others need their help.
        tile_a[y, x] = a[row, base + x] if row < height and base + x < depth else 0
        tile_b[y, x] = b[base + y, column] if base + y < depth and column < width else 0
        ws.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        ws.syncthreads()
    if row < height and column < width:
        out[row, column] = total


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    height, width = len(a), b.shape[1]
    out = ws.device_array((height, width), a.dtype)
    grid = -(-width // TILE), -(-height // TILE)
    matmul[grid, (TILE, TILE)](ws.to_device(a), ws.to_device(b), out)
    return out.copy_to_host()


def main() -> None:
    rng = np.random.default_rng(0)
    a, b = rng.random((500, 300), np.float32), rng.random((300, 700), np.float32)
    np.testing.assert_allclose(multiply(a, b), a @ b, rtol=1e-5)
    print("The product matches NumPy's.")
    # Take out either barrier to see a report.
    with ws.checking():
        multiply(a[:20, :40], b[:40, :20])
    print("The kernel has no races.")


if __name__ == "__main__":
    main()
