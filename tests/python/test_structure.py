"""The guards that keep the source tree in shape."""

import shutil
import subprocess
import sys

import pytest

from support import ROOT


@pytest.fixture
def tree(tmp_path):
    for folder in ("src", "python", "scripts", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


@pytest.mark.parametrize(
    ("entry", "compiles"),
    [
        ("Spin, 0, sleeps, always", True),
        ("Spin, 0, always", False),
        ("Spin, 0, , always", False),
        ("Spin, 0, {}, always", False),
        ("Spin, 0, none, always", False),
    ],
)
def test_an_op_without_traits_does_not_compile(tree, entry, compiles):
    table = tree / "src/ir/opcodes.def"
    table.write_text(f"WS_OPCODE({entry})\n{table.read_text()}")
    command = ["c++", "-std=c++20", "-fsyntax-only", "-Isrc", "src/ir/opcode.h"]
    assert (subprocess.run(command, cwd=tree, capture_output=True).returncode == 0) == compiles


@pytest.mark.parametrize(
    ("path", "addition", "problem"),
    [
        ("src/ir/ir.h", "", ""),
        ("src/ir/ir.h", '#include "analysis/loops.h"', "ir.h may not include from analysis"),
        ("src/cpu/tune/cost.h", "#include <llvm/IR/Type.h>", "may not include from llvm"),
        ("python/warpsmith/_kernels/_source.py", "from .. import cuda", "may not import from cuda"),
        ("python/warpsmith/_errors.py", "import warpsmith", "may not import from __init__"),
        (
            "python/warpsmith/_runtime/_devices.py",
            "def late():\n    from ._streams import Stream",
            "these modules import each other",
        ),
    ],
)
def test_the_check_of_layers(tree, path, addition, problem):
    with open(tree / path, "a") as file:
        print(addition, file=file)
    command = [sys.executable, tree / "scripts/check_layers.py"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (bool(problem), "")
    assert problem in result.stdout
