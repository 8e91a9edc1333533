"""A kernel's derivatives, each made once, and the room that they get for saved values."""

import functools
import math
from collections.abc import Sequence

from .. import _core
from .._kernels._kernel import Kernel

_MAX_BYTES_FOR_A_CPU_BLOCK = 1 << 30
# Below the limits for local memory, to leave some for the kernel's own arrays.
_MAX_BYTES_FOR_A_GPU_THREAD = {"cuda": 448 << 10, "hip": 96 << 10}
_LEAST_ROOM = 16


def limit_of_saved_bytes(kind: str, block: Sequence[int]) -> int:
    """For each thread, on that kind of device."""
    on_cpu = _MAX_BYTES_FOR_A_CPU_BLOCK // max(math.prod(block), 32)
    return _MAX_BYTES_FOR_A_GPU_THREAD.get(kind, on_cpu)


class Derived:
    """One derivative of a kernel, for one signature."""

    def __init__(self, native: _core.Derivative, captured: list[object]) -> None:
        self.leaves, self.open_loops, self.captured = native.leaves, native.open_loops, captured
        self._native = native
        self._room = (0,) * len(self.open_loops)
        self.with_room = functools.cache(native.with_room)
        self.counting = functools.cache(native.counting)

    def shared_bytes(self, given: int) -> int:
        """The dynamic shared memory to launch it with."""
        return given + -(-given // 16) * 16 if self._native.has_dynamic_shadow else given

    def saved_bytes(self, rounds: Sequence[int]) -> int:
        """In each thread, if its open loops go round so often."""
        each = (count * size for count, (size, _) in zip(rounds, self.open_loops, strict=True))
        return self._native.fixed_bytes + sum(each)

    def room_within(self, limit: int) -> tuple[int, ...]:
        """An even share for each open loop."""
        share = (limit - self._native.fixed_bytes) // max(len(self.open_loops), 1)
        return tuple(max(share // size, 1) for size, _ in self.open_loops)

    def room_for(self, rounds: Sequence[int], limit: int) -> tuple[int, ...]:
        """It grows by powers of two, since each new room takes a compilation."""
        if (needed := self.saved_bytes(rounds)) > limit:
            count, (_, line) = max(
                zip(rounds, self.open_loops, strict=True),
                key=lambda x: x[0] * x[1][0],
                default=(0, (0, "")),
            )
            raise MemoryError(
                f"a thread would save {needed} bytes for the gradient, and the limit is {limit}. "
                f"This loop goes round {count} times:{line}\n"
                "Split it over several launches, and record those on a Tape."
            )
        room = self._room
        fits = all(count <= has for count, has in zip(rounds, room, strict=True))
        if not fits or 0 in room or self.saved_bytes(room) > limit:
            # One more keeps the arrays from falling on the same lines of the cache.
            room = tuple(
                max(has, _LEAST_ROOM, (1 << count.bit_length()) + 1)
                for count, has in zip(rounds, room, strict=True)
            )
            if self.saved_bytes(room) > limit:
                room = tuple(max(count, 1) for count in rounds)
        self._room = room
        return room


def derived(
    kernel: Kernel,
    arguments: tuple[object, ...],
    is_dual: Sequence[bool],
    block: Sequence[int] | None = None,
    grid: Sequence[object] = (),
    shadows_overlap: bool = False,
) -> Derived:
    """In reverse mode if a block is given. Each parameter has an argument, or its type."""
    typed = kernel._typed_for(arguments)
    axes = tuple(bool(block) and not (isinstance(n, int) and n == 1) for n in (*grid, 1, 1, 1)[:3])
    key = typed, tuple(is_dual), block and tuple(block), axes, shadows_overlap
    if key not in kernel._derivatives:
        # It must see the globals as the kernel did.
        names = dict(kernel._captured_by(typed).names)
        found = _core.derive(kernel, arguments, names, is_dual, block, axes, shadows_overlap)
        kernel._derivatives.setdefault(key, Derived(*found))
    return kernel._derivatives[key]  # type: ignore[no-any-return]
