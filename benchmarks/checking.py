"""Times the checker on the workloads, beside Oclgrind's race detection and the unchecked kernels.

Oclgrind is Debian's `oclgrind`. It runs the OpenCL twins, in a process of its own.
"""

import json
import statistics
import subprocess
import sys
import time
import timeit

import numpy as np

import protocols
from workloads import implementations
from workloads.cases import CASES, Case

# Both tools run the same sizes: small enough for Oclgrind, whose time grows with the work.
SCALES = dict.fromkeys(CASES, 0.01) | {
    "matmul": 0.03,
    "mandelbrot": 0.05,
    "nbody": 0.125,
    "black_scholes": 0.1,
}


def case_of(name: str, factor: float = 1) -> Case:
    return CASES[name](np.random.default_rng(0), SCALES[name] * factor)


def time_oclgrind() -> None:
    device = implementations.Pocl("Oclgrind")
    seconds = {}
    for name in CASES:
        run, fetch = device.prepare(name, case := case_of(name))
        start = time.perf_counter()
        run()
        seconds[name] = time.perf_counter() - start
        assert case.mismatch(fetch()) is None
    print(json.dumps(seconds))


def time_ours(name: str, case: Case) -> tuple[float, float, int]:
    """Seconds checked and unchecked, and the bytes of shadow."""
    import warpsmith as ws

    def seconds(run) -> float:
        run()
        return statistics.median(timeit.repeat(run, number=1, repeat=7))

    with ws.device("cpu"):
        run, _ = implementations.Cuda().prepare(name, case)
        with ws.checking() as checker:
            checked = seconds(run)
        return checked, seconds(run), checker.shadow_bytes


def time_protocols() -> None:
    import warpsmith as ws

    def seconds(kernel, blocks: int) -> float:
        arguments = protocols.arguments(blocks)
        with ws.checking():
            start = time.perf_counter()
            kernel[blocks, protocols.BLOCK](*arguments)
            return time.perf_counter() - start

    print("\n| Protocol | µs a thread, of 19,200 | Time at ten times the threads |\n|---|--:|--:|")
    for kernel in protocols.KERNELS:
        small, large = (min(seconds(kernel, n) for _ in range(7)) for n in (30, 300))
        print(f"| `{kernel.__name__}` | {large / 19_200 * 1e6:.2f} | {large / small:.1f} |")


def main() -> None:
    theirs = json.loads(
        subprocess.check_output(["oclgrind", "--data-races", sys.executable, __file__, "--peer"])
    )
    print(
        "| Workload | ns a thread | Oclgrind's | Times as fast | Cost | Shadow "
        "| Time, tenfold | Shadow, tenfold |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    gains, costs = [], []
    for name in CASES:
        case = case_of(name)
        checked, plain, shadow = time_ours(name, case)
        # The work of these two grows faster than their data.
        large = case_of(name, 10 ** {"matmul": 2 / 3, "nbody": 1 / 2}.get(name, 1))
        large_checked, _, large_shadow = time_ours(name, large)
        threads = np.prod(case.grid + case.block) / 1e9
        touched = sum(np.asarray(argument).nbytes for argument in case.arguments())
        gains.append(theirs[name] / checked)
        costs.append(checked / plain)
        print(
            f"| `{name}` | {checked / threads:.0f} | {theirs[name] / threads:.0f} "
            f"| {gains[-1]:.0f} | {costs[-1]:.0f} | {shadow / touched:.2f} "
            f"| {large_checked / checked:.1f} | {large_shadow / shadow:.1f} |"
        )
    gain, cost = map(statistics.geometric_mean, (gains, costs))
    print(f"| Geometric mean | | | **{gain:.0f}** | {cost:.0f} | | | |")
    time_protocols()


if __name__ == "__main__":
    time_oclgrind() if "--peer" in sys.argv else main()
