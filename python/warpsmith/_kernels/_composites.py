"""Describes records, times, named tuples and enums to the compiler."""

import collections
import enum
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import Composite, CompositeKind

DTYPES: dict[Composite, np.dtype[Any]] = {}
"""The dtype that each composite was made for, if it was made for one."""

MEMBERS: dict[Composite, dict[str, Any]] = {}
"""What the class of a named tuple adds to its fields, and their defaults."""


def _of_dtype(dtype: np.dtype[Any]) -> Composite | None:
    if not dtype.isnative or dtype.itemsize == 0:
        return None
    if dtype.kind in "Mm":
        unit, count = np.datetime_data(dtype)
        kind = CompositeKind.date if dtype.kind == "M" else CompositeKind.duration
        return _core.time_type(kind, "" if unit == "generic" else unit) if count == 1 else None
    if dtype.kind in "US":
        kind = CompositeKind.text if dtype.kind == "U" else CompositeKind.bytes
        return _core.composite(kind, dtype.str[1:], dtype.str, dtype.itemsize, [])
    if not dtype.names or not dtype.fields:
        return None
    fields = [
        (name, dtype.fields[name][1], dtype[name].base, dtype[name].shape) for name in dtype.names
    ]
    name = f"record({', '.join(f'{name}: {dtype[name]}' for name in dtype.names)})"
    return _core.composite(
        CompositeKind.record, name, repr((fields, dtype.itemsize)), dtype.itemsize, fields
    )


def tuple_type(name: str, types: dict[str, Any], owner: int = 0) -> Composite | None:
    """One that arrays can hold. Each type is a dtype, or another such tuple type."""
    # In units of the widest number, a nested tuple is aligned whatever it holds.
    stored = [
        (key, np.int64, -(-x.bytes // 8)) if isinstance(x, Composite) else (key, x)
        for key, x in types.items()
    ]
    layout: Any = np.dtype(stored, align=True)
    fields = [(key, layout.fields[key][1], x, ()) for key, x in types.items()]
    identity = repr([name, owner, *((key, x.name) for key, x in types.items())])
    return _core.composite(CompositeKind.tuple, name, identity, layout.itemsize, fields)


def _members_of(cls: Any) -> dict[str, Any]:
    # The class needs a name: once nothing refers to it, the collector may empty its vars().
    plain = collections.namedtuple("plain", cls._fields, rename=True)  # type: ignore[misc]
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__[: cls.__mro__.index(tuple)]):
        generated = vars(plain) if "_fields" in vars(base) else ()
        for name, member in vars(base).items():
            is_bookkeeping = name.startswith("__") and not callable(member)
            if name not in generated and not is_bookkeeping and "annotate" not in name:
                found[name] = member
    return found | getattr(cls, "_field_defaults", {}) | getattr(cls, "_in_kernels", {})


def _of_named_tuple(cls: Any) -> Composite | None:
    members = _members_of(cls)
    # Classes that look alike are one type, unless they behave in ways of their own.
    owner = id(members) if members else 0
    declared = [getattr(cls, "__annotations__", {}).get(name) for name in cls._fields]
    if declared and all(isinstance(x, type) and x in np.sctypeDict.values() for x in declared):
        types = dict(zip(cls._fields, map(np.dtype, declared), strict=True))
        found = tuple_type(cls.__name__, types, owner=owner)
    else:
        fields = [(name, 0, bool, ()) for name in cls._fields]
        identity = repr((cls.__name__, cls._fields, owner))
        found = _core.composite(CompositeKind.tuple, cls.__name__, identity, 0, fields)
    if found and members:
        MEMBERS[found] = members
    return found


def _value_dtype(cls: type[enum.Enum]) -> Any:
    values = [member.value for member in cls.__members__.values()]
    if all(isinstance(value, int) and -(2**63) <= value < 2**63 for value in values):
        return np.int64
    return np.float64 if all(isinstance(value, float) for value in values) else None


def _of_enum(cls: type[enum.Enum]) -> Composite | None:
    kind = CompositeKind.int_enum if issubclass(cls, int) else CompositeKind.enum
    identity = repr((cls.__module__, cls.__qualname__, kind, dict(cls.__members__)))
    fields: Sequence[Any] = [("value", 0, dtype, ())] if (dtype := _value_dtype(cls)) else []
    return _core.composite(kind, f"a member of {cls.__name__}", identity, 0, fields)


@functools.lru_cache(1024)
def of(described: Any) -> Composite | None:
    """The type of a dtype's elements or of a class's instances, if that is a composite."""
    if isinstance(described, np.dtype):
        found = _of_dtype(described)
        if found:
            DTYPES.setdefault(found, described)
        return found
    if issubclass(described, tuple):
        return _of_named_tuple(described) if hasattr(described, "_fields") else None
    if issubclass(described, enum.Enum) and not issubclass(described, str | float):
        return _of_enum(described)
    return None


def number_behind(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.astype(np.int64)
    if isinstance(value, int):
        return int(value)
    dtype = _value_dtype(type(value))
    return (
        dtype(value.value) if dtype else np.int64([*type(value).__members__.values()].index(value))
    )
