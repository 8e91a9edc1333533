"""Builds the C++ example outside the checkout, and times its reduction beside the JIT's."""

import runpy
import shutil
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import warpsmith as ws

EXAMPLE = Path(__file__).parents[1] / "examples" / "cpp"
ROWS, COLUMNS, ROUNDS = 2048, 4096, 15


def output_of(*command):
    return subprocess.check_output(command, text=True).strip()


def build(folder, blocks):
    source = shutil.copytree(EXAMPLE, Path(folder, f"example{blocks}"))
    package = output_of(sys.executable, "-m", "warpsmith", "cmake-dir")
    settings = [f"-Dwarpsmith_DIR={package}", f"-DKERNEL_BLOCKS={blocks}"]
    output_of("cmake", "-S", source, "-B", source / "build", *settings)
    output_of("cmake", "--build", source / "build")
    return lambda: float(output_of(source / "build" / "estimate").split()[-2])


def with_jit():
    kernels = runpy.run_path(str(EXAMPLE / "kernels.py"))
    samples, out = ws.device_array((ROWS, COLUMNS), np.float32), ws.device_array(ROWS, np.float32)
    kernels["fill_normal"][ROWS, 256](7, samples)
    launch = kernels["log_mean_exp"][ROWS, 256]
    return lambda: 1e3 * min(timeit.repeat(lambda: launch(samples, out), number=1, repeat=20))


def main():
    with tempfile.TemporaryDirectory() as folder, ws.device("cpu"):
        runs = {
            "JIT": with_jit(),
            "C++, BLOCKS 256": build(folder, "256"),
            "C++, any block": build(folder, ""),
        }
        rounds = [[run() for run in runs.values()] for _ in range(ROUNDS)]
    medians = np.median(rounds, axis=0)
    for name, median in zip(runs, medians, strict=True):
        print(f"{name:<18}{median:7.2f} ms{median / medians[0]:7.2f}")


if __name__ == "__main__":
    main()
