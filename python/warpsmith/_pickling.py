"""Kernels pickle as their source text and the values that it captures, never as compiled code.

A stored pickle names `restore` or `restore_function`, so those names and what they accept must
last. Format 2 adds the names of constexpr parameters, and the second function. Format 3 adds a
device function's rule for its derivative.
"""

import ast
import builtins
import functools
import importlib
import pickle
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np

from ._errors import CompileError
from ._kernels import _signatures, _source
from ._kernels._kernel import Kernel
from ._kernels._signatures import Signature, Type

FORMAT_VERSION = 3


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


def _captured(function: FunctionType, definition: Any, frozen: Mapping[str, Any]) -> dict[str, Any]:
    code = function.__code__
    visible = _source.names_around(function) | dict(frozen)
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


def _text_of(parsed: _source.ParsedFunction) -> dict[str, Any]:
    return {"path": parsed.path, "first_line": parsed.first_line, "lines": parsed.lines}


def _state_of(
    function: FunctionType, parsed: _source.ParsedFunction, frozen: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "captured": _captured(function, parsed.definition, frozen),
        "defaults": _storable(function.__defaults__),
        "keyword_defaults": function.__kwdefaults__,
    }


def reduce(kernel: Kernel) -> str | tuple[Any, ...]:
    function = kernel.py_func
    module, name = function.__module__ or "", function.__qualname__
    if module.startswith("warpsmith.") and getattr(sys.modules[module], name, None) is kernel:
        return name
    parsed = kernel._parsed.as_own_text()
    description = _text_of(parsed) | {
        "numba_rules": kernel._numba_rules,
        "options": dict(kernel._options),
        "constexprs": list(kernel._constexprs.positions),
    }
    frozen = {name: x for (_, name), (owner, x) in kernel._frozen.items() if owner is function}
    # Apart, since a captured value may lead back to this kernel.
    state = _state_of(function, parsed, frozen) | {
        "signatures": [
            (tuple(map(_example, x.args)), (_example(x.return_type),) if x.return_type else ())
            for x in kernel._declared
        ],
        "derivative_rule": kernel._derivative_rule,
    }
    return restore, (FORMAT_VERSION, description), state


class _Function:
    """Unpickles as a copy of a plain function."""

    def __init__(self, function: FunctionType) -> None:
        # A copy has no file, so it keeps its text for when it is pickled in turn.
        parsed = vars(function).get("_parsed") or _source.parse(function).as_own_text()
        self.parts = _text_of(parsed), _state_of(function, parsed, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_function, (FORMAT_VERSION, *self.parts)


def portable(function: object) -> object:
    """What to pickle for a callable, so that a lambda or a local function travels as kernels do."""
    if not isinstance(function, FunctionType):
        return function
    is_named = getattr(sys.modules.get(function.__module__), function.__name__, None) is function
    try:
        return function if is_named and function.__module__ != "__main__" else _Function(function)
    except CompileError:
        return function


def _function_from(
    version: int, description: dict[str, Any]
) -> tuple[FunctionType, _source.ParsedFunction]:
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
    return FunctionType(code, {"__builtins__": vars(builtins), "__name__": "unpickled"}), parsed


def _fill(function: FunctionType, state: dict[str, Any]) -> None:
    function.__globals__.update(state["captured"])
    function.__defaults__ = state["defaults"]
    function.__kwdefaults__ = state["keyword_defaults"]


def restore_function(
    version: int, description: dict[str, Any], state: dict[str, Any]
) -> FunctionType:
    function, parsed = _function_from(version, description)
    _fill(function, state)
    vars(function)["_parsed"] = parsed
    return function


def restore(version: int, description: dict[str, Any]) -> Kernel:
    function, parsed = _function_from(version, description)
    constexprs = description["constexprs"] if version > 1 else []
    return Kernel(function, description["numba_rules"], description["options"], parsed, constexprs)


def set_state(kernel: Kernel, state: dict[str, Any]) -> None:
    _fill(kernel.py_func, state)
    kernel._derivative_rule = state.get("derivative_rule")
    types_of = functools.partial(map, _signatures.type_of)
    kernel._declare(
        [Signature(tuple(types_of(x)), *types_of(result)) for x, result in state["signatures"]]
    )


# They are set from here so that the whole format is in one file, which `restore` pins to this path.
Kernel.__reduce__ = reduce  # type: ignore[assignment]
Kernel.__setstate__ = set_state  # type: ignore[attr-defined]
