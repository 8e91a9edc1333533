"""Times launches on the GPU, by events, and on the host."""

import statistics
import time
from collections.abc import Callable

import numpy as np

import warpsmith as ws

from .cuda_cpp import CudaCpp

Launch = Callable[[], None]
ROUNDS, BATCH = 9, 20
# A slow kernel gets shorter batches, of about this length.
BATCH_SECONDS = 0.02
# Some milliseconds: long enough for the slowest launcher to queue a batch.
PAUSE_CYCLES = 20_000_000


def kernel_microseconds(workloads: CudaCpp | None, launch: Launch) -> float:
    """A kernel of `workloads` keeps the GPU busy while a batch is queued."""

    def timed(count: int) -> float:
        start, end = ws.event(), ws.event()
        if workloads:
            workloads.launcher("pause_for", [1], [1], [np.int64(PAUSE_CYCLES)])()
        start.record()
        for _ in range(count):
            launch()
        end.record()
        return start.elapsed_time(end) * 1e3 / count

    once = timed(1)
    count = min(BATCH, int(BATCH_SECONDS * 1e6 / once))
    return timed(count) if count > 1 else once


def seconds(launch: Launch, count: int = 1) -> float:
    ws.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        launch()
    return (time.perf_counter() - start) / count


def medians(
    launches: dict[str, Launch], measure: Callable[[Launch], float], rounds: int
) -> dict[str, float]:
    """The launches take turns, so that a change of clock speed falls on all alike."""
    times = [{label: measure(launch) for label, launch in launches.items()} for _ in range(rounds)]
    return {label: statistics.median(each[label] for each in times) for label in launches}
