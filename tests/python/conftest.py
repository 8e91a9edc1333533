import subprocess
import sysconfig
from pathlib import Path

import pytest

import warpsmith as ws
from warpsmith import cuda

# How each device is selected. A kernel reads WARPSMITH_LANES when it is decorated.
DEVICES = {"cpu": "32", "cpu-scalar": "1"}


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    """Runs the test once on every device."""
    monkeypatch.setenv("WARPSMITH_LANES", DEVICES[request.param])
    return request.param


@pytest.fixture(params=[ws.jit, cuda.jit], ids=["ws", "cuda"])
def jit(request, device):
    """Runs the test with each decorator, on every device."""
    return request.param


@pytest.fixture
def build(tmp_path):
    """Compiles for a target, checks that the result is complete, and returns it."""
    (ptxas,) = Path(sysconfig.get_path("platlib")).glob("nvidia/*/bin/ptxas")

    def output_of(*command):
        result = subprocess.run([*command, "code"], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run(kernel, arguments, target="sm_90", block=None):
        compiled = ws.compile(kernel, arguments, target, block)
        (tmp_path / "code").write_bytes(compiled.binary)
        if target.startswith("sm_"):
            output_of(ptxas, f"-arch={target}", "--warning-as-error")
            assert ".extern .func" not in compiled.asm
        elif target.startswith("gfx"):
            symbols = output_of("readelf", "--dyn-syms", "--wide")
            assert f"{compiled.name}.kd" in symbols
            assert symbols.count(" UND ") == 1, "only the null symbol may be undefined"
        return compiled

    return run


@pytest.fixture
def assemble(build):
    """Like `build`, but returns the assembly."""
    return lambda *arguments, **options: build(*arguments, **options).asm
