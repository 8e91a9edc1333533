"""A GPU that cannot be used is passed over, and stands in the way of nothing."""

import pytest

WORK = """
import math, numpy as np, warpsmith as ws
from warpsmith import cuda
from warpsmith._kernels import _libdevice
{setup}

@cuda.jit
def kernel(x, out):
    out[cuda.grid(1)] = math.exp(x[cuda.grid(1)])

out = np.zeros(2, "f")
kernel[1, 2](np.zeros(2, "f"), out)
import jax
print(out[0], ws.jax.call(kernel, out * 0, out=out, block=2)[0], ws.get_current_device())
print(*ws.devices())
ws.detect()
"""
NO_LIBDEVICE = "_libdevice._candidates = lambda: iter(())"


@pytest.fixture
def run(emulate, tmp_path):
    def run_script(source, target="sm_90", **variables):
        (tmp_path / "script.py").write_text(source)
        return emulate(target, tmp_path / "script.py", **{"WARPSMITH_DEVICE": "", **variables})

    return run_script


@pytest.mark.parametrize(
    ("target", "setup", "variables", "devices", "reason"),
    [
        ("sm_61", "", {}, "cpu", "cuda:0  passed over: this GPU is 'sm_61', and Warpsmith comp"),
        ("gfx942", "", {"MOCK_GPU_ARCHITECTURE": "gfx906"}, "cpu", "over: this GPU is 'gfx906'"),
        ("sm_90", "", {"MOCK_GPU_INIT_STATUS": "3"}, "cpu", "failed with NOT_INITIALIZED"),
        ("sm_90", NO_LIBDEVICE, {}, "cuda:0 cuda:1 cpu", "since libdevice was not found"),
    ],
    ids=["too old", "unknown", "broken driver", "no libdevice"],
)
def test_work_goes_on_on_the_cpu(run, target, setup, variables, devices, reason):
    result = run(WORK.format(setup=setup), target, **variables)
    assert result.stdout.startswith(f"1.0 1.0 cpu\n{devices}\n"), result.stderr
    assert reason in result.stdout


def test_another_gpu_is_taken_and_the_first_says_why_it_was_not(run):
    script = "import warpsmith as ws\nprint(ws.to_device([1]).device, ws.device('cuda'))\n"
    result = run(script + "ws.device('cuda:0')", MOCK_GPU_ARCHITECTURE="sm_61,sm_200")
    assert result.stdout == "cuda:1 cuda:1\n"
    assert "DeviceError: cuda:0 cannot be used: this GPU is 'sm_61'" in result.stderr


def test_without_libdevice_arrays_on_the_gpu_still_run_there(run):
    result = run(f"""if True:
        from warpsmith import cuda
        from warpsmith._kernels import _libdevice
        {NO_LIBDEVICE}
        @cuda.jit
        def kernel(x):
            x[0] += 1
        x = cuda.to_device([1], device="cuda")
        kernel[1, 1](x)
        print(x[0], cuda.get_current_device())
    """)
    assert result.stdout == "2 cpu\n", result.stderr


def test_after_a_fork_only_the_default_device_is_an_error(run):
    script = """if True:
        import os, warpsmith as ws
        if os.fork() == 0:
            print(*ws.devices(), flush=True)
            ws.to_device([1])
        else:
            os.wait()
    """
    result = run(script, MOCK_GPU_INIT_STATUS="3")
    assert result.stdout == "cpu\n"
    assert "DeviceError: a GPU cannot be used after fork" in result.stderr


def test_jax_compiles_a_call_only_for_the_platform_that_it_lowers_for(run):
    result = run("""if True:
        import jax, numpy as np, warpsmith as ws
        @ws.jit
        def kernel(x, out):
            out[0] = ws.cuda.libdevice.jnf(2, x[0])
        traced = jax.jit(lambda x: ws.jax.call(kernel, x, out=x)).trace(np.ones(1, "f"))
        print(".target sm_90" in traced.lower(lowering_platforms=("cuda",)).as_text())
        traced.lower()
    """)
    assert result.stdout == "True\n", result.stderr
    assert "libdevice.jnf exists only on NVIDIA, not on cpu" in result.stderr
