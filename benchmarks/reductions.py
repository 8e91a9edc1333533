"""Times a `BlockReduce` sum beside the two hand-written reductions of the workloads."""

import statistics
import sys
import time

import numpy as np

from warpsmith import cuda
from workloads.cases import CASES
from workloads.constants import BLOCK
from workloads.cuda_kernels import block_sum, warp_sum

REPEAT = 41
Reducer = cuda.cub.BlockReduce[np.float32, BLOCK]


@cuda.jit
def block_reduce(x, out):
    storage = cuda.shared.array(1, Reducer.TempStorage)
    i = cuda.grid(1)
    total = Reducer(storage[0]).Sum(x[i] if i < x.size else np.float32(0.0))
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = total


def main() -> None:
    case = CASES["block_sum"](np.random.default_rng(0), 1.0)
    x = cuda.to_device(case.inputs[0])
    samples: dict[str, list[float]] = {}
    for _ in range(REPEAT):
        for kernel in (block_reduce, block_sum, warp_sum):
            out = case.arguments()[-1]
            start = time.perf_counter()
            kernel[case.grid, case.block](x, out)
            samples.setdefault(kernel.__name__, []).append(time.perf_counter() - start)
            if problem := case.mismatch(out):
                sys.exit(f"{kernel.__name__} is wrong: {problem}")

    medians = {name: statistics.median(times) for name, times in samples.items()}
    for name, median in medians.items():
        ratio = medians["block_reduce"] / median
        print(f"{name:<14}{median * 1e3:6.2f} ms  {ratio:5.2f} (block_reduce / this)")


if __name__ == "__main__":
    main()
