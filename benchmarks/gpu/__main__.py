"""Verifies and times the workloads on the current NVIDIA GPU, and prints a Markdown report."""

import argparse
import functools
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

import reductions
import warpsmith as ws
from workloads import cuda_kernels
from workloads.cases import CASES, Case

from .cuda_cpp import CudaCpp
from .toolkit import numba_kernels

Launch = Callable[[], None]
OURS, NUMBA, CPP = "Warpsmith", "numba-cuda", "CUDA C++"
ROUNDS, BATCH, OVERHEAD_BATCH = 9, 20, 500
# Some milliseconds: long enough for the slowest launcher to queue a batch.
PAUSE_CYCLES = 20_000_000


@dataclass
class Row:
    first_launch_ms: dict[str, float] = field(default_factory=dict)
    kernel_us: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Bench:
    def __init__(self, has_numba: bool) -> None:
        self.cpp = CudaCpp(ws.get_current_device())
        self.numba = numba_kernels() if has_numba else None
        self.pause = self.cpp.launcher("pause_for", [1], [1], [np.int64(PAUSE_CYCLES)])

    def launchers(
        self, name: str, case: Case
    ) -> Iterator[tuple[str, Launch, Callable[[], np.ndarray]]]:
        """Each implementation's label, its launch on its own arrays, and its output's getter."""
        ours = reductions if name == "block_reduce" else cuda_kernels
        for label, module, cuda in ((OURS, ours, ws), (NUMBA, self.numba, None), (CPP, ours, ws)):
            if not hasattr(module, name):
                continue
            upload = (cuda or module.cuda).to_device
            given = [upload(x) if isinstance(x, np.ndarray) else x for x in case.arguments()]
            if label == CPP:
                launch = self.cpp.launcher(
                    name, case.grid, case.block, [*given, *map(np.int32, case.extents)]
                )
            else:
                launch = functools.partial(subscript_and_call, getattr(module, name), case, given)
            # The C++ launch holds only addresses.
            yield label, launch, lambda given=given: given[-1].copy_to_host()

    def kernel_microseconds(self, launch: Launch) -> float:
        start, end = ws.event(), ws.event()
        self.pause()
        start.record()
        for _ in range(BATCH):
            launch()
        end.record()
        return start.elapsed_time(end) * 1e3 / BATCH

    def measure(self, name: str, case: Case) -> Row:
        row, correct = Row(), {}
        runs = list(self.launchers(name, case))
        for label, launch, fetch in runs:
            row.first_launch_ms[label] = seconds(launch) * 1e3
            if problem := case.mismatch(fetch()):
                row.problems.append(f"{label} is wrong on {name}: {problem}")
            else:
                correct[label] = launch
        row.kernel_us = medians(correct, self.kernel_microseconds)
        return row

    def overhead_microseconds(self) -> dict[str, float]:
        """The host's time for one launch of a tiny saxpy, subscript included."""
        runs = list(self.launchers("saxpy", CASES["saxpy"](np.random.default_rng(0), 1e-5)))
        launches = {label: launch for label, launch, _ in runs if label != CPP}
        return medians(launches, lambda launch: seconds(launch, OVERHEAD_BATCH) * 1e6)


def subscript_and_call(kernel: object, case: Case, arguments: list[object]) -> None:
    kernel[case.grid, case.block](*arguments)


def seconds(launch: Launch, count: int = 1) -> float:
    ws.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        launch()
    return (time.perf_counter() - start) / count


def medians(launches: dict[str, Launch], measure: Callable[[Launch], float]) -> dict[str, float]:
    rounds = [{label: measure(launch) for label, launch in launches.items()} for _ in range(ROUNDS)]
    return {label: statistics.median(each[label] for each in rounds) for label in launches}


def print_table(title: str, rows: dict[str, dict[str, float]], peers: list[str]) -> None:
    """The mean is over the rows that have a ratio, and leaves out the extra one for CUB."""
    columns = [OURS, *peers, *(f"Ratio to {peer}" for peer in peers)]
    print(f"\n## {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    means: dict[str, list[float]] = {}
    for name, cells in rows.items():
        ratios = {
            f"Ratio to {p}": cells[OURS] / cells[p] for p in peers if {OURS, p} <= cells.keys()
        }
        for column, ratio in ratios.items() if name in CASES else ():
            means.setdefault(column, []).append(ratio)
        print_row(name, cells | ratios, columns)
    if len(rows) > 1:
        print_row(
            "Geometric mean", {c: statistics.geometric_mean(r) for c, r in means.items()}, columns
        )


def print_row(name: str, cells: dict[str, float], columns: list[str]) -> None:
    print(f"| {name} | {' | '.join(f'{cells[c]:.2f}' if c in cells else '-' for c in columns)} |")


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="python -m gpu", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--without-numba", action="store_true")
    options = parser.parse_args()
    if ws.get_current_device().kind != "cuda":
        return "This needs an NVIDIA GPU; `python -m warpsmith info` says what is missing."
    warnings.filterwarnings("ignore", "Grid size")

    bench, rows = Bench(not options.without_numba), {}
    for name, make_case in (CASES | {"block_reduce": CASES["block_sum"]}).items():
        rows[name] = bench.measure(name, make_case(np.random.default_rng(0), options.scale))
    print_table(
        "Kernel time by events, µs", {n: r.kernel_us for n, r in rows.items()}, [CPP, NUMBA]
    )
    print_table("Launch overhead, µs", {"saxpy": bench.overhead_microseconds()}, [NUMBA])
    first_launches = {name: row.first_launch_ms for name, row in rows.items()}
    print_table("Compiling and loading at the first launch, ms", first_launches, [NUMBA])
    return "\n".join(problem for row in rows.values() for problem in row.problems) or None


if __name__ == "__main__":
    sys.exit(main())
