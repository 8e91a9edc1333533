"""Verifies and times the kernels of gpu_code beside their twins, on the current NVIDIA GPU."""

import argparse
import functools
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import warpsmith as ws
from warpsmith import cuda

from .cuda_cpp import CudaCpp, is_interpreted
from .tables import CPP, OURS, print_table
from .timing import ROUNDS, kernel_microseconds, medians
from .twin_launches import twin_launches

FOLDERS = [Path(__file__).parents[1] / "gpu_code" / name for name in ("cases", "others")]


def on_device(arguments: tuple[object, ...]) -> list[object]:
    return [ws.to_device(x) if isinstance(x, np.ndarray) else x for x in arguments]


def agree(ours: object, theirs: object) -> bool:
    if not ws.is_cuda_array(ours):
        return True
    ours, theirs = ours.copy_to_host(), theirs.copy_to_host()
    if ours.dtype.kind in "fc":
        return np.allclose(ours, theirs, rtol=1e-3, atol=1e-4)
    return ours.tobytes() == theirs.tobytes()


def main() -> str | None:
    parser = argparse.ArgumentParser(prog="python -m gpu.twins", description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all")
    names = parser.parse_args().names
    device = ws.get_current_device()
    if device.kind != "cuda":
        return "This needs an NVIDIA GPU; `python -m warpsmith info` says what is missing."
    side, rounds = (128, 1) if is_interpreted(device) else (4096, ROUNDS)
    launches, problems = twin_launches(side), []
    measure = functools.partial(kernel_microseconds, CudaCpp(device))

    def rows() -> Iterator[tuple[str, dict[str, float]]]:
        for folder in FOLDERS:
            twins = CudaCpp(device, folder / "kernels.cu")
            for function, (_, block) in runpy.run_path(str(folder / "kernels.py"))["CASES"].items():
                name, block = function.__name__, np.atleast_1d(block).tolist()
                if names and name not in names:
                    continue
                arguments, threads, extents = launches[name]()
                grid = [-(-count // width) for count, width in zip(threads, block, strict=True)]
                ours, theirs = on_device(arguments), on_device(arguments)
                for_twin = [np.int32(x) if isinstance(x, int) else x for x in (*theirs, *extents)]
                both = {
                    OURS: functools.partial(cuda.jit(function)[tuple(grid), tuple(block)], *ours),
                    CPP: twins.launcher(name, grid, block, for_twin),
                }
                for launch in both.values():
                    launch()
                if all(map(agree, ours, theirs)):
                    yield name, medians(both, measure, rounds)
                else:
                    problems.append(f"{name} differs from its twin")

    print_table("Kernel time by events, µs", rows(), [CPP])
    return "\n".join(problems) or None


if __name__ == "__main__":
    sys.exit(main())
