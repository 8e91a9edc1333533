"""NVIDIA's compilers, and the workloads as Numba compiles them."""

import importlib.util
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np

from workloads import constants

WORKLOADS = Path(__file__).with_name("kernels.cu")


def run_tool(name: str, *arguments: object) -> subprocess.CompletedProcess[bytes]:
    """Runs a program of the CUDA toolkit on the PATH, or else of NVIDIA's Python packages."""
    packaged = Path(sysconfig.get_path("platlib")).glob(f"nvidia/*/bin/{name}")
    program = shutil.which(name) or next(packaged, None)
    if not program:
        raise RuntimeError(f"{name} was not found. Install the CUDA toolkit.")
    result = subprocess.run([program, *map(str, arguments)], capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(f"{name} failed:\n{result.stderr.decode()}")
    return result


def compile_cuda_cpp(architecture: str, output: str, original: Path = WORKLOADS) -> bytes:
    """The kernels of that file, as "ptx" or "cubin"."""
    with tempfile.TemporaryDirectory() as folder:
        # CUB has parameters of some of these names, so they are defined only after it.
        source, code = Path(folder, "kernels.cu"), Path(folder, "code")
        lines = [
            f"#define {key} {value}" for key, value in vars(constants).items() if key.isupper()
        ]
        text = original.read_text()
        source.write_text(text.replace("#define KERNEL", "\n".join([*lines, "#define KERNEL"])))
        flags = "-O3", "-std=c++17", f"-arch={architecture}", f"-{output}", f"-I{original.parent}"
        run_tool("nvcc", *flags, source, "-o", code)
        return code.read_bytes()


def numba_kernels() -> ModuleType:
    """A second copy of workloads.cuda_kernels, decorated by Numba."""
    # numba-cuda 0.30 needs this name, which NumPy 2.5 has dropped.
    np.__dict__.setdefault("row_stack", np.vstack)
    spec = importlib.util.find_spec("workloads.cuda_kernels")
    module = importlib.util.module_from_spec(spec)
    with mock.patch.dict(os.environ, WORKLOADS_CUDA="numba"):
        spec.loader.exec_module(module)
    return module
