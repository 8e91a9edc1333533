"""Python objects that stand for the entries of the compiler's table of builtins."""

import importlib
import operator
import pkgutil
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn

from . import _core


class Intrinsic:
    """A name that has a meaning only inside kernels, or a group of such names."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __repr__(self) -> str:
        return f"<kernel intrinsic {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"warpsmith:{self.__name__}",)


class _Entry(Intrinsic):
    def __init__(self, builtin: _core.Builtin) -> None:
        super().__init__(builtin.name)
        self.__doc__ = builtin.doc

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise RuntimeError(f"{self.__name__} can only be used inside a kernel")


class _Template(_Entry):
    def __getitem__(self, parameters: object) -> "Subscripted":
        return Subscripted(self, parameters)


@dataclass(frozen=True)
class Subscripted:
    """Such as `cub.WarpReduce[np.float32]`. It is checked when a kernel uses it."""

    template: _Template
    parameters: object

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.template, self.parameters)


def _register_builtins() -> dict[str, Intrinsic]:
    names: dict[str, Intrinsic] = {}
    for builtin in _core.builtin_table():
        if builtin.module != "warpsmith":
            builtin.represent_by(getattr(importlib.import_module(builtin.module), builtin.name))
            continue
        entry = _Template(builtin) if builtin.form == "template" else _Entry(builtin)
        builtin.represent_by(entry)
        group, _, member = builtin.name.rpartition(".")
        if group:
            setattr(names.setdefault(group, Intrinsic(group)), member, entry)
        else:
            names[member] = entry
    return names


_NAMES = _register_builtins()


def namespace() -> SimpleNamespace:
    """The intrinsics, for our own kernels."""
    return SimpleNamespace(**_NAMES)


def export_to(module_globals: dict[str, Any]) -> None:
    module_globals.update(_NAMES)
    module_globals["__all__"] += sorted(_NAMES)
