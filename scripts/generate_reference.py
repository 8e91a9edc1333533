"""Writes the reference page and the intrinsics' stubs from the compiler's table of builtins.

With --check, fails if either is out of date instead.
"""

import sys
import textwrap
from pathlib import Path

from warpsmith._core import Builtin, builtin_table
from warpsmith._kernels._intrinsic_examples import body_of
from warpsmith._kernels._intrinsics import usage

ROOT = Path(__file__).parents[1]
NOTICE = "Generated from the table in src/builtins by `make reference`. Do not edit."
HEADINGS = {
    "warpsmith": "In `warpsmith` and `warpsmith.cuda`",
    "builtins": "Python's built-in functions",
}


def reference_page(table: list[Builtin]) -> str:
    lines = [f"<!-- {NOTICE} -->", "", "# Reference", "", "Every name that kernels can use."]
    for module in dict.fromkeys(entry.module for entry in table):
        lines += ["", f"## {HEADINGS.get(module, f'In `{module}`')}", ""]
        lines += ["| Name | Meaning |", "|---|---|"]
        for entry in table:
            if entry.module == module:
                lines.append(f"| `{usage(entry)}` | " + entry.doc.replace("|", "\\|") + " |")
    return "\n".join([*lines, ""])


def declaration(entry: Builtin, name: str) -> list[str]:
    example = [f"    {line}" for line in body_of(entry.name, entry.parameters).splitlines()]
    doc = [*textwrap.wrap(f'"""{entry.doc}', 88), "", "In a kernel:", *example, '"""']
    if entry.form in ("variable", "template"):
        return [f"{name}: {'int' if entry.form == 'variable' else 'Any'}", *doc]
    parameters = [f"{parameter}: Any" for parameter in entry.parameters]
    if entry.form == "optional":
        parameters[-1] += " = ..."
    return [f"def {name}({', '.join(parameters)}) -> Any:", *(f"    {line}" for line in doc)]


def stubs(table: list[Builtin]) -> str:
    lines = [f"# {NOTICE}", "# fmt: off", "from typing import Any", ""]
    current_group = ""
    for entry in table:
        if entry.module != "warpsmith":
            continue
        group, _, name = entry.name.rpartition(".")
        if group and group != current_group:
            lines.append(f"class {group}:")
        current_group = group
        body = declaration(entry, name)
        if group and body[0].startswith("def "):
            body.insert(0, "@staticmethod")
        lines += [f"    {line}" if group else line for line in body]
    return "\n".join([*map(str.rstrip, lines), ""])


def main() -> None:
    table = builtin_table()
    for name, text in (
        ("docs/reference.md", reference_page(table)),
        ("python/warpsmith/_kernels/_intrinsic_names.pyi", stubs(table)),
    ):
        if "--check" not in sys.argv:
            (ROOT / name).write_text(text, "utf-8")
        elif (ROOT / name).read_text("utf-8") != text:
            sys.exit(f"{name} is out of date. Run `make reference`.")


if __name__ == "__main__":
    main()
