"""The `jit` decorators and what they return."""

import functools
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypedDict, Unpack, overload

from . import _core, _pickling, _source
from ._errors import LaunchError

_FORALL_THREADS = 256


class Options(TypedDict, total=False):
    device: bool
    boundscheck: bool
    fuse: bool
    fastmath: bool
    opt: bool
    debug: bool
    lineinfo: bool


_DEFAULTS = Options(
    device=False, boundscheck=True, fuse=True, fastmath=False, opt=True, debug=False, lineinfo=False
)


class Kernel(_core.Kernel):
    """A decorated function: launch it as `kernel[grid, block](*args)`, or call it from a kernel."""

    __module__ = "warpsmith"
    __name__: str

    def __init__(
        self,
        function: Callable[..., Any],
        numba_rules: bool,
        options: Options,
        parsed: _source.ParsedFunction | None = None,
    ) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"jit takes a Python function, not {type(function).__name__}")
        functools.update_wrapper(self, function)
        self.py_func = function
        self._parsed = parsed or _source.parse(function)
        self._numba_rules, self._options = numba_rules, options
        super().__init__(self._parsed, numba_rules, *map(bool, (_DEFAULTS | options).values()))

    __reduce__ = _pickling.reduce
    __setstate__ = _pickling.set_state

    def forall(
        self, count: int, tpb: int = 0, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """A one-dimensional launch of at least `count` threads, `tpb` or else 256 to a block."""
        threads = operator.index(tpb) or _FORALL_THREADS
        count = operator.index(count)
        if count < 0:
            raise LaunchError(f"forall needs a count of 0 or more, not {count}")
        if count == 0:
            return lambda *args: None
        return self[-(-count // threads), threads, stream, sharedmem]

    def __call__(self, *args: object, **kwargs: object) -> Any:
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
    fastmath: float32 division and math functions use their fast, less accurate forms.
    opt: LLVM optimises the code.
    debug: a GPU too checks indices and reports exceptions, and its launches wait.
    lineinfo: GPU code says which line each instruction is from, for profilers.
    """

    def __init__(self, *, numba_rules: bool) -> None:
        self._numba_rules = numba_rules

    @overload
    def __call__(self, function: Callable[..., Any], /, **options: Unpack[Options]) -> Kernel: ...

    @overload
    def __call__(self, /, **options: Unpack[Options]) -> Callable[[Callable[..., Any]], Kernel]: ...

    def __call__(
        self, function: Callable[..., Any] | None = None, /, **options: Unpack[Options]
    ) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
        if unknown := sorted(options.keys() - _DEFAULTS.keys()):
            raise TypeError(f"jit has no option {unknown[0]!r}; it has {', '.join(_DEFAULTS)}")
        decorate = functools.partial(Kernel, numba_rules=self._numba_rules, options=options)
        return decorate if function is None else decorate(function)
