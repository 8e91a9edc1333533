"""Calls of plain Python functions: the overload that stands for one, or what to write instead."""

import functools
import re
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from ._dtypes import numpy_dtype
from ._kernel import Kernel

_OWN_ARRAY = "Use local.array(shape, dtype) or shared.array(shape, dtype), and fill it in a loop."
_ALLOCATES = f"It allocates memory, which a kernel cannot do. {_OWN_ARRAY}"
_RANDOM = "Use ws.random.uniform_at and its kin, or the xoroshiro128p functions of cuda.random."
_BY_NAME = {
    **dict.fromkeys(["list", "dict", "set", "bytearray"], _ALLOCATES),
    **dict.fromkeys(["device_array", "device_array_like", "to_device", "pinned_array"], _ALLOCATES),
    **dict.fromkeys(["map", "filter", "iter", "next"], "Write a `for` loop."),
    **dict.fromkeys(
        ["str", "repr", "format"], "Pass the text and the numbers to print separately."
    ),
    **dict.fromkeys(["sorted", "sort"], "Copy the elements to a local.array, and call its sort()."),
    "tuple": "Write the elements out, as in (a[0], a[1]).",
    "synchronize": "Use syncthreads() within a block, or cg.this_grid().sync().",
}
_BY_MODULE = {
    "random": _RANDOM,
    "_random": _RANDOM,
    "numpy.random": _RANDOM,
    "numpy.linalg": "Write it out as loops, on a local.array if it needs room.",
    "numpy": f"It needs memory, or is not one that the language page lists. {_OWN_ARRAY}",
    "scipy": "Look for it in `math` and `libdevice`, or write it as a device function.",
    "time": "Time the launch from the host, with events.",
    "builtins": "Kernels have only the built-in functions that the reference page lists.",
    "math": "Kernels have only the functions of `math` that the reference page lists.",
    "warpsmith": "It is for the host. Call it before the launch, and pass its result.",
    "numba.core.extending": "@intrinsic needs Numba's compiler. Write it in Python, with jit.",
}
_NUMPY_ALLOCATORS = {"array", "asarray", "arange", "linspace", "eye", "identity", "copy"} | {
    name + like for name in ("empty", "full", "ones", "zeros") for like in ("", "_like")
}


def _is_plain_python(chooser: Callable[..., Any]) -> bool:
    """Numba's own overloads need its compiler, but for the one behind `register_jitable`."""
    is_numbas = re.match(r"numba\.(?!.*\btests\.)", chooser.__module__)
    return not is_numbas or "register_jitable" in chooser.__qualname__


def overloads_of(function: object) -> list[Callable[..., Any]]:
    """Those decorated with `numba.extending.overload(function)`, the most specific first."""
    registry = getattr(sys.modules.get("numba.core.typing.templates"), "builtin_registry", None)
    known = (typed for each, typed in getattr(registry, "globals", ()) if each is function)
    templates = [x for typed in known for x in getattr(typed, "templates", ())]
    return [
        template._overload_func
        for target in ("cuda", "gpu", "generic")
        for template in templates
        if hasattr(template, "_overload_func")
        and template.metadata.get("target", "generic") == target
        and _is_plain_python(template._overload_func)
    ]


def instead_of_calling(callee: Any) -> str:
    """Empty if it has overloads."""
    if overloads_of(callee):
        return ""
    name = getattr(callee, "__name__", "")
    owner = getattr(callee, "__self__", None)
    is_plain = isinstance(callee, FunctionType | type) or isinstance(owner, type(sys) | None)
    module = is_plain and getattr(callee, "__module__", None)
    if not module or type(callee).__name__ == "_Intrinsic":
        module = type(callee if owner is None else owner).__module__
    if isinstance(callee, np.ufunc) and getattr(np, name, None) is not callee:
        module = "scipy"
    if module == "warpsmith._kernels._numpy_functions" or hasattr(callee, "_is_refused"):
        return str(callee.__doc__)
    if module == "numpy" and name in _NUMPY_ALLOCATORS:
        return _ALLOCATES
    homes = [home for home in _BY_MODULE if f"{module}.".startswith(f"{home}.")]
    if homes:
        return _BY_NAME.get(name) or _BY_MODULE[homes[0]]
    if isinstance(callee, type):
        return "Of classes, kernels have named tuples and enums. Derive it from typing.NamedTuple."
    if isinstance(callee, FunctionType):
        return "Decorate it with jit(device=True), so that it is compiled with the kernel."
    return "Call an intrinsic, a math function, a cast, or a function decorated with jit."


def _numba_type(description: tuple[Any, ...]) -> Any:
    from numba import from_dtype, types

    kind, *parts = description
    if kind == "tuple":
        return types.Tuple(tuple(map(_numba_type, parts)))
    if kind == "string":
        return types.literal(parts[0])
    if kind == "other":
        return types.none if parts[0] == "None" else types.Opaque(parts[0])
    number = types.float16 if parts[0] == "float16" else from_dtype(numpy_dtype(parts[0]))
    if kind == "array":
        return types.Array(number, parts[1], "A")
    return number if kind == "number" else types.NumberClass(number)


@functools.lru_cache(1024)
def _implementation(
    chooser: Any, description: tuple[Any, ...], keywords: tuple[str, ...]
) -> Kernel | None:
    given = list(map(_numba_type, description[1:]))
    unnamed = len(given) - len(keywords)
    found = chooser(*given[:unnamed], **dict(zip(keywords, given[unnamed:], strict=True)))
    # It may come with a signature.
    found = found[-1] if isinstance(found, tuple) else found
    return Kernel(found, True, {"device": True}) if found else None


def overload_for(
    function: Any, description: tuple[Any, ...], keywords: tuple[str, ...]
) -> Kernel | str:
    """The device function for arguments of these types; or else why there is none."""
    reasons = ""
    for chooser in overloads_of(function):
        try:
            if found := _implementation(chooser, description, keywords):
                return found
        except Exception as error:
            reasons += f"; one raised {type(error).__name__}: {error}"
    types = ", ".join(str(_numba_type(x)) for x in description[1:])
    return f"no overload of {getattr(function, '__name__', function)} takes ({types}){reasons}"
