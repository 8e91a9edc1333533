import importlib
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import warpsmith as ws
from support import DEVICES, ROOT, is_mock
from warpsmith import cuda

pytest_plugins = ["gpu_runs"]

# Only a fixture puts a test on a GPU.
os.environ["WARPSMITH_DEVICE"] = "cpu"
os.environ["WARPSMITH_CACHE"] = "0"
# Otherwise JAX would take most of the GPU's memory, in each worker.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_NUM_CPU_DEVICES"] = "4"


def pytest_terminal_summary(terminalreporter):
    """Prints what tests have recorded as their `summary`."""
    for report in terminalreporter.getreports("passed"):
        if text := dict(report.user_properties).get("summary"):
            terminalreporter.write_line(text)


@pytest.fixture(params=["cpu", "gpu"])
def place(request):
    """Runs a test of the host API with each kind of device as the current one."""
    return request.getfixturevalue("gpu") if request.param == "gpu" else ws.device("cpu")


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    """Runs a test of kernels on every device. On a GPU, its NumPy arrays are copied in and out."""
    # A kernel reads this when it is decorated.
    monkeypatch.setenv("WARPSMITH_LANES", "1" if request.param == "cpu-scalar" else "32")
    if request.param == "gpu":
        if request.node.get_closest_marker("cpu_only"):
            pytest.skip("only the CPU promises this")
        request.getfixturevalue("gpu")
    ws._core.copy_host_arrays_always(request.param == "gpu")
    yield request.param
    ws._core.copy_host_arrays_always(False)


@pytest.fixture(params=[ws.jit, cuda.jit], ids=["ws", "cuda"])
def jit(request, device):
    """Runs the test with each decorator, on every device."""
    return request.param


@pytest.fixture
def build(tmp_path):
    """Compiles for a target, checks that the result is complete, and returns it."""
    packaged = Path(sysconfig.get_path("platlib")).glob("nvidia/*/bin/ptxas")
    ptxas = next(packaged, None) or shutil.which("ptxas")

    def output_of(*command):
        result = subprocess.run([*command, "code"], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run(kernel, arguments, target="sm_90", block=None, no_spills=False):
        compiled = ws.compile(kernel, arguments, target, block)
        (tmp_path / "code").write_bytes(compiled.binary)
        if target.startswith("sm_"):
            output_of(
                ptxas, f"-arch={target}", "--warning-as-error", *["--warn-on-spills"] * no_spills
            )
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


@pytest.fixture
def torch(place):
    """PyTorch, making its tensors on `place`."""
    if is_mock(place):
        pytest.skip("PyTorch needs a real driver")
    torch = pytest.importorskip("torch")

    with torch.device("cpu" if place.kind == "cpu" else f"cuda:{place.id}"):
        yield torch


@pytest.fixture
def mock(gpu):
    """The mock driver, for what only it lets a test see or cause."""
    if not is_mock(gpu):
        pytest.skip("this needs scripts/emulate")
    return importlib.import_module("mock_driver")


@pytest.fixture
def nvidia(gpu):
    if gpu.kind != "cuda":
        pytest.skip("only CUDA has this")


@pytest.fixture
def python():
    """Runs a fresh Python, with these variables added to its environment."""

    def run(*arguments, **variables):
        return subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=200,
        )

    return run


@pytest.fixture
def emulate():
    """The same on an interpreted GPU. The variables overrule those that the script sets."""

    def run(target, *arguments, **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        command = [ROOT / "scripts/emulate", target, "env", *settings, sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=500)

    return run
