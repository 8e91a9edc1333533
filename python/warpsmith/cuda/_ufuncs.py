"""Calling a ufunc: a thread for each element, or for each set of core axes."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._kernels import _intrinsics
from .._kernels._adapting import device_function
from .._kernels._kernel import Kernel
from .._kernels._signatures import Signature
from .._runtime import _allocation, _interop
from .._runtime._device_array import DeviceArray
from . import _reduce

_ws: Any = _intrinsics.namespace()


@device_function
def _unravel(position: Any, shape: Any) -> Any:
    if len(shape) == 1:
        return (position,)
    return (*_unravel(position // shape[-1], shape[:-1]), position % shape[-1])


@device_function
def _pick(arrays: Any, index: Any) -> Any:
    return () if len(arrays) == 0 else (arrays[0][index], *_pick(arrays[1:], index))


@functools.partial(Kernel, numba_rules=True, options={})
def _apply(function: Any, count: Any, shape: Any, arrays: Any, out: Any) -> None:
    position = _ws.grid(1)
    if position < count:
        index = _unravel(position, shape)
        result = function(*_pick(arrays, index))
        if out is not None:
            out[index] = result


def _operand(value: Any) -> Any:
    """A Python number stays one, so that it does not decide the signature."""
    return value if type(value) in (bool, int, float, complex) else _interop.as_array(value)


def _fit(operand: Any, dtype: np.dtype[Any]) -> int:
    """How far an operand is from a dtype. Only what is on the host can be converted."""
    given = np.result_type(operand if np.isscalar(operand) else operand.dtype)
    if given == dtype:
        return 0
    if isinstance(operand, DeviceArray) and operand.ndim:
        return 1 << 30
    if not np.can_cast(given, dtype, "same_kind" if np.ndim(operand) == 0 else "safe"):
        return 1 << 20 if np.can_cast(given, dtype, "same_kind") else 1 << 30
    return 1 if np.ndim(operand) == 0 else 1 << 10


def _stretched(array: DeviceArray, shape: tuple[int, ...]) -> DeviceArray:
    return array._sharing(np.broadcast_to(array._memory, shape, subok=True))


class GUFunc:
    """Call it with NumPy or device arrays. Its results are device arrays if any input is."""

    _returns = False
    """Whether the function returns its one output, and does not take it."""

    def __init__(
        self, function: Callable[..., Any], layout: tuple[list[list[str]], list[list[str]]]
    ) -> None:
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self._inputs, self._outputs = layout
        self._loops: list[tuple[Signature, Kernel]] = []

    def _choose(self, operands: Sequence[Any]) -> tuple[Signature, Kernel]:
        def distance(loop: tuple[Signature, Kernel]) -> int:
            return sum(
                _fit(x, np.dtype(t.dtype)) for x, t in zip(operands, loop[0].args, strict=False)
            )

        best = min(self._loops, key=distance)
        if distance(best) >= 1 << 30:
            given = ", ".join(str(getattr(x, "dtype", type(x).__name__)) for x in operands)
            raise TypeError(f"{self.__name__} has no signature for ({given})")
        return best

    def _shapes(self, operands: Sequence[Any]) -> tuple[tuple[int, ...], dict[str, int]]:
        """The shape that the threads cover, and the length of each core axis."""
        lengths: dict[str, int] = {}
        outer = []
        for operand, axes in zip(operands, self._inputs, strict=True):
            shape = np.shape(operand)
            if len(shape) < len(axes):
                raise ValueError(
                    f"an input of shape {shape} lacks the core axes ({', '.join(axes)})"
                )
            outer.append(shape[: len(shape) - len(axes)])
            for axis, length in zip(axes, shape[len(outer[-1]) :], strict=True):
                if lengths.setdefault(axis, length) != length:
                    raise ValueError(
                        f"the core axis {axis} is both {lengths[axis]} and {length} long"
                    )
        return np.broadcast_shapes(*outer), lengths

    def _split_arguments(self, args: Sequence[Any], out: Any) -> tuple[list[Any], list[Any]]:
        count, results = len(self._inputs), len(self._outputs)
        if len(args) not in (count, count + results):
            raise TypeError(
                f"{self.__name__} takes {count} or {count + results} arguments, not {len(args)}"
            )
        if out is not None and len(args) > count:
            raise ValueError("the outputs are given both by position and as out=")
        given = list(args[count:]) or (list(out) if isinstance(out, tuple) else [out] * results)
        return list(map(_operand, args[:count])), given

    def __call__(self, *args: Any, out: Any = None, stream: object = 0) -> Any:
        operands, given = self._split_arguments(args, out)
        given = [
            x if x is None or isinstance(x, np.ndarray) else _interop.as_array(x) for x in given
        ]
        signature, function = self._choose(operands)
        outer, lengths = self._shapes(operands)
        types: list[Any] = [*signature.args, *[signature.return_type] * self._returns]
        shapes = [
            (*outer, *(lengths[axis] for axis in axes)) for axes in self._inputs + self._outputs
        ]

        arrays = []
        for operand, kind, shape in zip(operands, types, shapes, strict=False):
            is_ready = isinstance(operand, DeviceArray) and operand.dtype == kind.dtype
            arrays.append(
                _stretched(
                    operand
                    if is_ready
                    else _allocation.to_device(np.asarray(operand, kind.dtype), stream),
                    shape,
                )
            )
        for target, kind, shape in zip(
            given, types[len(operands) :], shapes[len(operands) :], strict=True
        ):
            arrays.append(self._output(target, np.dtype(kind.dtype), shape, stream))
        self._launch(function, outer, arrays, types, stream)

        stays = any(isinstance(operand, DeviceArray) for operand in operands)
        results = [
            self._deliver(*pair, stays) for pair in zip(arrays[len(operands) :], given, strict=True)
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def _output(
        self, target: Any, dtype: np.dtype[Any], shape: tuple[int, ...], stream: object
    ) -> DeviceArray:
        if target is None:
            return _allocation.device_array(shape, dtype, stream=stream)
        if [n for n in target.shape if n != 1] != [n for n in shape if n != 1]:
            raise ValueError(f"an output has the shape {target.shape}, where {shape} is needed")
        # The function may read it too.
        array = _allocation.to_device(
            target.astype(dtype, copy=False) if isinstance(target, np.ndarray) else target, stream
        )
        return array.squeeze()._select(tuple(None if n == 1 else slice(None) for n in shape))

    def _launch(
        self,
        function: Kernel,
        outer: tuple[int, ...],
        arrays: list[DeviceArray],
        types: Sequence[Any],
        stream: object,
    ) -> None:
        count = math.prod(outer)
        # A scalar that the function takes as an array is one of length 1.
        arrays = [
            x._select((..., None)) if kind.ndim and x.ndim == len(outer) else x
            for x, kind in zip(arrays, types, strict=True)
        ]
        if not outer or all(array.is_c_contiguous() for array in arrays):
            arrays = [
                array._select(None)
                if not outer
                else array.reshape((count, *array.shape[len(outer) :]))
                for array in arrays
            ]
            outer = (count,)
        out = arrays.pop() if self._returns else None
        _apply.forall(count, stream=stream)(function, count, outer, tuple(arrays), out)

    @staticmethod
    def _deliver(array: DeviceArray, target: Any, stays: bool) -> Any:
        if isinstance(target, np.ndarray):
            np.copyto(target, array.copy_to_host().reshape(target.shape))
        if target is not None:
            return target
        return array if stays else array.copy_to_host()[()]


class UFunc(GUFunc):
    _returns = True

    def reduce(self, arg: Any, stream: object = 0) -> Any:
        """Combine the elements of a 1-d array, in any order."""
        array = _interop.as_array(arg)
        if len(self._inputs) != 2 or array.ndim != 1 or array.size == 0:
            raise TypeError(
                "reduce needs a function of two arguments, and a 1-d array that is not empty"
            )
        signature, function = self._choose([array, array])
        dtype = np.dtype(signature.args[0].dtype)
        source = _allocation.to_device(
            array.astype(dtype) if isinstance(array, np.ndarray) else array, stream
        )
        result = _allocation.device_array(1, dtype, stream=stream)
        _reduce.fold(function, source, result, None, stream)
        return result[0]
