"""Standing in for numba.cuda. Each test has a process of its own, since that cannot be undone."""

import contextlib
import os
import pty
import subprocess
import sys
import textwrap

import pytest

KERNEL = """
import numpy as np
from numba import cuda, float32

@cuda.jit((float32[:],))
def kernel(a):
    a[cuda.grid(1)] = 7

def work():
    a = np.zeros(2, "f")
    kernel[1, 2](a)
    return cuda.__name__, cuda.is_available(), a.tolist()
"""
WORKS = "('warpsmith.cuda', True, [7.0, 7.0])\n"
INSTALL = "import warpsmith\nwarpsmith.install_as_numba_cuda()\n"


@pytest.fixture
def script(tmp_path, python):
    def run(text, *command):
        (tmp_path / "mon noyau é.py").write_text(textwrap.dedent(text), "utf-8")
        (tmp_path / "kernels.py").write_text(KERNEL)
        result = python(*command, tmp_path / "mon noyau é.py")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def test_run_reaches_spawned_workers(script):
    text = """
        import multiprocessing, kernels
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(kernels.work))
    """
    assert script(text, "-m", "warpsmith", "run") == WORKS


def test_run_passes_arguments_and_the_status(python, tmp_path):
    (tmp_path / "a.py").write_text("import sys\nprint(sys.argv[1:])\nsys.exit(3)")
    result = python("-m", "warpsmith", "run", tmp_path / "a.py", "-m", "--help")
    assert (result.stdout, result.returncode) == ("['-m', '--help']\n", 3)
    result = python("-m", "warpsmith", "run", "missing.py")
    assert result.returncode == 2
    assert "there is no file missing.py" in result.stderr


def test_pytest_option(python, tmp_path):
    (tmp_path / "conftest.py").write_text(KERNEL)
    (tmp_path / "test_it.py").write_text(
        f"from conftest import work\ndef test(): assert work() == {WORKS}"
    )
    assert (
        "1 passed" in python("-m", "pytest", "--warpsmith", tmp_path, "--rootdir", tmp_path).stdout
    )


def test_it_replaces_one_that_was_imported(script):
    text = (
        f"import numba.cuda.random\n{INSTALL}import kernels, numba.cuda.cudadrv.devicearray as d\n"
    )
    text += "assert numba.cuda.random.__name__ == 'warpsmith.cuda.random' and d.DeviceNDArray\n"
    assert script(text + "print(kernels.work())") == WORKS


def test_it_needs_no_numba(script):
    hide = "import sys\nfrom importlib.machinery import PathFinder as P\nfind = P.find_spec\n"
    hide += "P.find_spec = lambda name, *rest: None if name == 'numba' else find(name, *rest)\n"
    use = "import kernels, numba\nfrom numba.cuda.libdevice import sinf\n"
    use += "assert not hasattr(numba, 'njit')\n"
    use += "assert numba.vectorize(['i8(i8)'], target='cuda')(lambda x: -x)(3) == -3\n"
    assert script(f"{hide}{INSTALL}{use}print(kernels.work())") == WORKS


def test_kernels_from_exec_and_from_rewritten_trees(script):
    text = """
        import ast, inspect, pickle, numpy as np
        from numba import cuda

        def original(a):
            a[0] = 1

        def run(function):
            a = np.zeros(1)
            pickle.loads(pickle.dumps(cuda.jit(function)))[1, 1](a)
            print(a[0])

        made = []
        for number in (2, 3):
            exec(f"def kernel(a):\\n    a[0] = {number}", names := {})
            made.append(names["kernel"])
        tree = ast.parse("\\n" * 4 + inspect.getsource(original))
        tree.body[0].body[0].value = ast.Constant(4)
        exec(compile(ast.fix_missing_locations(tree), __file__, "exec"), names)
        for function in (*made, names["original"], original):
            run(function)
        try:
            exec("@cuda.jit('void()')\\ndef wrong():\\n    typo")
        except TypeError as error:
            print(str(error).splitlines()[2])
    """
    assert script(text, "-m", "warpsmith", "run") == "2.0\n3.0\n4.0\n1.0\n    typo\n"


def test_a_kernel_on_the_command_line(python):
    assert python("-c", f"{INSTALL}{KERNEL}print(work())").stdout == WORKS


def test_a_kernel_at_the_prompt(tmp_path):
    pytest.importorskip("readline")
    ours, theirs = pty.openpty()
    variables = os.environ | {"HOME": str(tmp_path), "TERM": "dumb"}
    with subprocess.Popen(
        [sys.executable, "-i"], stdin=theirs, stdout=theirs, stderr=theirs, env=variables
    ):
        os.close(theirs)
        os.write(ours, f"{INSTALL}{KERNEL}\nprint(work(), 'fin' + 'ished')\nexit()\n".encode())
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert WORKS.strip() in shown.decode()


def test_the_cpus_arrays_have_the_cuda_interface_until_a_library_would_misread_it(python):
    program = """
import sys, types, numpy as np, warpsmith as ws
ws.install_as_numba_cuda()
from numba import cuda
x = cuda.to_device(np.arange(4))
other = types.SimpleNamespace(__cuda_array_interface__=x[::2].__cuda_array_interface__)
cuda.as_cuda_array(other)[1] = 9
sys.modules["cupy"] = types.ModuleType("cupy")
print(x.copy_to_host(), hasattr(x, "__cuda_array_interface__"))
"""
    assert python("-c", program, CUDA_VISIBLE_DEVICES="").stdout == "[0 1 9 3] False\n"
