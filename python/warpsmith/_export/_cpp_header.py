"""The C++ header that goes with an object file of kernels."""

import ctypes
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._kernels._signatures import Type
from ._cpp_types import Elements, identifier

# The global types that warpsmith.h brings in.
_C_TYPES = re.compile(
    r"""tm|timespec|timeval|timex|itimerspec|lconv|FILE|fd_set|va_list|random_data|drand48_data
    |sched_param|u_?(int|long|short)|u_char|(u?int(8|16|32|64|max|ptr)|s?size|time|float|double)_t""",
    re.VERBOSE,
)


def _literal(value: object) -> str | None:
    """None for all but bools and the numbers that C++ can spell."""
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).lower()
    if isinstance(value, int | np.integer):
        return str(int(value)) if abs(int(value)) < 2**63 else None
    if isinstance(value, float | np.floating) and math.isfinite(value):
        return repr(float(value))
    return None


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    spelled: str
    packing: tuple[str, ...]
    """The calls of `detail::Arguments` that pack it."""

    def declaration(self) -> str:
        return f"{self.spelled} {identifier(self.name)}"


def parameter(
    kernel: str, name: str, whole: Type, written: Iterator[bool], elements: Elements
) -> Parameter:
    """`written` tells of each array and record in turn whether the kernel can store to it."""
    packing = []

    def spell(type: Type, value: str, label: str) -> str:
        if type.elements is not None:
            parts = [
                spell(part, f"::std::get<{at}>({value})", f"{label}[{at}]")
                for at, part in enumerate(type.elements)
            ]
            if len(set(parts)) == 1 and not parts[0].endswith("&"):
                return f"::std::array<{parts[0]}, {len(parts)}>"
            return f"::std::tuple<{', '.join(parts)}>"
        element = elements.spelling(type.dtype, f"{kernel}_{name}")
        if element is None or type.dtype is None:
            raise ValueError(
                f"{kernel} takes {label} as {type}, but C++ passes only numbers, records, "
                "their arrays, and tuples of those"
            )
        if type.ndim is None and not type.dtype.names:
            packing.append(f".number({value})")
            return element
        element = element if next(written) else f"const {element}"
        if type.ndim is None:
            packing.append(f".record({value})")
            return f"{element}&"
        packing.append(f""".array("{label}", {value}, '{type.layout}')""")
        return f"::warpsmith::View<{element}, {type.ndim}>"

    spelled = spell(whole, identifier(name), identifier(name))
    return Parameter(name, whole, spelled, tuple(packing))


@dataclass(frozen=True)
class Function:
    namespace: str
    name: str
    parameters: tuple[Parameter, ...]
    block: tuple[int, ...] | None = None
    """The only one that it takes, if it is tuned."""
    constants: tuple[tuple[str, object], ...] = ()

    def config(self) -> str:
        """What its caller needs to know to size the grid."""
        members = {identifier(name): _literal(value) for name, value in self.constants}
        if self.block:
            members["block"] = f"::warpsmith::Dim3{self.block}"
        lines = "".join(
            f"  static constexpr auto {name} = {text};\n" for name, text in members.items() if text
        )
        return f"\nstruct {identifier(self.name + '_config')} {{\n{lines}}};\n" if lines else ""

    @property
    def symbol(self) -> str:
        """It covers the types, so that a header cannot be linked with another's object file."""
        digest = hashlib.sha256(repr(self).encode()).hexdigest()[:16]
        return f"warpsmith_{re.sub('[^0-9A-Za-z]', '_', self.name)}_{digest}"

    def definition(self) -> str:
        declared = "".join(f",\n    {parameter.declaration()}" for parameter in self.parameters)
        packed = "".join(f"\n        {call}" for x in self.parameters for call in x.packing)
        name = identifier(self.name)
        return f"""
inline void {name}(
    const ::warpsmith::Launch& launch_config{declared}) {{
  ::warpsmith::detail::launch_with_records(::{self.symbol}, "{name}", launch_config,
      ::warpsmith::detail::Arguments(){packed});
}}
"""


def _in_namespace(namespace: str, body: str) -> str:
    """A namespace cannot stand beside a global of the same name, such as C's `random`."""
    text = f"namespace {namespace} {{\n{body}\n}} // namespace {namespace}\n"
    outermost = namespace.partition("::")[0]
    if _C_TYPES.fullmatch(outermost):
        raise ValueError(f"C++ has a type named {outermost}. Choose another --namespace")
    if any(hasattr(ctypes.CDLL(library), outermost) for library in ("libc.so.6", "libm.so.6")):
        # Lookup of a name before `::` ignores functions and variables, so callers see no change.
        return f"inline namespace warpsmith_kernels {{\n{text}}}\n"
    return text


def _without_macros(names: set[str], text: str) -> str:
    """Any of the user's names may be a macro, as `M_PI` is."""
    macros = sorted(name for name in names - {"defined"} if name.isascii())
    hidden = "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in macros)
    restored = "".join(f'#pragma pop_macro("{name}")\n' for name in macros)
    return f"{hidden}\n{text}\n{restored}"


def header(functions: Sequence[Function], elements: Elements) -> str:
    first = functions[0]
    symbols = "".join(
        f'extern "C" const warpsmith::detail::LinkedKernel {each.symbol};\n' for each in functions
    )
    body = f"""
/// The first GPU that these kernels were compiled for, or else the CPU.
inline ::warpsmith::Device best_device() {{
  return ::warpsmith::detail::best_device(::{first.symbol}, "{identifier(first.name)}");
}}
{elements.definitions}{"".join(dict.fromkeys(function.config() for function in functions))}\
{"".join(function.definition() for function in functions)}"""
    names = {identifier(function.name) for function in functions}
    names.update(identifier(x.name) for function in functions for x in function.parameters)
    names.update(identifier(name) for function in functions for name, _ in function.constants)
    names.update(first.namespace.split("::"), elements.names)
    return f"""// Written by `python -m warpsmith compile`.
#pragma once

#include <warpsmith/warpsmith.h>

{symbols}
{_without_macros(names, _in_namespace(first.namespace, body))}"""
