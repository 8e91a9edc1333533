"""A launch as a primitive of JAX, which lowers to an XLA custom call."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.extend.core
import jax.interpreters.batching
import jax.interpreters.mlir
import jax.numpy as jnp
import numpy as np

from .. import _core
from .._errors import DeviceError
from ._partitioning import Axes, partitioned

TARGET = "warpsmith_launch"
PLATFORMS = {
    "cpu": _core.DeviceKind.cpu,
    "cuda": _core.DeviceKind.cuda,
    "rocm": _core.DeviceKind.hip,
}

Shape = tuple[Any, ...]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Launch:
    """A typed call of a kernel. It is compiled only when JAX lowers it, for that platform.

    Its buffers are its operands, and then its results.
    """

    name: str
    typed: Callable[[str], _core.Specialization]
    """For a kind of device, and without the batches."""
    results: tuple[jax.ShapeDtypeStruct, ...]
    passed_outputs: list[int]
    aliases: dict[int, int]
    grid: Callable[[list[Shape]], Shape]
    grid_buffers: list[int]
    """Whose shapes `grid` takes: the kernel's inputs, and then its first output."""
    block: tuple[int, ...]
    shared_bytes: int
    independent_axes: Axes = None
    """For each buffer."""
    batches: tuple[tuple[bool, ...], ...] = ()
    """For each `vmap`, from the innermost, the buffers that it has given a first axis."""
    source: Any = None
    """What its derivatives are made from. It is None in those."""

    def __repr__(self) -> str:
        return self.name

    def own_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Those of its buffers, without the batches."""
        return [
            shape[sum(batch[at] for batch in self.batches) :] for at, shape in enumerate(shapes)
        ]

    def own_grid(self, shapes: Sequence[Shape]) -> Shape:
        own = self.own_shapes(shapes)
        return (*self.grid([own[at] for at in self.grid_buffers]), 1, 1)[:3]

    def batched(self, size: Any, operands: Sequence[bool]) -> "Launch":
        """With a first axis on these operands, and on all results."""
        batch = (*operands, *[True] * len(self.results))
        axes = self.independent_axes and tuple(
            None if axis is None else axis + is_batched
            for axis, is_batched in zip(self.independent_axes, batch, strict=True)
        )
        results = tuple(jax.ShapeDtypeStruct((size, *x.shape), x.dtype) for x in self.results)
        return dataclasses.replace(
            self, results=results, independent_axes=axes, batches=(*self.batches, batch)
        )

    def module(self, kind: str, architecture: str, operands: Sequence[Any]) -> tuple[bytes, str]:
        """The compiled code, and its digest."""
        typed, count = self.typed(kind), len(operands)
        taken = [*range(count), *(count + at for at in self.passed_outputs)]
        ranks = list(map(len, self.own_shapes([x.shape for x in (*operands, *self.results)])))
        for batch in self.batches:
            typed = _core.batched(typed, [(ranks[at], batch[at]) for at in taken])
            ranks = [rank + is_batched for rank, is_batched in zip(ranks, batch, strict=True)]
        code = typed.compile(architecture, self.block).module()
        digest = hashlib.sha256(code).hexdigest()
        _core.note_xla_kernel(digest, typed)
        return code, digest

    def custom_call(self, results: Sequence[Any], *arrays: jax.Array, **attributes: Any) -> Any:
        shapes = [x.shape for x in (*arrays, *results)]
        x, y, z = self.own_grid(shapes)
        x *= math.prod(shapes[self.grid_buffers[-1]][: len(self.batches)])
        # The grid travels as the shape of an empty array, which may be symbolic.
        carrier = jnp.zeros(
            [0, x, y, z, *[self.shared_bytes] * bool(self.shared_bytes), 0], np.uint8
        )
        call = jax.ffi.ffi_call(TARGET, tuple(results), input_output_aliases=self.aliases)
        passed = np.array([*self.passed_outputs, -1])
        return call(*arrays, carrier, passed_outputs=passed, **attributes)


def varying_alike(arrays: Sequence[Any]) -> list[Any]:
    """Under `shard_map`, each then varies over every axis of the mesh that any of them does."""
    own = [jax.typeof(x).manual_axis_type.varying for x in arrays]
    every = frozenset().union(*own)
    return [
        x if axes == every else jax.lax.pcast(x, tuple(every - axes), to="varying")
        for x, axes in zip(arrays, own, strict=True)
    ]


def result_types(*types: Any, launch: Launch) -> list[Any]:
    plain = [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in types]
    found = jax.make_jaxpr(functools.partial(launch.custom_call, launch.results))(*plain).out_avals
    return [x.update(manual_axis_type=types[0].manual_axis_type) if types else x for x in found]


def _lower(name: str, context: Any, *operands: Any, launch: Launch) -> Any:
    platform = _core.platform(PLATFORMS[name])
    if not platform.devices:
        raise DeviceError(f"a kernel cannot run on {name}: {platform.problem}")
    code, digest = launch.module(
        PLATFORMS[name].name, platform.devices[0].properties.architecture, context.avals_in
    )
    call = functools.partial(launch.custom_call, module=code, digest=digest)
    whole = partitioned(call, context.avals_in, launch.results, launch.independent_axes)
    return jax.interpreters.mlir.lower_fun(whole)(context, *operands)


def to_the_front(array: Any, axis: int | None, size: Any) -> Any:
    return (
        jnp.broadcast_to(array, (size, *array.shape))
        if axis is None
        else jnp.moveaxis(array, axis, 0)
    )


def batch_size(arrays: Sequence[Any], axes: Sequence[int | None]) -> Any:
    return next(x.shape[axis] for x, axis in zip(arrays, axes, strict=True) if axis is not None)


def for_each_element(
    function: Callable[..., Any], arrays: Sequence[Any], axes: Sequence[int | None]
) -> Any:
    """For blocks that wait for one another, which a longer grid might keep from running."""

    def once(own: dict[int, jax.Array]) -> Any:
        return function(*(own.get(at, x) for at, x in enumerate(arrays)))

    batched = {at: jnp.moveaxis(arrays[at], a, 0) for at, a in enumerate(axes) if a is not None}
    results = jax.lax.map(once, batched)
    return results, [0] * len(results)


def _batch(arrays: Sequence[Any], axes: Sequence[int | None], *, launch: Launch) -> Any:
    if not _core.has_independent_blocks(launch.typed("cpu")):
        return for_each_element(functools.partial(launch_p.bind, launch=launch), arrays, axes)
    size = batch_size(arrays, axes)
    batch = [axis is not None or at in launch.aliases for at, axis in enumerate(axes)]
    moved = [
        to_the_front(x, axis, size) if moves else x
        for x, axis, moves in zip(arrays, axes, batch, strict=True)
    ]
    return launch_p.bind(*moved, launch=launch.batched(size, batch)), [0] * len(launch.results)


def new_primitive(name: str) -> Any:
    primitive = jax.extend.core.Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(
        lambda *arrays, **named: jax.jit(functools.partial(primitive.bind, **named))(*arrays)
    )
    return primitive


launch_p = new_primitive(TARGET)
launch_p.def_abstract_eval(result_types)
jax.interpreters.batching.primitive_batchers[launch_p] = _batch
for _platform, _kind in PLATFORMS.items():
    _name = _platform if _platform == "cpu" else _platform.upper()
    jax.ffi.register_ffi_target(TARGET, _core.xla_handler(_kind), platform=_name)
    jax.interpreters.mlir.register_lowering(
        launch_p, functools.partial(_lower, _platform), platform=_platform
    )
