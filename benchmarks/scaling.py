"""What a second thread gains, what bounds checks cost, and how near the workloads are to the
memory's bandwidth."""

import json
import os
import statistics
import subprocess
import sys
import timeit

import numba
import numpy as np

import warpsmith as ws
from workloads import cuda_kernels
from workloads.cases import CASES

COMPUTE_BOUND = ("matmul", "mandelbrot", "black_scholes", "nbody")
REPEAT = 21


def launcher(name, case, **options):
    kernel = ws.cuda.jit(**options)(getattr(cuda_kernels, name).py_func)
    arguments = [ws.to_device(x) if isinstance(x, np.ndarray) else x for x in case.arguments()]
    return lambda: kernel[case.grid, case.block](*arguments)


def fastest(*actions):
    """The least seconds of each, as they take turns."""
    rounds = [[timeit.timeit(action, number=1) for action in actions] for _ in range(REPEAT)]
    return [min(times) for times in zip(*rounds, strict=True)]


def time_compute_bound():
    cases = {name: CASES[name](np.random.default_rng(0), 1) for name in COMPUTE_BOUND}
    print(json.dumps(fastest(*(launcher(name, case) for name, case in cases.items()))))


@numba.njit(parallel=True)
def read_all(words):
    total = 0
    for i in numba.prange(words.size):
        total += words[i]
    return total


def main():
    os.environ["WARPSMITH_DEVICE"] = "cpu"
    command = [sys.executable, __file__, "--compute-bound"]
    one, two = (
        json.loads(subprocess.check_output(command, env=os.environ | {"WARPSMITH_THREADS": count}))
        for count in "12"
    )
    gains = {name: a / b for name, a, b in zip(COMPUTE_BOUND, one, two, strict=True)}
    words, costs = np.ones(1 << 24, np.int64), []
    print(
        "| Workload | With bounds checks | Gain from two threads | Share of bandwidth |\n"
        "|---|--:|--:|--:|"
    )
    for name, make in CASES.items():
        case = make(np.random.default_rng(0), 1)
        checked, unchecked, reading = fastest(
            launcher(name, case), launcher(name, case, boundscheck=False), lambda: read_all(words)
        )
        moved = sum(np.asarray(argument).nbytes for argument in case.arguments())
        share = moved / checked / (words.nbytes / reading)
        costs.append(checked / unchecked)
        rest = f"{gains[name]:.2f} |" if name in gains else f"| {share:.0%}"
        print(f"| `{name}` | {costs[-1]:.2f} | {rest} |")
    print(f"| Geometric mean | {statistics.geometric_mean(costs):.2f} | | |")
    print(f"\nA parallel loop last read {words.nbytes / reading / 1e9:.0f} GB/s.")


if __name__ == "__main__":
    time_compute_bound() if "--compute-bound" in sys.argv else main()
