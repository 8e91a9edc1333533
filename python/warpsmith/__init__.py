"""CUDA-style kernels in Python, for GPUs and for the CPU at SIMD speed."""

from typing import TYPE_CHECKING

from . import _host, _intrinsics, cuda
from ._compile import CompiledKernel, compile
from ._errors import CompileError, LaunchError
from ._host import *  # noqa: F403
from ._kernel import Decorator as _Decorator
from ._kernel import Kernel

if TYPE_CHECKING:
    from ._intrinsic_names import *  # noqa: F403

__version__ = "0.1.0"

jit = _Decorator(numba_rules=False)
"""Makes a function a kernel, or a device function, typed by JAX's rules."""

__all__ = ["CompileError", "CompiledKernel", "Kernel", "LaunchError", "compile", "cuda", "jit"]
__all__ += _host.__all__
_intrinsics.export_to(globals())
