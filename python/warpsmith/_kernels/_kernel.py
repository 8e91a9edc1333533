"""The `jit` decorators and what they return."""

import functools
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any, NamedTuple, TypedDict, Unpack, cast, overload

from .. import _core
from .._errors import LaunchError
from . import _constexpr, _signatures, _source
from ._inspection import Inspectable
from ._signatures import Signature

_FORALL_THREADS = 256


class Options(TypedDict, total=False):
    device: bool
    boundscheck: bool
    fuse: bool
    fastmath: bool
    opt: bool
    debug: bool
    lineinfo: bool
    max_registers: int | None
    launch_bounds: int | Sequence[int] | None
    inline: object
    forceinline: bool
    cache: bool
    lto: bool
    nrt: bool
    shared_memory_carveout: int | str
    extensions: Sequence[object]
    link: Sequence[object]


# In the order in which the binding takes them.
_SWITCHES = Options(
    device=False, boundscheck=True, fuse=True, fastmath=False, opt=True, debug=False, lineinfo=False
)


def _launch_bounds(given: int | Sequence[int] | None) -> tuple[int, ...]:
    """All three, with 0 for any that is not given."""
    if given is None:
        return 0, 0, 0
    bounds = tuple(map(operator.index, given if isinstance(given, Sequence) else [given]))
    limits = zip(bounds, (1024, 32, 16), strict=False)
    if not 1 <= len(bounds) <= 3 or not all(1 <= bound <= most for bound, most in limits):
        raise ValueError(
            "launch_bounds is the most threads in a block (up to 1024), then perhaps the least "
            "blocks on a multiprocessor (up to 32) and the most in a cluster (up to 16); "
            f"not {given!r}"
        )
    return (*bounds, 0, 0)[:3]


class Captured(NamedTuple):
    """What a kernel found around it when it was typed for one signature."""

    names: dict[tuple[int, str], tuple[object, object]]
    device_arrays: list[Any]


