"""Ahead-of-time compilation, and C++ programs that are built against the installed package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import warpsmith as ws
from support import CPU_LEVELS, IS_ARM, ROOT

PACKAGE = Path(ws._core.__file__).parent
FILL = """import warpsmith as ws

@ws.jit("void(int32[::1])")
def fill(out):
\tout[ws.grid(1)] = 7  # café
"""
OVERLAPPING = """import numpy as np, warpsmith as ws

@ws.jit((np.dtype({"names": ["a", "b"], "formats": ["i8", "i4"], "offsets": [0, 4]}),))
def fill(out):
    out.a = 7
"""
MAIN = """#include "stored.h"
#include <iostream>
int main() try {
  const warpsmith::Device device = stored::best_device();
  warpsmith::Buffer<int32_t> out(device, {4}, std::vector{5, 5, 5, 5});
  stored::fill({1, 3, warpsmith::Stream(device)}, out);
  std::cout << out.download()[3] << out.download()[2] << " on " << device.label();
} catch (const warpsmith::Error& error) {
  std::cout << error.what();
}
"""


def output_of(*command, folder=None, **variables):
    result = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_project(source, folder, generator, *options):
    shutil.copytree(source, folder)
    package = output_of(sys.executable, "-m", "warpsmith", "cmake-dir").strip()
    options += ("-G", generator, f"-Dwarpsmith_DIR={package}")
    output_of("cmake", "-B", "build", *options, folder=folder)
    output_of("cmake", "--build", "build", folder=folder)


@pytest.fixture
def compile_file(python, tmp_path):
    def run(source, *options, name="stored.py"):
        if source is not None:
            (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
        return python(
            "-m", "warpsmith", "compile", tmp_path / name, "-o", tmp_path / "out", *options
        )

    return run


@pytest.fixture
def run_with(tmp_path):
    """Links MAIN with an object file, without CMake, and runs it."""

    def run(folder, code, *launcher):
        (tmp_path / "code.o").write_bytes(code)
        if not (tmp_path / "main.o").exists():
            (tmp_path / "main.cpp").write_text(MAIN)
            output_of(
                "g++",
                "-std=c++20",
                "-c",
                "main.cpp",
                f"-I{folder}",
                f"-I{PACKAGE}/include",
                folder=tmp_path,
            )
        libraries = [
            f"-L{PACKAGE}",
            f"-Wl,-rpath,{PACKAGE}",
            "-lwarpsmith_runtime",
            "-lwarpsmith_sleef",
        ]
        output_of("g++", "main.o", "code.o", *libraries, "-Wl,--fatal-warnings", folder=tmp_path)
        return output_of(*launcher, tmp_path / "a.out")

    return run


def test_the_library(tmp_path):
    build_project(ROOT / "tests" / "library", tmp_path / "project", "Ninja")
    program = tmp_path / "project/build/library_test"
    for level in CPU_LEVELS:
        output = output_of(program, WARPSMITH_CPU_LEVEL=level, WARPSMITH_DEVICE="")
        assert "PASSED  ] 10 tests" in output
    for gpu in ("sm_90", "gfx942"):
        assert "PASSED  ] 10 tests" in output_of(ROOT / "scripts/emulate", gpu, program)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_example_stands_alone_and_follows_its_imports(tmp_path, generator):
    project = tmp_path / "mon café"
    build_project(ROOT / "examples" / "cpp", project, generator)
    assert float(output_of(project / "build/estimate").split()[2]) == pytest.approx(0.5, abs=0.005)
    libraries = [
        line.split()[0] for line in output_of("ldd", project / "build/estimate").splitlines()
    ]
    assert not [name for name in libraries if "python" in name.lower() or "llvm" in name.lower()]

    def is_compiled_again():
        return "Compiling the kernels" in output_of("cmake", "--build", "build", folder=project)

    (project / "settings.py").write_text("A = 1\n")
    with (project / "kernels.py").open("a") as kernels:
        kernels.write("import settings\n")
    assert is_compiled_again()
    assert not is_compiled_again()
    (project / "settings.py").write_text("A = 2\n")
    assert is_compiled_again()


def test_the_static_runtime_needs_no_library_of_ours(tmp_path):
    project = tmp_path / "project"
    options = "-DSTATIC_RUNTIME=ON", "-DCMAKE_EXE_LINKER_FLAGS=-static"
    build_project(ROOT / "examples" / "cpp", project, "Ninja", *options)
    assert "NEEDED" not in output_of("readelf", "-d", project / "build/estimate")
    assert float(output_of(project / "build/estimate").split()[2]) == pytest.approx(0.5, abs=0.005)


TUNED = """import numpy as np, warpsmith as ws

@ws.jit("void(int32[::1])")
def kernel(out, VALUE: ws.constexpr):
    out[ws.grid(1)] = VALUE

fill = ws.autotune(kernel, [{"block": 3, "VALUE": 7}, {"block": 2, "VALUE": 8}], lambda *_: 1)

if __name__ == "__main__":
    ws._core.milliseconds_of_trial = lambda kernel, shape, *_: float(shape[1])
    fill(np.zeros(4, np.int32))
