"""The exceptions that the compiler and the launch path raise."""

import functools
import sys
from typing import Any


class CompileError(TypeError):
    """A kernel cannot be compiled. The message quotes the source and suggests a remedy.

    Example:
        try:
            saxpy[4, 256](2.0, x, 5)
        except ws.CompileError as error:
            print(error.filename, error.lineno)
    """

    __module__ = "warpsmith"

    def __init__(self, message: str, filename: str = "", lineno: int = 0) -> None:
        TypeError.__init__(self, message)
        self.filename = filename
        self.lineno = lineno

    def __reduce__(self) -> tuple[Any, ...]:
        return compile_error, (self.args[0], self.filename, self.lineno), vars(self)


@functools.cache
def _also(base: type) -> type[CompileError]:
    return type(
        "CompileError",
        (CompileError, base),
        {"__module__": "warpsmith", "msg": property(str), "loc": None},
    )


def compile_error(message: str, filename: str, lineno: int) -> CompileError:
    """Where Numba is loaded, one that can also be caught as its TypingError."""
    numba_error = getattr(sys.modules.get("numba.core.errors"), "TypingError", CompileError)
    return (CompileError if numba_error is CompileError else _also(numba_error))(
        message, filename, lineno
    )


class LaunchError(ValueError):
    """The grid or the block of a launch is malformed, or breaks a limit.

    Example:
        with contextlib.suppress(ws.LaunchError):
            saxpy[1, 2048](2.0, x, y)  # A block has at most 1024 threads.
    """

    __module__ = "warpsmith"


class DeviceError(RuntimeError):
    """A device or its driver is missing, or has failed. The message names the driver's error.

    Example:
        with contextlib.suppress(ws.DeviceError):
            ws.select_device("cuda")
    """

    __module__ = "warpsmith"


class RefusedLaunchError(LaunchError, DeviceError):
    """Under Numba, the driver refuses such a launch, so programs catch it as a CudaAPIError."""

    def __reduce__(self) -> tuple[Any, ...]:
        return refused_launch, self.args


def refused_launch(message: str) -> LaunchError:
    return RefusedLaunchError(message)


# A traceback shows the public name.
RefusedLaunchError.__module__, RefusedLaunchError.__qualname__ = "warpsmith", "LaunchError"


class TypePromotionError(ValueError):
    """Two dtypes have no common one, such as a float8 and any other float.

    Example:
        with contextlib.suppress(ws.TypePromotionError):
            ws.result_type(ml_dtypes.float8_e5m2, np.float32)
    """

    __module__ = "warpsmith"
