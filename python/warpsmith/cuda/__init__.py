"""The `numba.cuda` dialect: the same intrinsics as `warpsmith`, typed by Numba's rules."""

from typing import TYPE_CHECKING, Any

from .._kernels import _intrinsics
from .._kernels._adapting import In, InOut, Out, literal_unroll
from .._kernels._constexpr import constexpr
from .._kernels._kernel import Decorator as _Decorator
from .._runtime import _host
from .._runtime._host import *  # noqa: F403
from . import _submodules
from ._offline import (
    compile,
    compile_for_current_device,
    compile_ptx,
    compile_ptx_for_current_device,
)
from ._profiling import profile_start, profile_stop, profiling
from ._reduce import Reduce
from ._refused import ExternFunction as declare_device
from ._vectorize import guvectorize, vectorize

if TYPE_CHECKING:
    from .._kernels._intrinsic_names import *  # noqa: F403

jit = _Decorator(numba_rules=True)
"""Makes a function a kernel, or a device function, typed by Numba's rules."""

reduce = Reduce
implementation = "Warpsmith"


def list_devices() -> list[_host.Device]:
    """The devices of the current one's kind.

    Example:
        print(len(cuda.list_devices()))
    """
    return list(_host.gpus)


def is_supported_version() -> bool:
    """True: every device has float16 and bfloat16, and no toolkit is needed.

    Example:
        assert cuda.is_supported_version() and cuda.is_float16_supported()
    """
    return True


is_float16_supported = is_bfloat16_supported = is_supported_version


def is_fp8_supported() -> bool:
    """Kernels take arrays of 8-bit floats, but have none of Numba's functions for them.

    Example:
        assert not cuda.is_fp8_supported()
    """
    return False


def require_context(function: Any) -> Any:
    """`function` itself, since a device is always at hand.

    Example:
        @cuda.require_context
        def upload():
            return cuda.to_device(x)
    """
    return function


def cuda_error() -> None:
    """Why kernels cannot run; but they always can.

    Example:
        assert cuda.cuda_error() is None
    """


__all__ = [
    "In",
    "InOut",
    "Out",
    "Reduce",
    "compile",
    "compile_for_current_device",
    "compile_ptx",
    "compile_ptx_for_current_device",
    "constexpr",
    "cuda_error",
    "declare_device",
    "guvectorize",
    "is_bfloat16_supported",
    "is_float16_supported",
    "is_fp8_supported",
    "is_supported_version",
    "jit",
    "list_devices",
    "literal_unroll",
    "profile_start",
    "profile_stop",
    "profiling",
    "reduce",
    "require_context",
    "vectorize",
]
__all__ += _host.__all__
_intrinsics.export_to(globals())
globals()["libdevice"] = _intrinsics.typed_libdevice
_submodules.exported.update({name: globals()[name] for name in __all__})


def __getattr__(name: str) -> Any:
    return _submodules.attribute(name)
