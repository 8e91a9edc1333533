"""Trains a layer through a kernel under `shard_map`, on four CPU devices, with no backward."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec

import warpsmith as ws

ROWS, WIDTH = 256, 32


@ws.jit
def normalise(x, gain, out):
    row, column = ws.blockIdx.x, ws.threadIdx.x
    mean_square = ws.warp.sum(x[row, column] ** 2) / WIDTH
    out[row, column] = x[row, column] * gain[column] / math.sqrt(mean_square)


def loss_of_a_shard(gain, x, target):
    found = ws.jax.call(normalise, x, gain, out=x, grid=len(x), block=WIDTH)
    return jax.lax.pmean(jnp.mean((found - target) ** 2), "rows")


def main():
    jax.config.update("jax_num_cpu_devices", 4)
    mesh, rows = jax.sharding.Mesh(jax.devices("cpu"), ("rows",)), PartitionSpec("rows")
    loss = jax.shard_map(
        loss_of_a_shard,
        mesh=mesh,
        in_specs=(PartitionSpec(), rows, rows),
        out_specs=PartitionSpec(),
    )
    loss_and_gradient = jax.jit(jax.value_and_grad(loss))

    rng = np.random.default_rng(0)
    x, true_gain = rng.standard_normal((ROWS, WIDTH), "f"), rng.standard_normal(WIDTH, "f")
    target = x * true_gain / np.sqrt((x**2).mean(1, keepdims=True))
    gain = np.ones(WIDTH, "f")
    for step in range(41):
        value, gradient = loss_and_gradient(gain, x, target)
        gain -= 8 * np.asarray(gradient)
        if step % 10 == 0:
            print(f"step {step:2}: loss {value:.2e}")
    np.testing.assert_allclose(gain, true_gain, atol=1e-4)
    print(f"{mesh.size} devices have found the gain.")


if __name__ == "__main__":
    main()
