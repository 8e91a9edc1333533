"""Keeps the former names of private modules importable.

A pickle names each class and function by the module that defined it, such as a sampler that a
kernel captured. So a module that moves has to be listed here, or stored pickles stop opening.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED_INTO = {
    "_checking": "_findings _profile _watching",
    "_kernels": "_adapting _avals _compile _inspection _intrinsics _kernel _samplers _signatures",
    "_runtime": "_allocation _device_array _devices _filling _info _interop _memory _streams",
}
_NEW_NAMES = {
    f"warpsmith.{module}": f"warpsmith.{package}.{module}"
    for package, modules in _MOVED_INTO.items()
    for module in modules.split()
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in _NEW_NAMES else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_NEW_NAMES[module.__name__])


sys.meta_path.append(_Forwarder())
