"""The source of functions that come from no file: from `exec`, a rewritten tree or a prompt.

Any text or tree is only a candidate. It counts once compiling it again gives the function's code.
"""

import __future__

import ast
import collections
import functools
import importlib.util
import io
import itertools
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
Found = tuple[Definition, list[str]] | None

_MAX_RECORDS = 1024
# These compile files, whose text is at hand, or make a tree that is seen again if it is run.
_IGNORED_CALLERS = (
    "importlib",
    "_frozen_importlib",
    "_pytest",
    "ast",
    "runpy",
    "dataclasses",
    "collections",
    __name__,
)

_records: collections.deque[bytes | ast.AST] = collections.deque(maxlen=_MAX_RECORDS)


def _record(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "compile":
        return
    source, caller = arguments[0], sys._getframe().f_back
    module = caller.f_globals.get("__name__") or "" if caller else ""
    if module == __name__ or module.partition(".")[0] in _IGNORED_CALLERS:
        return
    if isinstance(source, ast.AST) or (
        isinstance(source, bytes) and (b"def" in source or b"lambda" in source)
    ):
        _records.append(source)


@functools.cache
def start_recording() -> None:
    sys.addaudithook(_record)


def lines_of(text: str) -> list[str]:
    """`str.splitlines` would also break at U+2028 and form feeds, where Python does not."""
    return io.StringIO(text).readlines()


def fingerprint(value: object) -> object:
    """What a code object does, wherever it stands."""
    if not isinstance(value, CodeType):
        return frozenset(map(repr, value)) if isinstance(value, frozenset) else repr(value)
    names = (value.co_name, value.co_names, value.co_varnames, value.co_freevars)
    counts = (value.co_argcount, value.co_kwonlyargcount)
    return value.co_code, names, counts, tuple(map(fingerprint, value.co_consts))


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def _covers(node: ast.expr, code: CodeType) -> bool:
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    spans = [
        ((line, column), (last, stop)) for line, last, column, stop in code.co_positions() if stop
    ]
    return any(start <= first and last <= end for first, last in spans)


def _named(tree: ast.AST, name: str) -> list[Definition]:
    definitions = (
        node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)
    )
    return [node for node in definitions if getattr(node, "name", "<lambda>") == name]


def find_definition(tree: ast.AST, code: CodeType) -> Definition | None:
    """The node of `tree` that was compiled to `code`, unless that is ambiguous."""
    nodes = [
        node
        for node in _named(tree, code.co_name)
        if [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    if len(nodes) > 1 and code.co_name == "<lambda>":
        # Outer ones come first, and contain the inner ones.
        return next(
            (x for x in reversed(nodes) if isinstance(x, ast.Lambda) and _covers(x.body, code)),
            None,
        )
    return nodes[0] if len(set(map(ast.dump, nodes))) == 1 else None


def _search(candidates: Iterable[bytes | str | ast.AST], code: CodeType) -> Found:
    flags = code.co_flags & __future__.annotations.compiler_flag
    modes = {ast.Expression: "eval", ast.Interactive: "single"}
    for source in candidates:
        try:
            text = importlib.util.decode_source(source) if isinstance(source, bytes) else source
            if isinstance(text, str) and text.isascii() and code.co_name.strip("<>") not in text:
                continue
            with warnings.catch_warnings(action="ignore"):
                tree: Any = ast.parse(text) if isinstance(text, str) else text
                if not _named(tree, code.co_name):
                    continue
                again = compile(
                    tree, "<again>", modes.get(type(tree), "exec"), flags, dont_inherit=True
                )
        except (SyntaxError, ValueError, TypeError):
            continue
        twins = [x for x in nested(again) if fingerprint(x) == fingerprint(code)]
        twins.sort(key=lambda twin: twin.co_firstlineno != code.co_firstlineno)
        if twins and (definition := find_definition(tree, twins[0])):
            return definition, lines_of(text) if isinstance(text, str) else []
    return None


def find_recorded(code: CodeType) -> Found:
    return _search(reversed(list(_records)), code)


def _typed_statements() -> Iterator[str]:
    """The program of `python -c`; and then what was typed at the prompt, latest first."""
    yield from sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    readline = sys.modules.get("readline")
    lines: list[str] = []
    for at in range(readline.get_current_history_length(), 0, -1) if readline else ():
        lines.insert(0, readline.get_history_item(at) or "")  # type: ignore[union-attr]
        if not lines[0].startswith((" ", "\t", ")", "]")):
            yield "\n".join(lines)
            lines = []


def _magic_cells() -> Iterator[str]:
    """IPython keeps no lines for the body of a magic such as `%%time`."""
    ipython = sys.modules.get("IPython")
    if not (shell := ipython and ipython.get_ipython()):
        return
    for frame, _ in traceback.walk_stack(None):
        cell = frame.f_locals.get("cell") if frame.f_code.co_name == "run_cell_magic" else None
        if isinstance(cell, str):
            yield shell.transform_cell(cell)
    for cell in reversed(shell.history_manager.input_hist_raw):
        if cell.lstrip().startswith("%%"):
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])


def find_typed(code: CodeType) -> Found:
    return _search(itertools.chain(_typed_statements(), _magic_cells()), code)
