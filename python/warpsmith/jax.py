"""Kernels inside JAX, as XLA custom calls. Importing this also lets exported calls run."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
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
from ._tuning._autotune import TunedKernel, constants_of

__all__ = ["SAFETY_CHECKS", "call", "threefry2x32"]

_TARGET = "warpsmith_launch"
_CPU = _core.DeviceKind.cpu
_PLATFORMS = {
    "cpu": _CPU,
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


def _typed(
    kernel: Kernel, types: tuple[object, ...], constants: dict[str, Any], x64: bool
) -> _core.Specialization:
    try:
        with config.override(enable_x64=x64):
            return kernel._typed_to_export(types, constants)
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


def _passed_outputs(
    kernel: Kernel, inputs: int, outputs: int, aliased: Mapping[int, int]
) -> list[int]:
    """An in-place kernel has no parameter for an output that is one of its inputs."""
    positional = kernel._parameters[: kernel.py_func.__code__.co_argcount]
    is_in_place = len(kernel._constexprs.without(positional)) == inputs + outputs - len(aliased)
    return [at for at in range(outputs) if not is_in_place or at not in aliased.values()]


def _split_constants(
    kernel: Kernel, inputs: Sequence[Any], named: Collection[str]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Takes out the inputs that stand in the places of constexpr parameters."""
    unnamed = [name for name in kernel._parameters if name not in named]
    given = dict(zip(unnamed, inputs, strict=False))
    found = {name: given[name] for name in kernel._constexprs.positions if name in given}
    places = {unnamed.index(name) for name in found}
    return tuple(x for at, x in enumerate(inputs) if at not in places), found


def _stored_config(
    tuned: TunedKernel, arrays: Sequence[Any], constants: dict[str, Any]
) -> dict[str, Any]:
    """No trial can run while JAX traces."""
    found = (_core.platform(kind).devices for kind in _PLATFORMS.values() if kind != _CPU)
    is_on_cpu = jax.default_backend() == "cpu"
    gpus = [] if is_on_cpu else [device for devices in found for device in devices]
    device = (gpus or _core.platform(_CPU).devices)[0]
    described = [(str(x.dtype), x.shape) for x in arrays]
    return tuned._choose_without_trials(device.properties, described, constants)


@functools.lru_cache(256)
def _launcher(
    kernel: Kernel,
    structure: Any,
    results: tuple[jax.ShapeDtypeStruct, ...],
    grid: tuple[Any, ...],
    block: tuple[int, ...],
    aliases: tuple[tuple[int, int], ...],
    constants: tuple[tuple[str, _core.Constant], ...],
    x64: bool,
) -> Any:
    """A jitted function of the flattened inputs, so that calls outside `jit` compile only once."""
    aliased = dict(aliases)
    passed = _passed_outputs(kernel, len(structure.children()), len(results), aliased)

    def launch(*arrays: jax.Array) -> Any:
        inputs = structure.unflatten(_type_of(x, at in aliased) for at, x in enumerate(arrays))
        outputs = (_type_of(results[at], True) for at in passed)
        typed = _typed(kernel, (*inputs, *outputs), dict(constants), x64)
        call = _Launch(kernel.__name__, typed, results, passed, aliased, grid, block)
        return _launch_p.bind(*arrays, launch=call)

    launch.__name__ = kernel.__name__
    return jax.jit(launch)


def call(
    kernel: Kernel | TunedKernel,
    *inputs: Any,
    out: Any,
    block: int | Sequence[int] = 256,
    grid: Any = None,
    input_output_aliases: Mapping[int, int] | None = None,
    **constants: Any,
) -> Any:
    """Launch `kernel(*inputs, *outputs)` inside JAX, and return the outputs.

    out: something with a shape and a dtype, or a tuple or other pytree of such things.
    grid: by default, enough blocks for one thread to each element of the first output.
    input_output_aliases: from positions among the flattened inputs to the outputs that start as
        copies of them. XLA saves the copy if it can.
    constants: the constexpr arguments that are not among the inputs.

    A tuned kernel takes its block and its grid from its stored choice, or else its first config.
    """
    tuned, kernel = (kernel, kernel.kernel) if isinstance(kernel, TunedKernel) else (None, kernel)
    if not isinstance(kernel, Kernel):
        raise TypeError(f"call takes a function decorated with jit, not {type(kernel).__name__}")
    if unknown := sorted(constants.keys() - kernel._constexprs.positions.keys()):
        raise TypeError(f"{kernel.__name__} has no constexpr parameter {unknown[0]!r}")
    plain, given = _split_constants(
        kernel, inputs, [*constants, *(tuned._configs[0] if tuned else ())]
    )
    constants |= given
    leaves, structure = jax.tree.flatten(plain)
    arrays = list(map(_as_array, leaves))
    models, out_structure = jax.tree.flatten(out)
    if not models or not all(
        hasattr(model, "shape") and hasattr(model, "dtype") for model in models
    ):
        raise TypeError("out must be one or more arrays, or jax.ShapeDtypeStructs")
    results = tuple(
        jax.ShapeDtypeStruct(x.shape, jax.dtypes.canonicalize_dtype(x.dtype)) for x in models
    )
    aliased = input_output_aliases or {}
    if tuned:
        outputs = [results[at] for at in _passed_outputs(kernel, len(plain), len(results), aliased)]
        passed_as_arrays = [x for at, x in enumerate(arrays) if x.shape or at in aliased]
        chosen = _stored_config(tuned, [*passed_as_arrays, *outputs], constants)
        block, constants = chosen["block"], constants_of(chosen) | constants
        grid = tuned._grid(chosen, *inputs, *outputs) if grid is None else grid
    block = _extents(block)
    grid = _covering_grid(results[0].shape, block) if grid is None else _extents(grid)
    # This raises LaunchError for a bad one.
    kernel[tuple(1 if jax.export.is_symbolic_dim(n) or n == 0 else n for n in grid), block]
    values = kernel._with_defaults(constants).items()
    known = tuple((name, kernel._constexprs.constant(name, value)) for name, value in values)
    aliases = tuple(sorted(aliased.items()))
    launch = _launcher(kernel, structure, results, grid, block, aliases, known, config.enable_x64)
    return out_structure.unflatten(launch(*arrays))


def threefry2x32(k0: Any, k1: Any, c0: Any, c1: Any) -> tuple[jax.Array, jax.Array]:
    """`warpsmith.random.threefry2x32` on JAX's arrays."""
    words = jnp.broadcast_arrays(*(jnp.asarray(value, np.uint32) for value in (k0, k1, c0, c1)))
    flat = [array.ravel() for array in words]
    first, second = call(random._threefry_kernel, *flat, out=(flat[0], flat[0]))
    return first.reshape(words[0].shape), second.reshape(words[0].shape)
