"""Times float32 math kernels beside NumPy or SciPy, on one thread each."""

import os
import statistics
import time
from collections.abc import Callable

import numpy as np
from scipy import special

import warpsmith as ws

SIZE = 2**20
REPEAT = 31
# The peer, and the interval that the arguments are drawn from.
FUNCTIONS = {
    "exp": (np.exp, -10, 10),
    "log": (np.log, 0, 10),
    "sin": (np.sin, -10, 10),
    "tanh": (np.tanh, -10, 10),
    "erf": (special.erf, -4, 4),
    "erfinv": (special.erfinv, -1, 1),
}


def launcher(function: Callable[..., object], fastmath: bool) -> Callable[..., None]:
    @ws.jit(fastmath=fastmath)
    def kernel(x, out):
        i = ws.grid(1)
        if i < x.size:
            out[i] = function(x[i])

    return kernel.forall(SIZE)


def main() -> None:
    os.environ["WARPSMITH_THREADS"] = "1"
    print(f"{'ns/element':<12}{'ours':>8}{'fastmath':>10}{'peer':>8}{'ours/peer':>11}")
    for name, (peer, low, high) in FUNCTIONS.items():
        x = np.random.default_rng(0).uniform(low, high, SIZE).astype(np.float32)
        out, expected = np.empty_like(x), peer(x.astype(np.float64))
        function = getattr(ws.libdevice, name)
        runs = [launcher(function, False), launcher(function, True), peer]
        times: list[list[float]] = [[] for _ in runs]
        for _ in range(REPEAT):
            for run, samples in zip(runs, times, strict=True):
                start = time.perf_counter()
                run(x, out)
                samples.append((time.perf_counter() - start) * 1e9 / SIZE)
                np.testing.assert_allclose(out[::101], expected[::101], rtol=1e-5)
        ours, fast, theirs = map(statistics.median, times)
        print(f"{name:<12}{ours:8.2f}{fast:10.2f}{theirs:8.2f}{ours / theirs:11.2f}")


if __name__ == "__main__":
    main()
