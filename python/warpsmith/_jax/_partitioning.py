"""Lets XLA run a kernel on each shard of its arrays, along an axis that the caller names."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

Axes = tuple[int | None, ...] | None


def prepare_for_partitioning(*primitives: Any) -> None:
    """JAX tells the lowering of a primitive about the devices only if that is in a private list."""
    from jax._src import dispatch

    dispatch.prim_requires_devices_during_lowering.update(primitives)


def _rule(buffers: Sequence[Any], axes: Sequence[int | None], count: int) -> str:
    """In Shardy's notation, where a name that arrays have in common carries a sharding over."""
    names = [
        " ".join("split" if axis == own else f"b{at}a{axis}" for axis in range(len(x.shape)))
        for at, (x, own) in enumerate(zip(buffers, axes, strict=True))
    ]
    return f"{', '.join(names[:count])} -> {', '.join(names[count:])}"


def _mesh_axes(mesh: Any, buffers: Sequence[Any], axes: Sequence[int | None]) -> tuple[str, ...]:
    """Those over which the first sharded buffer is split evenly along its independent axis."""
    for buffer, axis in zip(buffers, axes, strict=True):
        spec = getattr(buffer.sharding, "spec", ())
        if axis is not None and axis < len(spec) and spec[axis]:
            names = spec[axis] if isinstance(spec[axis], tuple) else (spec[axis],)
            if buffer.shape[axis] % math.prod(mesh.shape[name] for name in names) == 0:
                return names
    return ()


def partitioned(
    call: Callable[..., Any], operands: Sequence[Any], results: Sequence[Any], axes: Axes
) -> Callable[..., Any]:
    """`call` takes the types of its results, and then the operands.

    A result that has no such axis is summed over the shards, as the gradient of a weight is.
    """
    if axes is None:
        return functools.partial(call, results)
    count = len(operands)

    def partition(mesh: Any, given: Sequence[Any], wanted: Sequence[Any]) -> tuple[Any, ...]:
        names = _mesh_axes(mesh, [*given, *wanted], axes)
        specs = [
            PartitionSpec(*[None] * axis, names) if axis is not None and names else PartitionSpec()
            for axis in axes
        ]
        shardings = tuple(NamedSharding(mesh, spec) for spec in specs)

        def on_a_shard(*arrays: Any) -> tuple[Any, ...]:
            own = [
                jax.ShapeDtypeStruct(sharding.shard_shape(x.shape), x.dtype)
                for x, sharding in zip(results, shardings[count:], strict=True)
            ]
            found = zip(call(own, *arrays), axes[count:], strict=True)
            return tuple(
                jax.lax.psum(x, names) if axis is None and names else x for x, axis in found
            )

        return mesh, on_a_shard, shardings[count:], shardings[:count]

    whole = custom_partitioning(lambda *arrays: tuple(call(results, *arrays)))
    whole.def_partition(partition, sharding_rule=_rule([*operands, *results], axes, count))
    return whole  # type: ignore[no-any-return]
