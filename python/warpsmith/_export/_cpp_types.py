"""How C++ spells the names and types of a kernel's parameters."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

_NUMBERS = {
    "bool": "bool",
    **{
        f"{sign}int{bits}": f"::{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
    },
    "float16": "::warpsmith::Float16",
    "bfloat16": "::warpsmith::BFloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "::std::complex<float>",
    "complex128": "::std::complex<double>",
}
_RESERVED = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|char\d+_t|class
    |compl|concept|const|const_cast|consteval|constexpr|constinit|continue|co_await|co_return
    |co_yield|decltype|default|delete|do|double|dynamic_cast|else|enum|explicit|export|extern|false
    |float|for|friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not|not_eq|nullptr
    |operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires|return|short
    |signed|sizeof|static|static_assert|static_cast|struct|switch|template|this|thread_local|throw
    |true|try|typedef|typeid|typename|typeof|union|unsigned|using|virtual|void|volatile|wchar_t
    |while|xor|xor_eq
    # Macros, and names of our own.
    |assert|errno|linux|unix|NULL|main|std|warpsmith|best_device|launch_config""",
    re.VERBOSE,
)


def identifier(name: str) -> str:
    """The nearest name that C++ allows."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in name)
    name = name if name.isidentifier() else f"k{name}"
    return f"{name}_" if _RESERVED.fullmatch(name.rstrip("_")) else name


def _round_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


class Elements:
    """The element types of one header. It defines a struct for each record that it meets."""

    def __init__(self, namespace: str, variables: Mapping[str, object], taken: set[str]) -> None:
        self._scope = f"::{namespace}::"
        self._variables = variables
        self._taken = set(taken)
        self._structs: dict[np.dtype[Any], str] = {}
        self._alignments: dict[np.dtype[Any], int] = {}
        self.definitions = ""
        self.names: set[str] = set()
        """Those of the structs and their members."""

    def spelling(self, dtype: np.dtype[Any] | None, fallback_name: str) -> str | None:
        """None if C++ has no such type. A record takes the name of its dtype's variable."""
        if dtype is None or not dtype.names:
            return _NUMBERS.get(str(dtype))
        if dtype not in self._structs:
            self._define(dtype, self._new_name(dtype, fallback_name))
        return self._scope + self._structs[dtype]

    def _new_name(self, dtype: np.dtype[Any], fallback_name: str) -> str:
        holders = (
            name for name, x in self._variables.items() if isinstance(x, np.dtype) and x == dtype
        )
        name = identifier(next(holders, fallback_name))
        while name in self._taken or name in map(identifier, dtype.names or ()):
            name += "_"
        self._taken.add(name)
        return name

    def _member(self, struct: str, name: str, dtype: np.dtype[Any]) -> tuple[str, int]:
        """Its declaration and its alignment."""
        element, shape = dtype.base, dtype.shape
        alignment = element.alignment
        if element.kind in "SU":
            spelled = "char" if element.kind == "S" else "char32_t"
            shape += (element.itemsize // alignment,)
        elif element.kind in "Mm":
            spelled = _NUMBERS["int64"]
        elif found := self.spelling(element, f"{struct}_{name}"):
            spelled, alignment = found, self._alignments.get(element, alignment)
        else:
            raise ValueError(f"C++ has no type for the field {name}, which is {element}")
        if 0 in shape:
            raise ValueError(f"C++ has no type for the field {name}, which is empty")
        return f"{spelled} {name}{''.join(f'[{extent}]' for extent in shape)};", alignment

    def _define(self, dtype: np.dtype[Any], struct: str) -> None:
        assert dtype.names
        assert dtype.fields
        fields = sorted((dtype.fields[name][1], at) for at, name in enumerate(dtype.names))
        members: dict[str, str] = {}
        padded: list[str] = []
        end, strictest, is_natural = 0, 1, True
        for offset, at in fields:
            name = identifier(dtype.names[at])
            if offset < end or name in members:
                raise ValueError(f"in C++, the field {dtype.names[at]} would overlap another")
            members[name], alignment = self._member(struct, name, dtype[at])
            if offset > end:
                padded.append(f"unsigned char warpsmith_gap_{end}[{offset - end}];")
            padded.append(members[name])
            is_natural &= offset == _round_up(end, alignment)
            end, strictest = offset + dtype[at].itemsize, max(strictest, alignment)
        if dtype.itemsize > end:
            padded.append(f"unsigned char warpsmith_gap_{end}[{dtype.itemsize - end}];")

        # Where C++ would lay it out alike, leaving the gaps unnamed lets braces list the fields.
        is_natural &= dtype.itemsize == _round_up(end, strictest)
        alignment = min(strictest, dtype.itemsize & -dtype.itemsize)
        body = "".join(f"  {line}\n" for line in (members.values() if is_natural else padded))
        self.definitions += (
            f"\nstruct {struct} {{\n{body}}};\n"
            if is_natural
            else f"\n#pragma pack(push, 1)\nstruct alignas({alignment}) {struct} {{\n{body}}};\n"
            "#pragma pack(pop)\n"
        )
        self.definitions += f"static_assert(sizeof({struct}) == {dtype.itemsize});\n"
        self._structs[dtype], self._alignments[dtype] = struct, alignment
        self.names |= {struct, *members}
