"""Checks that includes and imports go only where the tables in docs/architecture.md let them."""

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "python" / "warpsmith"
# Others' headers, and the one folder that may see each.
FOREIGN = {"llvm": "codegen", "lld": "codegen", "nanobind": "python", "xla": "xla"}

Allowed = dict[str, set[str]]


def allowed_by_table(prefix: str) -> Allowed:
    """Each part may use itself, those that its row names, and what those may use."""
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    allowed: Allowed = {}
    for parts, uses in re.findall(rf"^\| (`{prefix}[^|]*)\|.*\|(.*)\|$", page, re.MULTILINE):
        below = set().union(*(allowed[used] for used in re.findall(r"\w+", uses)))
        for part in re.findall(rf"`{prefix}(\w+)`", parts):
            allowed[part] = {part} | below
    return allowed


def include_problems() -> Iterator[str]:
    allowed = allowed_by_table("src/")
    for path in sorted([*ROOT.glob("src/**/*.*"), *ROOT.glob("include/**/*.h")]):
        top, own = path.relative_to(ROOT).parts[:2]
        text = path.read_text("utf-8")
        for bracket, used in re.findall(r'^#include (["<])(\w+)/', text, re.MULTILINE):
            if bracket == "<":
                is_allowed = FOREIGN.get(used, own) == own
            else:
                is_allowed = top == "src" and used in allowed.get(own, ())
            if not is_allowed:
                yield f"{path.relative_to(ROOT)} may not include from {used}"


def imports_of_package() -> dict[Path, set[Path]]:
    """Those inside functions and under TYPE_CHECKING count too. Paths have no suffix."""
    paths = sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".pyi"))
    modules = {path.with_suffix("") for path in paths}
    graph: dict[Path, set[Path]] = {module: set() for module in modules}
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            for target in targets_of(node, path):
                candidates = (
                    target,
                    target / "__init__",
                    target.parent,
                    target.parent / "__init__",
                )
                graph[path.with_suffix("")].add(next(x for x in candidates if x in modules))
    return graph


def targets_of(node: ast.AST, path: Path) -> list[Path]:
    """What an import of our own names: a module, or something in one."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return []
    start = path.parents[node.level - 1] if getattr(node, "level", 0) else PACKAGE.parent
    module = (getattr(node, "module", None) or "").split(".")
    named = (start.joinpath(*module, *alias.name.split(".")) for alias in node.names)
    return [target for target in named if target.is_relative_to(PACKAGE)]


def import_problems() -> Iterator[str]:
    allowed, graph = allowed_by_table(r"warpsmith\."), imports_of_package()
    for module, imported in sorted(graph.items()):
        own = module.relative_to(PACKAGE).parts[0]
        for used in sorted({x.relative_to(PACKAGE).parts[0] for x in imported}):
            if used not in allowed.get(own, ()):
                yield f"{module.relative_to(ROOT)} may not import from {used}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        names = (str(module.relative_to(PACKAGE)) for module in error.args[1])
        yield f"these modules import each other: {', '.join(names)}"


def main() -> int:
    problems = [*include_problems(), *import_problems()]
    print(*problems, sep="\n", end="\n" * bool(problems))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
