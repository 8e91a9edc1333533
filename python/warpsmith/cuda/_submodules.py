"""The names that programs import from below `numba.cuda`, and those that are refused."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from .. import _errors
from .._kernels import _intrinsics, _signatures
from .._kernels._kernel import Kernel
from .._runtime import _host
from . import _vectorize

_EXTENSION_API = "Numba's compiler-extension API"
_LINKING = "linking foreign CUDA code"
_REFUSED = {
    **dict.fromkeys(
        [
            "extending",
            "cudadecl",
            "cudaimpl",
            "cudamath",
            "descriptor",
            "models",
            "target",
            "codegen",
        ],
        _EXTENSION_API,
    ),
    **dict.fromkeys(
        ["declare_device", "cudadrv.nvvm", "cudadrv.nvrtc", "CUSource", "PTXSource"], _LINKING
    ),
    **dict.fromkeys(["open_ipc_array", "IpcHandle"], "sharing device memory between processes"),
    **dict.fromkeys(
        ["set_memory_manager", "BaseCUDAMemoryManager", "HostOnlyCUDAMemoryManager"],
        "a plug-in memory manager",
    ),
}


def _problem(name: str) -> str:
    reason = f": it does not support {_REFUSED[name]}" if name in _REFUSED else ""
    return f"Warpsmith has no cuda.{name}{reason}"


exported: dict[str, Any] = {}
"""The public names of `warpsmith.cuda`, which fills this in."""


def _from_cuda(*names: str) -> dict[str, Any]:
    return {name: exported[name] for name in names or exported}


def _members(group: object) -> dict[str, Any]:
    return {name: value for name, value in vars(group).items() if not name.startswith("_")}


def _errors_by_numba_name() -> dict[str, Any]:
    return dict.fromkeys(
        ["CudaAPIError", "CudaDriverError", "CudaSupportError", "CudaRuntimeError"],
        _errors.DeviceError,
    )


def _raise_driver_not_found() -> NoReturn:
    raise _errors.DeviceError("there is no CUDA driver")


def _runtime_version() -> tuple[int, int]:
    """Warpsmith uses no CUDA runtime. This is the oldest release whose driver it runs on."""
    return 12, 0


def _auto_device(obj: Any, stream: object = 0, copy: bool = True) -> tuple[_host.DeviceArray, bool]:
    return _host.to_device(obj, stream, copy), not _host.is_cuda_array(obj)


_CONTENTS: dict[str, Callable[[], dict[str, Any]]] = {
    "api": _from_cuda,
    "stubs": _from_cuda,
    "args": lambda: _from_cuda("In", "InOut", "Out"),
    "cg": lambda: _members(_intrinsics.namespace().cg),
    "compiler": lambda: _from_cuda(
        "compile", "compile_for_current_device", "compile_ptx", "compile_ptx_for_current_device"
    ),
    "decorators": lambda: _from_cuda("jit"),
    "dispatcher": lambda: {"CUDADispatcher": Kernel},
    "errors": lambda: {"KernelRuntimeError": RuntimeError},
    "libdevice": lambda: _members(_intrinsics.typed_libdevice),
    "vectorizers": lambda: {
        "CUDAVectorize": _vectorize.UFuncBuilder,
        "CUDAGUFuncVectorize": _vectorize.GUFuncBuilder,
    },
    "cudadrv": dict,
    "cudadrv.devices": lambda: (
        _from_cuda("gpus") | {"get_context": _host.current_context, "reset": _host.close}
    ),
    "cudadrv.runtime": lambda: {
        "get_version": _runtime_version,
        "runtime": SimpleNamespace(get_version=_runtime_version),
    },
    "cudadrv.error": _errors_by_numba_name,
    "cudadrv.driver": lambda: (
        _from_cuda("Device", "Event", "Stream")
        | _errors_by_numba_name()
        | {"_raise_driver_not_found": _raise_driver_not_found}
    ),
    "cudadrv.devicearray": lambda: {
        **dict.fromkeys(["DeviceNDArray", "DeviceNDArrayBase"], _host.DeviceArray),
        "auto_device": _auto_device,
        "is_cuda_ndarray": lambda obj: isinstance(obj, _host.DeviceArray),
    },
}


@functools.cache
def find(name: str) -> ModuleType:
    """The module `numba.cuda.<name>`."""
    if name == "random":
        return importlib.import_module("warpsmith.cuda.random")
    if name not in _CONTENTS:
        raise ModuleNotFoundError(_problem(name), name=f"numba.cuda.{name}")
    module = ModuleType(f"numba.cuda.{name}")
    inner = {key.rpartition(".")[2]: find(key) for key in _CONTENTS if key.startswith(f"{name}.")}
    vars(module).update(_CONTENTS[name](), __path__=[], **inner)
    return module


def attribute(name: str) -> Any:
    """What `cuda.<name>` gives, if that is not defined."""
    if name in ("devicearray", "devices", "driver", "runtime"):
        return find(f"cudadrv.{name}")
    if name in _CONTENTS or name == "random":
        return find(name)
    if name in _errors_by_numba_name():
        return _errors.DeviceError
    if name == "declare_device":

        def refuse(*args: object, **kwargs: object) -> NoReturn:
            raise NotImplementedError(_problem(name))

        return refuse
    raise AttributeError(_problem(name))


def _types() -> dict[str, Any]:
    return {**_signatures.NAMED, **_signatures.CONSTRUCTORS}


def _numba() -> dict[str, Any]:
    def missing(name: str) -> Any:
        if name in ("cuda", "types", "core"):
            return importlib.import_module(f"numba.{name}")
        raise AttributeError(f"numba.{name} needs Numba itself, which is not installed")

    def for_cuda(decorator: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(decorator, target="cpu")

    builders = {
        "vectorize": for_cuda(_vectorize.vectorize),
        "guvectorize": for_cuda(_vectorize.guvectorize),
    }
    return _types() | builders | {"from_dtype": _signatures.as_type, "__getattr__": missing}


WITHOUT_NUMBA: dict[str, Callable[[], dict[str, Any]]] = {
    "numba": _numba,
    "numba.types": _types,
    "numba.core": dict,
    "numba.core.types": _types,
    "numba.core.errors": lambda: {"TypingError": _errors.CompileError},
}
"""What stands in for the parts of Numba that kernels use, where it is not installed."""
