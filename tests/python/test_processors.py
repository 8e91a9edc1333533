"""Code for other CPUs than this one. `make test-cpus` runs it, under emulation."""

import re
import subprocess

import pytest

from support import CPU_LEVELS, IS_ARM

x86_only = pytest.mark.skipif(IS_ARM, reason="this level is x86-64's")

DOUBLE = """import numpy as np, warpsmith as ws

@ws.jit
def double(a):
    a[ws.grid(1)] *= 2

a = np.ones(256, np.float32)
double[1, 256](a)
asm = ws.compile(double, (a,), "cpu").asm
print(a.sum(), "ymm" in asm, "zmm" in asm)
"""
CONVERT_HALVES = """import numpy as np, warpsmith as ws

@ws.jit
def convert(source, out):
    if ws.grid(1) < out.size:
        out[ws.grid(1)] = source[ws.grid(1)]

def check(source, dtype):
    out, expected = np.empty(source.size, dtype), source.astype(dtype)
    convert[source.size // 256 + 1, 256](source, out)
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(np.signbit(out), np.signbit(expected))

check(np.arange(2**16, dtype=np.uint16).view(np.float16), np.float32)
# Every tie of every exponent, and its two neighbours.
ties = np.arange(2**20, dtype=np.uint32) << 12
check(np.concatenate([ties - 1, ties, ties + 1]).view(np.float32), np.float16)
"""


@pytest.fixture
def run_at(python, tmp_path):
    def run(level, source):
        (tmp_path / "script.py").write_text(source)
        return python(tmp_path / "script.py", WARPSMITH_CPU_LEVEL=level)

    return run


@pytest.fixture
def compile_kernel(python, tmp_path):
    def run(dtype, body, *options):
        (tmp_path / "one.py").write_text(
            "import math, warpsmith as ws\n"
            f"@ws.jit('void({dtype}[::1], {dtype}[::1])')\n"
            f"def kernel(a, b):\n    i = ws.grid(1)\n    {body}\n"
        )
        result = python("-m", "warpsmith", "compile", tmp_path / "one.py", "-o", tmp_path, *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def needed_symbols(compile_kernel, tmp_path):
    def run(*arguments):
        compile_kernel(*arguments)
        table = subprocess.check_output(["readelf", "-sW", tmp_path / "one.o"], text=True)
        return set(re.findall(r" UND (\S+)", table))

    return run


@x86_only
def test_the_cpu_level_caps_the_jit(run_at):
    assert run_at("x86-64", DOUBLE).stdout == "512.0 False False\n"
    assert run_at("x86-64-v3", DOUBLE).stdout.endswith(" False\n")


def test_an_unknown_level_is_refused(run_at):
    known = ", ".join(CPU_LEVELS)
    assert f"WARPSMITH_CPU_LEVEL must be one of {known}" in run_at("avx2", DOUBLE).stderr


def test_the_oldest_cpu_converts_float16_as_numpy_does(run_at):
    result = run_at(CPU_LEVELS[-1], CONVERT_HALVES)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_floats_need_no_helper_of_a_recent_libgcc(needed_symbols, dtype, architecture):
    body = "a[i] = max(a[i] * b[i], -b[i + 1]) if a[i] < 3 else float(i); ws.atomic.add(b, 0, a[i])"
    symbols = needed_symbols(dtype, body, "--arch", architecture)
    assert not [name for name in symbols if re.match(r"__.*[hb]f", name)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--arch", "x86_64"], "Sleef_sinf8_u10avx2"),
        (["--arch", "aarch64"], "Sleef_sinf4_u10advsimd"),
        (["--math", "libm"], "sinf"),
    ],
)
def test_math_comes_from_the_library_asked_for(needed_symbols, options, expected):
    symbols = needed_symbols("float32", "a[i] = math.sin(b[i])", *options)
    assert expected in symbols
    assert any("Sleef" in name for name in symbols) == ("Sleef" in expected)


@pytest.mark.parametrize(
    ("body", "present", "absent"),
    [
        ("a[i] += b[i]", r"add\s+v\d+\.4s", r"dmb"),
        ("a[i] = 1; ws.threadfence(); b[i] = 1", r"dmb\s+ish\b", r"ldadd"),
        ("a[i] = ws.atomic.add(b, a[i], 1)", r"ldadda\s", r"ldadd\s"),
        ("a[i] = ws.atomic.cas(b, a[i], 0, 1)", r"casa\s", r"cas\s"),
        ("ws.atomic.add(b, a[i], 1)", r"(ld|st)add\s", r"ldadda"),
    ],
    ids=["NEON", "fence", "used add", "used cas", "unused add"],
)
def test_arm_orders_fences_and_used_atomics(compile_kernel, body, present, absent):
    asm = compile_kernel("int32", body, "--arch", "aarch64", "--emit", "asm")
    assert re.search(present, asm)
    assert not re.search(absent, asm)
