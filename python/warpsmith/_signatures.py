"""Types as Numba spells them, such as `float32[:, ::1]`, with or without Numba."""

import ast
import functools
import importlib.util
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _composites
from ._core import Composite


@dataclass(frozen=True)
class Type:
    """A number or a record; with `ndim`, an array of them; with `elements`, a tuple; else None."""

    dtype: np.dtype[Any] | None = None
    ndim: int | None = None
    layout: str = "A"
    elements: tuple["Type", ...] | None = None

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> "Type":
        steps = [axis.step for axis in (axes if isinstance(axes, tuple) else (axes,))]
        layout = "C" if steps[-1:] in ([], [1]) else "F" if steps[0] == 1 else "A"
        return Type(self.dtype, len(steps), layout)

    def __call__(self, *arguments: Any) -> Any:
        """A signature that returns this type; or, given a number, a cast."""
        if self.dtype is not None and len(arguments) == 1 and np.isscalar(arguments[0]):
            return self.dtype.type(arguments[0])
        return Signature(tuple(map(as_type, arguments)), self)

    def __repr__(self) -> str:
        if self.elements is not None:
            return f"Tuple({self.elements})"
        if self.dtype is None or self.ndim is None:
            return "none" if self.dtype is None else str(self.dtype)
        unit = {"C": self.ndim - 1, "F": 0}.get(self.layout)
        axes = ", ".join("::1" if at == unit else ":" for at in range(self.ndim))
        return f"{self.dtype}[{axes or '()'}]"

    def example(self) -> Any:
        """A value of this type. An array that need not be contiguous is not."""
        if self.elements is not None:
            return tuple(element.example() for element in self.elements)
        if self.dtype is None or self.ndim is None:
            return None if self.dtype is None else np.zeros(1, self.dtype)[0]
        shape = (2,) * min(self.ndim, 1) + (1,) * (self.ndim - 2) + (2,) * (self.ndim > 1)
        if self.layout == "A":
            return np.zeros((*shape, 2), self.dtype)[..., 0]
        return np.zeros(shape, self.dtype, "F" if self.layout == "F" else "C")


@dataclass(frozen=True)
class Signature:
    args: tuple[Type, ...]
    return_type: Type | None = None

    def examples(self) -> tuple[Any, ...]:
        return tuple(argument.example() for argument in self.args)


VOID = Type()
_SHORT_NAMES = [
    "b1",
    *(f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)),
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
]
_C_NAMES = [
    "bool_",
    "double",
    "int_",
    "intc",
    "intp",
    "short",
    "uint",
    "uintc",
    "uintp",
    "ushort",
    "longlong",
    "ulonglong",
]
NAMED = {name: Type(np.dtype(name)) for name in _SHORT_NAMES + _C_NAMES}
NAMED |= {str(known.dtype): known for known in NAMED.values()}
NAMED |= {"boolean": NAMED["b1"], "byte": NAMED["u1"], "uchar": NAMED["u1"], "char": NAMED["i1"]}
NAMED |= {"void": VOID, "none": VOID}


def _uniform_tuple(dtype: Type, count: int) -> Type:
    if count > 1024:
        raise TypeError("a tuple in a signature has at most 1024 elements")
    return Type(elements=(dtype,) * count)


def _array(dtype: Type, ndim: int, layout: str, readonly: bool = False) -> Type:
    return replace(dtype, ndim=ndim, layout=layout)


CONSTRUCTORS = {
    "UniTuple": _uniform_tuple,
    "Tuple": lambda types: Type(elements=tuple(types)),
    "Array": _array,
}


def _evaluate(node: ast.AST | None) -> Any:
    """Not `eval`, so that a signature's text can do nothing but name types."""
    match node:
        case None:
            return None
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in NAMED or name in CONSTRUCTORS:
            return NAMED.get(name) or CONSTRUCTORS[name]
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            return tuple(map(_evaluate, elements))
        case ast.Slice(step=step):
            return slice(None, None, _evaluate(step))
        case ast.Subscript(value=value, slice=axes):
            return _evaluate(value)[_evaluate(axes)]
        case ast.Call(func=function, args=arguments, keywords=keywords):
            return _evaluate(function)(
                *map(_evaluate, arguments), **{str(k.arg): _evaluate(k.value) for k in keywords}
            )
    raise TypeError(f"{ast.unparse(node)} is no type that kernels have")


