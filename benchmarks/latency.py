"""Times compiling, starting and launching, beside Numba, and watches memory over many of each."""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numba
import numpy as np

import warpsmith as ws
from gpu.registers import numba_ptx
from gpu.toolkit import numba_kernels
from workloads import cuda_kernels, numba_loops
from workloads.cases import CASES

FIRST_RESULT = """
import numpy as np
import warpsmith as ws

@ws.jit
def double(x):
    x[ws.grid(1)] *= 2

x = np.ones(64)
double[2, 32](x)
assert x.sum() == 128
"""
LONG_KERNELS = {
    "arithmetic": "v = v * 1.01 + {0}.5 if v < {0} else v - 1",
    "accesses": "v += a[i + {0}] * {0}.5",
}


def in_turn(*actions, repeat=7):
    """The median seconds of each, after a first run that is not timed."""
    rounds = [[timeit.timeit(action, number=1) for action in actions] for _ in range(repeat + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def row(what, ours, peer, theirs, unit=1e-3):
    print(f"| {what} | {ours / unit:,.2f} | {peer} | {theirs / unit:,.2f} | {ours / theirs:.3f} |")


def time_compiling(name):
    case = CASES[name](np.random.default_rng(0), 1e-3)
    arguments = case.arguments()
    function, loop = getattr(cuda_kernels, name).py_func, getattr(numba_loops, name).py_func
    theirs = getattr(numba_kernels(), name)
    types = tuple(map(numba.typeof, arguments))
    ptx, their_ptx, cpu, their_cpu = in_turn(
        lambda: ws.compile(ws.cuda.jit(function), arguments, "sm_90", case.block),
        lambda: numba_ptx(theirs, arguments),
        lambda: ws.compile(ws.cuda.jit(function), arguments, "cpu", case.block),
        lambda: numba.njit(parallel=True)(loop).compile(types),
    )
    row(f"`{name}` to PTX, ms", ptx, "`compile_ptx`", their_ptx)
    row(f"`{name}` for the CPU, ms", cpu, "`njit(parallel=True)`", their_cpu)


def time_long_kernel(folder, kind, target):
    def compile_with(lines):
        body = "".join(f"    {LONG_KERNELS[kind].format(at)}\n" for at in range(lines))
        path = Path(folder, f"{kind}{lines}.py")
        path.write_text(f"def k(a):\n    i = ws.grid(1)\n    v = a[i]\n{body}    a[i] = v\n")
        names = {"ws": ws}
        exec(compile(path.read_text(), path, "exec"), names)
        return lambda: ws.compile(ws.jit(names["k"]), (np.zeros(2, np.float32),), target)

    long, short = in_turn(compile_with(2000), compile_with(200), repeat=1)
    row(f"2,000 lines of {kind} for {target}, ms", long, "200 lines", short)


def time_starting(folder):
    script = Path(folder, "first_result.py")
    script.write_text(FIRST_RESULT)
    variables = os.environ | {"WARPSMITH_CACHE": "1", "WARPSMITH_CACHE_DIR": folder}
    # Both get bytecode, as an installed package has.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    ours, theirs = in_turn(
        lambda: subprocess.run([sys.executable, script], env=variables, check=True),
        lambda: subprocess.run(
            [sys.executable, "-c", "import numba.cuda"], env=variables, check=True
        ),
    )
    row("A new process's first result, ms", ours, "`import numba.cuda`", theirs)


def add(x, y, out):
    i = ws.grid(1)
    out[i] = x[i] + y[i]


def time_launching():
    kernel, empty, calls = ws.jit(add), numba.njit(lambda x, y, out: None), 100_000
    x, y, out = np.ones((3, 32), np.float32)
    names = {"kernel": kernel, "empty": empty, "x": x, "y": y, "out": out}
    timers = [
        timeit.Timer(f"{call}(x, y, out)", globals=names) for call in ("kernel[1, 32]", "empty")
    ]
    ours, theirs = in_turn(*(lambda timer=timer: timer.timeit(calls) for timer in timers))
    row("A launch of one block, µs", ours / calls, "An empty `njit` call", theirs / calls, 1e-6)


def megabytes_gained(action, count):
    def resident():
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    timeit.timeit(action, gc.enable, number=count // 5)
    before = resident()
    timeit.timeit(action, gc.enable, number=count)
    return (resident() - before) / 2**20


def main():
    os.environ |= {"WARPSMITH_CACHE": "0", "WARPSMITH_DEVICE": "cpu"}
    print("| What | Warpsmith | Peer | Its time | Ratio |\n|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        time_compiling("saxpy")
        time_compiling("matmul")
        for kind in LONG_KERNELS:
            for target in ("sm_90", "cpu"):
                time_long_kernel(folder, kind, target)
        time_starting(folder)
    time_launching()
    kernel, arrays = ws.jit(add), tuple(np.ones((3, 32), np.float32))
    launches = megabytes_gained(lambda: kernel[1, 32](*arrays), 1_000_000)
    kernels = megabytes_gained(lambda: ws.jit(add)[1, 32](*arrays), 1000)
    print(f"\nMiB gained: {launches:.2f} in a million launches, {kernels:.2f} in 1000 kernels.")


if __name__ == "__main__":
    main()
