"""CuPy's dialect of kernels: `from warpsmith.cupyx import jit`."""

from . import jit

__all__ = ["jit"]
