"""Python code that has the file, name and lines of a kernel's function, and none of its work.

A debugger sees it run as it would the function itself. For the lines 7 and 9 it is:

    while True:
        match next_line():
            case 7: drive(); if drive(): return    # on line 7
            case 9: drive(); if drive(): return    # on line 9

`drive` runs the kernel on, and with it the frames of what the line calls. It is called twice, since
`breakpoint()` may want to stop at the very next instruction.
"""

import ast
import functools
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any

_NO_LINE = -1


def _on_line(tree: ast.AST, line: int) -> Any:
    for node in ast.walk(tree):
        if "lineno" in node._attributes:
            vars(node).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)
    return tree


@functools.lru_cache(256)
def _template(file: str, name: str, first_line: int, lines: frozenset[int]) -> CodeType:
    cases = "".join(f"   case {line}: pass\n" for line in sorted(lines))
    tree = _on_line(
        ast.parse(f"def f():\n while 1:\n  match 'line'.__call__():\n{cases}"), _NO_LINE
    )
    for case, line in zip(tree.body[0].body[0].body[0].cases, sorted(lines), strict=True):
        body = "'drive'.__call__()\nif 'drive'.__call__(): return"
        case.body = _on_line(ast.parse(body), line).body
    vars(tree.body[0]).update(lineno=first_line, end_lineno=first_line)
    module = compile(tree, file, "exec", dont_inherit=True)
    code = next(x for x in module.co_consts if isinstance(x, CodeType))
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
