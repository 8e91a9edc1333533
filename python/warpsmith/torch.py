"""Kernels as PyTorch operators."""

import inspect
import math
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from . import _core
from ._derivatives._arguments import dual
from ._derivatives._launching import vjp
from ._kernels._kernel import Kernel
from ._tuning._autotune import TunedKernel, constants_of

__all__ = ["custom_op"]

_SCALAR_SCHEMAS = {"bool": "bool", "int": "int", "float": "float"}
_TENSOR = "Tensor?"

Extents = int | Sequence[int]
Grid = Extents | Callable[..., Extents] | None


def _schema_type(parameter: inspect.Parameter) -> str:
    return _SCALAR_SCHEMAS.get(
        getattr(parameter.annotation, "__name__", parameter.annotation), _TENSOR
    )


def _unwrapped(kernel: Kernel | TunedKernel) -> Kernel:
    return kernel.kernel if isinstance(kernel, TunedKernel) else kernel


def _open_parameters(kernel: Kernel | TunedKernel, fixed: Collection[str]) -> list[str]:
    """The constexpr parameters that neither tuning nor these names give a value."""
    tuned = kernel._configs[0] if isinstance(kernel, TunedKernel) else ()
    return [x for x in _unwrapped(kernel)._constexprs.positions if x not in (*fixed, *tuned)]


def _extents(given: Extents) -> tuple[int, ...]:
    return tuple(given) if isinstance(given, Sequence) else (given,)


def _resolved(value: Any) -> Any:
    return value.resolve_conj().resolve_neg() if isinstance(value, torch.Tensor) else value


def _read_only(value: Any) -> Any:
    return _core.ReadOnly(_resolved(value)) if isinstance(value, torch.Tensor) else value


def _as_tuple(tensors: Any) -> tuple[torch.Tensor, ...]:
    return (tensors,) if isinstance(tensors, torch.Tensor) else tuple(tensors or ())


def _is_float(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())


