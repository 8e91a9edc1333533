"""Prints the registers and spills that ptxas gives each workload. It needs no GPU."""

import re
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np
from numba import cuda as numba_cuda

import warpsmith as ws
from workloads import cuda_kernels
from workloads.cases import CASES

from .toolkit import compile_cuda_cpp, numba_kernels, run_tool

ARCHITECTURE, CAPABILITY = "sm_90", (9, 0)


def resources(ptx: bytes) -> dict[str, tuple[int, int]]:
    """The registers and the bytes spilled of each entry."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "code.ptx")
        source.write_bytes(ptx)
        log = run_tool("ptxas", "-v", f"-arch={ARCHITECTURE}", source, "-o", source.with_suffix(""))
    pattern = r"entry function '(\S+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    found = re.findall(pattern, log.stderr.decode(), re.DOTALL)
    return {name: (int(registers), int(spilled)) for name, spilled, registers in found}


def numba_ptx(kernel: object, arguments: tuple[object, ...]) -> bytes:
    # It asks the current device what to compile its device functions for.
    device = SimpleNamespace(compute_capability=CAPABILITY)
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=device):
        signature = tuple(map(numba.typeof, arguments))
        return numba_cuda.compile_ptx(kernel.py_func, signature, cc=CAPABILITY)[0].encode()


def main() -> None:
    theirs, cpp = numba_kernels(), resources(compile_cuda_cpp(ARCHITECTURE, "ptx"))
    rows = {}
    for name, make_case in CASES.items():
        case = make_case(np.random.default_rng(0), 1e-3)
        ours = ws.compile(
            getattr(cuda_kernels, name),
            case.arguments(),
            ARCHITECTURE,
            case.block,
            as_launched=True,
        )
        codes = (ours.binary, numba_ptx(getattr(theirs, name), case.arguments()))
        rows[f"`{name}`"] = [*(resources(code).popitem()[1] for code in codes), cpp[name]]
    rows["Total"] = np.sum(list(rows.values()), axis=0).tolist()

    print("| Workload | Warpsmith | Numba | CUDA C++ |\n|---|--:|--:|--:|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(f'{used} ({spilled})' for used, spilled in cells)} |")


if __name__ == "__main__":
    main()
