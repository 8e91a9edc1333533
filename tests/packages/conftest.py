"""Stand-ins for CuPy and `torch.cuda`, which need a real GPU. No package is changed."""

import contextlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest


class Stream:
    """The default one, to CuPy and PyTorch alike."""

    ptr = cuda_stream = 0
    device = SimpleNamespace(index=0)

    def __init__(self, *args, **kwargs):
        pass

    use = synchronize = __init__


Stream.null = Stream()


@pytest.fixture
def cupy(monkeypatch):
    """NumPy under CuPy's name. On the CPU device, its arrays are device arrays."""
    module = ModuleType("cupy")
    vars(module).update(
        __getattr__=lambda name: getattr(np, name),
        __spec__=ModuleSpec("cupy", None),
        fuse=lambda **options: lambda function: function,
        asnumpy=np.asarray,
        cuda=SimpleNamespace(Stream=Stream, Device=Stream, get_current_stream=Stream),
        _default_memory_pool=SimpleNamespace(free_all_blocks=lambda: None),
    )
    monkeypatch.setitem(sys.modules, "cupy", module)
    return module


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    """Within it, PyTorch says that every tensor is on a GPU."""
    import torch

    @contextlib.contextmanager
    def pretend():
        with monkeypatch.context() as patch:
            patch.setattr(torch.Tensor, "is_cuda", True)
            patch.setattr(torch.cuda, "current_stream", Stream)
            patch.setattr(torch.cuda, "device", contextlib.nullcontext)
            patch.setattr(torch.cuda, "FloatTensor", torch.FloatTensor)
            yield

    return pretend


@pytest.fixture
def import_alone(monkeypatch):
    """Imports one part of a large package, but does not run the packages around that part."""

    def load(name):
        path, parts = None, name.split(".")
        for count in range(1, len(parts)):
            spec = PathFinder.find_spec(".".join(parts[:count]), path)
            monkeypatch.setitem(sys.modules, spec.name, importlib.util.module_from_spec(spec))
            path = list(spec.submodule_search_locations)
        return importlib.import_module(name)

    return load
