"""Every public name has an example in its docstring, which runs."""

import contextlib
import fractions
import inspect
import textwrap
import warnings

import ml_dtypes
import pytest

import warpsmith as ws
from support import define
from warpsmith._kernels._intrinsics import Intrinsic
from warpsmith.cuda import random
from warpsmith.cupyx import jit


def example_of(value):
    return textwrap.dedent((inspect.getdoc(value) or "").partition("Example:\n")[2])


def public_names():
    for module in (ws, ws.cuda, ws.random, ws.jax, ws.torch):
        for name in module.__all__:
            value = getattr(module, name)
            if module is not ws and value is getattr(ws, name, None):
                continue
            yield f"{module.__name__}.{name}", value
            if isinstance(value, Intrinsic):
                members = (x for x in vars(value).values() if isinstance(x, Intrinsic))
                # NVIDIA documents those of libdevice that only mirror its own.
                yield from ((x.__name__, x) for x in members if "__nv_" not in x.__doc__)
    yield from ((x, getattr(random, x)) for x in dir(random) if "xoroshiro128p_" in x)
    yield "rawkernel", jit.rawkernel


NAMES = dict(public_names())
# These are data, or a module.
UNDOCUMENTED = {"warpsmith.cuda", "warpsmith.jax.SAFETY_CHECKS", "xoroshiro128p_dtype"}
# The first would change the whole process.
NOT_RUN = UNDOCUMENTED | {"warpsmith.install_as_numba_cuda"}
EXAMPLES = {example_of(value): name for name, value in NAMES.items() if name not in NOT_RUN}


def test_every_public_name_has_an_example():
    assert {name for name, value in NAMES.items() if not example_of(value)} == UNDOCUMENTED


@pytest.mark.parametrize("example", EXAMPLES, ids=EXAMPLES.values())
def test_it_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = {x.__name__: x for x in (contextlib, fractions, ml_dtypes, warnings)}
    # Compiling the first example's own launch each time would double the time.
    first = example_of(ws).rpartition("saxpy[")[0]
    with ws.device("cpu"):
        x = define(f"{first}\n{example}\n", "x", **modules)
    assert (x == 1).all()
