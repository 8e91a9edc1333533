"""Types as Numba spells them, such as `float32[:, ::1]`, with or without Numba.

These are only names. The compiler's own type is `_core.ArgumentType`, which they turn into and are
read from.
"""

import ast
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._core import ArgumentType, Composite
from . import _composites
from ._dtypes import numpy_dtype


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

    def argument_type(self, writable: bool = True) -> object:
        """What stands for a value of this type when a kernel is typed."""
        if self.elements is not None:
            return tuple(element.argument_type() for element in self.elements)
        if self.dtype is None:
            return None
        if self.ndim is None:
            return ArgumentType.scalar(self.dtype)
        return ArgumentType.array(self.dtype, self.ndim, self.layout, writable)


@dataclass(frozen=True)
class Signature:
    args: tuple[Type, ...]
    return_type: Type | None = None

    def argument_types(self) -> tuple[object, ...]:
        return tuple(argument.argument_type() for argument in self.args)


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
        case ast.Name(id="bfloat16") | ast.Attribute(attr="bfloat16"):
            return Type(numpy_dtype("bfloat16"))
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


def _named(given: ArgumentType, orders: Iterator[str]) -> Type | None:
    if given.kind == "constant":
        return None
    if given.kind == "tuple":
        elements = [_named(element, orders) for element in given.elements]
        return Type(elements=tuple(filter(None, elements))) if all(elements) else None
    if given.kind == "none":
        return VOID
    stored = _composites.DTYPES.get(given.composite) if given.composite else None
    dtype = numpy_dtype(given.dtype) if stored is None else stored
    if given.kind == "scalar":
        return Type(dtype)
    order = next(orders)
    # The compiler takes a single record for an array of no axes.
    return Type(dtype) if given.composite and given.rank == 0 else Type(dtype, given.rank, order)


def named(signature: Sequence[ArgumentType], orders: str) -> Signature | None:
    """`orders` has a letter for each array. Functions, dtypes and strings have no such name."""
    letters = iter(orders)
    types = [_named(each, letters) for each in signature]
    return Signature(tuple(filter(None, types))) if all(types) else None


def type_of(value: object) -> Type:
    """That of a launch's argument; or `value` itself, if it is a type."""
    try:
        return as_type(value)
    except TypeError:
        given, orders = _core.type_of(value)
        if found := _named(given, iter(orders)):
            return found
        raise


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
