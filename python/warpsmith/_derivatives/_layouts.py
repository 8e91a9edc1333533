"""Where arrays lie in memory, and new ones that are laid out alike. They may be on any device."""

from typing import Any

import numpy as np

from .._runtime import _allocation, _memory
from .._runtime._device_array import DeviceArray
from .._runtime._memory import Array

AnyArray = Array | DeviceArray

# Copies keep their addresses' remainders, so that they are aligned as the originals are.
_ALIGNMENT = 64
_MAX_OVERLAP_WORK = 100_000
# NumPy 2 moved it.
_byte_bounds = getattr(np.lib, "array_utils", np.lib).byte_bounds


def memory_of(array: AnyArray) -> Array:
    """An array with its addresses, which may not be readable."""
    return array._memory if isinstance(array, DeviceArray) else array


def span_of(array: AnyArray) -> range:
    return range(*_byte_bounds(memory_of(array))) if array.size else range(0)


def overlap(first: AnyArray, second: AnyArray) -> bool:
    try:
        return np.shares_memory(memory_of(first), memory_of(second), _MAX_OVERLAP_WORK)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def overlaps_itself(array: AnyArray) -> bool:
    reach = array.itemsize
    for step, extent in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if extent > 1 and step < reach:
            return array.size > 0
        reach += step * (extent - 1)
    return False


def have_same_layout(first: AnyArray, second: AnyArray) -> bool:
    steps = zip(first.shape, first.strides, second.strides, strict=True)
    return first.size == 0 or all(extent == 1 or a == b for extent, a, b in steps)


def holds_floats(dtype: np.dtype[Any]) -> bool:
    if dtype.names:
        return any(holds_floats(dtype[name].base) for name in dtype.names)
    return (dtype.kind in "fc" and not dtype.name.startswith("float8")) or dtype.name == "bfloat16"


def fill(target: AnyArray, source: Any, stream: object = 0) -> None:
    if isinstance(target, DeviceArray):
        target._fill(source if isinstance(source, DeviceArray) else np.asarray(source), stream)
    else:
        target[...] = source


class Mirror:
    """New memory that stands for a span of addresses, on the device of `model`."""

    def __init__(self, model: AnyArray, span: range, is_zeroed: bool, stream: object = 0) -> None:
        self._start = span.start - span.start % _ALIGNMENT
        words = (span.stop - self._start + 7) // 8
        self._words: AnyArray
        if isinstance(model, DeviceArray):
            self._words = _allocation.device_array(
                words, np.int64, stream=stream, device=model.device
            )
            if is_zeroed:
                fill(self._words, np.int64(0), stream)
        else:
            self._words = (np.zeros if is_zeroed else np.empty)(words, np.int64)

    def view(self, array: AnyArray) -> AnyArray:
        """The part that stands for `array`."""
        own = memory_of(self._words)
        address = _memory.address_of(own) + _memory.address_of(memory_of(array)) - self._start
        memory = _memory.array_at(address, array.shape, array.strides, array.dtype, own)
        return self._words._sharing(memory) if isinstance(self._words, DeviceArray) else memory


def zeros_like(model: AnyArray, stream: object = 0) -> AnyArray:
    """With the same strides."""
    return Mirror(model, span_of(model), True, stream).view(model)


def copy_of(source: AnyArray, model: AnyArray | None = None, stream: object = 0) -> AnyArray:
    """With the strides of `model`, or else its own."""
    model = source if model is None else model
    twin = Mirror(model, span_of(model), False, stream).view(model)
    fill(twin, source, stream)
    return twin
