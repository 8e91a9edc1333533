"""Times `ws.random` beside jitted `jax.random` on the CPU, and measures the peak memory of each."""

import re
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

import warpsmith as ws

SIZE = 2**24
REPEAT = 15


def settle() -> None:
    """JAX frees its buffers in the background, which would slow down what comes next."""
    time.sleep(0.3)


def milliseconds(run: Callable[[], object]) -> float:
    settle()
    return 1e3 * statistics.median(timeit.repeat(run, number=1, repeat=REPEAT))


def peak_bytes(run: Callable[[], object]) -> int:
    """How far the process's resident memory rises during a call."""

    def kilobytes(field: str) -> int:
        return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])

    settle()
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    run()
    return 1024 * (kilobytes("VmHWM") - before)


def compare(name: str) -> str:
    key, jitted = ws.random.key(0), jax.jit(getattr(jax.random, name), static_argnums=1)
    runs = [
        lambda: getattr(ws.random, name)(key, SIZE),
        lambda: jitted(key, (SIZE,)).block_until_ready(),
    ]
    np.testing.assert_allclose(*(run() for run in runs), rtol=1e-5 * (name == "normal"))
    ours, theirs = map(milliseconds, runs)
    peaks = " | ".join(f"{peak_bytes(run) / (4 * SIZE):.2f}" for run in runs)
    return f"| `{name}` | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} | {peaks} |"


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    print("| Sampler | Warpsmith ms | JAX ms | Times as fast | Peak memory | JAX's |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in ("bits", "uniform", "normal"):
        print(compare(name))


if __name__ == "__main__":
    main()
