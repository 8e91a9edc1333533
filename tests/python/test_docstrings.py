"""The examples in the docstrings of public names run."""

import contextlib
import fractions
import inspect
import textwrap
import warnings

import ml_dtypes
import pytest

import warpsmith as ws
from support import define


def example_of(value):
    return textwrap.dedent((inspect.getdoc(value) or "").partition("Example:\n")[2])


EXAMPLES = {
    f"{module.__name__}.{name}": example
    for module in (ws, ws.cuda, ws.random, ws.jax, ws.torch)
    for name in module.__all__
    if (example := example_of(value := getattr(module, name)))
    and (module is ws or value is not getattr(ws, name, None))
    # It would change the whole process.
    and name != "install_as_numba_cuda"
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_it_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    modules = {x.__name__: x for x in (contextlib, fractions, ml_dtypes, warnings)}
    with ws.device("cpu"):
        x = define(f"{example_of(ws)}\n{example}\n", "x", **modules)
    assert (x == 1).all()
