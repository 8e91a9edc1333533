"""Finds and parses the source of a function."""

import ast
import importlib.util
import inspect
import tokenize
import zipimport
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any, cast

from .._errors import compile_error
from . import _compiled_sources, _stale_sources
from ._compiled_sources import Definition


class _StaleFileError(Exception):
    """The function's file does not hold the text that it was compiled from."""


@dataclass(frozen=True)
class ParsedFunction:
    definition: Definition
    path: str
    first_line: int
    lines: list[str]
    line_offset: int  # from the tree's line numbers to the file's
    is_own_text: bool = True  # whether `lines` are the definition and nothing else

    def as_own_text(self) -> "ParsedFunction":
        """The same function, as a `def` that stands alone."""
        if self.is_own_text:
            return self
        if isinstance(self.definition, ast.Lambda):
            parameters, body = map(ast.unparse, (self.definition.args, self.definition.body))
            text = f"def lambda_({parameters}):\n    return {body}"
        else:
            text = ast.unparse(self.definition)
        return parse_lines(self.path, self.first_line, text.splitlines(keepends=True))


def parse_lines(path: str, first_line: int, lines: list[str]) -> ParsedFunction:
    # Under `if`, an indented definition parses as it is, and keeps its columns.
    header = "if True:\n" if lines[0][0].isspace() else ""
    first = ast.parse(header + "".join(lines)).body[0]
    definition = cast(ast.FunctionDef, first.body[0] if isinstance(first, ast.If) else first)
    return ParsedFunction(definition, path, first_line, lines, first_line - 1 - header.count("\n"))


def _file_lines(function: FunctionType) -> list[str]:
    code, loader = function.__code__, function.__globals__.get("__loader__")
    # `inspect` splits a zipped file into other lines than Python did.
    if isinstance(loader, zipimport.zipimporter) and code.co_filename.startswith(loader.archive):
        data = loader.get_data(code.co_filename)
        return _compiled_sources.lines_of(importlib.util.decode_source(data))
    return inspect.findsource(code)[0]


def _find_in_lines(lines: list[str], code: CodeType) -> ParsedFunction | None:
    path, first_line = code.co_filename, code.co_firstlineno
    if code.co_name == "<lambda>":
        definition = _compiled_sources.find_definition(ast.parse("".join(lines)), code)
        return ParsedFunction(definition, path, 1, lines, 0, False) if definition else None
    block = inspect.getblock(lines[first_line - 1 :])
    return parse_lines(path, first_line, block) if block else None


def _from_file(function: FunctionType) -> ParsedFunction | None:
    code = function.__code__
    # All exec() calls share this name, and Python 3.13 may answer for it with another's text.
    if code.co_filename == "<string>":
        return None
    try:
        lines = _file_lines(function)
    except OSError:
        return None
    try:
        parsed = _find_in_lines(lines, code)
    except (SyntaxError, IndexError, tokenize.TokenError):
        parsed = None
    if (
        parsed is None
        or not isinstance(parsed.definition, Definition)
        or getattr(parsed.definition, "name", "<lambda>") != code.co_name
        or not _stale_sources.is_source_of(
            function, "".join(lines), parsed.definition, parsed.line_offset
        )
    ):
        raise _StaleFileError
    return parsed


def _from_memory(
    found: tuple[Definition, list[str]] | None, code: CodeType
) -> ParsedFunction | None:
    if found is None:
        return None
    definition, lines = found
    parsed = ParsedFunction(definition, code.co_filename, 1, lines, 0, False)
    # A tree has no text for messages to quote, so it is given some.
    return parsed if lines else parsed.as_own_text()


def parse(function: FunctionType) -> ParsedFunction:
    code = function.__code__

    def refuse(problem: str, remedy: str) -> Exception:
        where = f'  File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}'
        return compile_error(f"{problem}\n{where}\n{remedy}", code.co_filename, code.co_firstlineno)

    if inspect.iscoroutinefunction(function):
        raise refuse("a coroutine cannot be compiled", "Define it with a plain `def`.")
    # Code that a program rewrote may still bear the name of the file that it started from.
    parsed, is_stale = _from_memory(_compiled_sources.find_recorded(code), code), False
    try:
        parsed = parsed or _from_file(function)
    except _StaleFileError:
        is_stale = True
    if parsed := parsed or _from_memory(_compiled_sources.find_typed(code), code):
        return parsed
    if is_stale:
        raise refuse(
            f"the file that defines {code.co_name} has changed since it was imported",
            "Reload the module, or restart Python. If a program rewrites the function, call "
            "install_as_numba_cuda() first.",
        )
    raise refuse(
        f"the source of {code.co_name} cannot be read",
        "Define it in a file or a notebook, or call install_as_numba_cuda() before exec().",
    )


def names_around(function: FunctionType) -> dict[str, Any]:
    """Its globals, and the variables that it closes over."""
    names = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # It is not assigned yet.
            names.pop(name, None)
    return names
