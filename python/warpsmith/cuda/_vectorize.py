"""`vectorize` and `guvectorize`, which build ufuncs from a function and its signatures."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels import _signatures
from .._kernels._kernel import Kernel
from .._kernels._signatures import Signature, Type
from ._ufuncs import GUFunc, UFunc


def _parse_layout(layout: str) -> tuple[list[list[str]], list[list[str]]]:
    group = r"\((?:\w+(?:,\w+)*)?,?\)"
    sides = re.fullmatch(
        rf"({group}(?:,{group})*)->({group}(?:,{group})*)", re.sub(r"\s", "", layout)
    )
    if not sides:
        raise ValueError(f"{layout!r} is no layout, such as '(m,n),(n)->(m)'")
    inputs, outputs = (
        [re.findall(r"\w+", axes) for axes in re.findall(group, side)] for side in sides.groups()
    )
    if unknown := {axis for axes in outputs for axis in axes} - {
        axis for axes in inputs for axis in axes
    }:
        raise ValueError(f"no input gives the length of the output's axis {min(unknown)}")
    return inputs, outputs


class UFuncBuilder:
    """What Numba's `vectorize` asks a target for."""

    def __init__(
        self,
        func: Any,
        identity: object = None,
        cache: bool = False,
        targetoptions: dict[str, Any] | None = None,
    ) -> None:
        func = getattr(func, "py_func", func)
        self._start(func, UFunc(func, ([[]] * func.__code__.co_argcount, [[]])), targetoptions)

    def _start(self, function: Any, ufunc: GUFunc, options: dict[str, Any] | None) -> None:
        self._function, self._ufunc, given = function, ufunc, dict(options or {})
        self._fastmath = bool(given.pop("fastmath", False))
        if not given.pop("nopython", True) or given:
            raise TypeError(
                f"the cuda target takes no option but fastmath and nopython=True: {options}"
            )

    def _compiled(self, signature: Signature) -> tuple[Kernel, str]:
        kernel = Kernel(self._function, True, {"device": True, "fastmath": self._fastmath})
        kernel._declare([signature])
        return kernel, kernel._typed_for(signature.argument_types()).result

    def add(self, sig: Any) -> None:
        signature = _signatures.as_signature(sig)
        kernel, result = self._compiled(signature)
        if result not in np.sctypeDict and not result.startswith(("datetime64", "timedelta64")):
            raise TypeError(f"a vectorized function must return a number, not {result}")
        returned = signature.return_type or Type(np.dtype(result))
        self._ufunc._loops.append((Signature(signature.args, returned), kernel))

    def disable_compile(self) -> None:
        """Nothing is compiled but what was added."""

    def build_ufunc(self) -> GUFunc:
        if not self._ufunc._loops:
            raise TypeError("the cuda target needs a list of signatures")
        return self._ufunc


class GUFuncBuilder(UFuncBuilder):
    """What Numba's `guvectorize` asks a target for."""

    def __init__(
        self,
        func: Any,
        sig: str,
        identity: object = None,
        cache: bool = False,
        targetoptions: dict[str, Any] | None = None,
        writable_args: object = (),
    ) -> None:
        if writable_args:
            raise TypeError("the cuda target has no writable_args")
        self._start(func, GUFunc(func, _parse_layout(sig)), targetoptions)

    def add(self, sig: Any) -> None:
        signature = _signatures.as_signature(sig)
        if signature.return_type not in (None, _signatures.VOID):
            raise TypeError(f"a guvectorized function returns nothing, not {signature.return_type}")
        if len(signature.args) != len(self._ufunc._inputs + self._ufunc._outputs):
            raise TypeError("the signature needs a type for each input and output of the layout")
        self._ufunc._loops.append((signature, self._compiled(signature)[0]))


def _built(builder: UFuncBuilder, signatures: Any, target: str) -> GUFunc:
    if target != "cuda":
        raise ValueError(f"without Numba, the only target is 'cuda', not {target!r}")
    for signature in signatures if isinstance(signatures, list) else [signatures]:
        builder.add(signature)
    return builder.build_ufunc()


def vectorize(
    signatures: Any, *, target: str = "cuda", **options: Any
) -> Callable[[Callable[..., Any]], GUFunc]:
    """Make a function of numbers one of arrays, which broadcast.

    Example:
        @cuda.vectorize(["float32(float32, float32)"])
        def mean(a, b):
            return (a + b) / 2
    """
    return lambda function: _built(
        UFuncBuilder(function, targetoptions=options), signatures, target
    )


def guvectorize(
    signatures: Any, layout: str, *, target: str = "cuda", **options: Any
) -> Callable[[Callable[..., Any]], GUFunc]:
    """Make a function that fills arrays from arrays run over further axes, which broadcast.

    Example:
        @cuda.guvectorize(["void(float32[:], float32[:])"], "(n)->()")
        def total(row, out):
            out[0] = row.sum()
    """
    return lambda function: _built(
        GUFuncBuilder(function, layout, targetoptions=options), signatures, target
    )
