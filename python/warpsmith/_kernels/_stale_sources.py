"""Checks that the text found for a function is the text that Python compiled.

It may not be, if the file was edited after its import. Compiling it would then be silently wrong.
"""

import __future__

import ast
import dis
import functools
import warnings
import zipimport
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import cast

from ._compiled_sources import Definition, fingerprint, nested

# Any other loader may rewrite what it reads, as pytest's does.
_PLAIN_LOADERS = (SourceFileLoader, zipimport.zipimporter)
_NAMING_OPCODES = {*dis.hasname, *dis.haslocal, *dis.hasfree}
_OPERATORS = ("BINARY_OP", "COMPARE_OP")


def _compiled(source: str | ast.Module, flags: int = 0) -> CodeType | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return cast(CodeType, compile(source, "<again>", "exec", flags, dont_inherit=True))
    except (SyntaxError, ValueError):
        return None


_compiled_file = functools.lru_cache(maxsize=8)(_compiled)


def _has_twin(module: CodeType | None, code: CodeType) -> bool:
    return module is not None and any(
        (other.co_name, other.co_firstlineno) == (code.co_name, code.co_firstlineno)
        and fingerprint(other) == fingerprint(code)
        for other in nested(module)
    )


def _words(code: CodeType, line_offset: int) -> set[tuple[int, str]]:
    """The names, numbers and operators that the code uses, each with its line."""
    words = set()
    for step in (step for inner in nested(code) for step in dis.get_instructions(inner)):
        if not step.positions or not step.positions.lineno:
            continue
        line = step.positions.lineno + line_offset
        if step.opname in _OPERATORS:
            words.add((line, step.argrepr))
        elif step.opcode in dis.hasconst and isinstance(step.argval, int | float | complex):
            words.add((line, repr(step.argval)))
        elif step.opcode in _NAMING_OPCODES:
            # One instruction may name two variables. A class gives private names a prefix.
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            words |= {(line, str(name).rpartition("__")[2]) for name in names}
    return words


def _may_be_rewritten_from(definition: Definition, line_offset: int, code: CodeType) -> bool:
    """A rewriter changes assertions and adds code, but keeps the rest, and each line's number."""
    statement = definition if isinstance(definition, ast.FunctionDef) else ast.Expr(definition)
    flags = code.co_flags & __future__.annotations.compiler_flag
    module = _compiled(ast.Module([ast.copy_location(statement, definition)], []), flags)
    if module is None:
        # Only `nonlocal` does not compile alone, and the compiler has a message for that.
        return True
    last = [inner for inner in module.co_consts if isinstance(inner, CodeType)][-1]
    again = next(inner for inner in nested(last) if inner.co_name == code.co_name)
    asserting = {
        line + line_offset
        for node in ast.walk(definition)
        if isinstance(node, ast.Assert)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }
    written, run = (
        {word for word in words if word[0] not in asserting}
        for words in (_words(again, line_offset), _words(code, 0))
    )
    last_line = (definition.end_lineno or 0) + line_offset
    return written <= run and all(line <= last_line for line, _ in run)


def is_source_of(
    function: FunctionType, file_text: str, definition: Definition, line_offset: int
) -> bool:
    code, module = function.__code__, function.__globals__
    if _has_twin(_compiled_file(file_text), code):
        return True
    loader = module.get("__loader__")
    if type(loader) not in _PLAIN_LOADERS or module.get("__file__") != code.co_filename:
        return _may_be_rewritten_from(definition, line_offset, code)
    # The file's cached bytecode may come from another patch release of Python.
    try:
        return isinstance(loader, SourceFileLoader) and _has_twin(
            loader.get_code(loader.name), code
        )
    except (ImportError, OSError, SyntaxError):
        return False
