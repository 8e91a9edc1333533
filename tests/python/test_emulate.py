"""scripts/emulate, and the faults that its interpreters must not let pass."""

import subprocess

import pytest

from support import ROOT

TARGETS = ["sm_90", "gfx90a", "gfx1100"]
LAUNCH = """
import numpy as np, warpsmith as ws

@ws.jit
def kernel(a):
    t, shared, own = ws.threadIdx.x, ws.shared.array(4, np.int32), ws.local.array(40, np.int32)
    {statement}

x = ws.to_device(np.int32([0, 1 << 14, 0, 0]))
kernel[1, 2](x)
{then}
"""


def outcome_of(emulate, target, statement, then="ws.synchronize()"):
    return emulate(
        target, "-c", LAUNCH.format(statement=statement, then=then), MOCK_GPU_STEPS="100000"
    )


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("statement", "error", "detail"),
    [
        ("a[4] = 1", "ILLEGAL_ADDRESS", "4 bytes at 0x.* is outside every allocation, at `"),
        ("shared[a[t]] = 1; a[0] = shared[t]", "ILLEGAL_ADDRESS", "16 bytes of shared memory"),
        ("own[a[t]] = 1; a[0] = own[a[2]]", "ILLEGAL_ADDRESS", "bytes of (local|scratch) memory"),
        ("ws.atomic.add(a.view(np.int8)[1:5].view(np.int32), 0, 1)", "MISALIGNED", "misaligned"),
        ("while ws.atomic.add(a, 0, 0) == 0: pass", "LAUNCH_TIMEOUT", "within 100000 instr"),
    ],
    ids=["global", "shared", "local", "misaligned", "hang"],
)
def test_a_fault_is_an_error_of_the_command(emulate, target, statement, error, detail):
    result = outcome_of(emulate, target, statement)
    assert result.returncode == 1
    pytest.LineMatcher(result.stderr.splitlines()).re_match_lines(
        [f"Mock GPU: ws_kernel failed: .*{detail}", f"warpsmith.DeviceError: .* with {error}"]
    )


def test_a_command_that_never_waits_still_fails(emulate):
    assert outcome_of(emulate, "sm_90", "a[3] = 1", then="").returncode == 0
    result = outcome_of(emulate, "sm_90", "a[4] = 1", then="")
    assert result.returncode == 1
    assert "outside every allocation" in result.stderr


def test_polling_a_stream_ends(emulate):
    then = "while not ws.default_stream().query(): pass\nprint(x[3], x.device.architecture)"
    assert outcome_of(emulate, "gfx1100", "a[3] = 7", then).stdout == "7 gfx1100\n"


LOAD = """
import ctypes, sys, numpy as np, warpsmith as ws

@ws.jit
def kernel(a):
    a[0] += 1

target, old, new = sys.argv[1], *map(bytes.fromhex, sys.argv[2:])
code = ws.compile(kernel, (np.zeros(1, np.float32),), target).binary
assert old in code
module = ctypes.byref(ctypes.c_void_p())
if target == "sm_90":
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxPushCurrent_v2(context)
    load = driver.cuModuleLoadDataEx
else:
    load = ctypes.CDLL("libamdhip64.so.7").hipModuleLoadDataEx
print(*(load(module, image, 0, None, None) for image in (code, code.replace(old, new))))
"""


@pytest.mark.parametrize(
    ("target", "old", "new", "message"),
    [
        ("sm_90", b"add.rn.f32", b"addend.rn.f32", "unknown instruction, at `addend.rn.f32"),
        ("sm_90", b"add.rn.f32", b"add.rs.f32", "unknown modifier .rs, at `add.rs.f32"),
        ("sm_90", b"sm_90", b"sm_100", "the code is for sm_100"),
        ("gfx942", b"\0\0\x81\xbf", b"\0\0\x8d\xbf", "unknown instruction, at `s_sethalt"),
    ],
)
def test_code_that_is_not_known_in_full_is_refused(emulate, target, old, new, message):
    result = emulate(target, "-c", LOAD, target, old.hex(), new.hex())
    assert result.stdout == "0 218\n", result.stderr
    assert message in result.stderr


def test_the_command_keeps_its_arguments_input_and_status(tmp_path):
    command = [ROOT / "scripts/emulate", "sm_75", "sh", "-c", 'cat; echo "$0"; exit 7', "a b;$c"]
    result = subprocess.run(command, input="given ", cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (7, "given a b;$c\n")


@pytest.mark.parametrize("arguments", [[], ["sm_90"], ["gfx906", "true"], ["cpu", "true"]])
def test_a_wrong_use_is_explained(arguments):
    result = subprocess.run([ROOT / "scripts/emulate", *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert "TARGET is sm_90" in result.stderr
