"""JAX differentiates a launch into a linear primitive, which is `jvp` and transposes to `vjp`."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.interpreters.batching
import jax.interpreters.mlir
import jax.numpy as jnp
from jax.interpreters import ad

from .. import _core
from .._config import config
from .._derivatives._derived import Derived, derived, limit_of_saved_bytes
from .._errors import LaunchError
from .._kernels._kernel import Kernel
from ._launch import (
    Launch,
    batch_size,
    for_each_element,
    launch_p,
    new_primitive,
    result_types,
    to_the_front,
    varying_alike,
)

# A GPU sets this much aside for every thread that it can hold.
_DEFAULT_SAVED_BYTES_ON_A_GPU = 16 << 10


@dataclasses.dataclass(frozen=True)
class Source:
    kernel: Kernel
    types: tuple[object, ...]
    """One for each parameter."""
    x64: bool
    saved_bytes: int | None


def _is_float(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def _zeros(model: Any) -> jax.Array:
    return jnp.zeros(model.shape, model.dtype)


class _DerivativeLaunch:
    """It takes the kernel's arrays and then their shadows as operands, and updates them in place.

    Arrays are named by the buffers of the kernel's own launch.
    """

    def __init__(
        self, launch: Launch, inputs: Sequence[Any], is_dual: Sequence[bool], is_reverse: bool
    ) -> None:
        self._launch, self._is_reverse, self._count = launch, is_reverse, len(inputs)
        self._models = [*inputs, *launch.results]
        self._leaves = [*range(self._count), *(self._count + at for at in launch.passed_outputs)]
        self._values = dict(enumerate(inputs))
        self._values.update(
            (self._count + result, inputs[at]) for at, result in launch.aliases.items()
        )
        # An input that starts an output has the output's place, if the kernel takes that.
        self.homes = list(range(len(self._models)))
        for at, result in launch.aliases.items():
            if result in launch.passed_outputs:
                self.homes[at] = self._count + result
            else:
                self.homes[self._count + result] = at
        outputs = {
            self.homes[at]
            for at in range(self._count, len(self._models))
            if _is_float(self._models[at])
        }
        duals = outputs | {self.homes[at] for at in range(self._count) if is_dual[at]}
        self._derived = self._derive(duals)

    def _derive(self, duals: set[int]) -> Derived:
        launch, source = self._launch, self._launch.source
        are_shared = any(not batch[at] for batch in launch.batches for at in duals)
        shape = (
            (launch.block, launch.own_grid([x.shape for x in self._models]), are_shared)
            if self._is_reverse
            else ()
        )
        with config.override(enable_x64=source.x64):
            found = derived(
                source.kernel, source.types, [at in duals for at in self._leaves], *shape
            )
        if found.captured:
            raise ValueError(
                f"a derivative rule of {launch} captures a device array; make it an argument"
            )
        for at in launch.aliases:
            written = found.leaves[self._leaves.index(self.homes[at])].first_write
            if self.homes[at] != at and found.leaves[at].is_accessed:
                raise LaunchError(
                    f"input {at} of {launch} is used beside the output that it is aliased to, and "
                    "such an overlap "
                    f"has no derivative{written}\nGive the kernel one parameter for both."
                )
        return found

    def _typed(self, kind: str) -> _core.Specialization:
        limit = limit_of_saved_bytes(kind, self._launch.block)
        wanted = self._launch.source.saved_bytes or (
            limit if kind == "cpu" else _DEFAULT_SAVED_BYTES_ON_A_GPU
        )
        return self._derived.with_room(self._derived.room_within(min(limit, wanted)))

    def run(self, shadows: dict[int, Any]) -> dict[int, Any]:
        """Takes the shadows that are not zero. Returns all those that it may have changed."""
        launch, uses = self._launch, self._derived.leaves
        shadowed = [at for at, use in zip(self._leaves, uses, strict=True) if use.has_shadow]
        buffers = [*self._leaves, *shadowed]
        operands = [
            self._values[at] if at in self._values else _zeros(self._models[at])
            for at in self._leaves
        ]
        operands += [shadows[at] if at in shadows else _zeros(self._models[at]) for at in shadowed]
        is_written = [bool(use.first_write) for use in uses]
        is_written += [self._is_reverse or is_written[self._leaves.index(at)] for at in shadowed]
        written = [at for at, writes in enumerate(is_written) if writes]
        every = [*buffers, *(buffers[at] for at in written)]
        derivative = dataclasses.replace(
            launch,
            name=f"{'vjp' if self._is_reverse else 'jvp'}({launch})",
            typed=self._typed,
            results=tuple(
                jax.ShapeDtypeStruct(operands[at].shape, operands[at].dtype) for at in written
            ),
            passed_outputs=[],
            aliases={at: result for result, at in enumerate(written)},
            grid_buffers=[
                buffers.index(at if at in buffers else self.homes[at]) for at in launch.grid_buffers
            ],
            shared_bytes=self._derived.shared_bytes(launch.shared_bytes),
            independent_axes=launch.independent_axes
            and tuple(launch.independent_axes[at] for at in every),
            batches=tuple(tuple(batch[at] for at in every) for batch in launch.batches),
            source=None,
        )
        operands = varying_alike(operands)
        for at, result in zip(
            written, launch_p.bind(*operands, launch=derivative) if written else (), strict=True
        ):
            operands[at] = result
        return dict(zip(shadowed, operands[len(self._leaves) :], strict=True))


def _float_results(launch: Launch) -> list[int]:
    return [at for at, result in enumerate(launch.results) if _is_float(result)]


def _dual_inputs(is_dual: Sequence[bool]) -> list[int]:
    return [at for at, holds in enumerate(is_dual) if holds]


def _tangents(*operands: Any, launch: Launch, is_dual: tuple[bool, ...]) -> list[Any]:
    """The operands are the inputs, and then the tangents of those that are dual."""
    count = len(is_dual)
    forwards = _DerivativeLaunch(launch, operands[:count], is_dual, False)
    homes = forwards.homes
    found = forwards.run(
        {homes[at]: x for at, x in zip(_dual_inputs(is_dual), operands[count:], strict=True)}
    )
    return [found[homes[count + at]] for at in _float_results(launch)]


def _transpose(
    cotangents: Sequence[Any], *operands: Any, launch: Launch, is_dual: tuple[bool, ...]
) -> list[Any]:
    count = len(is_dual)
    backwards = _DerivativeLaunch(launch, operands[:count], is_dual, True)
    homes = backwards.homes
    # JAX's cotangent of a complex number is the conjugate of our shadow.
    given = zip(_float_results(launch), cotangents, strict=True)
    found = backwards.run(
        {homes[count + at]: jnp.conj(x) for at, x in given if type(x) is not ad.Zero}
    )
    wanted = zip(_dual_inputs(is_dual), operands[count:], strict=True)
    return [None] * count + [
        jnp.conj(found[homes[at]]) if ad.is_undefined_primal(x) else None for at, x in wanted
    ]


def _tangent_types(*types: Any, launch: Launch, is_dual: tuple[bool, ...]) -> list[Any]:
    return list(filter(_is_float, result_types(*types[: len(is_dual)], launch=launch)))


def _batch(
    arrays: Sequence[Any], axes: Sequence[int | None], *, launch: Launch, is_dual: tuple[bool, ...]
) -> Any:
    if not _core.has_independent_blocks(launch.typed("cpu")):
        return for_each_element(
            functools.partial(tangents_p.bind, launch=launch, is_dual=is_dual), arrays, axes
        )
    size, owners = batch_size(arrays, axes), [*range(len(is_dual)), *_dual_inputs(is_dual)]
    batched = {
        at for at, axis in zip(owners, axes, strict=True) if axis is not None
    } | launch.aliases.keys()
    moved = [
        to_the_front(x, axis, size) if at in batched else x
        for x, axis, at in zip(arrays, axes, owners, strict=True)
    ]
    launch = launch.batched(size, [at in batched for at in range(len(is_dual))])
    results = tangents_p.bind(*moved, launch=launch, is_dual=is_dual)
    return results, [0] * len(results)


def _refuse_second_order(*arguments: Any, launch: Launch, **others: Any) -> Any:
    raise NotImplementedError(
        f"a kernel has only first derivatives, and this is a second one of {launch}"
    )


def _differentiate(inputs: Sequence[Any], tangents: Sequence[Any], *, launch: Launch) -> Any:
    if launch.source is None:
        _refuse_second_order(launch=launch)
    results = launch_p.bind(*inputs, launch=launch)
    is_dual = tuple(
        type(dx) is not ad.Zero and _is_float(x) for x, dx in zip(inputs, tangents, strict=True)
    )
    found = [ad.Zero(jax.typeof(x).to_tangent_aval()) for x in results]
    if any(is_dual) and _float_results(launch):
        given = [tangents[at] for at in _dual_inputs(is_dual)]
        changes = tangents_p.bind(*inputs, *given, launch=launch, is_dual=is_dual)
        for at, change in zip(_float_results(launch), changes, strict=True):
            found[at] = change
    return results, found


tangents_p = new_primitive("warpsmith_tangents")
tangents_p.def_abstract_eval(_tangent_types)
jax.interpreters.mlir.register_lowering(tangents_p, jax.interpreters.mlir.lower_fun(_tangents))
jax.interpreters.batching.primitive_batchers[tangents_p] = _batch
ad.primitive_transposes[tangents_p] = _transpose
ad.primitive_jvps[tangents_p] = _refuse_second_order
ad.primitive_jvps[launch_p] = _differentiate
