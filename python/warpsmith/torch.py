"""Kernels as PyTorch operators."""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch

from . import _core
from ._kernels._kernel import Kernel
from ._tuning._autotune import TunedKernel

__all__ = ["custom_op"]

_SCALAR_SCHEMAS = {"bool": "bool", "int": "int", "float": "float"}

Extents = int | Sequence[int]
Grid = Extents | Callable[..., Extents] | None


def _schema_type(parameter: inspect.Parameter) -> str:
    return _SCALAR_SCHEMAS.get(
        getattr(parameter.annotation, "__name__", parameter.annotation), "Tensor"
    )


def _unwrapped(kernel: Kernel | TunedKernel) -> Kernel:
    return kernel.kernel if isinstance(kernel, TunedKernel) else kernel


def _open_parameters(kernel: Kernel | TunedKernel, fixed: Collection[str]) -> list[str]:
    """The constexpr parameters that neither tuning nor these names give a value."""
    tuned = kernel._configs[0] if isinstance(kernel, TunedKernel) else ()
    return [x for x in _unwrapped(kernel)._constexprs.positions if x not in (*fixed, *tuned)]


def _launch(
    kernel: Kernel | TunedKernel,
    grid: Grid,
    block: Extents,
    inputs: Sequence[Any],
    covered: torch.Tensor,
    rest: Sequence[Any],
    constants: dict[str, Any],
    operands: Sequence[Any],
) -> None:
    """`operands` are the operator's own, among which constexpr arguments may be."""
    arguments = (*map(_read_only, inputs), *rest)
    wanted = {name: constants[name] for name in _open_parameters(kernel, ()) if name in constants}
    if isinstance(kernel, TunedKernel):
        return kernel._launch(arguments, wanted, 0, [*inputs, *rest]) if covered.numel() else None
    threads = tuple(block) if isinstance(block, Sequence) else (block,)
    blocks = grid(*operands) if callable(grid) else grid
    if blocks is None:
        extents = [covered.numel()] if len(threads) == 1 else covered.shape
        if len(extents) != len(threads):
            raise ValueError(
                f"a block of {len(threads)} axes cannot cover {covered.shape}; give a grid"
            )
        blocks = [-(-extent // count) for extent, count in zip(extents, threads, strict=True)]
    if math.prod(blocks if isinstance(blocks, Sequence) else [blocks]) != 0:
        kernel[blocks, threads](*arguments, **wanted)


def _read_only(value: Any) -> Any:
    return (
        _core.ReadOnly(value.resolve_conj().resolve_neg())
        if isinstance(value, torch.Tensor)
        else value
    )


def _as_tuple(tensors: Any) -> tuple[torch.Tensor, ...]:
    return (tensors,) if isinstance(tensors, torch.Tensor) else tuple(tensors)


def _define(
    name: str,
    arguments: Sequence[str],
    count: int,
    allocate: Callable[..., Any],
    fill: Callable[..., None],
) -> Any:
    """An operator that makes `count` tensors with `allocate`, and has `fill` write to them."""

    def make(*inputs: Any) -> Any:
        outputs = _as_tuple(allocate(*inputs))
        if len(outputs) != count:
            raise ValueError(f"{name} has {count} outputs, but `out` gave {len(outputs)}")
        return outputs[0] if count == 1 else outputs

    def run(*inputs: Any) -> Any:
        outputs = make(*inputs)
        fill(inputs, _as_tuple(outputs))
        return outputs

    results = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
    schema = f"({', '.join(arguments)}) -> {results}"
    operator = torch.library.custom_op(name, run, mutates_args=(), schema=schema)
    operator.register_fake(make)
    return operator


def custom_op(
    name: str,
    kernel: Kernel | TunedKernel,
    *,
    out: Callable[..., Any] | None = None,
    outputs: int = 1,
    block: Extents = 256,
    grid: Grid = None,
    backward: Kernel | TunedKernel | None = None,
    backward_block: Extents | None = None,
    backward_grid: Grid = None,
    **constants: Any,
) -> Callable[..., Any]:
    """Register `kernel(*inputs, *outputs)` as the operator `name`, such as "mylib::scale".

    An input is a tensor, unless its parameter is annotated `int`, `float` or `bool`.

    out: from the inputs to new tensors for the outputs. By default, each is like the first tensor.
    grid: extents, or a function of the inputs. By default it covers the first output.
    backward: a kernel of the inputs, then the outputs' gradients, then a gradient for each tensor
        input, which starts as zeros. It is launched as `kernel` is, unless told otherwise.
    constants: constexpr arguments. One that is not given here, and is not tuned, is a number among
        the operator's inputs, unless it has a default. `backward` gets those that it has too.
    """
    if not isinstance(kernel, Kernel | TunedKernel) or not isinstance(
        backward, Kernel | TunedKernel | None
    ):
        raise TypeError("custom_op takes functions decorated with jit")
    plain = _unwrapped(kernel)
    known = [*_open_parameters(kernel, ()), *(_open_parameters(backward, ()) if backward else ())]
    if unknown := sorted(constants.keys() - {*known}):
        raise TypeError(f"{kernel.__name__} has no constexpr parameter {unknown[0]!r} to give")
    parameters = inspect.signature(plain.py_func).parameters
    others = [x for x in parameters if x not in plain._constexprs.positions]
    numbers = _open_parameters(kernel, [*constants, *plain._defaults()])
    names = [x for x in parameters if x in numbers or x in others[: len(others) - outputs]]
    types = ["Scalar" if x in numbers else _schema_type(parameters[x]) for x in names]
    if outputs < 1 or "Tensor" not in types:
        raise TypeError(f"{kernel.__name__} needs at least one tensor input, and then its outputs")
    # A schema takes fewer names than Python does.
    arguments = [f"{kind} input{at}" for at, kind in enumerate(types)]
    count = len(types)

    def tensors_of(inputs: Sequence[Any]) -> list[torch.Tensor]:
        return [value for value, kind in zip(inputs, types, strict=False) if kind == "Tensor"]

    def like_the_first(*inputs: Any) -> list[torch.Tensor]:
        return [
            tensors_of(inputs)[0].new_empty(tensors_of(inputs)[0].shape) for _ in range(outputs)
        ]

    def split(operands: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        given = dict(zip(names, operands, strict=True))
        found = constants | {name: given.pop(name) for name in numbers}
        return list(given.values()), found

    def fill(operands: Sequence[Any], results: Sequence[torch.Tensor]) -> None:
        inputs, found = split(operands)
        _launch(kernel, grid, block, inputs, results[0], results, found, operands)

    forward = _define(name, arguments, outputs, out or like_the_first, fill)
    if backward is None:
        return forward  # type: ignore[no-any-return]

    def fill_gradients(given: Sequence[Any], gradients: Sequence[torch.Tensor]) -> None:
        shape = (grid if backward_grid is None else backward_grid, backward_block or block)
        inputs, found = split(given[:count])
        inputs += given[count:]
        _launch(backward, *shape, inputs, given[count], gradients, found, given[:count])

    gradient = _define(
        f"{name}_backward",
        [*arguments, *(f"Tensor gradient{at}" for at in range(outputs))],
        types.count("Tensor"),
        lambda *given: [tensor.new_zeros(tensor.shape) for tensor in tensors_of(given)],
        fill_gradients,
    )
    _register_gradient(forward, gradient, types)
    return forward  # type: ignore[no-any-return]


def _register_gradient(forward: Any, gradient: Any, types: Sequence[str]) -> None:
    def save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.numbers = [x for x in inputs if not isinstance(x, torch.Tensor)]
        ctx.save_for_backward(*(x for x in inputs if isinstance(x, torch.Tensor)))

    def differentiate(ctx: Any, *output_gradients: torch.Tensor) -> tuple[Any, ...]:
        tensors, numbers = iter(ctx.saved_tensors), iter(ctx.numbers)
        inputs = [next(tensors if kind == "Tensor" else numbers) for kind in types]
        found = iter(_as_tuple(gradient(*inputs, *output_gradients)))
        gradients = [next(found) if kind == "Tensor" else None for kind in types]
        return tuple(
            x if is_needed else None
            for x, is_needed in zip(gradients, ctx.needs_input_grad, strict=True)
        )

    forward.register_autograd(differentiate, setup_context=save)
