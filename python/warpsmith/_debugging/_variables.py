"""Python's objects for a stopped thread's variables, and for the names that say where it is."""

import collections
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._runtime import _memory


class Dim3(NamedTuple):
    x: int
    y: int
    z: int


class Described(str):
    """Stands for what exists only while compiling."""

    def __repr__(self) -> str:
        return f"<{self}>"


@functools.cache
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name if name.isidentifier() else "record", fields, rename=True)


def _dtype(description: Any, otherwise: Any) -> np.dtype[Any]:
    """NumPy knows the narrow floats only once `ml_dtypes` is imported."""
    try:
        found: np.dtype[Any] = np.dtype(description)
    except TypeError:
        found = np.dtype(otherwise)
    return found


def value_of(shown: tuple[Any, ...], words: Iterator[int], owner: object) -> Any:
    """Takes the value's words. Its arrays are views, which keep `owner` alive."""
    match shown:
        case "number", wanted, held:
            dtype = _dtype(wanted, held)
            bits = np.array([next(words) for _ in range(1 + (dtype.kind == "c"))], np.uint64)
            parts = bits.astype(f"u{np.dtype(held).itemsize}").view(held)
            return np.array(complex(*parts) if len(parts) > 1 else parts[0]).astype(dtype)[()]
        case "array", wanted, rank, is_writable:
            address = next(words)
            sizes = np.fromiter(words, np.uint64, 2 * rank).view(np.int64).tolist()
            dtype = _dtype(wanted, "V2" if wanted == "bfloat16" else "V1")
            if not address:
                return np.empty((0,) * max(rank, 1), dtype)
            array = _memory.array_at(address, sizes[:rank], sizes[rank:], dtype, owner, is_writable)
            return array[()] if dtype.names and not rank else array
        case "tuple", elements, name, fields:
            values = [value_of(x, words, owner) for x in elements]
            return _tuple_class(name, tuple(fields))(*values) if fields else tuple(values)
        case "maybe", element:
            is_present, value = next(words) & 1, value_of(element, words, owner)
            return value if is_present else None
        case "string", text:
            return text
        case "described", text:
            return Described(text)
    return None


class Position:
    """Stands in for the module `warpsmith` or `cuda`, so that `cuda.threadIdx.x` has a value."""

    def __init__(self, module: object, grid: Dim3, block: Dim3, numbers: tuple[int, int]) -> None:
        self._module, self.gridDim, self.blockDim = module, grid, block
        self.blockIdx, self.threadIdx = (
            Dim3(n % size.x, n // size.x % size.y, n // size.x // size.y)
            for n, size in zip(numbers, (grid, block), strict=True)
        )
        self.warpsize, self.laneid = 32, numbers[1] % 32

    def grid(self, ndim: int) -> Any:
        axes = zip(self.blockIdx, self.blockDim, self.threadIdx, strict=True)
        found = tuple(block * size + thread for block, size, thread in axes)
        return found[0] if ndim == 1 else found[:ndim]

    def gridsize(self, ndim: int) -> Any:
        found = tuple(map(math.prod, zip(self.gridDim, self.blockDim, strict=True)))
        return found[0] if ndim == 1 else found[:ndim]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)
