"""Finds NVIDIA's math library."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path


def _candidates() -> Iterator[Path]:
    tail = "nvvm/libdevice/libdevice.10.bc"
    for entry in sys.path:
        yield from sorted(Path(entry).glob(f"nvidia/*/{tail}"))
    for toolkit in (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"):
        if toolkit:
            yield Path(toolkit, tail)
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parent.parent / tail


def find() -> bytes:
    """Its path, or nothing."""
    return next((os.fsencode(path) for path in _candidates() if path.is_file()), b"")
