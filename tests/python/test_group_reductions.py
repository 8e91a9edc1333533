"""`ws.block`, `ws.warp`, and collectives over tuples."""

import typing

import numpy as np
import pytest

import warpsmith as ws

rng = np.random.default_rng(0)


class Best(typing.NamedTuple):
    value: np.float32
    position: np.int64


@pytest.mark.parametrize("block", [1, 20, 64, (7, 11), 1024], ids=str)
def test_every_thread_gets_the_result(jit, block):
    @jit
    def kernel(x, out):
        t = ws.threadIdx.y * ws.blockDim.x + ws.threadIdx.x
        # The storage is used again without a barrier.
        for row in range(len(x)):
            mine = x[row, t]
            out[row, :4, t] = (
                ws.block.sum(mine),
                ws.block.min(mine),
                ws.block.max(mine),
                ws.block.sum(mine > 0),
            )
            out[row, 4:, t] = ws.warp.sum(mine), ws.warp.max(mine)

    x = rng.integers(-99, 99, (2, np.prod(block)), np.int32)
    kernel[1, block](x, out := np.zeros((2, 6, x.shape[1]), np.int64))
    for row, result in zip(x, out, strict=True):
        assert (result[:4].T == [row.sum(), row.min(), row.max(), (row > 0).sum()]).all()
        for first in range(0, row.size, 32):
            warp = row[first:][:32]
            assert (result[4:, first:][:, :32].T == [warp.sum(), warp.max()]).all()


def test_argmax_and_welford(jit):
    @jit
    def merge(a, b):
        count, gap = a[0] + b[0], b[1] - a[1]
        return count, a[1] + gap * b[0] / count, a[2] + b[2] + gap * gap * a[0] * b[0] / count

    @jit
    def kernel(x, out):
        t = ws.threadIdx.x
        count, mean, squares = ws.block.reduce((1, x[t], 0.0), merge)
        out[t] = ws.block.max((x[t], -t))[1], mean, squares / count

    x = rng.normal(size=100)
    kernel[1, 100](x, out := np.zeros((100, 3)))
    np.testing.assert_allclose(out, [[-x.argmax(), x.mean(), x.var()]] * 100)


def test_cub_takes_named_tuples(jit):
    Fold, Scan = ws.cub.BlockReduce[Best, 70], ws.cub.BlockScan[Best, 70]

    @jit
    def kernel(x, out):
        t = ws.threadIdx.x
        mine = Best(x[t], t)
        out[t] = (
            Scan(ws.shared.array(1, Scan.TempStorage)[0]).InclusiveScan(mine, ws.cub.Max()).position
        )
        total = Fold(ws.shared.array(1, Fold.TempStorage)[0]).Sum(mine)
        if t == 0:
            out[70:] = total

    x = rng.permutation(70).astype(np.float32)
    kernel[1, 70](x, out := np.zeros(72))
    assert out.tolist() == [*(x[: t + 1].argmax() for t in range(70)), x.sum(), x.sum()]


def test_an_operator_must_keep_the_shape():
    @ws.jit
    def kernel(x):
        ws.warp.reduce((x[0], x[0]), lambda a, b: a[0])

    with pytest.raises(ws.CompileError, match=r"result must be a tuple .*, not float64") as caught:
        kernel[1, 32](np.zeros(1))
    assert caught.value.lineno == kernel.py_func.__code__.co_firstlineno + 2
