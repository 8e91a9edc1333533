"""Python code that has the file, name and lines of a kernel's function, and none of its work.

A debugger sees it run as it would the function itself. For the lines 7 and 9 it is:

    while True:
        match next_line():
            case 7: drive(); if drive(): return    # on line 7
            case 9: drive(); if drive(): return    # on line 9

`drive` runs the kernel on, and with it the frames of what the line calls. It is called twice, since
`breakpoint()` may want to stop at the very next instruction.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from types import CodeType

_LINE_ONLY, _NO_LINE = 0xE8, 0xF8


def _line_table(lines: Iterable[int | None], previous: int) -> Iterator[int]:
    """CPython's `co_linetable`, from the line of each code unit."""
    for line in lines:
        if line is None:
            yield _NO_LINE
            continue
        yield _LINE_ONLY
        step = abs(line - previous) << 1 | (line < previous)
        while step >= 64:
            yield 64 | step & 63
            step >>= 6
        yield step
        previous = line


@functools.lru_cache(256)
def _template(file: str, name: str, first_line: int, lines: frozenset[int]) -> CodeType:
    source = ["def f():", " while 1:", "  match 'line'.__call__():"]
    shown: dict[int | None, int] = {1: first_line}
    for line in lines:
        source += [
            f"   case {line}:",
            "    'drive'.__call__()",
            "    if 'drive'.__call__(): return",
        ]
        shown[len(source) - 1] = shown[len(source)] = line
    module = compile("\n".join(source), file, "exec", dont_inherit=True)
    code = next(x for x in module.co_consts if isinstance(x, CodeType))
    # The dispatch must have no line, and each version's compiler would give it one in its own way.
    table = _line_table((shown.get(line) for line, *_ in code.co_positions()), first_line)
    code = code.replace(co_firstlineno=first_line, co_linetable=bytes(table))
    # Without these flags, the frame's variables are those of a dict that we can change.
    flags = code.co_flags & ~(inspect.CO_OPTIMIZED | inspect.CO_NEWLOCALS)
    return code.replace(co_name=name, co_qualname=name, co_flags=flags)


def puppet(
    file: str,
    name: str,
    first_line: int,
    lines: frozenset[int],
    next_line: Callable[[], int],
    drive: Callable[[], bool],
) -> CodeType:
    """The two functions are its constants, so that it needs no names. They must not be Python's."""
    code = _template(file, name, first_line, lines)
    given = {"line": next_line, "drive": drive}
    return code.replace(co_consts=tuple(given.get(x, x) for x in code.co_consts))
