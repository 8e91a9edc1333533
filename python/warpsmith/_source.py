"""Finds and parses the source of a function."""

import ast
import inspect
from dataclasses import dataclass
from types import FunctionType
from typing import cast

from ._errors import CompileError


@dataclass(frozen=True)
class ParsedFunction:
    definition: ast.FunctionDef
    path: str
    first_line: int
    lines: list[str]
    line_offset: int  # from the tree's line numbers to the file's


def parse_lines(path: str, first_line: int, lines: list[str]) -> ParsedFunction:
    # Under `if`, an indented definition parses as it is, and keeps its columns.
    header = "if True:\n" if lines[0][0].isspace() else ""
    first = ast.parse(header + "".join(lines)).body[0]
    definition = cast(ast.FunctionDef, first.body[0] if isinstance(first, ast.If) else first)
    return ParsedFunction(definition, path, first_line, lines, first_line - 1 - header.count("\n"))


def parse(function: FunctionType) -> ParsedFunction:
    code = function.__code__

    def refuse(problem: str, remedy: str) -> CompileError:
        where = f'  File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}'
        message = f"{problem}\n{where}\n{remedy}"
        return CompileError(message, code.co_filename, code.co_firstlineno)

    if code.co_name == "<lambda>" or inspect.iscoroutinefunction(function):
        raise refuse("a lambda or a coroutine cannot be compiled", "Define it with a plain `def`.")
    no_source = refuse(
        f"the source of {code.co_name} cannot be read",
        "Define it in a file or a notebook cell, not at the prompt or with exec().",
    )
    # All exec() calls share this name, and Python 3.13 may answer for it with another's text.
    if code.co_filename == "<string>":
        raise no_source
    try:
        lines, first_line = inspect.getsourcelines(code)
        parsed = parse_lines(code.co_filename, first_line, lines)
    except (OSError, SyntaxError):
        raise no_source from None

    if not isinstance(parsed.definition, ast.FunctionDef) or parsed.definition.name != code.co_name:
        raise refuse(
            f"the file that defines {code.co_name} has changed since it was imported",
            "Reload the module, or restart Python.",
        )
    return parsed
