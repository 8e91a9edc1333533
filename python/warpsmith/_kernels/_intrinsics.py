"""Python objects that stand for the entries of the compiler's table of builtins."""

import importlib
import operator
import pkgutil
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn

from .. import _core
from . import _intrinsic_examples


class Intrinsic:
    """A name that has a meaning only inside kernels, or a group of such names."""

    def __init__(self, name: str, home: str = "warpsmith") -> None:
        self.__name__, self._home = name, home

    def __repr__(self) -> str:
        return f"<kernel intrinsic {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"{self._home}:{self.__name__}",)


class _Entry(Intrinsic):
    def __init__(self, name: str, doc: str, home: str = "warpsmith") -> None:
        super().__init__(name, home)
        self.__doc__ = doc

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise RuntimeError(f"{self.__name__} can only be used inside a kernel")


class _Template(_Entry):
    def __getitem__(self, parameters: object) -> "Subscripted":
        return Subscripted(self, parameters)


class VectorType(_Entry):
    def __init__(self, dtype: str, count: int, columns: int = 0) -> None:
        parts = f"rows of {columns} {dtype}" if columns else dtype
        name = f"{dtype}x{count}" + f"x{columns}" * bool(columns)
        numbers = ", ".join(["n[i]", "2", "3", "4"][: columns or count])
        given = ", ".join([f"({numbers})"] * count) if columns else numbers
        example = f"v = ws.{name}({given})\nn[i] = (v + v).x{'.x' * bool(columns)}"
        super().__init__(
            name,
            f"A named tuple of {count} {parts}, with arithmetic, which arrays can hold.\n\n"
            + _intrinsic_examples.with_launch(example),
        )
        self.aliases: list[str] = []
        self._shape = dtype, count, columns

    @property
    def composite(self) -> _core.Composite:
        return _core.vector_type(*self._shape)


@dataclass(frozen=True)
class Subscripted:
    """Such as `cub.WarpReduce[np.float32]`. It is checked when a kernel uses it."""

    template: _Template
    parameters: object

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.template, self.parameters)


def usage(entry: _core.Builtin) -> str:
    """How it is written, with its parameters."""
    if entry.form == "variable":
        return entry.name
    if entry.form == "template":
        return f"{entry.name}[{', '.join(entry.parameters)}]"
    parameters = entry.parameters
    if entry.form == "optional":
        parameters[-1] = f"[{parameters[-1]}]"
    return f"{entry.name}({', '.join(parameters + ['...'] * (entry.form == 'variadic'))})"


def _register_builtins() -> dict[str, Intrinsic]:
    names: dict[str, Intrinsic] = {}
    groups: dict[str, list[tuple[str, str]]] = {}
    for builtin in _core.builtin_table():
        if builtin.module != "warpsmith":
            builtin.represent_by(getattr(importlib.import_module(builtin.module), builtin.name))
            continue
        example = _intrinsic_examples.example(builtin.name, builtin.parameters)
        doc = f"{usage(builtin)}\n\n{builtin.doc}\n\n{example}"
        entry = (_Template if builtin.form == "template" else _Entry)(builtin.name, doc)
        builtin.represent_by(entry)
        group, _, member = builtin.name.rpartition(".")
        if group:
            setattr(names.setdefault(group, Intrinsic(group)), member, entry)
            groups.setdefault(group, []).append((f"{usage(builtin)}: {builtin.doc}", example))
        else:
            names[member] = entry
    for group, members in groups.items():
        names[group].__doc__ = "\n".join([*(line for line, _ in members), "", members[0][1]])
    return names


def _register_mirrored(generic: Intrinsic) -> Intrinsic:
    """Returns libdevice with NVIDIA's fixed types. It and `generic` each get the other's names."""
    typed = Intrinsic("libdevice", "warpsmith.cuda")
    vars(typed).update(vars(generic) | vars(typed))
    for builtin in _core.mirrored_table():
        if builtin.module == "operator":
            builtin.represent_by(getattr(operator, builtin.name))
            continue
        if builtin.module == "cupyx":
            CUPY_NAMES[builtin.name] = _Entry(builtin.name, builtin.doc, "warpsmith.cupyx.jit")
            builtin.represent_by(CUPY_NAMES[builtin.name])
            continue
        entry = _Entry(
            f"libdevice.{builtin.name}", f"NVIDIA's __nv_{builtin.name}.", "warpsmith.cuda"
        )
        builtin.represent_by(entry)
        setattr(typed, builtin.name, entry)
        vars(generic).setdefault(builtin.name, entry)
    return typed


def _vector_types() -> dict[str, VectorType]:
    """By their names, such as float32x4, and by CUDA's, such as float4."""
    spellings = {
        "char": "int8",
        "short": "int16",
        "int": "int32",
        "long": "int64",
        "longlong": "int64",
    }
    spellings |= {f"u{name}": f"u{dtype}" for name, dtype in spellings.items()}
    types: dict[str, VectorType] = {}
    for alias, dtype in (spellings | {"float": "float32", "double": "float64"}).items():
        for count in range(1, 5):
            vector = types.setdefault(f"{dtype}x{count}", VectorType(dtype, count))
            vector.aliases.append(f"{alias}{count}")
            types[vector.aliases[-1]] = vector
    return types


MATRIX_TYPES = {
    f"{dtype}x{rows}x{columns}": VectorType(dtype, rows, columns)
    for dtype in ("float32", "float64")
    for rows in (2, 3, 4)
    for columns in (2, 3, 4)
}
CUPY_NAMES: dict[str, Intrinsic] = {}
_NAMES = _register_builtins() | _vector_types()
typed_libdevice = _register_mirrored(_NAMES["libdevice"])


def namespace() -> SimpleNamespace:
    """The intrinsics, for our own kernels."""
    return SimpleNamespace(**_NAMES)


def export_to(module_globals: dict[str, Any]) -> None:
    module_globals.update(_NAMES)
    module_globals["__all__"] += sorted(_NAMES)
