"""The gradient of a mean embedding bag: a block for each bag adds to table rows with atomics."""

import numpy as np

from warpsmith import cuda

BAGS, WORDS, FEATURES = SIZES = 32_768, 30_000, 96
BLOCK = 128
TOLERANCE = 1e-3


@cuda.jit
def embedding_grad(offsets, words, bag_grads, table_grads):
    bag = cuda.blockIdx.x
    start, end = offsets[bag], offsets[bag + 1]
    if start == end:
        return
    for d in range(cuda.threadIdx.x, bag_grads.shape[1], cuda.blockDim.x):
        share = bag_grads[bag, d] / (end - start)
        for p in range(start, end):
            cuda.atomic.add(table_grads, (words[p], d), share)


def arguments(rng):
    offsets = np.append(0, rng.integers(0, 41, BAGS).cumsum()).astype(np.int32)
    # A few words are far more common than the rest.
    ranks = (WORDS * rng.random(offsets[-1]) ** 3).astype(int)
    words = rng.permutation(WORDS).astype(np.int32)[ranks]
    bag_grads = rng.standard_normal((BAGS, FEATURES), np.float32)
    return offsets, words, bag_grads, np.zeros((WORDS, FEATURES), np.float32)


def launch(offsets, words, bag_grads, table_grads):
    embedding_grad[BAGS, BLOCK](offsets, words, bag_grads, table_grads)


def reference(offsets, words, bag_grads, table_grads):
    counts = np.diff(offsets)
    shares = bag_grads.T / np.maximum(counts, 1)
    return np.array([np.bincount(words, np.repeat(row, counts), WORDS) for row in shares]).T
