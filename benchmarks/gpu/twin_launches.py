"""Arguments for the kernels of gpu_code. At a side of 4096 they fill a large GPU."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

f32, i32 = np.float32, np.int32


class TwinLaunch(NamedTuple):
    arguments: tuple[object, ...]
    threads: tuple[int, ...]
    """Along each axis of the grid."""
    extents: tuple[int, ...]
    """What the twin takes after the arguments."""


def twin_launches(side: int) -> dict[str, Callable[[], TwinLaunch]]:
    rng = np.random.default_rng(0)
    n, half, rows = side * side, side // 2, side * side // 64
    resident = max(n // 32, 256)

    def floats(*shape: int, top: float = 1) -> np.ndarray:
        return rng.random(shape, f32) * f32(top)

    def integers(top: int, *shape: int, dtype: type = i32) -> np.ndarray:
        return rng.integers(0, top, shape, dtype)

    def zeros(*shape: int, dtype: type = f32) -> np.ndarray:
        return np.zeros(shape, dtype)

    def image(*between: object) -> TwinLaunch:
        arguments = floats(side, side), *between, zeros(side, side)
        return TwinLaunch(arguments, (side, side), (side, side))

    def product(width: int, each: int = 1) -> TwinLaunch:
        arguments = floats(width, width), floats(width, width), zeros(width, width)
        return TwinLaunch(arguments, (width // each,) * 2, (width,))

    def by_rows(*between: object) -> TwinLaunch:
        count = n // half
        arguments = floats(count, half), *between, zeros(count, half)
        return TwinLaunch(arguments, (count * 32,), (half,))

    def graph() -> tuple[np.ndarray, np.ndarray]:
        starts = np.concatenate([[0], integers(32, rows * 4).cumsum()]).astype(i32)
        return starts, integers(rows * 4, starts[-1])

    def spmv() -> TwinLaunch:
        starts, columns = graph()
        arguments = starts, columns, floats(columns.size), floats(rows * 4), zeros(rows * 4)
        return TwinLaunch(arguments, (rows * 4,), (rows * 4,))

    def flat(*arguments: object, threads: int = n) -> TwinLaunch:
        return TwinLaunch(arguments, (threads,), (n,))

    quads = np.dtype([(name, "f4") for name in "xyzw"], align=True)
    depth, keys = n // (side // 8) ** 2, side // 16
    return {
        "saxpy": lambda: flat(f32(2), floats(n), floats(n), zeros(n)),
        "saxpy_stride": lambda: flat(f32(2), floats(n), floats(n), zeros(n), threads=resident),
        "stencil": image,
        "matmul": lambda: product(half),
        "matmul_naive": lambda: product(half),
        "matmul_regs": lambda: product(side, each=8),
        "reduce_sum": lambda: flat(floats(n), zeros(1), threads=resident),
        "softmax": by_rows,
        "histogram": lambda: flat(
            floats(n), f32(0), f32(256), zeros(256, dtype=i32), threads=resident
        ),
        "layernorm": lambda: by_rows(floats(half), floats(half)),
        "threefry": lambda: flat(np.uint32(1), np.uint32(2), zeros(n, dtype=np.uint32)),
        "copy4": lambda: flat(floats(4 * n).view(quads), zeros(4 * n).view(quads)),
        "unravel": lambda: image()._replace(threads=(n,)),
        "spmv": spmv,
        "attention": lambda: TwinLaunch(
            (floats(rows, 64, top=0.1), floats(keys, 64), floats(keys, 64), zeros(rows, 64)),
            (rows,),
            (keys,),
        ),
        "transpose": lambda: image()._replace(threads=(side, side // 4)),
        "fir": lambda: TwinLaunch((floats(n), floats(33), zeros(n)), (n,), (33, n)),
        "box_blur": lambda: image(3),
        "sharpen": lambda: image(floats(9)),
        "embed": lambda: TwinLaunch(
            (integers(side, side), floats(side, side), zeros(side, side)), (side * 128,), (side,)
        ),
        "bilinear": lambda: TwinLaunch(
            (floats(half, half), floats(n, top=half), floats(n, top=half), zeros(n)),
            (n,),
            (half, half, n),
        ),
        "gravity": lambda: TwinLaunch(
            (floats(rows // 4, 4), zeros(rows // 4)), *[(rows // 4,)] * 2
        ),
        "scan": lambda: TwinLaunch((integers(100, n), zeros(n, dtype=i32)), (n,), ()),
        "modulate": lambda: flat(
            *(part.view(np.complex64) for part in (floats(2 * n), floats(2 * n), zeros(2 * n)))
        ),
        "to_grey": lambda: image()._replace(
            arguments=(integers(256, side, side, 3, dtype=np.uint8), zeros(side, side, dtype="u1"))
        ),
        "nearest": lambda: TwinLaunch(
            (floats(rows, 24), floats(32, 24), zeros(rows, dtype=i32)), (rows,), (rows, 32, 24)
        ),
        "laplace3d": lambda: TwinLaunch(
            (floats(depth, side // 8, side // 8), zeros(depth, side // 8, side // 8)),
            (side // 8, side // 8, depth),
            (depth, side // 8, side // 8),
        ),
        "flat_matmul": lambda: TwinLaunch(
            (floats(n // 4), floats(n // 4), zeros(n // 4), half), (half, half), ()
        ),
        "bitonic_step": lambda: TwinLaunch((floats(n), 64, 256), (n,), ()),
        "top_eight": lambda: TwinLaunch((floats(rows, 64), zeros(rows, 8)), (rows,), (64,)),
        "search": lambda: TwinLaunch(
            (np.sort(floats(rows)), floats(n), zeros(n, dtype=i32)), (n,), (rows, n)
        ),
        "frontier": lambda: TwinLaunch(
            (*graph(), integers(8, rows * 4), 1), (rows * 4,), (rows * 4,)
        ),
        "scale_halves": lambda: flat(
            floats(n).astype(np.float16), f32(2), zeros(n, dtype=np.float16), threads=n // 8
        ),
    }