"""


def test_a_tuned_kernel_takes_its_stored_choice_or_the_first(
    compile_file, run_with, python, tmp_path, monkeypatch
):
    monkeypatch.setenv("WARPSMITH_CACHE", "1")
    monkeypatch.setenv("WARPSMITH_CACHE_DIR", str(tmp_path / "cache"))
    out = tmp_path / "out"
    assert compile_file(TUNED).stderr == ""
    assert "constexpr auto VALUE = 7;" in (out / "stored.h").read_text()
    assert run_with(out, (out / "stored.o").read_bytes()) == "57 on cpu"

    assert python(tmp_path / "stored.py").stderr == compile_file(None).stderr == ""
    assert "constexpr auto VALUE = 8;" in (out / "stored.h").read_text()
    (tmp_path / "main.o").unlink()
    assert "it needs a block" in run_with(out, (out / "stored.o").read_bytes())


def test_a_constexpr_parameter_needs_a_value(compile_file):
    source = TUNED.partition("fill =")[0]
    assert "line 3: kernel needs a value for its constexpr" in compile_file(source).stderr
    assert compile_file(source.replace("constexpr", "constexpr = 7")).stderr == ""


@pytest.mark.skipif(IS_ARM, reason="the stored object is for x86-64")
def test_format_1_still_runs_and_bad_objects_are_named(run_with):
    folder = ROOT / "tests" / "data" / "object_v1"
    code = (folder / "stored.o").read_bytes()
    assert run_with(folder, code) == "57 on cpu"
    assert run_with(folder, code, ROOT / "scripts/emulate", "sm_90") == "57 on cuda:0"

    table = (1).to_bytes(8, "little") + (7).to_bytes(8, "little") + bytes(8)
    assert code.count(table) == 1
    later = run_with(folder, code.replace(table, b"\x09" + table[1:]))
    assert later.startswith("cannot launch fill: its object file has format 9")
    damaged = run_with(folder, code.replace(b"x86-64-v3", b"x86-64-v2"))
    assert damaged == "cannot launch fill: this is no Warpsmith module, or it is damaged"


@pytest.mark.parametrize(
    ("targets", "gpus", "label"),
    [
        ("cpu,sm_75", "sm_90,sm_200", "cuda:0"),
        ("cpu,gfx90a,gfx942,gfx1100", "gfx942", "hip:0"),
        ("cpu,sm_121", "sm_90,sm_200", "cuda:1"),
        ("cpu", "sm_90", "cpu"),
    ],
)
def test_it_takes_the_first_device_that_it_has_code_for(
    compile_file, run_with, tmp_path, targets, gpus, label
):
    assert compile_file(FILL, "--target", targets).returncode == 0
    launcher = [ROOT / "scripts/emulate", gpus.split(",")[0]]
    launcher += ["env", "WARPSMITH_DEVICE=", f"MOCK_GPU_ARCHITECTURE={gpus}"]
    output = run_with(tmp_path / "out", (tmp_path / "out/stored.o").read_bytes(), *launcher)
    assert output == f"57 on {label}"


def test_a_device_without_code_is_named(compile_file, run_with, tmp_path):
    assert compile_file(FILL, "--target", "sm_90").returncode == 0
    output = run_with(tmp_path / "out", (tmp_path / "out/stored.o").read_bytes())
    assert output == "cannot launch fill: it has no code for cpu. Add cpu to its targets"


@pytest.mark.parametrize(
    "saved",
    [
        FILL.replace("\n", "\r\n").encode(),
        FILL.encode("utf-8-sig"),
        f"# coding: latin-1\n{FILL}".encode("latin-1"),
        FILL.replace("import warpsmith as ws", "from numba import cuda as ws").encode(),
    ],
    ids=["CRLF", "BOM", "coding line", "numba.cuda"],
)
def test_files_as_people_save_them(compile_file, tmp_path, saved):
    result = compile_file(saved, name="2 cafés.py")
    assert result.returncode == 0, result.stderr
    assert "namespace k2_cafés {" in (tmp_path / "out/2 cafés.h").read_text("utf-8")


@pytest.mark.parametrize(
    ("stem", "parameter"), [("random", "M_PI"), ("exp", "EOF"), ("kernels", "stdout")]
)
def test_names_that_the_c_library_also_uses(compile_file, tmp_path, stem, parameter):
    result = compile_file(FILL.replace("out", parameter), name=f"{stem}.py")
    assert result.returncode == 0, result.stderr
    (tmp_path / "main.cpp").write_text(
        f'#include "out/{stem}.h"\nauto* fill = {stem}::fill;\nauto macro = {parameter};\n'
    )
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Werror", "-I", PACKAGE / "include"]
    assert output_of("g++", *flags, "main.cpp", folder=tmp_path) == ""


@pytest.mark.parametrize(
    ("stage", "expected"),
    [("ir", "Store %"), ("llvm", "define ptx_kernel"), ("asm", ".entry ws_fill")],
)
def test_emit(compile_file, tmp_path, stage, expected):
    assert expected in compile_file(FILL, "--emit", stage, "--target", "cpu,sm_90").stdout
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (None, [], "there is no file"),
        (FILL, ["--target", "cpu,sm_91"], "unknown target 'sm_91'; the known ones are cpu, sm_70"),
        (FILL, ["--block", "64x64"], "1024"),
        (FILL.replace('("void(int32[::1])")', ""), [], "line 3: the kernel fill has no signature"),
        (
            FILL.replace("int32[::1]", "Tuple((int32[:], none))").replace("out[", "out[0]["),
            [],
            "fill takes out[1] as none, but C++ passes only numbers, records",
        ),
        (OVERLAPPING, [], "the field b would overlap another"),
        (FILL, ["--target", "aarch64"], "write --target cpu --arch aarch64"),
        (FILL.replace("= 7", "= seven"), [], "line 5, in fill"),
        (FILL + "1 / 0", [], "line 6: ZeroDivisionError"),
        (FILL + "def (", [], "line 6"),
        (FILL, ["--namespace", "tm"], "C++ has a type named tm"),
        ("", [], "has no kernel with a signature"),
    ],
)
def test_errors_leave_no_output(compile_file, tmp_path, source, options, message):
    result = compile_file(source, *options)
    assert result.returncode == 1
    assert result.stderr.startswith("warpsmith: ")
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "out").exists()
