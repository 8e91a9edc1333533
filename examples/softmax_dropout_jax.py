"""Softmax and dropout as one kernel inside JAX, with its gradient.

The mask is never stored: both kernels draw it from the key, and get the bits that
`jax.random.bernoulli` would give.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np

import warpsmith as ws

THREADS = 128
KEEP = 0.9
Fold = ws.cub.BlockReduce[np.float32, THREADS]


@ws.jit(device=True)
def across_block(value, operator):
    """Every thread gets the result."""
    storage = ws.shared.array(1, Fold.TempStorage)
    result = ws.shared.array(1, np.float32)
    value = Fold(storage[0]).Reduce(np.float32(value), operator)
    if ws.threadIdx.x == 0:
        result[0] = value
    ws.syncthreads()
    value = result[0]
    ws.syncthreads()
    return value


@ws.jit(device=True)
def own_columns(row):
    return range(ws.threadIdx.x, row.size, THREADS)


@ws.jit(device=True)
def log_sum_exp(row):
    top, total = -math.inf, 0.0
    for j in own_columns(row):
        top = max(top, row[j])
    top = across_block(top, ws.cub.Max())
    for j in own_columns(row):
        total += math.exp(row[j] - top)
    return top + math.log(across_block(total, ws.cub.Sum()))


@ws.jit(device=True)
def dropped(key, row, j, value):
    is_kept = ws.random.bernoulli_at(key, ws.blockIdx.x * row.size + j, KEEP)
    return value / KEEP if is_kept else 0


@ws.jit
def forward(key, x, out):
    row = x[ws.blockIdx.x]
    shift = log_sum_exp(row)
    for j in own_columns(row):
        out[ws.blockIdx.x, j] = dropped(key, row, j, math.exp(row[j] - shift))


@ws.jit
def backward(key, x, d_out, d_x):
    row, d_row = x[ws.blockIdx.x], d_out[ws.blockIdx.x]
    shift, mean = log_sum_exp(row), 0.0
    for j in own_columns(row):
        mean += math.exp(row[j] - shift) * dropped(key, row, j, d_row[j])
    mean = across_block(mean, ws.cub.Sum())
    for j in own_columns(row):
        d_x[ws.blockIdx.x, j] = math.exp(row[j] - shift) * (dropped(key, row, j, d_row[j]) - mean)


def block_per_row(kernel, key, x, *rest):
    return ws.jax.call(kernel, key, x, *rest, out=x, grid=len(x), block=THREADS)


@jax.custom_vjp
def softmax_dropout(key, x):
    return block_per_row(forward, key, x)


softmax_dropout.defvjp(
    lambda key, x: (softmax_dropout(key, x), (key, x)),
    lambda saved, d_out: (None, block_per_row(backward, *saved, d_out)),
)


def in_plain_jax(key, x):
    return jnp.where(jax.random.bernoulli(key, KEEP, x.shape), jax.nn.softmax(x) / KEEP, 0)


def main() -> None:
    key, data_key = jax.random.split(jax.random.key(0))
    x, weights = jax.random.normal(data_key, (2, 64, 1000))

    def value_and_gradient(function):
        value, pull_back = jax.vjp(jax.jit(lambda x: function(key, x)), x)
        return value, *pull_back(weights)

    ours, theirs = map(value_and_gradient, (softmax_dropout, in_plain_jax))
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-7)
    print("The values and the gradient match JAX's.")


if __name__ == "__main__":
    main()
