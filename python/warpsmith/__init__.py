"""CUDA-style kernels in Python, for GPUs and for the CPU at SIMD speed.

The examples of its functions and classes go on from this one.

Example:
    import numpy as np
    import warpsmith as ws
    from warpsmith import cuda

    @ws.jit
    def saxpy(a, x, y):
        i = ws.grid(1)
        if i < y.size:
            y[i] += a * x[i]

    @ws.jit
    def square(x, out):
        i = ws.grid(1)
        if i < x.size:
            out[i] = x[i] ** 2

    x, y, dx, dy = np.ones((4, 1000), np.float32)
    saxpy[4, 256](2.0, x, y)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _callbacks, _former_modules, _pickling, cuda  # noqa: F401
from ._as_numba import install_as_numba_cuda
from ._checking._findings import (
    CheckError,
    CheckWarning,
    Finding,
    NegativeIndexWarning,
    UnwrittenWarning,
)
from ._checking._profile import LineProfile, Profile
from ._checking._watching import Checker, checking, profiling
from ._config import config, enable_x64
from ._derivatives._arguments import dual
from ._derivatives._launching import DerivativeKernel, jvp, vjp
from ._derivatives._tape import Tape
from ._errors import CompileError, LaunchError, TypePromotionError
from ._kernels import _intrinsics
from ._kernels._avals import (
    AbstractToken,
    ShapedArray,
    Token,
    TypedComplex,
    TypedFloat,
    TypedInt,
    TypedNdArray,
    aval,
    canonicalize,
    register_argument_type,
    result_type,
)
from ._kernels._compile import CompiledKernel, compile
from ._kernels._constexpr import constexpr
from ._kernels._kernel import Decorator as _Decorator
from ._kernels._kernel import Kernel
from ._kernels._vectors import as_matrices, as_vectors, cross, det, dot, inverse, norm
from ._runtime import _host
from ._runtime._host import *  # noqa: F403
from ._tuning._autotune import TunedKernel, autotune

if TYPE_CHECKING:
    from . import jax as jax
    from . import random as random
    from . import torch as torch
    from ._kernels._intrinsic_names import *  # noqa: F403

__version__ = "0.1.0"

jit = _Decorator(numba_rules=False)
"""Makes a function a kernel, or a device function, typed by JAX's rules."""

__all__ = [
    "AbstractToken",
    "CheckError",
    "CheckWarning",
    "Checker",
    "CompileError",
    "CompiledKernel",
    "DerivativeKernel",
    "Finding",
    "Kernel",
    "LaunchError",
    "LineProfile",
    "NegativeIndexWarning",
    "Profile",
    "ShapedArray",
    "Tape",
    "Token",
    "TunedKernel",
    "TypePromotionError",
    "TypedComplex",
    "TypedFloat",
    "TypedInt",
    "TypedNdArray",
    "UnwrittenWarning",
    "as_matrices",
    "as_vectors",
    "autotune",
    "aval",
    "canonicalize",
    "checking",
    "compile",
    "config",
    "constexpr",
    "cross",
    "cuda",
    "det",
    "dot",
    "dual",
    "enable_x64",
    "install_as_numba_cuda",
    "inverse",
    "jit",
    "jvp",
    "norm",
    "profiling",
    "register_argument_type",
    "result_type",
    "vjp",
]
__all__ += _host.__all__
__all__ += _intrinsics.MATRIX_TYPES
_intrinsics.export_to(globals())
globals().update(_intrinsics.MATRIX_TYPES)


def __getattr__(name: str) -> ModuleType:
    """These are imported only when used."""
    if name not in ("jax", "random", "torch"):
        raise AttributeError(f"module 'warpsmith' has no attribute {name!r}")
    return importlib.import_module(f"warpsmith.{name}")
