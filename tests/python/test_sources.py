"""Finding a kernel's source, in files as people save them."""

import importlib.util
import pickle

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
