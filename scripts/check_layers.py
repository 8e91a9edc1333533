"""Checks which folders include which, as the table in docs/architecture.md has it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Others' headers, and the one folder that may see each.
FOREIGN = {"llvm": "codegen", "lld": "codegen", "nanobind": "python", "xla": "python"}


def allowed_folders() -> dict[str, set[str]]:
    """A folder may also use what those that it uses may."""
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    allowed: dict[str, set[str]] = {}
    for folder, uses in re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$", table, re.MULTILINE):
        allowed[folder] = {folder}.union(*(allowed[used] for used in re.findall(r"\w+", uses)))
    return allowed


def main() -> int:
    allowed, problems = allowed_folders(), []
    for path in sorted([*ROOT.glob("src/**/*.*"), *ROOT.glob("include/**/*.h")]):
        top, own = path.relative_to(ROOT).parts[:2]
        for used in re.findall(r'^#include ["<](\w+)/', path.read_text("utf-8"), re.MULTILINE):
            if used in FOREIGN:
                is_allowed = FOREIGN[used] == own
            elif (ROOT / "src" / used).is_dir():
                is_allowed = top == "src" and used in allowed.get(own, ())
            else:
                continue
            if not is_allowed:
                problems.append(f"{path.relative_to(ROOT)} may not include from {used}")
    print(*problems, sep="\n", end="\n" * bool(problems))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
