"""What a kernel has been compiled to, as Numba's dispatchers show it."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from .. import _core
from . import _signatures
from ._signatures import Signature


def current_architecture() -> str:
    """The current NVIDIA GPU's; on any other device, what the CPU reports."""
    device = _core.current_device().properties
    return (
        _core.architecture_for(device.architecture)
        if device.kind == _core.DeviceKind.cuda
        else "sm_75"
    )


def _run_tool(name: str, *arguments: str, folder: str) -> str:
    packaged = Path(sysconfig.get_path("platlib")).glob(f"nvidia/*/bin/{name}")
    tool = next(packaged, None) or shutil.which(name)
    if tool is None:
        raise RuntimeError(f"{name} has not been found. It comes with the CUDA toolkit")
    result = subprocess.run([tool, *arguments], cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{name} failed: {result.stderr}")
    return result.stdout + result.stderr


@dataclass(frozen=True)
class Overload:
    """A kernel, for one signature."""

    _kernel: Any
    _signature: Signature

    def _typed(self) -> _core.Specialization:
        # A launch's own types can say more than their name, such as that rows are contiguous.
        typed: _core.Specialization | None = self._kernel._typed.get(self._signature)
        return typed or self._kernel._typed_as(self._signature)

    def _text(self, as_llvm: bool) -> str:
        compilation = self._typed().compile(current_architecture(), None)
        if self._kernel._options.get("device"):
            return compilation.as_function(compilation.entry_name(), False, as_llvm).decode()
        return (compilation.llvm() if as_llvm else compilation.assembly()).decode()

    @property
    def cooperative(self) -> bool:
        """Whether it syncs its grid."""
        return self._typed().syncs_grid

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        """The most blocks that the current device can run, if it syncs its grid."""
        return self._typed().max_resident_blocks(blockdim, dynsmemsize)

    def inspect_llvm(self) -> str:
        return self._text(as_llvm=True)

    def inspect_asm(self) -> str:
        return self._text(as_llvm=False)

    def _assemble(self, disassembly: str | None = None) -> str:
        """What ptxas says of it; or with that flag, what nvdisasm does."""
        if self._kernel._options.get("device"):
            raise RuntimeError(
                "a device function has no SASS of its own; inspect a kernel that calls it"
            )
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.ptx").write_text(self.inspect_asm(), "utf-8")
            flags = (f"-arch={current_architecture()}", "-v", "-lineinfo", "-o", "kernel.cubin")
            report = _run_tool("ptxas", *flags, "kernel.ptx", folder=folder)
            return (
                _run_tool("nvdisasm", disassembly, "kernel.cubin", folder=folder)
                if disassembly
                else report
            )

    def _resource(self, unit: str) -> int:
        return max(map(int, re.findall(rf"(\d+) {unit}", self._assemble())), default=0)

    def _max_threads(self) -> int:
        # Each quarter of a multiprocessor gives its 16,384 registers to warps, in lots of 256.
        warps = 4 * (64 // -(-max(self._resource("registers"), 1) // 8))
        return min(32 * warps, 1024)

    def inspect_sass(self) -> str:
        return self._assemble("-gi")

    def inspect_sass_cfg(self) -> str:
        return self._assemble("-cfg")

    def inspect_types(self, file: TextIO | None = None) -> None:
        types = ", ".join(map(repr, self._signature.args))
        print(
            f"{self._kernel.__name__} ({types})\n{self._typed().ir_text()}",
            file=file or sys.stdout,
        )


class Inspectable:
    """The `inspect_` methods give text for one signature; or without one, a dict for all so far."""

    _declared: list[Signature]
    _typed: dict[Signature, _core.Specialization]

    @property
    def overloads(self) -> dict[tuple[Any, ...], Overload]:
        """By the types of their arguments."""
        known = self._declared or self._typed
        return {tuple(map(_signatures.shown, each.args)): Overload(self, each) for each in known}

    @property
    def signatures(self) -> list[tuple[Any, ...]]:
        return list(self.overloads)

    def _inspect(self, method: Callable[[Overload], object], signature: Any) -> Any:
        if signature is None:
            return {types: method(overload) for types, overload in self.overloads.items()}
        return method(Overload(self, _signatures.as_signature(signature)))

    def inspect_llvm(self, signature: Any = None) -> Any:
        return self._inspect(Overload.inspect_llvm, signature)

    def inspect_asm(self, signature: Any = None) -> Any:
        """PTX. For the code of another target, use `warpsmith.compile`."""
        return self._inspect(Overload.inspect_asm, signature)

    def inspect_sass(self, signature: Any = None) -> Any:
        """It needs ptxas and nvdisasm."""
        return self._inspect(Overload.inspect_sass, signature)

    def inspect_sass_cfg(self, signature: Any = None) -> Any:
        return self._inspect(Overload.inspect_sass_cfg, signature)

    def inspect_types(self, file: TextIO | None = None) -> None:
        """Print the typed IR."""
        for overload in self.overloads.values():
            overload.inspect_types(file)

    def _resource(self, unit: str, signature: Any) -> Any:
        only = self._declared[0] if len(self._declared) == 1 else None
        return self._inspect(lambda overload: overload._resource(unit), signature or only)

    def get_regs_per_thread(self, signature: Any = None) -> Any:
        """This and the next two need ptxas."""
        return self._resource("registers", signature)

    def get_shared_mem_per_block(self, signature: Any = None) -> Any:
        return self._resource("bytes smem", signature)

    def get_max_threads_per_block(self, signature: Any = None) -> Any:
        """The most that its registers allow on NVIDIA."""
        return self._inspect(Overload._max_threads, signature)

    def get_local_mem_per_thread(self, signature: Any = None) -> Any:
        return self._resource("bytes stack frame", signature)

    def get_const_mem_size(self, signature: Any = None) -> Any:
        """The bytes of its constant arrays."""

        def measure(overload: Overload) -> int:
            return sum(map(int, re.findall(r"\bconstant_\d+\[(\d+)\]", overload.inspect_asm())))

        return self._inspect(
            measure, signature or (self._declared[0] if len(self._declared) == 1 else None)
        )

    def compile(self, sig: Any) -> Overload:
        """Type it for a signature now, rather than at a launch."""
        overload = Overload(self, _signatures.as_signature(sig))
        overload._typed()
        return overload
