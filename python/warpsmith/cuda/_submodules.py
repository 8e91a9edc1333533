"""The names that programs import from below `numba.cuda`, and those that it has only on demand."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from .. import _core, _errors
from .._kernels import _intrinsics, _signatures
from .._kernels._kernel import Kernel
from .._runtime import _allocation, _devices, _host
from . import _refused, _vectorize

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


def _closest_capability(capability: tuple[int, int]) -> tuple[int, int]:
    """The one that PTX for a GPU of this capability is written for."""
    digits = _core.architecture_for("sm_{}{}".format(*capability)).removeprefix("sm_")
    return divmod(int(digits), 10)


def _transpose(a: _host.DeviceArray, b: _host.DeviceArray | None = None) -> _host.DeviceArray:
    """A copy of `a.T`, in `b` if that is given."""
    return a.T.copy() if b is None else _host.to_device(a.T, to=b)


def _refused_names() -> dict[str, Any]:
    return {name: _refused.stand_in(name, reason) for name, reason in _refused.NAMES.items()}


def _types() -> dict[str, Any]:
    return {**_signatures.NAMED, **_signatures.CONSTRUCTORS}


def _cuda_types() -> dict[str, Any]:
    def missing(name: str) -> Any:
        if name == "bfloat16":
            return find("bf16").bfloat16
        raise AttributeError(_refused.problem(f"types.{name}", None))

    found = (
        _members(importlib.import_module("numba.core.types"))
        if _signatures.has_numba()
        else _types()
    )
    return found | {"__getattr__": missing}


def _extending() -> dict[str, Any]:
    """Those that take only plain Python are Numba's own."""
    names = ("overload", "register_jitable") if _signatures.has_numba() else ()
    return {name: getattr(importlib.import_module("numba.extending"), name) for name in names}


@functools.cache
def _config() -> object:
    """Numba's settings, which programs set, and which mean nothing to us."""
    if _signatures.has_numba():
        return importlib.import_module("numba.core.config")
    return SimpleNamespace(
        ENABLE_CUDASIM=0, CUDA_LOW_OCCUPANCY_WARNINGS=1, CUDA_WARN_ON_IMPLICIT_COPY=1
    )


_CONTENTS: dict[str, Callable[[], dict[str, Any]]] = {
    "api": _from_cuda,
    "stubs": _from_cuda,
    "args": lambda: _from_cuda("In", "InOut", "Out"),
    "bf16": lambda: importlib.import_module("warpsmith.cuda._bfloat16").contents(),
    "cache_hints": _from_cuda,
    "intrinsics": _from_cuda,
    "fp16": lambda: _members(_intrinsics.namespace().fp16),
    "types": _cuda_types,
    "core": lambda: {"config": _config()},
    "core.errors": lambda: {"TypingError": _errors.CompileError},
    **dict.fromkeys(_refused.MODULES, dict),
    "extending": _extending,
    "cudadrv.nvvm": lambda: {
        "is_available": _host.is_available,
        "find_closest_arch": _closest_capability,
    },
    "kernels": dict,
    "kernels.reduction": lambda: _from_cuda("Reduce"),
    "kernels.transpose": lambda: {"transpose": _transpose},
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
        | _refused_names()
        | {
            "_raise_driver_not_found": _raise_driver_not_found,
            "MemoryInfo": _devices.MemoryInfo,
            "Context": _host.Device,
        }
        | {
            "driver": SimpleNamespace(
                is_available=True,
                get_version=_runtime_version,
                get_device_count=_host.gpus.__len__,
                get_device=_host.device,
            )
        }
        | {
            "device_pointer": lambda array: array.device_ctypes_pointer.value or 0,
            "device_ctypes_pointer": lambda array: array.device_ctypes_pointer,
        }
    ),
    "cudadrv.devicearray": lambda: {
        **dict.fromkeys(["DeviceNDArray", "DeviceNDArrayBase"], _host.DeviceArray),
        "MappedNDArray": _allocation.MappedNDArray,
        "ManagedNDArray": _allocation.ManagedNDArray,
        "IpcArrayHandle": _refused_names()["IpcArrayHandle"],
        "auto_device": _auto_device,
        "from_array_like": _host.device_array_like,
        "is_cuda_ndarray": lambda obj: isinstance(obj, _host.DeviceArray),
    },
}


@functools.cache
def find(name: str) -> ModuleType:
    """The module `numba.cuda.<name>`."""
    if name == "random":
        return importlib.import_module("warpsmith.cuda.random")
    if name not in _CONTENTS:
        problem = _refused.problem(name, _refused.PRIVATE_MODULES.get(name))
        raise ModuleNotFoundError(problem, name=f"numba.cuda.{name}")
    module = ModuleType(f"numba.cuda.{name}")
    inner = {key.rpartition(".")[2]: find(key) for key in _CONTENTS if key.startswith(f"{name}.")}
    vars(module).update(_CONTENTS[name](), __path__=[], **inner)
    if reason := _refused.MODULES.get(name):

        def missing(member: str) -> type:
            if member.startswith("__"):
                raise AttributeError(member)
            return _refused.stand_in(f"{name}.{member}", reason)

        vars(module)["__getattr__"] = missing
    return module


def attribute(name: str) -> Any:
    """What `cuda.<name>` gives, if that is not defined."""
    if name in ("devicearray", "devices", "driver", "runtime", "nvvm"):
        return find(f"cudadrv.{name}")
    if name in _CONTENTS or name == "random":
        return find(name)
    if name in _errors_by_numba_name():
        return _errors.DeviceError
    if name == "config":
        return _config()
    if name == "bfloat16":
        return find("bf16").bfloat16
    others = _refused_names() | {
        "MemoryInfo": _devices.MemoryInfo,
        "KernelRuntimeError": RuntimeError,
    }
    if name in others:
        return others[name]
    if name in _types():
        return getattr(find("types"), name, _types()[name])
    raise AttributeError(_refused.problem(name, _refused.PRIVATE_MODULES.get(name)))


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
