"""JAX's view of a value: its shape, its dtype, and whether it is weak."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from ._dtypes import numpy_dtype

T = TypeVar("T")


@dataclass(frozen=True)
class ShapedArray:
    """The abstract value of an array or a number.

    Example:
        assert ws.aval(x) == ws.ShapedArray((1000,), np.dtype(np.float32))
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    weak_type: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class AbstractToken:
    """The abstract value of a token, which has no shape or dtype.

    Example:
        assert isinstance(ws.aval(ws.Token()), ws.AbstractToken)
    """


class Token:
    """A value that only orders side effects.

    Example:
        assert isinstance(ws.aval(ws.Token()), ws.AbstractToken)
    """

    aval = AbstractToken()


class _TypedLiteral:
    """A Python number that stays weak, but keeps its dtype whatever `enable_x64` is."""

    dtype: np.dtype[Any]

    def __new__(cls, value: Any, dtype: DTypeLike) -> Self:
        self = super().__new__(cls, value)  # type: ignore[call-arg]
        self.dtype = np.dtype(dtype)
        if self.dtype.kind not in np.asarray(cls.__bases__[1]()).dtype.kind.replace("i", "iu"):
            raise TypeError(f"a {cls.__name__} cannot have the dtype {self.dtype}")
        return self

    def __getnewargs__(self) -> tuple[Any, np.dtype[Any]]:
        return type(self).__bases__[1](self), self.dtype

    @property
    def aval(self) -> ShapedArray:
        return ShapedArray((), self.dtype, True)


class TypedInt(_TypedLiteral, int):  # type: ignore[misc]
    """A Python int that stays weak, but keeps its dtype whatever `enable_x64` is.

    Example:
        assert ws.aval(ws.TypedInt(7, np.int64)).dtype == np.int64
    """


class TypedFloat(_TypedLiteral, float):  # type: ignore[misc]
    """A Python float that stays weak, but keeps its dtype whatever `enable_x64` is.

    Example:
        assert ws.aval(ws.TypedFloat(0.1, np.float64)).dtype == np.float64
    """


class TypedComplex(_TypedLiteral, complex):
    """A Python complex that stays weak, but keeps its dtype whatever `enable_x64` is.

    Example:
        assert ws.aval(ws.TypedComplex(2j, np.complex128)).dtype == np.complex128
    """


class TypedNdArray(np.ndarray[Any, Any]):
    """A NumPy array that keeps its dtype whatever `enable_x64` is, and may be weak.

    Example:
        assert ws.aval(ws.TypedNdArray(np.zeros(3))).dtype == np.float64
    """

    weak_type = False

    def __new__(cls, value: ArrayLike, weak_type: bool = False) -> Self:
        self = np.asarray(value).view(cls)
        self.weak_type = weak_type
        return self

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # What is computed from it has not been canonicalised.
        return array[()] if return_scalar else np.asarray(array)

    @property
    def aval(self) -> ShapedArray:
        return ShapedArray(self.shape, self.dtype, self.weak_type)


def register_argument_type(cls: type[T], convert: Callable[[T], object]) -> None:
    """Let kernels take instances of `cls`, as what `convert` returns: an array, number or tuple.

    Example:
        ws.register_argument_type(fractions.Fraction, float)
        saxpy[4, 256](fractions.Fraction(1, 3), x, y)
    """
    if not isinstance(cls, type) or not callable(convert):
        raise TypeError("register_argument_type takes a class and a function")
    _core.argument_converters[cls] = convert


def _converted(x: Any) -> Any:
    converters = _core.argument_converters
    return next((converters[cls](x) for cls in type(x).__mro__ if cls in converters), x)


def _own_aval(x: object) -> Any:
    """Of a typed value, ours or JAX's."""
    if type(x).__name__ == "Token" and type(x).__module__.startswith("jax"):
        return AbstractToken()
    return getattr(x, "aval", None)


def aval(x: object) -> Any:
    """The `ShapedArray` of a value, as `jax.typeof` gives it; or the `AbstractToken` of a token.

    Example:
        assert ws.aval(2.0).weak_type
    """
    x = _converted(x)
    own = _own_aval(x)
    if own is None:
        shape, dtype, is_weak = _core.abstract_value(x)
        return ShapedArray(tuple(shape), numpy_dtype(dtype), is_weak)
    if not hasattr(own, "dtype"):
        return AbstractToken()
    return ShapedArray(tuple(own.shape), own.dtype, own.weak_type)


def canonicalize(x: object) -> Any:
    """A Python number as a typed literal, or a NumPy value as a `TypedNdArray`, narrowed to 32 bits
    unless `enable_x64` is on. Bools, typed values and other libraries' arrays stay as they are.

    Example:
        assert ws.canonicalize(np.zeros(3)).dtype == np.float32
    """
    x = _converted(x)
    abstract = aval(x)
    if _own_aval(x) is not None or isinstance(x, bool):
        return x
    if isinstance(x, np.ndarray | np.generic):
        with np.errstate(over="ignore"):
            return TypedNdArray(np.asarray(x).astype(abstract.dtype, copy=False))
    for kind, typed in ((int, TypedInt), (float, TypedFloat), (complex, TypedComplex)):
        if isinstance(x, kind):
            with np.errstate(over="ignore"):
                return typed(abstract.dtype.type(x).item(), abstract.dtype)
    return x


def _operand(x: Any) -> tuple[str, bool]:
    if isinstance(x, type) and x in (int, float, complex):
        x = x()
    if isinstance(x, type | str | np.dtype):
        return str(np.dtype(x)), False
    if type(x) is int:
        x = 0
    abstract = x if hasattr(x, "weak_type") else aval(x)
    if isinstance(abstract, AbstractToken):
        raise TypeError("a token has no dtype")
    return str(abstract.dtype), abstract.weak_type


def result_type(*args: object, return_weak_type_flag: bool = False) -> Any:
    """The dtype that JAX promotes values, dtypes or abstract values to; or `(dtype, is_weak)`.

    Example:
        assert ws.result_type(np.float16, 2.0) == np.float16
    """
    if not args:
        raise ValueError("result_type needs at least one value or dtype")
    dtype, is_weak = _core.result_type([_operand(x) for x in args])
    return (numpy_dtype(dtype), is_weak) if return_weak_type_flag else numpy_dtype(dtype)
