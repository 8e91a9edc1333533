"""Makes imports of `numba.cuda` give Warpsmith's."""

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import cuda
from ._kernels import _compiled_sources, _signatures
from .cuda import _submodules

_PACKAGE = "numba.cuda"


def _is_ours(name: str) -> bool:
    return name == _PACKAGE or name.startswith(f"{_PACKAGE}.")


class _Redirector(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_stood_in = fullname in _submodules.WITHOUT_NUMBA and not self.has_numba
        return (
            ModuleSpec(fullname, self, is_package=True)
            if _is_ours(fullname) or is_stood_in
            else None
        )

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if not _is_ours(name):
            vars(module).update(_submodules.WITHOUT_NUMBA[name]())
        else:
            sys.modules[name] = (
                cuda if name == _PACKAGE else _submodules.find(name.removeprefix(f"{_PACKAGE}."))
            )

    has_numba = True


_redirector = _Redirector()


def install_as_numba_cuda() -> None:
    """From now on, `from numba import cuda` gives `warpsmith.cuda`, here and in child processes.

    Call it before importing any module that uses `numba.cuda`. Numba need not be installed.

    Example:
        ws.install_as_numba_cuda()
        from numba import cuda
    """
    if _redirector in sys.meta_path:
        return
    _redirector.has_numba = _signatures.has_numba()
    sys.meta_path.insert(0, _redirector)
    # warpsmith.pth reads this when a Python starts.
    os.environ["WARPSMITH_AS_NUMBA_CUDA"] = "1"
    _compiled_sources.start_recording()
    for name in [name for name in sys.modules if _is_ours(name)]:
        del sys.modules[name]
    if "numba" in sys.modules:
        importlib.import_module(_PACKAGE)
