"""Kernels pickle as their source text and the values that it captures, never as compiled code.

A stored pickle names `restore`, so that name and what it accepts must last.
"""

import ast
import builtins
import functools
import importlib
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np

from ._kernels import _signatures, _source
from ._kernels._kernel import Kernel
from ._kernels._signatures import Signature, Type

FORMAT_VERSION = 1


class _Module:
    """Unpickles as the module of this name."""

    def __init__(self, module: ModuleType) -> None:
        self.name = module.__name__

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


def _storable(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_storable, value))
    return _Module(value) if isinstance(value, ModuleType) else value


def _example(type: Type) -> Any:
    """The format stores a type as a value of it. An array that need not be contiguous is not."""
    if type.elements is not None:
        return tuple(map(_example, type.elements))
    if type.dtype is None or type.ndim is None:
        return None if type.dtype is None else np.zeros(1, type.dtype)[0]
    shape = (2,) * min(type.ndim, 1) + (1,) * (type.ndim - 2) + (2,) * (type.ndim > 1)
    if type.layout == "A":
        return np.zeros((*shape, 2), type.dtype)[..., 0]
    return np.zeros(shape, type.dtype, "F" if type.layout == "F" else "C")


def _captured(kernel: Kernel, definition: Any) -> dict[str, Any]:
    function, code = kernel.py_func, kernel.py_func.__code__
    visible = dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            visible[name] = cell.cell_contents
        except ValueError:  # It is not assigned yet.
            visible.pop(name, None)
    visible |= {
        name: value for (_, name), (owner, value) in kernel._frozen.items() if owner is function
    }
    used = {
        node.id
        for statement in definition.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Name)
    }
    return {
        name: _storable(visible[name])
        for name in sorted(used & visible.keys() - {*code.co_varnames})
    }


def reduce(kernel: Kernel) -> str | tuple[Any, ...]:
    module, name = kernel.py_func.__module__ or "", kernel.py_func.__qualname__
    if module.startswith("warpsmith.") and getattr(sys.modules[module], name, None) is kernel:
        return name
    parsed = kernel._parsed.as_own_text()
    description = {
        "path": parsed.path,
        "first_line": parsed.first_line,
        "lines": parsed.lines,
        "numba_rules": kernel._numba_rules,
        "options": dict(kernel._options),
    }
    # Apart, since a captured value may lead back to this kernel.
    state = {
        "captured": _captured(kernel, parsed.definition),
        "defaults": _storable(kernel.py_func.__defaults__),
        "keyword_defaults": kernel.py_func.__kwdefaults__,
        "signatures": [
            (tuple(map(_example, x.args)), (_example(x.return_type),) if x.return_type else ())
            for x in kernel._declared
        ],
    }
    return restore, (FORMAT_VERSION, description), state


def restore(version: int, description: dict[str, Any]) -> Kernel:
    if version > FORMAT_VERSION:
        raise pickle.UnpicklingError(
            f"this kernel was pickled in format {version}, and this Warpsmith reads up to "
            f"{FORMAT_VERSION}. Upgrade it"
        )
    parsed = _source.parse_lines(
        description["path"], description["first_line"], description["lines"]
    )
    # Taking the function's code, rather than running the `def`, evaluates no decorator or default.
    definition = cast(ast.FunctionDef, parsed.definition)
    module = compile(ast.Module([definition], []), parsed.path, "exec", dont_inherit=True)
    code = [
        x for x in module.co_consts if isinstance(x, CodeType) and x.co_name == definition.name
    ][-1]
    code = code.replace(co_firstlineno=parsed.first_line)
    function = FunctionType(code, {"__builtins__": vars(builtins), "__name__": "unpickled"})
    return Kernel(function, description["numba_rules"], description["options"], parsed)


def set_state(kernel: Kernel, state: dict[str, Any]) -> None:
    kernel.py_func.__globals__.update(state["captured"])
    kernel.py_func.__defaults__ = state["defaults"]
    kernel.py_func.__kwdefaults__ = state["keyword_defaults"]
    types_of = functools.partial(map, _signatures.type_of)
    kernel._declare(
        [Signature(tuple(types_of(x)), *types_of(result)) for x, result in state["signatures"]]
    )


# They are set from here so that the whole format is in one file, which `restore` pins to this path.
Kernel.__reduce__ = reduce  # type: ignore[assignment]
Kernel.__setstate__ = set_state  # type: ignore[attr-defined]