class Kernel(_core.Kernel, Inspectable):
    """A decorated function: launch it as `kernel[grid, block](*args)`, or call it from a kernel.

    Example:
        saxpy[4, 256](2.0, x, y)
        saxpy.forall(y.size)(2.0, x, y)
    """

    _constexprs: _constexpr.Constexprs
    _takes_callers_rules = False
    _derivative_rule: "Kernel | None" = None

    __module__ = "warpsmith"
    __name__: str

    def __init__(
        self,
        function: Any,
        numba_rules: bool,
        options: Options,
        parsed: _source.ParsedFunction | None = None,
        constexprs: list[str] | None = None,
    ) -> None:
        if isinstance(function, Kernel) and constexprs is None:
            constexprs = list(function._constexprs.positions)
        function = getattr(function, "py_func", function)
        if not isinstance(function, FunctionType):
            raise TypeError(f"jit takes a Python function, not {type(function).__name__}")
        functools.update_wrapper(self, function)
        self.py_func = function
        self._parsed = parsed or _source.parse(function)
        self._numba_rules, self._options = numba_rules, options
        self._declared: list[Signature] = []
        self._typed: dict[Signature, _core.Specialization] = {}
        self._frozen: dict[tuple[int, str], tuple[object, object]] = {}
        self._constants: list[object] = []
        self._derivatives: dict[tuple[object, ...], Any] = {}
        self._stepped: dict[_core.Specialization, object] = {}
        self._captured: dict[_core.Specialization, Captured] = {}
        registers = operator.index(options.get("max_registers") or 0)
        if not 0 <= registers <= 255:
            raise ValueError(f"max_registers must be from 1 to 255, not {registers}")
        defaults = _SWITCHES | {"boundscheck": os.environ.get("WARPSMITH_BOUNDSCHECK") != "0"}
        switches = (bool(options.get(name, default)) for name, default in defaults.items())
        bounds = _launch_bounds(options.get("launch_bounds"))
        self._parameters = [x.arg for x in _constexpr.parameters_of(self._parsed.definition)]
        if constexprs is None:
            constexprs = _constexpr.annotated(function, self._parsed.definition)
        self._constexprs = _constexpr.Constexprs(self.__name__, self._parameters, constexprs)
        marks = [name in constexprs for name in self._parameters if constexprs]
        super().__init__(self._parsed, numba_rules, *switches, registers, bounds, marks)

    def _plain(self, signature: Signature) -> Signature:
        """A signature may give types for constexpr parameters, but they mean nothing."""
        if len(signature.args) < len(self._parameters):
            return signature
        return replace(signature, args=self._constexprs.without(signature.args))

    def _with_defaults(self, constants: Mapping[str, object]) -> dict[str, object]:
        """A value for every constexpr parameter."""
        known = self._defaults() | dict(constants)
        if missing := [name for name in self._constexprs.positions if name not in known]:
            raise TypeError(
                f"{self.__name__} needs a value for its constexpr parameter {missing[0]!r}"
            )
        return {name: known[name] for name in self._constexprs.positions} | dict(constants)

    def _typed_as(self, signature: Signature) -> _core.Specialization:
        return self._typed_for(self._plain(signature).argument_types(), self._with_defaults({}))

    def _declare(self, signatures: Sequence[Signature]) -> None:
        """From now on it takes only these, and converts numbers to them."""
        for signature in map(self._plain, signatures):
            result = signature.return_type
            if not self._options.get("device") and result not in (None, _signatures.VOID):
                raise TypeError(
                    f"a kernel must have void return type, not {result}; or pass device=True"
                )
            results = (result.argument_type(),) if result else ()
            self._add_declaration(signature.argument_types(), results)
            self._declared.append(signature)

    def _compile_declared(self) -> None:
        """Find the errors, and freeze the captured names."""
        function, name = self.py_func, self.py_func.__name__
        # A function that calls itself is not bound to its name yet, or an older one still is.
        if isinstance(function.__globals__.get(name, self), Kernel):
            self._frozen[id(function), name] = (function, self)
        if self._constexprs.positions.keys() <= self._defaults().keys():
            for signature in self._declared:
                self._typed_as(signature)

    def _with_options(self, **changes: Unpack[Options]) -> "Kernel":
        options, constexprs = self._options | changes, list(self._constexprs.positions)
        return Kernel(self.py_func, self._numba_rules, options, self._parsed, constexprs)

    def _defaults(self) -> dict[str, Any]:
        code = self.py_func.__code__
        names = reversed(code.co_varnames[: code.co_argcount])
        by_position = dict(zip(names, reversed(self.py_func.__defaults__ or ()), strict=False))
        return by_position | (self.py_func.__kwdefaults__ or {})

    def _note_specialization(
        self, typed: _core.Specialization, orders: str, constants: list[object], *captured: Any
    ) -> None:
        """The binding calls this when it has typed the kernel anew."""
        # It knows constants by their addresses.
        self._constants += constants
        self._captured.setdefault(typed, Captured(*captured))
        name = _signatures.named(self._constexprs.without(typed.signature), orders)
        if name and not self._declared:
            self._typed[name] = typed

    def derivative(self, rule: Callable[..., Any]) -> "Kernel":
        """Decorates the function that is to give this device function's derivative.

        The rule takes the same arguments. It returns the derivative with respect to each: one
        number, or a tuple of them, with None for a constant. For a tuple of results, it gives that
        for each.

            @softplus.derivative
            def _(x):
                return 1 / (1 + math.exp(-x))
        """
        is_decorated = isinstance(rule, Kernel)
        self._derivative_rule = (
            cast(Kernel, rule)
            if is_decorated
            else Kernel(rule, self._numba_rules, {"device": True})
        )
        return self._derivative_rule

    def _captured_by(self, typed: _core.Specialization) -> Captured:
        return self._captured[typed]

    def _typed_to_export(self, *arguments: Any) -> _core.Specialization:
        """For code that is launched with its arguments alone."""
        typed = self._typed_for(*arguments)
        if typed.captures_arrays:
            raise ValueError(
                f"{self.__name__} captures a device array, which only a launch from Python can "
                "pass. Make it an argument"
            )
        return typed

    @property
    def specialized(self) -> bool:
        """Whether it takes exactly one signature."""
        return len(self._declared) == 1

    @functools.cached_property
    def specializations(self) -> dict[Signature, "Kernel"]:
        return {}

    def specialize(self, *args: object) -> "Kernel":
        """A kernel for the types of these arguments alone."""
        if self.specialized:
            raise RuntimeError(f"{self.__name__} is already specialized")
        signature = Signature(tuple(map(_signatures.type_of, args)))
        if signature not in self.specializations:
            twin = self._with_options()
            twin._declare([signature])
            twin._compile_declared()
            self.specializations[signature] = twin
        return self.specializations[signature]

    def forall(
        self, ntasks: int, tpb: int = 0, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """A one-dimensional launch of at least `ntasks` threads, `tpb` or else 256 to a block."""
        threads = operator.index(tpb) or _FORALL_THREADS
        count = operator.index(ntasks)
        if count < 0:
            raise LaunchError(f"forall needs a count of 0 or more, not {count}")
        if count == 0:
            return lambda *args, **named: None
        return self[-(-count // threads), threads, stream, sharedmem]

    def configure(
        self, griddim: object, blockdim: object, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """The same as subscripting it."""
        return self[griddim, blockdim, stream, sharedmem]

    @property
    def targetoptions(self) -> dict[str, Any]:
        """Numba's name for its options."""
        return {**_SWITCHES, **self._options}

    def __call__(self, *args: object, **kwargs: object) -> Any:
        if self._options.get("device"):
            raise LaunchError(
                f"{self.__name__} is a device function: call it from a kernel, or call "
                f"{self.__name__}.py_func(...) to run it as plain Python"
            )
        raise LaunchError(
            f"{self.__name__} needs a grid and a block, but its launch configuration was not "
            "specified: launch it as "
            f"{self.__name__}[blocks, threads](...), or call it from a kernel"
        )

    def __repr__(self) -> str:
        return f"<warpsmith.Kernel {self.__name__}>"


Decorate = Callable[[Callable[..., Any]], Kernel]


class Decorator:
    """Makes a function a kernel, compiled at its first launch with each set of argument types.

    Use it bare; or with a signature, or a list of them, to check it at once and take only those;
    or with these options:

    device: the function can only be called from kernels, and not launched.
    boundscheck: on the CPU, an index out of range raises IndexError.
    fuse: a float product that only feeds a sum becomes one fused multiply-add.
    fastmath: float32 division and math functions use their fast, less accurate forms.
    opt: LLVM optimises the code.
    debug: a GPU too checks indices and reports exceptions, and its launches wait.
    lineinfo: the code says which line each instruction is from, for profilers.
    max_registers: the most that a thread may use on NVIDIA.
    launch_bounds: the most threads in a block; or a tuple of that, the least blocks that should fit
    on a multiprocessor, and the most in a cluster.
    inline, forceinline, cache, lto, nrt, shared_memory_carveout: accepted from programs for Numba.
    Every call is inlined, and every kernel is cached.

    Example:
        @ws.jit(device=True)
        def twice(value):
            return 2 * value

        @ws.jit("void(float32[:])", fastmath=True)
        def double(out):
            out[ws.grid(1)] = twice(out[ws.grid(1)])

        double[10, 100](y)
    """

    def __init__(self, *, numba_rules: bool) -> None:
        self._numba_rules = numba_rules

    @overload
    def __call__(
        self, func_or_sig: FunctionType | Callable[..., Any], **options: Unpack[Options]
    ) -> Kernel: ...

    @overload
    def __call__(
        self, func_or_sig: str | Sequence[Any] | Signature | None = None, **options: Unpack[Options]
    ) -> Decorate: ...

    def __call__(self, func_or_sig: Any = None, **options: Unpack[Options]) -> Kernel | Decorate:
        if options.pop("link", None):
            raise NotImplementedError(
                "link= is not supported: Warpsmith links no foreign CUDA code"
            )
        if options.pop("extensions", None):
            raise NotImplementedError(
                "extensions= is not supported: use ws.register_argument_type instead"
            )
        if unknown := sorted(options.keys() - Options.__annotations__.keys()):
            raise TypeError(
                f"jit has no option {unknown[0]!r}; it has {', '.join(Options.__annotations__)}"
            )
        has_signatures = _signatures.is_signature(func_or_sig)
        listed = func_or_sig if isinstance(func_or_sig, list) else [func_or_sig]
        signatures = list(map(_signatures.as_signature, listed)) if has_signatures else []
        given: Any = {name: value for name, value in options.items() if value is not None}

        def decorate(function: Callable[..., Any]) -> Kernel:
            kernel = Kernel(function, self._numba_rules, given)
            if signatures:
                kernel._declare(signatures)
                kernel._compile_declared()
            return kernel

        return decorate if has_signatures or func_or_sig is None else decorate(func_or_sig)
