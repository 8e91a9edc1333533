"""Verifies and times the workloads on the current NVIDIA GPU, and prints a Markdown report."""

import argparse
import functools
import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

import reductions
import warpsmith as ws
from workloads import cuda_kernels
from workloads.cases import CASES, Case

from .cuda_cpp import CudaCpp, is_interpreted
from .sizes import case_for
from .tables import CPP, NUMBA, OURS, print_table
from .timing import ROUNDS, Launch, kernel_microseconds, medians, seconds
from .toolkit import numba_kernels

Result = TypeVar("Result")
OVERHEAD_BATCH = 500
# The block_sum workload again, with CUB.
EXTRA = "block_reduce"


@dataclass
class Row:
    first_launch_ms: dict[str, float] = field(default_factory=dict)
    kernel_us: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Bench:
    def __init__(self, has_numba: bool, rounds: int) -> None:
        self.rounds, self.notes = rounds, []
        self.labels = [OURS, CPP, *[NUMBA] * has_numba]
        self.cpp = self.attempt(CPP, lambda: CudaCpp(ws.get_current_device()))
        self.numba = self.attempt(NUMBA, numba_kernels)

    def attempt(self, label: str, work: Callable[[], Result]) -> Result | None:
        """A peer that fails is left out from then on, so that the others are still measured."""
        try:
            return work() if label in self.labels else None
        except Exception as error:
            if label == OURS:
                raise
            self.labels.remove(label)
            self.notes.append(f"{label} is left out. {type(error).__name__}: {error}")
            return None

    def prepare(self, label: str, name: str, case: Case) -> tuple[Launch, list[object]] | None:
        """An implementation's launch, and its own arrays, of which it may hold only addresses."""
        ours = reductions if name == EXTRA else cuda_kernels
        module, cuda = (self.numba, self.numba.cuda) if label == NUMBA else (ours, ws)
        if not hasattr(module, name):
            return None
        given = [cuda.to_device(x) if isinstance(x, np.ndarray) else x for x in case.arguments()]
        if label != CPP:
            return functools.partial(subscript_and_call, getattr(module, name), case, given), given
        extents = map(np.int32, case.extents)
        return self.cpp.launcher(name, case.grid, case.block, [*given, *extents]), given

    def first_launches(self, name: str, case: Case) -> dict[str, tuple[Launch, list, float]]:
        def start(label: str) -> tuple[Launch, list, float] | None:
            prepared = self.prepare(label, name, case)
            return prepared and (*prepared, seconds(prepared[0]))

        runs = {
            label: self.attempt(label, functools.partial(start, label)) for label in self.labels[:]
        }
        return {label: run for label, run in runs.items() if run}

    def measure(self, name: str, case: Case) -> Row:
        row, correct = Row(), {}
        runs = self.first_launches(name, case)
        for label, (launch, given, first_seconds) in runs.items():
            row.first_launch_ms[label] = first_seconds * 1e3
            if problem := case.mismatch(given[-1].copy_to_host()):
                row.problems.append(f"{label} is wrong on {name}: {problem}")
            else:
                correct[label] = launch
        row.kernel_us = medians(
            correct, functools.partial(kernel_microseconds, self.cpp), self.rounds
        )
        return row

    def overhead_microseconds(self) -> dict[str, float]:
        """The host's time for one launch of a tiny saxpy, subscript included."""
        runs = self.first_launches("saxpy", CASES["saxpy"](np.random.default_rng(0), 1e-5))
        launches = {label: run[0] for label, run in runs.items() if label != CPP}
        return medians(launches, lambda launch: seconds(launch, OVERHEAD_BATCH) * 1e6, self.rounds)


def subscript_and_call(kernel: object, case: Case, arguments: list[object]) -> None:
    kernel[case.grid, case.block](*arguments)


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="python -m gpu", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--without-numba", action="store_true")
    options = parser.parse_args()
    device = ws.get_current_device()
    if device.kind != "cuda":
        return "This needs an NVIDIA GPU; `python -m warpsmith info` says what is missing."
    warnings.filterwarnings("ignore", "Grid size")
    scale, rounds = options.scale, ROUNDS
    if is_interpreted(device):
        print("This GPU is interpreted: the results are checked, but the times mean nothing.\n")
        scale, rounds = scale / 20, 1
    bench, rows = Bench(not options.without_numba, rounds), {}

    def kernel_times() -> Iterable[tuple[str, dict[str, float]]]:
        for name in (*CASES, EXTRA):
            workload = name if name in CASES else "block_sum"
            rows[name] = bench.measure(name, case_for(workload, device.MULTIPROCESSOR_COUNT, scale))
            yield name, rows[name].kernel_us

    print_table("Kernel time by events, µs", kernel_times(), [CPP, NUMBA], EXTRA)
    for note in bench.notes:
        print(f"\n{note}")
    print_table("Launch overhead, µs", [("saxpy", bench.overhead_microseconds())], [NUMBA])
    first_launches = [(name, row.first_launch_ms) for name, row in rows.items()]
    print_table("Compiling and loading at the first launch, ms", first_launches, [NUMBA], EXTRA)
    return "\n".join(problem for row in rows.values() for problem in row.problems) or None


if __name__ == "__main__":
    sys.exit(main())
