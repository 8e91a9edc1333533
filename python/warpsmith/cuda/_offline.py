"""Compiling a plain function to PTX, from a signature."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._kernels import _signatures
from .._kernels._dtypes import numpy_dtype
from .._kernels._inspection import current_architecture
from .._kernels._kernel import Kernel, Options


def compile(
    pyfunc: Any,
    sig: Any,
    debug: bool = False,
    lineinfo: bool = False,
    device: bool = True,
    fastmath: bool = False,
    cc: tuple[int, int] | None = None,
    opt: bool = True,
    abi: str = "c",
    abi_info: Mapping[str, str] | None = None,
    output: str = "ptx",
    *,
    launch_bounds: int | Sequence[int] | None = None,
) -> tuple[str, Any]:
    """The PTX of a device function or a kernel, and the type that it returns. This needs no GPU.

    Example:
        ptx, result = cuda.compile(lambda a: 2 * a, "float32(float32)")
    """
    if abi not in ("c", "numba") or (abi == "c" and not device):
        raise NotImplementedError(
            f"the ABI must be 'numba' or, for a device function, 'c'; not {abi!r}"
        )
    if output != "ptx":
        raise NotImplementedError(f"the output must be 'ptx', not {output!r}")
    signature = _signatures.as_signature(sig)
    options = Options(
        device=device, debug=debug, lineinfo=lineinfo or debug, fastmath=fastmath, opt=opt
    )
    kernel = Kernel(pyfunc, True, options | {"launch_bounds": launch_bounds})
    kernel._declare([signature])
    target = "sm_70" if cc is None else _core.architecture_for(f"sm_{cc[0]}{cc[1]}")
    typed = kernel._typed_as(signature)
    compilation = typed.compile(target, None)
    if not device:
        return compilation.assembly().decode(), _signatures.shown(_signatures.VOID)

    result = typed.result
    dtype = numpy_dtype(result) if re.fullmatch(r"[a-z]+\d*", result) else None
    if result != "None" and (
        dtype is None or (abi == "c" and np.issubdtype(dtype, np.complexfloating))
    ):
        raise NotImplementedError(
            f"a function that returns {result} cannot be compiled alone, with this ABI"
        )
    own_name = compilation.entry_name()
    symbol = (
        (abi_info or {}).get("abi_name", own_name.removeprefix("ws_")) if abi == "c" else own_name
    )
    if not re.fullmatch(r"[A-Za-z][\w$]*|[_$][\w$]+", symbol, re.ASCII):
        raise ValueError(
            f"PTX cannot name a function {symbol!r}; give another as abi_info['abi_name']"
        )
    ptx = compilation.as_function(symbol, abi == "c", False).decode()
    return ptx, _signatures.shown(_signatures.Type(dtype))


def compile_ptx(
    pyfunc: Any,
    sig: Any,
    debug: bool = False,
    lineinfo: bool = False,
    device: bool = False,
    fastmath: bool = False,
    cc: tuple[int, int] | None = None,
    opt: bool = True,
    abi: str = "numba",
    abi_info: Mapping[str, str] | None = None,
    *,
    launch_bounds: int | Sequence[int] | None = None,
) -> tuple[str, Any]:
    """`compile`, by default of a kernel.

    Example:
        ptx, _ = cuda.compile_ptx(square.py_func, "void(float32[:], float32[:])")
    """
    options = (debug, lineinfo, device, fastmath, cc, opt, abi, abi_info)
    return compile(pyfunc, sig, *options, launch_bounds=launch_bounds)


def _current_capability() -> tuple[int, int]:
    return divmod(int(current_architecture().removeprefix("sm_")), 10)


def compile_for_current_device(pyfunc: Any, sig: Any, **options: Any) -> tuple[str, Any]:
    """`compile`, for the current device's compute capability.

    Example:
        ptx, result = cuda.compile_for_current_device(lambda a: 2 * a, "int32(int32)")
    """
    return compile(pyfunc, sig, cc=_current_capability(), **options)


def compile_ptx_for_current_device(pyfunc: Any, sig: Any, **options: Any) -> tuple[str, Any]:
    """`compile_ptx`, for the current device's compute capability.

    Example:
        ptx, _ = cuda.compile_ptx_for_current_device(lambda a: a, "int8(int8)", device=True)
    """
    return compile_ptx(pyfunc, sig, cc=_current_capability(), **options)
