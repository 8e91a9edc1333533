"""Gradients through many launches."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _core
from .._config import config
from .._kernels._kernel import Kernel
from .._runtime import _devices, _memory
from . import _layouts
from ._arguments import Arguments, as_array, is_array
from ._launching import DerivativeLaunch
from ._layouts import AnyArray, Mirror, overlap

_recording = threading.local()


def _key_of(array: AnyArray) -> Hashable:
    return _memory.address_of(_layouts.memory_of(array)), array.shape, array.strides, array.dtype


def _bytes_of(array: AnyArray) -> bytes:
    # By way of a copy, which the checker takes as written.
    host = array if isinstance(array, np.ndarray) else np.asarray(array.copy())
    if host.dtype.names:
        # Copies do not keep a record's padding.
        return b"".join(_bytes_of(host[name]) for name in host.dtype.names)
    return host.tobytes()


@dataclass
class _Record:
    kernel: Kernel
    shape: tuple[Any, ...]
    arguments: Arguments
    before: list[Any]
    """For each leaf: the number, or a copy of the array as the launch found it."""
    written: list[AnyArray]
    x64: bool


class _Shadows:
    """Zeros for some arrays, which share memory just as those do."""

    def __init__(self, arrays: Iterable[AnyArray]) -> None:
        spans: list[tuple[range, AnyArray]] = []
        for array in sorted(arrays, key=lambda x: _layouts.span_of(x).start):
            span = _layouts.span_of(array)
            if spans and span.start < spans[-1][0].stop:
                last = spans.pop()[0]
                span = range(last.start, max(last.stop, span.stop))
            spans.append((span, array))
        self._mirrors = [(span, Mirror(model, span, True)) for span, model in spans]

    def of(self, array: AnyArray) -> AnyArray:
        start = _layouts.span_of(array).start
        return next(x for span, x in self._mirrors if start in span or not array.size).view(array)


class Tape:
    """Records this thread's launches, and gives gradients through all of them.

    It keeps a copy of each array that is used, and another after each launch that writes to it.

    Example:
        with ws.Tape() as tape:
            square[4, 256](x, y)
        (gradient,) = tape.gradient(y, [x], cotangent=dy)
    """

    __module__ = "warpsmith"

    def __init__(self) -> None:
        self._records: list[_Record] = []
        # Each array that has been seen, and a copy of what it should hold now.
        self._known: dict[Hashable, tuple[AnyArray, AnyArray]] = {}

    def __enter__(self) -> Self:
        if getattr(_recording, "tape", None):
            raise RuntimeError("a Tape is already recording on this thread")
        # The binding holds no reference of its own.
        _recording.tape = self._record
        _core.record_launches(_recording.tape)
        return self

    def __exit__(self, *error: object) -> None:
        _recording.tape = None
        _core.record_launches(None)

    def _record(
        self, kernel: Kernel, shape: tuple[Any, ...], given: tuple[Any, ...], named: dict[str, Any]
    ) -> None:
        """The binding calls this in place of each launch."""
        arguments = Arguments(kernel, given, named)
        if any(leaf.shadow is not None for leaf in arguments.leaves):
            raise TypeError("only jvp and vjp take dual arguments")
        typed = kernel._typed_to_export(arguments.values())
        arrays = [(leaf.name, leaf.array) for leaf in arguments.leaves if leaf.array is not None]
        device = _devices.wrap(_core.describe_launch(kernel, shape, arguments.values(), {})[0])
        device.synchronize()
        for name, array in arrays:
            for known, copy in self._overlapping([array]):
                if _bytes_of(known) != _bytes_of(copy):
                    raise RuntimeError(
                        f"the argument {name!r} of {kernel.__name__} has been changed since the "
                        "Tape last saw it. "
                        "A Tape follows only launches: change it with a kernel, or use a new array"
                    )
            if _key_of(array) not in self._known:
                self._remember(array)
        before = [
            leaf.value if leaf.array is None else self._known[_key_of(leaf.array)][1]
            for leaf in arguments.leaves
        ]
        device.synchronize()
        _core.launch_as(kernel, typed, shape, arguments.values(), [])
        written = [
            x for (_, x), writes in zip(arrays, _core.written_arrays(typed), strict=True) if writes
        ]
        self._records.append(_Record(kernel, shape, arguments, before, written, config.enable_x64))
        device.synchronize()
        for known, _ in self._overlapping(written):
            self._remember(known)
        device.synchronize()

    def _overlapping(self, arrays: Sequence[AnyArray]) -> list[tuple[AnyArray, AnyArray]]:
        return [x for x in self._known.values() if any(overlap(x[0], array) for array in arrays)]

    def _remember(self, array: AnyArray) -> None:
        self._known[_key_of(array)] = array, _layouts.copy_of(array)

    def _seen(self, given: Any, role: str) -> AnyArray:
        given = given.array if hasattr(given, "_in_kernels") else given
        array = as_array(given) if is_array(given) else None
        if array is None or not _layouts.holds_floats(array.dtype):
            raise TypeError(
                f"{role} must be an array of floats, not "
                f"{getattr(given, 'dtype', type(given).__name__)}"
            )
        if array.size and not self._overlapping([array]):
            raise ValueError(f"{role} was not used by any launch on this Tape")
        return array

    def gradient(self, loss: Any, arrays: Any, *, cotangent: Any = None) -> Any:
        """The gradients of `loss` with respect to what the arrays held when recording began.

        They are new arrays: a list of them, or one if `arrays` is one. `loss` has one element,
        unless the gradient with respect to it is given as `cotangent`.
        """
        if type(arrays) not in (list, tuple):
            return self.gradient(loss, [arrays], cotangent=cotangent)[0]
        result = self._seen(loss, "the loss")
        sources = [
            self._seen(x, f"array {at} of those to differentiate by") for at, x in enumerate(arrays)
        ]
        if cotangent is None and result.size != 1:
            raise ValueError(
                f"the loss has {result.size} elements; give a cotangent, or sum it in a kernel"
            )
        seed = np.ones(result.shape, result.dtype) if cotangent is None else as_array(cotangent)
        if seed.shape != result.shape:
            raise ValueError(
                f"the cotangent has the shape {seed.shape}, and the loss {result.shape}"
            )

        varied = {_key_of(x): x for x in sources}
        steps = [(record, duals) for record in self._records if (duals := _spread(record, varied))]
        shadows = _Shadows([result, *varied.values()])
        _layouts.fill(shadows.of(result), np.asarray(seed).astype(result.dtype))
        for record, duals in reversed(steps):
            given = {at: shadows.of(array) for at, array in duals.items()}
            arguments = record.arguments.with_leaves(record.before, given)
            with config.override(enable_x64=record.x64):
                # Its arrays are the Tape's own, so it need not wait on the launch's stream.
                grid, block, _, shared_bytes = record.shape
                DerivativeLaunch(
                    record.kernel, True, (grid, block, 0, shared_bytes), arguments
                ).run()
        return [shadows.of(x).copy() for x in sources]


def _spread(record: _Record, varied: dict[Hashable, AnyArray]) -> dict[int, AnyArray]:
    """The launch's arrays that may depend on those in `varied`, by leaf. It adds them to those."""
    floats = {
        at: leaf.array
        for at, leaf in enumerate(record.arguments.leaves)
        if leaf.array is not None and _layouts.holds_floats(leaf.array.dtype)
    }
    duals = {
        at: x
        for at, x in floats.items()
        if _key_of(x) in varied or any(overlap(x, y) for y in varied.values())
    }
    if duals:
        duals |= {at: x for at, x in floats.items() if any(x is y for y in record.written)}
    varied.update((_key_of(x), x) for x in duals.values())
    return duals
