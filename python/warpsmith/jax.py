"""Kernels inside JAX, as XLA custom calls. Importing this also lets exported calls run."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from . import _core, random
from ._config import config
from ._errors import CompileError
from ._jax._derivatives import Source, tangents_p
from ._jax._launch import PLATFORMS, TARGET, Launch, Shape, launch_p, varying_alike
from ._jax._partitioning import Axes, prepare_for_partitioning
from ._kernels._kernel import Kernel
from ._tuning._autotune import TunedKernel, constants_of

__all__ = ["SAFETY_CHECKS", "call", "threefry2x32"]

_CPU = _core.DeviceKind.cpu

SAFETY_CHECKS = (jax.export.DisabledSafetyCheck.custom_call(TARGET),)
"""What `jax.export.export` needs as its `disabled_checks`."""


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
    found = (_core.platform(kind).devices for kind in PLATFORMS.values() if kind != _CPU)
    is_on_cpu = jax.default_backend() == "cpu"
    gpus = [] if is_on_cpu else [device for devices in found for device in devices]
    device = (gpus or _core.platform(_CPU).devices)[0]
    described = [(str(x.dtype), x.shape) for x in arrays]
    return tuned._choose_without_trials(device.properties, described, constants)


def _axes_of(given: Any, buffers: Sequence[Any], inputs: int) -> Axes:
    """The independent axis of each input and output."""
    if given is None:
        return None
    axes = [given if x.shape else None for x in buffers] if isinstance(given, int) else list(given)
    fits = len(axes) == len(buffers) and None not in axes[inputs:]
    pairs = [(x.shape, axis) for x, axis in zip(buffers, axes, strict=False) if axis is not None]
    if (
        not fits
        or not all(-len(shape) <= axis < len(shape) for shape, axis in pairs)
        or len({shape[axis] for shape, axis in pairs}) != 1
    ):
        raise ValueError(
            "independent_axes needs an axis or None for each input, and then an axis for each "
            "output, "
            f"all of one length; not {given} for the shapes {[x.shape for x in buffers]}"
        )
    return tuple(
        None if axis is None else axis % len(x.shape) for x, axis in zip(buffers, axes, strict=True)
    )


class _Options(NamedTuple):
    grid: Shape | Callable[..., Any] | None
    block: tuple[int, ...]
    shared_bytes: int
    aliases: tuple[tuple[int, int], ...]
    independent_axes: Axes
    saved_bytes: int | None
    constants: tuple[tuple[str, _core.Constant], ...]
    x64: bool


@functools.lru_cache(256)
def _launcher(
    kernel: Kernel, structure: Any, results: tuple[jax.ShapeDtypeStruct, ...], options: _Options
) -> Any:
    """A jitted function of the flattened inputs, so that calls outside `jit` compile only once."""
    aliased, constants, block = dict(options.aliases), dict(options.constants), options.block
    passed = _passed_outputs(kernel, len(structure.children()), len(results), aliased)

    def launch(*arrays: jax.Array) -> Any:
        dtypes = [x.dtype for x in arrays]

        def grid_for(shapes: list[Shape]) -> Shape:
            grid = options.grid
            if callable(grid):
                grid = grid(*structure.unflatten(map(jax.ShapeDtypeStruct, shapes, dtypes)))
            grid = _covering_grid(shapes[-1], block) if grid is None else _extents(grid)
            # This raises LaunchError for a bad one.
            known = tuple(1 if jax.export.is_symbolic_dim(n) or n == 0 else n for n in grid)
            kernel[known, block, 0, options.shared_bytes]
            return grid

        grid_for([x.shape for x in (*arrays, results[0])])
        inputs = structure.unflatten(_type_of(x, at in aliased) for at, x in enumerate(arrays))
        types = (*inputs, *(_type_of(results[at], True) for at in passed))
        typed = _typed(kernel, types, constants, options.x64)
        call = Launch(
            kernel.__name__,
            lambda kind: typed,
            results,
            passed,
            aliased,
            grid_for,
            list(range(len(arrays) + 1)),
            block,
            options.shared_bytes,
            options.independent_axes,
            source=Source(
                kernel, kernel._completed(types, constants), options.x64, options.saved_bytes
            ),
        )
        return launch_p.bind(*varying_alike(arrays), launch=call)

    launch.__name__ = kernel.__name__
    return jax.jit(launch)


def call(
    kernel: Kernel | TunedKernel,
    *inputs: Any,
    out: Any,
    block: int | Sequence[int] = 256,
    grid: Any = None,
    input_output_aliases: Mapping[int, int] | None = None,
    dynamic_shared_bytes: int = 0,
    independent_axes: int | Sequence[int | None] | None = None,
    saved_bytes: int | None = None,
    **constants: Any,
) -> Any:
    """Launch `kernel(*inputs, *outputs)` inside JAX, and return the outputs.

    out: something with a shape and a dtype, or a tuple or other pytree of such things.
    grid: extents, or a function of the inputs' shapes and dtypes. By default, enough blocks for one
        thread to each element of the first output.
    input_output_aliases: from positions among the flattened inputs to the outputs that start as
        copies of them. XLA saves the copy if it can.
    independent_axes: for each flattened input and then each output, an axis along which they can
        all be cut without changing the result, or None for an input that is needed whole. One
        number stands for all. Sharded arrays are then not gathered.
    saved_bytes: what each thread of the gradient may save in its loops.
    constants: the constexpr arguments that are not among the inputs.

    A tuned kernel takes its block and its grid from its stored choice, or else its first config.

    Example:
        squared = ws.jax.call(square, x, out=x)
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
    axes = _axes_of(independent_axes, [*arrays, *results], len(arrays))
    if axes:
        prepare_for_partitioning(launch_p, tangents_p)
    if grid is not None and not callable(grid):
        if axes:
            raise ValueError("with independent_axes, the grid must be a function of the inputs")
        grid = _extents(grid)
    values = kernel._with_defaults(constants).items()
    known = tuple((name, kernel._constexprs.constant(name, value)) for name, value in values)
    aliases = tuple(sorted(aliased.items()))
    options = _Options(
        grid,
        _extents(block),
        dynamic_shared_bytes,
        aliases,
        axes,
        saved_bytes,
        known,
        config.enable_x64,
    )
    launch = _launcher(kernel, structure, results, options)
    return out_structure.unflatten(launch(*arrays))


def threefry2x32(k0: Any, k1: Any, c0: Any, c1: Any) -> tuple[jax.Array, jax.Array]:
    """`warpsmith.random.threefry2x32` on JAX's arrays.

    Example:
        high, low = ws.jax.threefry2x32(1, 2, 0, np.arange(4))
    """
    words = jnp.broadcast_arrays(*(jnp.asarray(value, np.uint32) for value in (k0, k1, c0, c1)))
    flat = [array.ravel() for array in words]
    first, second = call(random._threefry_kernel, *flat, out=(flat[0], flat[0]))
    return first.reshape(words[0].shape), second.reshape(words[0].shape)
