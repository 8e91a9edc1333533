"""Finds NVIDIA's math library."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

_TOOLKIT_VARIABLES = "CUDA_HOME", "CUDA_PATH"
# Searching takes a tenth as long as compiling a small kernel.
_found: dict[tuple[str | None, ...], bytes] = {}


def _candidates() -> Iterator[Path]:
    tail = "nvvm/libdevice/libdevice.10.bc"
    for entry in sys.path:
        yield from sorted(Path(entry).glob(f"nvidia/*/{tail}"))
    for toolkit in (*map(os.environ.get, _TOOLKIT_VARIABLES), "/usr/local/cuda"):
        if toolkit:
            yield Path(toolkit, tail)
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parent.parent / tail


def find() -> bytes:
    """Its path, or nothing."""
    places = (*sys.path, *map(os.environ.get, _TOOLKIT_VARIABLES))
    if not os.path.isfile(_found.get(places, b"")):
        _found[places] = next((os.fsencode(path) for path in _candidates() if path.is_file()), b"")
    return _found[places]
