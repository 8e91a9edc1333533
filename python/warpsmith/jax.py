"""Kernels inside JAX, as XLA custom calls. Importing this also lets exported calls run."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.extend.core
import jax.interpreters.ad
import jax.interpreters.batching
import jax.interpreters.mlir
import jax.numpy as jnp
import numpy as np

from . import _core, random
from ._config import config
from ._errors import CompileError, DeviceError
from ._kernels._kernel import Kernel

__all__ = ["SAFETY_CHECKS", "call", "threefry2x32"]

_TARGET = "warpsmith_launch"
_PLATFORMS = {
    "cpu": _core.DeviceKind.cpu,
    "cuda": _core.DeviceKind.cuda,
    "rocm": _core.DeviceKind.hip,
}

SAFETY_CHECKS = (jax.export.DisabledSafetyCheck.custom_call(_TARGET),)
"""What `jax.export.export` needs as its `disabled_checks`."""

for _platform, _kind in _PLATFORMS.items():
    _name = _platform if _platform == "cpu" else _platform.upper()
    jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(_kind), platform=_name)


def _as_array(value: Any) -> jax.Array:
    if np.ma.isMaskedArray(value):
        raise ValueError(
            "an input is a masked array, and a kernel would ignore its mask; pass .filled()"
        )
    return jnp.asarray(_core.unwrap_jax_key(value))


def _type_of(array: Any, is_output: bool) -> _core.ArgumentType:
    """The type that the kernel is to see. An input of shape () is a number."""
    if jax.dtypes.itemsize_bits(array.dtype) % 8 and array.dtype != bool:
        raise TypeError(
            f"XLA packs arrays of {array.dtype}; convert this one to a wider dtype first"
        )
    if not array.shape and not is_output:
        return _core.ArgumentType.scalar(array.dtype, array.weak_type, is_in_memory=True)
    return _core.ArgumentType.array(array.dtype, len(array.shape), "C", is_output)


def _typed(kernel: Kernel, types: tuple[object, ...], x64: bool) -> _core.Specialization:
    try:
        with config.override(enable_x64=x64):
            return kernel._typed_for(types)
    except CompileError as error:
        if "read-only" in str(error):
            error.add_note(
                "JAX's inputs are immutable. Write to an output, or alias the input to one."
            )
        raise


def _covering_grid(shape: Sequence[Any], block: tuple[int, ...]) -> tuple[Any, ...]:
    extents = [math.prod(shape)] if len(block) == 1 else shape
    if len(extents) != len(block):
        raise ValueError(
            f"a block of {len(block)} axes cannot cover the shape {shape}; give a grid"
        )
    return tuple(
        (extent + threads - 1) // threads for extent, threads in zip(extents, block, strict=True)
    )


def _extents(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, Sequence) else (given,)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class _Launch:
    """A typed call of a kernel. It is compiled only when JAX lowers it, for that platform."""

    name: str
    typed: _core.Specialization
    results: tuple[jax.ShapeDtypeStruct, ...]
    passed_outputs: list[int]
    aliases: dict[int, int]
    grid: tuple[Any, ...]
    block: tuple[int, ...]

    def __repr__(self) -> str:
        return self.name

    def custom_call(self, *arrays: jax.Array, **attributes: Any) -> Any:
        # The grid travels as the shape of an empty array, which may be symbolic.
        carrier = jnp.zeros([0, *(*self.grid, 1, 1)[:3], 0], np.uint8)
        call = jax.ffi.ffi_call(_TARGET, self.results, input_output_aliases=self.aliases)
        passed = np.array([*self.passed_outputs, -1])
        return call(*arrays, carrier, passed_outputs=passed, **attributes)


def _result_types(*types: Any, launch: _Launch) -> Any:
    return jax.make_jaxpr(launch.custom_call)(*types).out_avals


def _lower(name: str, context: Any, *operands: Any, launch: _Launch) -> Any:
    platform = _core.platform(_PLATFORMS[name])
    if not platform.devices:
        raise DeviceError(f"a kernel cannot run on {name}: {platform.problem}")
    code = launch.typed.compile(platform.devices[0].properties.architecture, launch.block).module()
    digest = hashlib.sha256(code).hexdigest()
    call = functools.partial(launch.custom_call, module=code, digest=digest)
    return jax.interpreters.mlir.lower_fun(call)(context, *operands)


def _launch_for_each(arrays: Sequence[Any], axes: Sequence[int | None], *, launch: _Launch) -> Any:
    def launch_once(own: dict[int, jax.Array]) -> Any:
        return _launch_p.bind(*(own.get(at, x) for at, x in enumerate(arrays)), launch=launch)

    batched = {at: jnp.moveaxis(arrays[at], a, 0) for at, a in enumerate(axes) if a is not None}
    return jax.lax.map(launch_once, batched), [0] * len(launch.results)


def _refuse_to_differentiate(*arguments: Any, launch: _Launch) -> Any:
    raise ValueError(f"the kernel {launch} cannot be differentiated. Give it a jax.custom_vjp")


_launch_p = jax.extend.core.Primitive(_TARGET)
_launch_p.multiple_results = True
_launch_p.def_abstract_eval(_result_types)
_launch_p.def_impl(
    lambda *arrays, launch: jax.jit(functools.partial(_launch_p.bind, launch=launch))(*arrays)
)
jax.interpreters.batching.primitive_batchers[_launch_p] = _launch_for_each
jax.interpreters.ad.primitive_jvps[_launch_p] = _refuse_to_differentiate
for _platform in _PLATFORMS:
    jax.interpreters.mlir.register_lowering(
        _launch_p, functools.partial(_lower, _platform), platform=_platform
    )


@functools.lru_cache(256)
def _launcher(
    kernel: Kernel,
    structure: Any,
    results: tuple[jax.ShapeDtypeStruct, ...],
    grid: tuple[Any, ...],
    block: tuple[int, ...],
    aliases: tuple[tuple[int, int], ...],
    x64: bool,
) -> Any:
    """A jitted function of the flattened inputs, so that calls outside `jit` compile only once."""
    aliased = dict(aliases)
    passed = list(range(len(results)))
    # An in-place kernel has no parameter for an output that is one of its inputs.
    if kernel.py_func.__code__.co_argcount == len(structure.children()) + len(results) - len(
        aliased
    ):
        passed = [at for at in passed if at not in aliased.values()]

    def launch(*arrays: jax.Array) -> Any:
        inputs = structure.unflatten(_type_of(x, at in aliased) for at, x in enumerate(arrays))
        typed = _typed(kernel, (*inputs, *(_type_of(results[at], True) for at in passed)), x64)
        call = _Launch(kernel.__name__, typed, results, passed, aliased, grid, block)
        return _launch_p.bind(*arrays, launch=call)

    launch.__name__ = kernel.__name__
    return jax.jit(launch)


def call(
    kernel: Kernel,
    *inputs: Any,
    out: Any,
    block: int | Sequence[int] = 256,
    grid: Any = None,
    input_output_aliases: Mapping[int, int] | None = None,
) -> Any:
    """Launch `kernel(*inputs, *outputs)` inside JAX, and return the outputs.

    out: something with a shape and a dtype, or a tuple or other pytree of such things.
    grid: by default, enough blocks for one thread to each element of the first output.
    input_output_aliases: from positions among the flattened inputs to the outputs that start as
        copies of them. XLA saves the copy if it can.
    """
    if not isinstance(kernel, Kernel):
        raise TypeError(f"call takes a function decorated with jit, not {type(kernel).__name__}")
    leaves, structure = jax.tree.flatten(inputs)
    models, out_structure = jax.tree.flatten(out)
    if not models or not all(
        hasattr(model, "shape") and hasattr(model, "dtype") for model in models
    ):
        raise TypeError("out must be one or more arrays, or jax.ShapeDtypeStructs")
    results = tuple(
        jax.ShapeDtypeStruct(x.shape, jax.dtypes.canonicalize_dtype(x.dtype)) for x in models
    )
    block = _extents(block)
    grid = _covering_grid(results[0].shape, block) if grid is None else _extents(grid)
    # This raises LaunchError for a bad one.
    kernel[tuple(1 if jax.export.is_symbolic_dim(n) or n == 0 else n for n in grid), block]
    aliases = tuple(sorted((input_output_aliases or {}).items()))
    launch = _launcher(kernel, structure, results, grid, block, aliases, config.enable_x64)
    return out_structure.unflatten(launch(*map(_as_array, leaves)))


def threefry2x32(k0: Any, k1: Any, c0: Any, c1: Any) -> tuple[jax.Array, jax.Array]:
    """`warpsmith.random.threefry2x32` on JAX's arrays."""
    words = jnp.broadcast_arrays(*(jnp.asarray(value, np.uint32) for value in (k0, k1, c0, c1)))
    flat = [array.ravel() for array in words]
    first, second = call(random._threefry_kernel, *flat, out=(flat[0], flat[0]))
    return first.reshape(words[0].shape), second.reshape(words[0].shape)
