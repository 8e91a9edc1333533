"""What kernels leave behind in the process, and how it ends."""

import pytest

DAEMON = """import threading, time, numpy as np, warpsmith as ws
def add_one(a):
    a[ws.grid(1)] += 1
def wait(a):
    while a[0] == 0: pass

kernel, a, has_started = ws.jit(add_one), np.zeros(2**20), threading.Event()
def work():
    while True:
        has_started.set()
        {step}

for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
has_started.wait()
time.sleep(0.2)
"""


@pytest.mark.parametrize(
    "step",
    [
        "kernel[4096, 256](a)",
        "ws.jit(wait)[4, 32](a)",
        "ws.jit(add_one)[1, 32](a)",
        "ws.compile(kernel, (a,), 'gfx942').binary",
        "ws.synchronize()",
    ],
)
def test_python_exits_while_daemon_threads_work(python, step):
    result = python("-c", DAEMON.format(step=step), WARPSMITH_CACHE="0")
    assert (result.returncode, result.stderr) == (0, "")


def test_large_scratch_memory_is_given_back(python):
    program = """import numpy as np, warpsmith as ws
@ws.jit
def kernel(a):
    mine = ws.local.array(4096, np.float64)
    for j in range(4096):
        mine[j] = j
    ws.syncthreads()
    a[ws.grid(1)] = mine[int(a[ws.grid(1)])]

def resident_mebibytes():
    return int(open("/proc/self/statm").read().split()[1]) // 256

kernel[1, 32](np.ones(32))
before = resident_mebibytes()
kernel[4, 1024](np.ones(4096))
print(resident_mebibytes() - before)
"""
    # Each thread needs 32 MiB.
    assert int(python("-c", program).stdout) < 24


@pytest.mark.parametrize("syncs", [False, True])
def test_subnormals_survive_a_caller_that_flushes_them(python, syncs):
    script = f"""if True:
        import numpy as np, torch, warpsmith as ws

        @ws.jit
        def double(a):
            if {syncs}:
                ws.cg.this_grid().sync()
            for i in range(ws.grid(1), a.size, ws.gridsize(1)):
                a[i] *= 2

        bits = np.ones(2**22, np.int32)
        assert torch.set_flush_denormal(True)
        double[2, 64](bits.view(np.float32))
        print(np.unique(bits), (bits[:1].view(np.float32) * 2).view(np.int32))
    """
    result = python("-c", script)
    assert result.stdout == "[2] [0]\n", result.stderr
