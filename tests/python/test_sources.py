"""Finding a kernel's source, in files as people save them."""

import ast
import importlib.util
import linecache
import pickle
import zipfile
import zipimport

import numpy as np
import pytest

import warpsmith as ws
from support import define

SOURCE = '''import warpsmith as ws

class Holder:
    @staticmethod
    @ws.jit
    def größe(a, ok):
# a comment in the first column
        """A docstring
that leaves the indentation."""
        été = (1 +
    2)
        if ok is None:
            été = "é"; a[0] = typo
        a[0] = été
'''

SAVED_AS = {
    "plain": SOURCE.encode(),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "latin-1": SOURCE.replace(
        "import warpsmith as ws\n\n", "# coding: latin-1\nimport warpsmith as ws\n"
    ).encode("latin-1"),
    "no final newline": SOURCE.rstrip().encode(),
}


def load(path):
    spec = importlib.util.spec_from_file_location("saved", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(tmp_path, content):
    path = tmp_path / "mes données 1.py"
    path.write_bytes(content)
    kernel, a = load(path).Holder.größe, np.zeros(1)
    kernel[1, 1](a, True)
    assert a[0] == 3
    assert ".entry ws_gr$C3$B6$C3$9Fe(" in ws.compile(kernel, (a, True), "sm_90").asm
    with pytest.raises(ws.CompileError) as error:
        kernel[1, 1](a, None)
    assert str(error.value).splitlines()[1:4] == [
        f'  File "{path}", line 13, in größe',
        '    été = "é"; a[0] = typo',
        "                      ^^^^",
    ]


def test_source_is_read_at_decoration(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("import warpsmith as ws\n@ws.jit\ndef kernel(a):\n    a[0] = 1\n")
    kernel, a = load(path).kernel, np.zeros(1)
    path.write_text("# gone\n")
    kernel[1, 1](a)
    assert a[0] == 1


def test_a_file_edited_before_decoration_is_not_misread(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def kernel(a):\n    a[0] = 1\n")
    function = load(path).kernel
    path.write_text("def other(a):\n    a[0] = 1234\n")
    with pytest.raises(ws.CompileError, match=r"has changed since it was imported\n.*line 1"):
        ws.jit(function)


def test_what_cannot_be_decorated():
    namespace = {}
    exec("def kernel(a): pass", namespace)
    with pytest.raises(ws.CompileError, match="source of kernel cannot be read"):
        ws.jit(namespace["kernel"])
    with pytest.raises(ws.CompileError, match="plain `def`"):
        ws.jit(define("async def kernel(a): pass"))
    with pytest.raises(TypeError, match="takes a Python function, not int"):
        ws.cuda.jit(3)
    with pytest.raises(ws.CompileError, match=r"\*\*kwargs.* not supported"):

        @ws.jit
        def variadic(**arrays):
            pass


def test_lambdas_on_one_line_are_told_apart():
    functions = (lambda x: x + 1, lambda x: x + 2, (lambda: lambda x: x + 3)())
    kernel, a = ws.jit(define("def kernel(a, f):\n    a[0] = f(10 * a[0])")), np.zeros(1)
    for function in functions:
        kernel[1, 1](a, pickle.loads(pickle.dumps(ws.jit(function))))
    assert a[0] == 123


MAKER = """import warpsmith as ws
def make():
    @ws.jit
    def kernel(a, b):
        for i in range(3):
            a[0] += i - b
            a[1] = 2
    return kernel
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2", "= 222"),
        ("i - b", "b  - i"),
        ("i - b", "i"),
        ("(a, b)", "(b,  a)"),
        ("    a[1]", "a[1]"),
        ("            a[1] = 2\n", ""),
        ("def make", "\n\n\ndef make"),
        ("a[1] = 2", "a[1] = ("),
    ],
)
def test_an_edit_is_refused(tmp_path, old, new):
    path = tmp_path / "edited.py"
    path.write_text(MAKER)
    make = load(path).make
    path.write_text(MAKER.replace(old, new))
    with pytest.raises(ws.CompileError, match=r"has changed since it was imported\n.*line 3"):
        make()


def test_an_edit_elsewhere_in_the_file_is_harmless(tmp_path):
    path, a = tmp_path / "edited.py", np.zeros(2)
    path.write_text(MAKER)
    make = load(path).make
    path.write_text(MAKER.replace("= 2", "= 2  # two") + "more = 1\n")
    make()[1, 1](a, 5)
    assert a.tolist() == [-12, 2]


def test_a_function_that_pytest_rewrote():
    @ws.jit
    def kernel(a):
        assert a[0] == 0, "it is not zero"
        a[0] = 7

    assert "@pytest_ar" in kernel.py_func.__code__.co_names
    kernel[1, 1](a := np.zeros(1))
    assert a[0] == 7


def test_a_cell_that_is_run_one_statement_at_a_time(monkeypatch):
    """As in IPython, where `math.sqrt` then compiles to other bytecode than in a file."""
    cell, scope = "import math\ndef kernel(a):\n    a[0] = math.sqrt(49)\n", {}
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, cell.splitlines(True), "<cell>"))
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), scope)
    ws.jit(scope["kernel"])[1, 1](a := np.zeros(1))
    assert a[0] == 7


@pytest.mark.parametrize("separator", ["\u2028", "\x0c", "\x85"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_zipped_comment_with_an_unusual_line_break(tmp_path, separator, encoding):
    with zipfile.ZipFile(tmp_path / "kernels.zip", "w") as archive:
        text = MAKER.replace("- b", f"- b  # pasted{separator}text").replace("\n", "\r\n")
        archive.writestr("zipped.py", text.encode(encoding))
    spec = zipimport.zipimporter(str(tmp_path / "kernels.zip")).find_spec("zipped")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.make()[1, 1](a := np.zeros(2), 5)
    assert a.tolist() == [-12, 2]
