"""What Numba's tests import from its private modules. Here they run as if on hardware."""

import importlib.util
import shutil
import sys
import unittest
import unittest.mock
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType, SimpleNamespace

import warpsmith as ws

TESTS = Path(importlib.util.find_spec("numba").origin).parent / "cuda" / "tests"


class _TestFinder:
    @staticmethod
    def find_spec(name, path, target=None):
        return PathFinder.find_spec(name, path) if name.startswith("numba.cuda.tests.") else None


def _module(name, **contents):
    module = sys.modules[f"numba.cuda.{name}"] = ModuleType(f"numba.cuda.{name}")
    vars(module).update(contents)
    return module


def _always(test):
    return test


def _runs(reason):
    return _always


def _placeholder(name):
    """Lets a file be imported, though the cases that need this fail."""
    if name.startswith("__"):
        raise AttributeError(name)
    return unittest.mock.MagicMock(name=name)


def _add_testing():
    from numba.tests.support import TestCase

    class CUDATestCase(TestCase):
        def skip_if_lto(self, reason):
            pass

    class ForeignArray:
        def __init__(self, array):
            self._arr, self.__cuda_array_interface__ = array, array.__cuda_array_interface__

    has_nvdisasm = shutil.which("nvdisasm") is not None
    never_skipped = [
        "on_cudasim",
        "if_external_memmgr",
        "under_cuda_memcheck",
        "on_arm",
        "if_mvc_enabled",
        "with_cuda_python",
    ]
    _module(
        "testing",
        unittest=unittest,
        CUDATestCase=CUDATestCase,
        ContextResettingTestCase=CUDATestCase,
        ForeignArray=ForeignArray,
        test_data_dir=TESTS / "data",
        cc_X_or_above=lambda *wanted: ws.get_current_device().compute_capability >= wanted,
        ensure_supported_ccs_initialized=lambda: None,
        skip_unless_cudasim=unittest.skip,
        xfail_unless_cudasim=unittest.expectedFailure,
        skip_without_nvdisasm=lambda reason: unittest.skipUnless(has_nvdisasm, reason),
        skip_with_nvdisasm=lambda reason: unittest.skipIf(has_nvdisasm, reason),
        skip_if_cudadevrt_missing=_always,
        skip_if_cuda_includes_missing=_always,
        **{f"skip_{name}": _runs for name in never_skipped},
        **{f"skip_unless_cc_{version}": _always for version in (50, 53, 60, 75)},
    )


def _add_private_modules():
    from numba import cuda, types

    vectors = {
        name: SimpleNamespace(
            name=name,
            user_facing_object=getattr(cuda, name),
            base_type=getattr(types, name[:-2]),
            num_elements=int(name[-1]),
        )
        for name in cuda.__all__
        if name[-2:-1] == "x" and name[-1].isdigit()
    }
    _module("vector_types", vector_types=vectors)
    for name in ("cudaimpl", "cudadecl", "codegen", "deviceufunc"):
        _module(name, __getattr__=_placeholder, __path__=[])
    ws.Kernel.extensions = property(lambda kernel: [])
    cuda.cudadrv.driver.driver = SimpleNamespace()
    cuda.cudadrv.driver.USE_NV_BINDING = False
    cuda.args.wrap_arg = None

    # A table of signatures, which imports nothing of the rest.
    spec = importlib.util.spec_from_file_location(
        "numba.cuda.libdevicefuncs", TESTS.parent / "libdevicefuncs.py"
    )
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def install():
    ws.install_as_numba_cuda()
    sys.meta_path.insert(0, _TestFinder)
    _module("tests", __path__=[str(TESTS)])
    _add_testing()
    _add_private_modules()
