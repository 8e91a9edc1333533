"""`jvp` and `vjp`: giving a derivative the shadows, copies and room that it needs."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._errors import LaunchError
from .._kernels._kernel import Kernel
from .._runtime import _allocation, _devices
from .._runtime._device_array import DeviceArray
from . import _layouts
from ._arguments import Arguments, Leaf, as_array, is_array
from ._derived import Derived, derived, limit_of_saved_bytes
from ._layouts import AnyArray, overlap, overlaps_itself


class DerivativeLaunch:
    def __init__(
        self, kernel: Kernel, is_reverse: bool, config: tuple[Any, ...], arguments: Arguments
    ) -> None:
        self._kernel, self._is_reverse, self._arguments = kernel, is_reverse, arguments
        launcher = kernel[config]
        self._grid, self._block = launcher.griddim, launcher.blockdim
        self._stream, self._shared_bytes = (*config[2:], 0, 0)[:2]
        self._device = _devices.wrap(
            _core.describe_launch(kernel, config, arguments.values(), {})[0]
        )
        self._afterwards: list[Callable[[], None]] = []

    def run(self) -> int:
        """Returns the bytes that a thread saved."""
        leaves = self._arguments.leaves
        shadows = {
            leaf: as_array(leaf.shadow)
            for leaf in leaves
            if leaf.array is not None and leaf.shadow is not None
        }
        originals = {leaf: leaf.array for leaf in leaves if leaf.array is not None}
        for leaf, shadow in shadows.items():
            # The derivative finds an element's shadow by the array's own strides.
            if overlaps_itself(originals[leaf]) and not _layouts.have_same_layout(
                originals[leaf], shadow
            ):
                leaf.replace(originals[leaf].copy())
        derivative = self._derived(list(shadows.values()))
        captured = [Leaf("<captured>", x, None, as_array(x)) for x in derivative.captured]
        uses = dict(zip([*leaves, *captured], derivative.leaves, strict=True))
        self._refuse_overlap(uses, originals | {x: x.value for x in captured}, shadows)
        given = [
            self._shadow_for(leaf, use, shadows) for leaf, use in uses.items() if use.has_shadow
        ]

        rounds: list[int] = []
        if derivative.open_loops:
            counts = self._on_device(np.zeros(len(derivative.open_loops), np.int64))
            self._launch(derivative, derivative.counting(), list(uses), [*given, counts])
            rounds = self._read(counts).tolist()
        room = derivative.room_for(rounds, limit_of_saved_bytes(self._device.kind, self._block))
        self._launch(derivative, derivative.with_room(room), list(uses), given)
        for finish in self._afterwards:
            finish()
        return derivative.saved_bytes(rounds)

    def _derived(self, shadows: list[AnyArray]) -> Derived:
        is_dual = [leaf.shadow is not None for leaf in self._arguments.leaves]
        if not self._is_reverse:
            return derived(self._kernel, self._arguments.values(), is_dual)
        pairs = itertools.combinations(shadows, 2)
        do_overlap = any(map(overlaps_itself, shadows)) or any(itertools.starmap(overlap, pairs))
        return derived(
            self._kernel, self._arguments.values(), is_dual, self._block, self._grid, do_overlap
        )

    def _refuse_overlap(
        self,
        uses: dict[Leaf, _core.Leaf],
        arrays: dict[Leaf, AnyArray],
        shadows: dict[Leaf, AnyArray],
    ) -> None:
        used = [
            (repr(leaf.name), array) for leaf, array in arrays.items() if uses[leaf].is_accessed
        ]
        paired = [(f"the shadow of {leaf.name!r}", array) for leaf, array in shadows.items()]
        for group, owners in (
            (used, [x for x in arrays if uses[x].is_accessed]),
            (paired, list(shadows)),
        ):
            for entry, leaf in zip(group, owners, strict=True):
                name, array = entry
                line = uses[leaf].first_write
                # Gradients of what is only read may add up in one place.
                rivals = used + paired if line else used * (self._is_reverse and group is paired)
                found = [x[0] for x in rivals if x is not entry and overlap(array, x[1])]
                found += ["itself"] * (bool(line) and overlaps_itself(array))
                if found:
                    raise LaunchError(
                        f"{name} is written and overlaps {found[0]}, which has no "
                        f"derivative{line}\n"
                        "Pass a copy, or give the kernel one parameter that it updates in place."
                    )

    def _on_device(self, array: np.ndarray[Any, Any]) -> AnyArray:
        if self._device.kind == "cpu":
            return array
        return _allocation.to_device(array, self._stream, device=self._device)

    def _read(self, array: AnyArray) -> np.ndarray[Any, Any]:
        # A copy that is given no stream waits for the last work on the array.
        return array.bind(0).copy_to_host() if isinstance(array, DeviceArray) else array

    def _shadow_for(self, leaf: Leaf, use: _core.Leaf, shadows: dict[Leaf, AnyArray]) -> Any:
        if leaf.array is None:
            return self._shadow_of_number(leaf)
        if leaf not in shadows:
            return _layouts.zeros_like(leaf.array, self._stream)
        shadow = shadows[leaf]
        is_written = self._is_reverse or bool(use.first_write)
        if is_written and not _layouts.memory_of(shadow).flags.writeable:
            raise ValueError(
                f"the shadow of {leaf.name!r} is read-only, and the derivative writes to it"
            )
        if _layouts.have_same_layout(leaf.array, shadow):
            return leaf.shadow
        others = (other for owner, other in shadows.items() if owner is not leaf)
        if is_written and (overlaps_itself(shadow) or any(overlap(shadow, x) for x in others)):
            raise ValueError(
                f"the shadow of {leaf.name!r} overlaps one, so it needs the strides of "
                f"{leaf.name!r}"
            )
        twin = _layouts.copy_of(shadow, leaf.array, self._stream)
        if is_written:
            self._afterwards.append(functools.partial(self._copy_back, shadow, twin))
        return twin

    def _copy_back(self, shadow: AnyArray, twin: Any) -> None:
        _layouts.fill(shadow, twin, self._stream)
        # The shadow may be another library's, which knows nothing of this copy.
        self._device.synchronize()

    def _shadow_of_number(self, leaf: Leaf) -> AnyArray:
        dtype = np.complex128 if np.iscomplexobj(leaf.value) else np.float64
        given = as_array(leaf.shadow) if is_array(leaf.shadow) else None
        if (given is None and self._is_reverse) or (given is not None and given.size != 1):
            raise TypeError(
                f"{leaf.name!r} is a number, so its shadow must be an array of one element"
            )
        if given is None or not self._is_reverse:
            return self._on_device(
                np.array(leaf.shadow if given is None else self._read(given).item(), dtype)
            )
        if not _layouts.holds_floats(given.dtype) or np.iscomplexobj(leaf.value) != (
            given.dtype.kind == "c"
        ):
            raise TypeError(f"the shadow of {leaf.name!r} cannot be an array of {given.dtype}")
        total = self._on_device(np.zeros((), dtype))
        self._afterwards.append(
            lambda: self._copy_back(
                given, (self._read(given) + self._read(total)).astype(given.dtype)
            )
        )
        return total

    def _launch(
        self,
        derivative: Derived,
        typed: _core.Specialization,
        leaves: list[Leaf],
        further: list[Any],
    ) -> None:
        values = [leaf.value for leaf in leaves]
        if self._is_reverse:
            # It runs as much of the kernel as it needs, on copies.
            arrays = [(at, leaf.array) for at, leaf in enumerate(leaves) if leaf.array is not None]
            for (at, array), is_written in zip(arrays, _core.written_arrays(typed), strict=False):
                if is_written:
                    values[at] = _layouts.copy_of(array, None, self._stream)
        config = self._grid, self._block, self._stream, derivative.shared_bytes(self._shared_bytes)
        count = len(self._arguments.leaves)
        _core.launch_as(
            self._kernel, typed, config, self._arguments.values(values), values[count:] + further
        )


class DerivativeKernel:
    """What `jvp` and `vjp` give. Launch it as the kernel itself, with some arguments `dual`.

    Example:
        gradient = ws.vjp(saxpy)
        gradient[4, 256](2.0, ws.dual(x, dx), ws.dual(y, dy))
        print(gradient.saved_bytes)
    """

    __module__ = "warpsmith"

    def __init__(self, kernel: Kernel, is_reverse: bool) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(
                "a derivative is that of a function decorated with jit, not "
                f"{type(kernel).__name__}"
            )
        self.kernel, self._is_reverse = kernel, is_reverse
        self.saved_bytes = 0
        """The most that a thread of the last launch saved on the way forwards."""

    def __getitem__(self, config: tuple[Any, ...]) -> Callable[..., None]:
        # This raises LaunchError for a bad one.
        self.kernel[config]

        def launch(*given: Any, **named: Any) -> None:
            arguments = Arguments(self.kernel, given, named)
            self.saved_bytes = DerivativeLaunch(
                self.kernel, self._is_reverse, config, arguments
            ).run()

        return launch

    def forall(
        self, ntasks: int, tpb: int = 0, stream: object = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """As for a kernel."""
        launcher: Any = self.kernel.forall(ntasks, tpb, stream, sharedmem)
        return self[launcher.griddim, launcher.blockdim, stream, sharedmem] if ntasks else launcher

    def __call__(self, *args: object, **named: object) -> None:
        raise LaunchError(
            f"{self} needs a grid and a block: launch it as {self}[blocks, threads](...)"
        )

    def __repr__(self) -> str:
        return f"{'vjp' if self._is_reverse else 'jvp'}({self.kernel.__name__})"


def jvp(kernel: Kernel) -> DerivativeKernel:
    """The kernel, with each `dual` argument's shadow following as its tangent.

    Example:
        ws.jvp(square)[4, 256](ws.dual(x, dx), ws.dual(y, dy))  # dy = 2 * x * dx
    """
    return DerivativeKernel(kernel, False)


def vjp(kernel: Kernel) -> DerivativeKernel:
    """The kernel's gradient. It takes the arguments as before a launch, and leaves them so.

    On entry, each shadow is the gradient with respect to its array's contents after the launch. On
    return, it is that with respect to the contents before.

    Example:
        ws.vjp(square)[4, 256](ws.dual(x, dx), ws.dual(y, dy))  # dx += 2 * x * dy; dy = 0
    """
    return DerivativeKernel(kernel, True)