def as_type(given: Any) -> Type:
    """From one of Numba's types, or NumPy's."""
    if isinstance(given, Type):
        return given
    if isinstance(given, np.dtype) or (isinstance(given, type) and issubclass(given, np.generic)):
        return Type(np.dtype(given))
    if not type(given).__module__.startswith("numba.") or type(given).__name__ == "Signature":
        raise TypeError(f"{given!r} is no type that kernels have")
    from numba.core import errors, types
    from numba.np.numpy_support import as_dtype

    if isinstance(given, types.Array):
        return _array(as_type(given.dtype), given.ndim, given.layout)
    if isinstance(given, types.BaseTuple):
        return Type(elements=tuple(map(as_type, given.types)))
    try:
        return VOID if given == types.none else Type(as_dtype(given))
    except errors.NumbaError:
        raise TypeError(f"Numba's {given} is no type that kernels have") from None


def is_signature(given: object) -> bool:
    return isinstance(given, str | tuple | list) or hasattr(given, "return_type")


def as_signature(given: Any) -> Signature:
    """From text, a tuple of argument types, or `result(*arguments)`."""
    if isinstance(given, str):
        try:
            given = _evaluate(ast.parse(given.strip(), mode="eval").body)
        except (SyntaxError, AttributeError) as error:
            raise TypeError(
                f"{given!r} is no signature, such as 'void(float32[:], int64)'"
            ) from error
    if hasattr(given, "return_type"):
        result = given.return_type
        return Signature(
            tuple(map(as_type, given.args)), None if result is None else as_type(result)
        )
    return Signature(tuple(map(as_type, given if isinstance(given, tuple | list) else (given,))))


def element_type(given: Any) -> Any:
    """The dtype or the composite that a kernel takes a type for; or else `given`."""
    try:
        known = as_type(given)
    except TypeError:
        return given
    if known.elements:
        members = [element_type(member) for member in getattr(given, "types", known.elements)]
        names = getattr(given, "fields", [f"f{at}" for at in range(len(members))])
        if all(isinstance(member, np.dtype | Composite) for member in members):
            return (
                _composites.tuple_type(str(given), dict(zip(names, members, strict=True))) or given
            )
    return known.dtype if known.dtype is not None and known.ndim is None else given


def type_of(value: Any) -> Type | None:
    """That of a launch's argument, if it has one that can be spelled."""
    if isinstance(value, tuple):
        elements = [element for element in map(type_of, value) if element]
        return Type(elements=tuple(elements)) if len(elements) == len(value) else None
    if value is None or isinstance(value, int | float | complex | np.generic):
        return VOID if value is None else Type(np.asarray(value).dtype)
    array = getattr(value, "_memory", value)
    if not isinstance(array, np.ndarray):
        return (
            type_of(_core_array(value))
            if hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
            else None
        )
    return Type(
        array.dtype,
        array.ndim,
        "C" if array.flags.c_contiguous else "F" if array.flags.f_contiguous else "A",
    )


def _core_array(value: Any) -> Any:
    from ._interop import as_array

    return as_array(value.detach() if hasattr(value, "detach") else value)


@functools.cache
def has_numba() -> bool:
    spec = importlib.util.find_spec("numba")
    return spec is not None and spec.origin is not None


def shown(given: Type) -> Any:
    """As Numba's own type, where Numba is installed, so that it equals what the caller wrote."""
    if not has_numba():
        return given
    from numba.core import types
    from numba.np.numpy_support import from_dtype

    if given.elements is not None:
        return types.BaseTuple.from_types(list(map(shown, given.elements)))
    if given.dtype is None:
        return types.none
    if given.dtype.kind == "V" and not given.dtype.names:
        return given
    element = types.float16 if given.dtype == np.float16 else from_dtype(given.dtype)
    return element if given.ndim is None else types.Array(element, given.ndim, given.layout)
