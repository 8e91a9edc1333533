"""Lays the manual out for MkDocs in build/site-source, with a page for each linked file."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "build/site-source"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
AS_THEY_ARE = (".svg", ".png", ".ipynb")
LANGUAGES = {".py": "python", ".cpp": "cpp", ".h": "cpp", ".def": "cpp", ".cu": "cuda"}


def place_of(path: Path, suffix: str = "") -> Path:
    place = SOURCE / f"{path.relative_to(ROOT)}{suffix}"
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def add(path: Path) -> str:
    """Gives what a link to it must end in."""
    if path.suffix in AS_THEY_ARE:
        shutil.copy(path, place_of(path))
    if path.suffix in AS_THEY_ARE or path in PAGES:
        return ""
    if path.is_dir():
        files = [x for x in sorted(path.iterdir()) if x.suffix in LANGUAGES]
        body = "".join(f"- [{x.name}]({path.name}/{x.name}{add(x)})\n" for x in files)
    else:
        body = f"`````{LANGUAGES.get(path.suffix, 'text')}\n{path.read_text('utf-8')}`````\n"
    # Searching the manual should not find source code.
    head = f"---\nsearch:\n  exclude: true\n---\n# {path.relative_to(ROOT)}\n\n"
    place_of(path, ".page.md").write_text(head + body, "utf-8")
    return ".page.md"


def converted(page: Path) -> str:
    def link(found: re.Match[str]) -> str:
        return found[0] + add((page.parent / found[1]).resolve()) if found[1] else found[0]

    # The words after a block's language are for the tests.
    text = re.sub(r"(?m)^(```\w+) .*$", r"\1", page.read_text("utf-8"))
    return re.sub(r"(?s)```.*?```|`[^`]*`|\]\((?!http)([^)#]+)", link, text)


def main() -> None:
    shutil.rmtree(SOURCE, ignore_errors=True)
    for page in PAGES:
        place_of(page).write_text(converted(page), "utf-8")


if __name__ == "__main__":
    main()
