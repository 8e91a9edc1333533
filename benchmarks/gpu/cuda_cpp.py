"""Launches CUDA C++ through the driver, on the default stream of the primary context."""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import warpsmith as ws

from .toolkit import WORKLOADS, compile_cuda_cpp


def is_interpreted(device: ws.Device) -> bool:
    return device.name == "Mock"


class CudaCpp:
    def __init__(self, device: ws.Device, source: Path = WORKLOADS) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        context, self._module = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device.id)
        self._call("cuCtxPushCurrent_v2", context)
        # The interpreter runs only PTX, and a driver that is older than nvcc only machine code.
        output = "ptx" if is_interpreted(device) else "cubin"
        code = compile_cuda_cpp(device.architecture, output, source)
        self._call("cuModuleLoadDataEx", ctypes.byref(self._module), code, 0, None, None)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with error {status}")

    def launcher(
        self, name: str, grid: Sequence[int], block: Sequence[int], arguments: Sequence[object]
    ) -> Callable[[], None]:
        """The arguments are device arrays and NumPy scalars."""
        function = ctypes.c_void_p()
        self._call("cuModuleGetFunction", ctypes.byref(function), self._module, name.encode())
        values = [
            np.array(x.__cuda_array_interface__["data"][0] if ws.is_cuda_array(x) else x)
            for x in arguments
        ]
        extents = (*grid, 1, 1)[:3] + (*block, 1, 1)[:3]

        def launch() -> None:
            pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
            self._call("cuLaunchKernel", function, *extents, 0, None, pointers, None)

        return launch
