"""`ws.compile`: GPU code that assembles and links, and CPU code that is really vectorised."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import warpsmith as ws
from support import define
from workloads import cuda_kernels
from workloads.cases import CASES


def workload(name):
    case = CASES[name](np.random.default_rng(0), 1e-4)
    return getattr(cuda_kernels, name), case.arguments(), case.block


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("decorate", [ws.jit, ws.cuda.jit], ids=["ws", "cuda"])
def test_workloads_assemble_without_float64_or_spills(assemble, decorate, name):
    kernel, arguments, block = workload(name)
    for shape in (None, block):
        assert "f64" not in assemble(
            decorate(kernel.py_func), arguments, block=shape, no_spills=True
        )


@pytest.mark.parametrize(
    ("name", "instructions"),
    [
        ("saxpy", [r"ld\.global\.", r"st\.global\.", r"fma\.rn\.f32"]),
        ("matmul", [r"\.shared \.align 16 \.b8", r"ld\.shared\.", r"barrier\.sync\s+0"]),
        ("warp_sum", [r"shfl\.sync\.down\.b32\s.*, 16, 31, -1"]),
        ("histogram", [r"atom\.[\w.]*shared\.add\.u32", r"atom\.[\w.]*global\.add\.u32"]),
        ("nbody", [r"sqrt\.rn\.f32", r"(div|rcp)\.rn\.f32"]),
    ],
)
def test_instructions(name, instructions):
    kernel, arguments, _ = workload(name)
    ptx = ws.compile(kernel, arguments, "sm_90").asm
    for instruction in instructions:
        assert re.search(instruction, ptx), instruction


@pytest.mark.parametrize(
    "target", ["sm_75", "sm_80", "sm_100", "sm_120", "gfx90a", "gfx942", "gfx1100"]
)
def test_other_architectures(assemble, target):
    for name in CASES:
        assert target in assemble(*workload(name)[:2], target)


def test_python_floats_bring_no_float64_under_ws_jit(assemble):
    kernel = define("""
        def kernel(a, factor, flag):
            i = ws.grid(1)
            total = 0.0
            for k in range(i):
                total += a[k] * factor + k / 3 + math.exp(1.0) * 2**0.5
            a[i] = total if flag else math.sqrt(i) / a.size
    """)
    arguments = (np.zeros(4, np.float32), 5.0, True)
    assert "f64" not in assemble(ws.jit(kernel), arguments)
    assert "f64" in assemble(ws.cuda.jit(kernel), arguments)


def test_unfused_ptx_forbids_ptxas_to_fuse():
    kernel, arguments, _ = workload("saxpy")
    ptx = ws.compile(ws.jit(fuse=False)(kernel.py_func), arguments, "sm_90").asm
    assert re.findall(r"(?:fma|mul|add)[.\w]*\.f32", ptx) == ["mul.rn.f32", "add.rn.f32"]


def test_libdevice_is_read_only_when_needed(monkeypatch, tmp_path):
    monkeypatch.setattr(ws._kernels._libdevice, "_found", {})
    monkeypatch.setattr(ws._kernels._libdevice, "_candidates", lambda: [tmp_path / "libdevice.bc"])
    assert ws.compile(*workload("nbody")[:2], "sm_90").name == "ws_nbody"
    with pytest.raises(RuntimeError, match="pip install nvidia-nvvm"):
        ws.compile(*workload("black_scholes")[:2], "sm_90")
    for content in (b"", b"BC\xc0\xde damaged"):
        (tmp_path / "libdevice.bc").write_bytes(content)
        with pytest.raises(RuntimeError, match="not a usable libdevice"):
            ws.compile(*workload("black_scholes")[:2], "sm_90")


def test_threads_link_amd_code_while_others_compile():
    kernel, arguments, _ = workload("black_scholes")
    targets = ["gfx942", "cpu", "sm_90"] * 6
    with ThreadPoolExecutor(4) as pool:
        binaries = list(pool.map(lambda t: ws.compile(kernel, arguments, t).binary, targets))
    assert binaries == binaries[:3] * 6


def test_bad_requests():
    kernel, arguments, _ = workload("saxpy")
    with pytest.raises(ValueError, match=r"unknown target 'sm_9'.* cpu, .*sm_90.*gfx942"):
        ws.compile(kernel, arguments, "sm_9")
    with pytest.raises(ws.LaunchError, match="between 1 and 1024"):
        ws.compile(kernel, arguments, "sm_90", block=2048)
    with pytest.raises(TypeError, match="decorated with jit"):
        ws.compile(kernel.py_func, arguments, "sm_90")


@pytest.mark.cpu_only
def test_cpu_code_is_vectorised_unless_switched_off(device):
    kernel, arguments, block = workload("nbody")
    compiled = ws.compile(ws.jit(kernel.py_func), arguments, "cpu", block)
    assert compiled.binary.startswith(b"\x7fELF")
    assert set(re.findall(r"sqrt[ps]s", compiled.asm)) == {
        "sqrtps" if device == "cpu" else "sqrtss"
    }


def test_local_arrays_too_large_for_amd(build):
    def compile_with(count):
        source = f"""
            def kernel(x):
                table = ws.local.array({count}, np.int32)
                table[x[0]] = 1
                x[0] = table[x[1]]
        """
        return build(ws.jit(define(source)), (np.zeros(2, np.int32),), "gfx90a")

    assert compile_with(30720).binary
    with pytest.raises(ws.CompileError, match=r"(?s)122884 bytes; the limit is 122880.*line 2"):
        compile_with(30721)
