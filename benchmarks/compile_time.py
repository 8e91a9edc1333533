"""How the time to compile for the CPU grows with the length of a kernel.

Each kind of kernel repeats one line. The table gives the time for some lines and for four times as
many, and the longer kernel's time with no vectors. Each is the least CPU time of three.
"""

import argparse
import os
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np

import warpsmith as ws

KINDS = {
    "barriers under if": (12, "if m > {n}:\n        x += a[i ^ 1, 0]\n        ws.syncthreads()"),
    "uneven barriers": (12, "if x > {n}:\n        x += a[i ^ 1, 0]\n        ws.syncthreads()"),
    "shuffles under if": (12, "if x > {n}:\n        x += ws.shfl_xor_sync(ws.activemask(), x, 1)"),
    "polling loops": (12, "while ws.atomic.add(a, ({n}, 0), 1) < x:\n        pass"),
    "products": (64, "out[i, {n} % 16] += a[i, {n} // 16] * b[i, {n} * 7 % 16]"),
    "sum of products": (64, "x += a[i, {n}] * b[i, {n} * 7 % 256]"),
}
TEMPLATE = """import warpsmith as ws
@ws.jit
def kernel(a, b, out, m):
    i = ws.grid(1)
    x = a[i, 0]
{}    out[i, 0] += x
"""


def seconds(folder: Path, line: str, count: int, lanes: int) -> float:
    path = folder / "kernel.py"
    path.write_text(TEMPLATE.format("".join(f"    {line.format(n=n)}\n" for n in range(count))))
    os.environ["WARPSMITH_LANES"] = str(lanes)
    arguments = (*np.ones((3, 64, 256)), 5)
    times = []
    for _ in range(3):
        kernel = runpy.run_path(str(path))["kernel"]
        start = time.process_time()
        ws.compile(kernel, arguments, "cpu", 64, as_launched=True)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    print(
        f"{'kind':18} {'lines':>6} {'ms':>7} {'x4, ms':>7} {'ratio':>6} {'scalar':>7} {'ratio':>6}"
    )
    for kind in parser.parse_args().kinds:
        count, line = KINDS[kind]
        sizes = (count, 32), (4 * count, 32), (4 * count, 1)
        with tempfile.TemporaryDirectory() as root:
            folders = [Path(tempfile.mkdtemp(dir=root)) for _ in sizes]
            short, long, scalar = (
                1e3 * seconds(folder, line, *size)
                for folder, size in zip(folders, sizes, strict=True)
            )
        print(
            f"{kind:18} {count:6} {short:7.0f} {long:7.0f} {long / short:6.1f}",
            f"{scalar:7.0f} {long / scalar:6.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
