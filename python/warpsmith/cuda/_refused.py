"""Numba's names that can be imported, so that a package loads, but raise when they are used."""

import functools
from typing import Any, NoReturn

from .._kernels import _signatures

_EXTENSION_API = "Numba's compiler-extension API"
_LINKING = "linking foreign CUDA code"
_IPC = "sharing device memory between processes"
_MANAGER = "a plug-in memory manager"

NAMES = {
    **dict.fromkeys(
        [
            "compile_all",
            "LinkableCode",
            "CUSource",
            "PTXSource",
            "Archive",
            "Cubin",
            "Fatbin",
            "LTOIR",
            "Object",
        ],
        _LINKING,
    ),
    **dict.fromkeys(["open_ipc_array", "IpcHandle", "IpcArrayHandle", "GetIpcHandleMixin"], _IPC),
    **dict.fromkeys(
        [
            "set_memory_manager",
            "BaseCUDAMemoryManager",
            "HostOnlyCUDAMemoryManager",
            "MemoryPointer",
            "MappedMemory",
            "PinnedMemory",
            "_PendingDeallocs",
        ],
        _MANAGER,
    ),
}

MODULES = {
    "extending": _EXTENSION_API,
    "cudadrv.nvvm": _LINKING,
    "cudadrv.nvrtc": _LINKING,
    "cudadrv.linkable_code": _LINKING,
    "fp8": "arithmetic in 8-bit floats",
}
"""Any name can be imported from these."""

PRIVATE_MODULES = dict.fromkeys(
    ["cudadecl", "cudaimpl", "cudamath", "descriptor", "models", "target", "codegen"],
    _EXTENSION_API,
)
"""These cannot be imported."""


def problem(name: str, reason: str | None) -> str:
    return f"Warpsmith has no cuda.{name}" + (f": it does not support {reason}" if reason else "")


@functools.cache
def stand_in(name: str, reason: str) -> type:
    """A class, so that it can be a base, or be tested for."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError(problem(name, reason))

    members = {"__new__": refuse, "__doc__": f"{problem(name, reason)}.", "_is_refused": True}
    return type(name.rpartition(".")[2], (), members)


class ExternFunction:
    """What `declare_device` gives, so that a module which declares foreign functions can load.

    Example:
        norm = cuda.declare_device("norm", "float32(float32)")  # A kernel that calls it is refused.
    """

    _is_refused = True

    def __init__(self, name: str, sig: Any, link: object = None, **options: object) -> None:
        signature = _signatures.as_signature(sig)
        if signature.return_type is None:
            raise TypeError(f"Return type missing: declare {name} as in 'int32(float32[:])'")
        result, *arguments = map(_signatures.shown, (signature.return_type, *signature.args))
        self.name, self.sig = name, result(*arguments)
        self.__doc__ = f"Warpsmith does not support {_LINKING}. Write {name} in Python, with jit."
