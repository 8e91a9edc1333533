"""Attention in one pass over the keys, with a softmax that is rescaled as it goes.

A thread keeps one query and its sums in registers. The inputs have 16 bits, and the sums are
float32. The size of a head is a constant, and the tiles of keys are tuned for the device.
"""

import math

import numpy as np

import warpsmith as ws


@ws.jit
def attend(q, k, v, out, HEAD: ws.constexpr, CAUSAL: ws.constexpr, KEYS: ws.constexpr):
    """Each array has the axes (head, position, HEAD)."""
    keys = ws.shared.array((KEYS, HEAD), np.float32)
    values = ws.shared.array((KEYS, HEAD), np.float32)
    query, sums = ws.local.array(HEAD, np.float32), ws.local.array(HEAD, np.float32)
    head, row = ws.blockIdx.y, ws.grid(1)
    # Threads past the end repeat the last row: they cannot return, as they help to load.
    for d in ws.unroll(range(HEAD)):
        query[d] = np.float32(q[head, min(row, q.shape[1] - 1), d]) / math.sqrt(HEAD)
        sums[d] = 0
    highest, total = np.float32(-np.inf), np.float32(0)
    end = min(k.shape[1], (ws.blockIdx.x + 1) * ws.blockDim.x) if CAUSAL else k.shape[1]
    for base in range(0, end, KEYS):
        count = min(KEYS, end - base)
        for at in range(ws.threadIdx.x, count * HEAD, ws.blockDim.x):
            j, d = divmod(at, HEAD)
            keys[j, d], values[j, d] = k[head, base + j, d], v[head, base + j, d]
        ws.syncthreads()
        for j in range(count):
            if CAUSAL and base + j > row:
                break
            score = np.float32(0)
            for d in ws.unroll(range(HEAD)):
                score += query[d] * keys[j, d]
            before, highest = highest, max(highest, score)
            fade, weight = math.exp(before - highest), math.exp(score - highest)
            total = total * fade + weight
            for d in ws.unroll(range(HEAD)):
                sums[d] = sums[d] * fade + weight * values[j, d]
        ws.syncthreads()
    if row < q.shape[1]:
        for d in ws.unroll(range(HEAD)):
            out[head, row, d] = sums[d] / total


CONFIGS = [{"block": block, "KEYS": keys} for block, keys in [(32, 32), (64, 32), (128, 64)]]
attention = ws.autotune(attend, CONFIGS, lambda c, q, *_: (-(-q.shape[1] // c["block"]), len(q)))


def in_numpy(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[2])
    weights = np.tril(np.exp(scores))
    return weights / weights.sum(axis=2, keepdims=True) @ v


def main() -> None:
    inputs = np.random.default_rng(0).normal(size=(3, 2, 100, 32)).astype(np.float16)
    q, k, v = map(ws.to_device, inputs)
    out = ws.device_array(q.shape, np.float32)
    attention(q, k, v, out, HEAD=q.shape[2], CAUSAL=True)
    print(attention.table())
    np.testing.assert_allclose(out.copy_to_host(), in_numpy(*inputs.astype(float)), atol=1e-5)
    print("The result matches NumPy's.")


if __name__ == "__main__":
    main()
