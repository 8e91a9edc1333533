"""Compiling a kernel without launching it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import _core
from ._kernel import Kernel


@dataclass(frozen=True)
class CompiledKernel:
    """A kernel's code for one target and one set of argument types.

    Example:
        print(ws.compile(saxpy, (2.0, x, y), "gfx942").asm)
    """

    target: str
    name: str
    """The symbol of its entry point."""
    binary: bytes = field(repr=False)
    """What a loader takes: the PTX again, an AMD code object, or an ELF object for the CPU."""
    _compilation: _core.Compilation = field(repr=False, compare=False)

    @functools.cached_property
    def asm(self) -> str:
        """PTX, or the machine's assembly."""
        is_ptx = self.target.startswith("sm_")
        return (self.binary if is_ptx else self._compilation.assembly()).decode()


def compile(
    kernel: Kernel,
    example_args: Sequence[object],
    target: str,
    block: int | Sequence[int] | None = None,
    *,
    as_launched: bool = False,
) -> CompiledKernel:
    """Compile `kernel` for arguments of the same types as `example_args`. This needs no GPU.

    `target` is "cpu" or a GPU architecture such as "sm_90" or "gfx942". With `block`, the code is
    for that block shape alone. Without it, GPU code is for any shape, and CPU code for 256 threads.

    The code is right for any arguments of those types. With `as_launched`, it is what a launch
    with these very arguments runs, which may rely on their being small and not overlapping.

    Example:
        print(ws.compile(saxpy, (2.0, x, y), "sm_90").asm)
    """
    if not isinstance(kernel, Kernel):
        raise TypeError(f"compile takes a function decorated with jit, not {type(kernel).__name__}")
    if not isinstance(example_args, tuple | list):
        raise TypeError(f"example_args must be a tuple, not {type(example_args).__name__}")
    if not isinstance(target, str):
        raise TypeError(f'target must be a string such as "sm_90", not {type(target).__name__}')
    compilation = kernel._typed_for(tuple(example_args)).compile(target, block)
    if as_launched:
        kernel._assume_launch(compilation, tuple(example_args))
    return CompiledKernel(target, compilation.entry_name(), compilation.binary(), compilation)
