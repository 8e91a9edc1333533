"""The manual's code and links, and the examples."""

import builtins
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import warpsmith as ws
from support import ROOT, define

PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}


def blocks_of(page):
    """The language, the words after it, and the code."""
    return re.findall(
        r"^```(\w+) ?([^\n]*)\n(.*?)^```$", PAGES[page].read_text("utf-8"), re.M | re.S
    )


def samples_of(page):
    return [
        (note, code)
        for language, note, code in blocks_of(page)
        if language == "python" and "file=" not in note
    ]


@pytest.mark.parametrize("page", list(filter(samples_of, PAGES)))
def test_samples_run(page, tmp_path, monkeypatch):
    """Each goes on from those above it; and but for the tutorial's, from the README's first."""
    monkeypatch.chdir(tmp_path)
    is_lesson = PAGES[page].parent.name == "tutorial"
    names = dict.fromkeys(("np", "math", "cmath", "ws"))
    if not is_lesson:
        names = define(samples_of("README.md")[0][1] + "names = globals()", "names")
    for note, code in samples_of(page):
        wanted = [name for name in ("jax", "torch") if f"{name}." in code and not is_lesson]
        source = "".join(f"import {name}\n" for name in wanted) + f"{code}names = globals()"
        if note.startswith("raises="):
            with pytest.raises((vars(builtins) | vars(ws))[note.removeprefix("raises=")]):
                define(source, "names", **names)
        else:
            names = define(source, "names", **names)
    assert any(isinstance(value, ws.Kernel) for value in names.values())


def test_the_notebook_has_its_lessons_code():
    cells = json.loads((ROOT / "docs/tutorial/5-profile.ipynb").read_text("utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert code[:-1] == [sample.strip() for _, sample in samples_of("5-profile.md")]


def test_the_architecture_page_quotes_the_compiler(monkeypatch, capfd):
    monkeypatch.setenv("WARPSMITH_DUMP", "1")
    define(samples_of("architecture.md")[0][1], "reverse")
    dumps = capfd.readouterr().err.split("// after ")
    quotes = [block for block in blocks_of("architecture.md") if block[1].startswith("after=")]
    assert quotes
    for _, note, code in quotes:
        dump = "".join(text for text in dumps if text.startswith(note.removeprefix("after=")))
        assert all(part in dump for part in code.split("  ...\n")), dump


@pytest.mark.parametrize(("page", "ending"), [("cpp.md", "7 on cpu"), ("9-cpp.md", "0.25 0.75 1")])
def test_the_cpp_pages_build(tmp_path, page, ending):
    for _, note, code in blocks_of(page):
        if note.startswith("file="):
            (tmp_path / note.removeprefix("file=")).write_text(code)
    path = f"PATH={Path(sys.executable).parent}:$PATH"
    output = subprocess.check_output(
        f"{path} bash -e build.sh", shell=True, cwd=tmp_path, text=True
    )
    assert output.endswith(f"{ending}\n")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", PAGES[page].read_text("utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[page].parent / (file or page)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]


@pytest.mark.parametrize(
    ("example", "ending"),
    [
        ("tiled_matmul", "no races."),
        ("tuned_matmul", "matches NumPy's."),
        ("attention", "matches NumPy's."),
        ("softmax_dropout_jax", "match JAX's."),
        ("heat_equation", "picture.png"),
        ("spring_stiffness", "picture.png"),
        ("sharded_training_jax", "4 devices have found the gain."),
    ],
)
def test_examples_check_themselves(python, tmp_path, example, ending):
    result = python(ROOT / "examples" / f"{example}.py", tmp_path / "picture.png")
    assert result.stdout.strip().endswith(ending), result.stderr


@pytest.mark.parametrize("example", ["tuned_matmul", "attention"])
def test_every_config_of_the_tuned_examples(place, example, capsys):
    names = runpy.run_path(str(ROOT / "examples" / f"{example}.py"))["main"].__globals__
    [(name, tuned)] = [item for item in names.items() if isinstance(item[1], ws.TunedKernel)]
    for config in names["CONFIGS"]:
        names[name] = ws.autotune(tuned.kernel, [config], tuned._grid)
        names["main"]()
        assert capsys.readouterr().out.endswith("matches NumPy's.\n")
