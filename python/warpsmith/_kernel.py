"""The `jit` decorators and what they return."""

import functools
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any, NoReturn, overload

from . import _core, _source
from ._errors import LaunchError

_FORALL_THREADS = 256


class Kernel(_core.Kernel):
    """A decorated function: launch it as `kernel[grid, block](*args)`, or call it from a kernel."""

    __module__ = "warpsmith"
    __name__: str

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        numba_rules: bool,
        device: bool,
        boundscheck: bool,
        fuse: bool,
    ) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"jit takes a Python function, not {type(function).__name__}")
        super().__init__(_source.parse(function), numba_rules, device, boundscheck, fuse)
        functools.update_wrapper(self, function)
        self.py_func = function

    def forall(self, count: int) -> Callable[..., None]:
        """A one-dimensional launch of at least `count` threads."""
        count = operator.index(count)
        if count < 0:
            raise LaunchError(f"forall needs a count of 0 or more, not {count}")
        if count == 0:
            return lambda *args: None
        return self[-(-count // _FORALL_THREADS), _FORALL_THREADS]

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise LaunchError(
            f"{self.__name__} needs a grid and a block: launch it as "
            f"{self.__name__}[blocks, threads](...), or call it from a kernel"
        )

    def __repr__(self) -> str:
        return f"<warpsmith.Kernel {self.__name__}>"


class Decorator:
    """Makes a function a kernel, compiled at its first launch with each set of argument types.

    Use it bare, or with these options:

    device: the function can only be called from kernels, and not launched.
    boundscheck: on the CPU, an index out of range raises IndexError.
    fuse: a float product that only feeds a sum becomes one fused multiply-add.
    """

    def __init__(self, *, numba_rules: bool) -> None:
        self._numba_rules = numba_rules

    @overload
    def __call__(
        self,
        function: Callable[..., Any],
        /,
        *,
        device: bool = ...,
        boundscheck: bool = ...,
        fuse: bool = ...,
    ) -> Kernel: ...

    @overload
    def __call__(
        self, /, *, device: bool = ..., boundscheck: bool = ..., fuse: bool = ...
    ) -> Callable[[Callable[..., Any]], Kernel]: ...

    def __call__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        device: bool = False,
        boundscheck: bool = True,
        fuse: bool = True,
    ) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
        decorate = functools.partial(
            Kernel,
            numba_rules=self._numba_rules,
            device=bool(device),
            boundscheck=bool(boundscheck),
            fuse=bool(fuse),
        )
        return decorate if function is None else decorate(function)