@dataclass(frozen=True)
class _Launcher:
    """In each method, `operands` are the operator's own, among which constexpr arguments may be."""

    kernel: Kernel | TunedKernel
    grid: Grid
    block: Extents
    shared_bytes: int | Callable[..., int]

    def config(self, operands: Sequence[Any], covered: torch.Tensor) -> tuple[Any, ...]:
        threads = _extents(self.block)
        blocks = self.grid(*operands) if callable(self.grid) else self.grid
        if blocks is None:
            extents = [covered.numel()] if len(threads) == 1 else covered.shape
            if len(extents) != len(threads):
                raise ValueError(
                    f"a block of {len(threads)} axes cannot cover {covered.shape}; give a grid"
                )
            blocks = [-(-extent // count) for extent, count in zip(extents, threads, strict=True)]
        shared = self.shared_bytes(*operands) if callable(self.shared_bytes) else self.shared_bytes
        return _extents(blocks), threads, 0, shared

    def _wanted(self, constants: dict[str, Any]) -> dict[str, Any]:
        return {
            name: constants[name] for name in _open_parameters(self.kernel, ()) if name in constants
        }

    def launch(
        self,
        operands: Sequence[Any],
        covered: torch.Tensor,
        values: Sequence[Any],
        writable: Collection[int],
        constants: dict[str, Any],
    ) -> None:
        arguments = tuple(x if at in writable else _read_only(x) for at, x in enumerate(values))
        if isinstance(self.kernel, TunedKernel):
            if covered.numel():
                self.kernel._launch(arguments, self._wanted(constants), 0, list(values))
        elif math.prod((config := self.config(operands, covered))[0]):
            self.kernel[config](*arguments, **self._wanted(constants))

    def launch_in_reverse(
        self,
        operands: Sequence[Any],
        covered: torch.Tensor,
        arguments: Sequence[Any],
        constants: dict[str, Any],
    ) -> None:
        launcher, wanted = self, self._wanted(constants)
        if isinstance(tuned := self.kernel, TunedKernel):
            chosen = tuned.config or tuned._configs[0]
            values = [x.value if isinstance(x, dual) else x for x in arguments]
            grid = tuned._grid(chosen, *values) if covered.numel() else 0
            launcher, wanted = (
                replace(self, grid=grid, block=chosen["block"]),
                wanted | constants_of(chosen),
            )
        if math.prod((config := launcher.config(operands, covered))[0]):
            vjp(_unwrapped(self.kernel))[config](*arguments, **wanted)


def _define(
    name: str,
    types: Sequence[str],
    count: int,
    allocate: Callable[..., Any],
    fill: Callable[..., None],
) -> Any:
    """An operator that makes `count` tensors with `allocate`, and has `fill` write to them."""

    def make(*inputs: Any) -> Any:
        outputs = _as_tuple(allocate(*inputs))
        if len(outputs) != count:
            raise ValueError(f"{name} has {count} outputs, but `out` gave {len(outputs)}")
        return outputs[0] if count == 1 else outputs or None

    def run(*inputs: Any) -> Any:
        outputs = make(*inputs)
        fill(inputs, _as_tuple(outputs))
        return outputs

    # A schema takes fewer names than Python does.
    arguments = ", ".join(f"{kind} input{at}" for at, kind in enumerate(types))
    results = "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
    mutated = [f"input{at}" for at, kind in enumerate(types) if "!" in kind]
    operator = torch.library.custom_op(
        name, run, mutates_args=mutated, schema=f"({arguments}) -> {results}"
    )
    operator.register_fake(make)
    return operator


class _Operator:
    """The signature of an operator, and how it maps onto that of its kernel."""

    def __init__(
        self,
        name: str,
        launcher: _Launcher,
        outputs: int,
        mutates: Collection[str],
        constants: dict[str, Any],
    ) -> None:
        self.name, self.launcher, self.outputs, self._constants = name, launcher, outputs, constants
        plain = _unwrapped(launcher.kernel)
        parameters = inspect.signature(plain.py_func).parameters
        others = [x for x in parameters if x not in plain._constexprs.positions]
        self._numbers = _open_parameters(launcher.kernel, [*constants, *plain._defaults()])
        self._names = [
            x
            for x in parameters
            if x in self._numbers or x in others[: max(len(others) - outputs, 0)]
        ]
        self.types = [
            "Scalar" if x in self._numbers else _schema_type(parameters[x]) for x in self._names
        ]
        self.tensors = [at for at, kind in enumerate(self.types) if kind == _TENSOR]
        if outputs < (0 if mutates else 1) or not self.tensors:
            raise TypeError(
                f"{plain.__name__} needs at least one tensor input, and then its outputs"
            )
        if unknown := sorted({*mutates} - {self._names[at] for at in self.tensors}):
            raise TypeError(f"{plain.__name__} has no tensor input {unknown[0]!r} to mutate")
        self.mutated = [at for at in self.tensors if self._names[at] in mutates]
        for at in self.mutated:
            self.types[at] = f"Tensor(a{at}!)"
        inputs = [x for x in self._names if x not in self._numbers]
        self.writable = [
            at for at in range(len(inputs) + outputs) if at >= len(inputs) or inputs[at] in mutates
        ]

    def split(self, operands: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The kernel's inputs, and its constexpr arguments."""
        given = dict(zip(self._names, operands, strict=True))
        found = self._constants | {name: given.pop(name) for name in self._numbers}
        return list(given.values()), found

    def first_tensor(self, operands: Sequence[Any]) -> torch.Tensor:
        for at in self.tensors:
            if operands[at] is not None:
                return operands[at]
        raise TypeError(f"{self.name} needs at least one tensor that is not None")


def _backward_by_kernel(
    operator: _Operator, backward: _Launcher, has_default_grid: bool
) -> Callable[..., None]:
    def fill(
        operands: Sequence[Any], rest: Sequence[torch.Tensor], gradients: Sequence[Any]
    ) -> None:
        inputs, constants = operator.split(operands)
        covered = rest[-operator.outputs]
        if has_default_grid and isinstance(backward.kernel, Kernel):
            grid, block = backward.config(operands, covered)[:2]
            threads, size = (
                math.prod(grid + block),
                max(x.numel() for x in gradients if x is not None),
            )
            if 0 < threads < size:
                warnings.warn(
                    f"the backward kernel of {operator.name} gets {threads} threads, to cover the "
                    "first output, but a "
                    f"gradient has {size} elements. Give backward_grid, even if that is what you "
                    "mean",
                    stacklevel=1,
                )
        values = [*inputs, *rest, *gradients]
        backward.launch(
            operands, covered, values, range(len(values) - len(gradients), len(values)), constants
        )

    return fill


def _backward_by_derivative(
    operator: _Operator, allocate: Callable[..., Any]
) -> Callable[..., None]:
    def fill(
        operands: Sequence[Any], given: Sequence[torch.Tensor], gradients: Sequence[Any]
    ) -> None:
        paired = list(map(_resolved, operands))
        for at, gradient in zip(operator.tensors, gradients, strict=True):
            if gradient is not None:
                paired[at] = dual(paired[at], gradient)
        inputs, constants = operator.split(paired)
        outputs = _as_tuple(allocate(*operands))
        # The derivative uses up the outputs' gradients, which are not ours to change.
        results = [
            dual(x, torch.empty_like(x).copy_(dx)) if _is_float(x) else x
            for x, dx in zip(outputs, given, strict=True)
        ]
        operator.launcher.launch_in_reverse(operands, outputs[0], [*inputs, *results], constants)

    return fill


def _register_gradient(
    forward: Any,
    operator: _Operator,
    fill: Callable[..., None],
    is_automatic: bool,
    saves_outputs: bool,
) -> None:
    """`fill` takes the operands; the saved outputs and the outputs' gradients; and the inputs'."""
    count = len(operator.types)

    def allocate(*given: Any) -> list[torch.Tensor]:
        empty = operator.first_tensor(given).new_empty
        return [
            given[at].new_zeros(given[at].shape) if is_wanted else empty(0)
            for at, is_wanted in zip(operator.tensors, given[-1], strict=True)
        ]

    def fill_wanted(given: Sequence[Any], gradients: Sequence[torch.Tensor]) -> None:
        wanted = [
            x if is_wanted else None for x, is_wanted in zip(gradients, given[-1], strict=True)
        ]
        fill(given[:count], given[count:-1], wanted)

    types = [*operator.types, *["Tensor"] * (operator.outputs * (1 + saves_outputs)), "bool[]"]
    gradient = _define(
        f"{operator.name}_backward", types, len(operator.tensors), allocate, fill_wanted
    )

    def save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.numbers = {at: x for at, x in enumerate(inputs) if at not in operator.tensors}
        ctx.save_for_backward(
            *(inputs[at] for at in operator.tensors), *_as_tuple(output) * saves_outputs
        )

    def differentiate(ctx: Any, *output_gradients: torch.Tensor) -> tuple[Any, ...]:
        saved, needs = iter(ctx.saved_tensors), ctx.needs_input_grad
        inputs = [next(saved) if at in operator.tensors else ctx.numbers[at] for at in range(count)]
        wanted = [needs[at] if is_automatic else inputs[at] is not None for at in operator.tensors]
        found = dict(
            zip(
                operator.tensors,
                _as_tuple(gradient(*inputs, *saved, *output_gradients, wanted)),
                strict=True,
            )
        )
        return tuple(found[at] if is_needed else None for at, is_needed in enumerate(needs))

    forward.register_autograd(differentiate, setup_context=save)


def _outside_autograd(name: str, forward: Callable[..., Any]) -> Callable[..., Any]:
    def call(*operands: Any) -> Any:
        if torch.is_grad_enabled() and any(
            isinstance(x, torch.Tensor) and x.requires_grad for x in operands
        ):
            raise RuntimeError(
                f"{name} mutates a tensor, which autograd cannot follow; call it under "
                "torch.no_grad()"
            )
        return forward(*operands)

    return call


def custom_op(
    name: str,
    kernel: Kernel | TunedKernel,
    *,
    out: Callable[..., Any] | None = None,
    outputs: int = 1,
    block: Extents = 256,
    grid: Grid = None,
    dynamic_shared_bytes: int | Callable[..., int] = 0,
    mutates_args: Collection[str] = (),
    zero_outputs: bool = False,
    backward: Kernel | TunedKernel | None = None,
    backward_block: Extents | None = None,
    backward_grid: Grid = None,
    save_outputs: bool = False,
    **constants: Any,
) -> Callable[..., Any]:
    """Register `kernel(*inputs, *outputs)` as the operator `name`, such as "mylib::scale".

    An input is a tensor or None, unless its parameter is annotated `int`, `float` or `bool`.

    out: from the inputs to new tensors for the outputs. By default, each is like the first tensor.
    grid: extents, or a function of the inputs. By default it covers the first output.
    dynamic_shared_bytes: a number, or a function of the inputs.
    mutates_args: the names of the inputs that the kernel writes to. It then has no gradient.
    zero_outputs: the outputs start as zeros, as sums by atomics need.
    backward: in place of the kernel's own derivative, a kernel of the inputs, then with
        `save_outputs` the outputs, then the outputs' gradients, then a gradient for each tensor
        input, which starts as zeros. It is launched as `kernel` is, unless told otherwise.
    constants: constexpr arguments. One that is not given here, and is not tuned, is a number among
        the operator's inputs, unless it has a default. `backward` gets those that it has too.

    Example:
        operator = ws.torch.custom_op("mine::square", square)
    """
    if not isinstance(kernel, Kernel | TunedKernel) or not isinstance(
        backward, Kernel | TunedKernel | None
    ):
        raise TypeError("custom_op takes functions decorated with jit")
    known = [*_open_parameters(kernel, ()), *(_open_parameters(backward, ()) if backward else ())]
    if unknown := sorted(constants.keys() - {*known}):
        raise TypeError(f"{kernel.__name__} has no constexpr parameter {unknown[0]!r} to give")
    if mutates_args and backward:
        raise TypeError("PyTorch gives no gradient to an operator that mutates its inputs")
    if dynamic_shared_bytes and (
        isinstance(kernel, TunedKernel) or isinstance(backward, TunedKernel)
    ):
        raise TypeError("a tuned kernel takes no dynamic shared memory")
    launcher = _Launcher(kernel, grid, block, dynamic_shared_bytes)
    mutated = [mutates_args] if isinstance(mutates_args, str) else mutates_args
    operator = _Operator(name, launcher, outputs, mutated, constants)

    def allocate(*operands: Any) -> list[torch.Tensor]:
        first = operator.first_tensor(operands)
        results = (
            _as_tuple(out(*operands))
            if out
            else [first.new_empty(first.shape) for _ in range(outputs)]
        )
        return [x.zero_() if zero_outputs else x for x in results]

    def fill(operands: Sequence[Any], results: Sequence[torch.Tensor]) -> None:
        inputs, found = operator.split(operands)
        covered = results[0] if results else operands[operator.mutated[0]]
        launcher.launch(operands, covered, [*inputs, *results], operator.writable, found)

    forward = _define(name, operator.types, outputs, allocate, fill)
    if mutated:
        return _outside_autograd(name, forward)
    if backward is None:
        _register_gradient(
            forward, operator, _backward_by_derivative(operator, allocate), True, False
        )
    else:
        reverse = _Launcher(
            backward,
            grid if backward_grid is None else backward_grid,
            backward_block or block,
            dynamic_shared_bytes,
        )
        by_kernel = _backward_by_kernel(operator, reverse, reverse.grid is None)
        _register_gradient(forward, operator, by_kernel, False, save_outputs)
    return forward  # type: ignore[no-any-return]
