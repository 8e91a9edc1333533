from collections.abc import Sequence
from typing import Literal

from ._source import ParsedFunction

class Launcher:
    def __call__(self, *args: object) -> None: ...

class Kernel:
    def __init__(
        self,
        parsed: ParsedFunction,
        numba_rules: bool,
        device: bool,
        boundscheck: bool,
        fuse: bool,
        fastmath: bool,
        opt: bool,
        /,
    ) -> None: ...
    def __getitem__(self, config: tuple[object, ...], /) -> Launcher: ...

class Compilation:
    def entry_name(self) -> str: ...
    def binary(self) -> bytes: ...
    def assembly(self) -> bytes: ...

class Builtin:
    @property
    def module(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> list[str]: ...
    @property
    def form(self) -> Literal["function", "optional", "variadic", "variable", "template"]: ...
    @property
    def doc(self) -> str: ...
    def represent_by(self, stand_in: object, /) -> None: ...

def builtin_table() -> list[Builtin]: ...
def register_device_array(cls: type, /) -> None: ...
def compile(
    kernel: Kernel,
    arguments: tuple[object, ...],
    target: str,
    block: int | Sequence[int] | None,
    libdevice_path: bytes,
    /,
) -> Compilation: ...
