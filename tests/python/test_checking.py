"""The checker: planted bugs, correct kernels, and its reports."""

import inspect
import json
import pickle
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import warpsmith as ws
from planted_bugs import BUGS
from support import define
from workloads import cuda_kernels
from workloads.cases import CASES

pytestmark = pytest.mark.filterwarnings("error::warpsmith.CheckWarning")

HEADER = """def kernel(a, out):
    t, b, i, s = ws.threadIdx.x, ws.blockIdx.x, ws.grid(1), ws.shared.array(64, np.int32)"""
COLLECTIVES = {"Block": ws.cub.BlockReduce[np.int32, 64], "Warp": ws.cub.WarpReduce[np.int32]}


def launch(decorate, bug, choice):
    body = textwrap.indent(textwrap.dedent(bug.body), "    ")
    kernel = decorate(
        define(HEADER + re.sub(r"\{([^|}]*)\|([^}]*)\}", choice, body), **COLLECTIVES)
    )
    with ws.checking():
        kernel[bug.grid, bug.block, 0, 256](np.zeros(256, np.int32), np.zeros(256, np.int32))


@pytest.mark.parametrize("decorate", [ws.jit, ws.cuda.jit], ids=["ws", "cuda"])
@pytest.mark.parametrize("bug", BUGS.values(), ids=BUGS)
def test_a_planted_bug_is_found_and_its_twin_is_not(decorate, bug):
    launch(decorate, bug, r"\2")
    with pytest.raises(ws.CheckError) as error:
        launch(decorate, bug, r"\1")
    guilty = {at for at, line in enumerate(bug.body.splitlines(), 2) if line.endswith("#!")}
    assert error.value.kind == bug.kind
    assert {party.line for party in error.value.findings[0].parties} == guilty, str(error.value)


def run_workload(kernel, name):
    case = CASES[name](np.random.default_rng(0), 0.0107 if name != "nbody" else 0.1)
    arguments = case.arguments()
    with ws.checking():
        kernel[case.grid, case.block](*arguments)
    return case.mismatch(arguments[-1])


@pytest.mark.parametrize("name", CASES)
def test_a_workload_is_clean_and_needs_each_barrier(name):
    kernel = getattr(cuda_kernels, name)
    assert run_workload(kernel, name) is None
    source = inspect.getsource(kernel.py_func)
    for barrier in re.finditer(r"cuda\.syncthreads\(\)", source):
        without = define(
            f"{source[: barrier.start()]}pass{source[barrier.end() :]}", name, **vars(cuda_kernels)
        )
        with pytest.raises(ws.CheckError) as error:
            run_workload(without, name)
        assert error.value.kind == "race"


def test_our_other_tests_raise_no_alarm(python):
    files = ("threads", "warps", "atomics", "collectives", "language", "composites")
    paths = (Path(__file__).with_name(f"test_{name}.py") for name in files)
    chosen = ("-k", "ws-cpu and not scalar", "-m", "not breaks_rules")
    result = python("-m", "pytest", "-q", "--check", *chosen, *paths)
    assert result.returncode == 0, result.stdout[-5000:]
    assert int(result.stdout.rsplit(" passed", 1)[0].split()[-1]) > 100


@ws.jit
def put(row, at, value):
    row[at] = value


@ws.jit
def shift(source, target):
    x, y = ws.grid(2)
    put(target[y], x, source[y, x] + 1)


def test_the_report_names_everything():
    a = np.zeros((4, 9))
    with ws.checking() as checker, pytest.raises(ws.CheckError) as error:
        shift[(2, 4), (4, 1)](a[:, :-1], a[:, 1:])
    line = shift.py_func.__code__.co_firstlineno + 3
    call = (
        f'    File "{__file__}", line {line}, in shift\n      put(target[y], x, source[y, x] + 1)\n'
    )
    assert str(error.value) == (
        "race: two threads access row[0], in global memory, in no fixed order (28 times)\n"
        f"  Thread (1, 0, 0) of block (0, 0, 0) reads source:\n{call}"
        f"  Thread (0, 0, 0) of block (0, 0, 0) writes row:\n{call}"
        f'    File "{__file__}", line {line - 6}, in put\n      row[at] = value\n'
        "  Between the two, call syncthreads(), or syncwarp() if it is always one warp. "
        "Other blocks may race too."
    )
    assert checker.findings == pickle.loads(pickle.dumps(error.value)).findings
    (finding,) = json.loads(error.value.to_json())
    assert (finding["kind"], finding["array"], finding["index"]) == ("race", "row", [0])
    assert finding["parties"][1]["calls"][1]["source"] == "row[at] = value"

    out = np.zeros((4, 8))
    shift[(2, 4), (4, 1)](a[:, 1:], a[:, :-1])
    with ws.checking():
        shift[(2, 4), (4, 1)](np.ones((4, 8)), out)
    assert (out == 2).all()


def test_a_race_between_rounds_suggests_a_barrier():
    @ws.jit
    def halve():
        sums, t = ws.shared.array(128, np.int32), ws.threadIdx.x
        sums[t] = t
        ws.syncthreads()
        for step in (64, 32):
            if t < step:
                sums[t] += sums[t + step]

    with ws.checking(), pytest.raises(ws.CheckError, match=r"syncthreads\(\) between rounds"):
        halve[1, 128]()


def test_stores_of_one_value_are_a_warning():
    kernel, out = ws.jit(define("def kernel(out):\n    out[0] = 7")), np.zeros(1)
    with (
        ws.checking(),
        pytest.warns(ws.CheckWarning, match=r"(?s)same value in out\[0\].*line 2") as caught,
    ):
        kernel[3, 40](out)
    assert (len(caught), caught[0].filename, out[0]) == (1, __file__, 7)


def test_fresh_device_memory_is_followed_across_launches():
    fill = ws.jit(define("def kernel(a):\n    a[ws.grid(1)] = 1"))
    total = ws.jit(define("def kernel(a, out):\n    out[0] = a.sum()"))
    a, out = ws.device_array(10, np.int16), np.zeros(1)
    a[:2] = 1
    fill[1, 2](a[2:4])
    with ws.checking():
        fill[1, 5](a[4:])
        a[::2].copy_to_host()
        total[1, 1](a[:9], out)
        b = ws.device_array(4)
        fill[1, 3](b)
        with pytest.raises(
            ws.CheckError, match=r"reads a\[3\], in global memory, which nothing has"
        ):
            total[1, 1](b, out)
        np.from_dlpack(b)[3] = 1
        total[1, 1](b, out)
    assert out[0] == 4


def test_a_block_may_wait_for_a_later_one_if_the_grid_is_synced():
    @ws.jit
    def kernel(flag, out):
        ws.cg.this_grid().sync()
        if ws.blockIdx.x == 3:
            out[0] = 5
            ws.threadfence()
            ws.atomic.exch(flag, 0, 1)
        while ws.atomic.add(flag, 0, 0) == 0:
            pass
        out[1 + ws.blockIdx.x] = out[0]

    out = np.zeros(5)
    with ws.checking():
        kernel[4, 1](np.zeros(1, np.int32), out)
    assert (out == 5).all()


def test_other_faults_stay_what_they_are():
    kernel = ws.jit(
        define("def kernel(a, b):\n    a[ws.grid(1)] = b[ws.grid(1)]"), boundscheck=False
    )
    a = np.zeros(8)
    with ws.checking(), pytest.raises(IndexError, match="index 4 is out of bounds"):
        kernel[1, 5](a[:4], np.zeros(5))


def test_the_memory_limit_refuses_before_anything_runs(monkeypatch):
    kernel, a = ws.jit(define("def kernel(a):\n    a[0] = 1")), np.zeros(10**6, "f")
    with (
        ws.checking(memory_limit=10**7),
        pytest.raises(MemoryError, match=r"limit is 10000000\. .*memory_limit"),
    ):
        kernel[1, 1](a)
    assert a[0] == 0
    monkeypatch.setenv("WARPSMITH_CHECK_MEMORY", "lots")
    with pytest.raises(ValueError, match="whole number of bytes, not 'lots'"), ws.checking():
        pass


def test_a_launch_on_a_gpu_is_refused(gpu):
    a = ws.to_device(np.zeros((1, 1)))
    with (
        ws.checking(),
        pytest.raises(ws.LaunchError, match="run on the CPU, but this launch is on"),
    ):
        shift[1, 1](a, a)


RACY = """
import numpy as np
from warpsmith import cuda

def test():
    cuda.jit(kernel)[1, 2](np.zeros(1))

def kernel(a):
    a[0] += 1

if __name__ == "__main__":
    test()
"""


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        ((), {"WARPSMITH_CHECK": "1"}),
        (("-m", "warpsmith", "run", "--check"), {}),
        (("-m", "pytest", "--warpsmith", "--check"), {}),
    ],
    ids=["variable", "run", "pytest"],
)
def test_checking_a_whole_program(python, tmp_path, command, variables):
    (tmp_path / "test_racy.py").write_text(RACY)
    result = python(*command, tmp_path / "test_racy.py", **variables)
    assert result.returncode == 1
    assert "CheckError: race: two threads access a[0]" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("before", "is_seen_again"),
    [
        ("x = a[0]", False),
        ("x = a[0] if ws.grid(1) else 0", True),
        ("x = a[0]; ws.syncthreads()", True),
        ("x = a[1]", True),
    ],
)
def test_a_read_has_no_event_only_if_it_surely_repeats_one(
    before, is_seen_again, monkeypatch, capfd
):
    monkeypatch.setenv("WARPSMITH_DUMP", "1")
    kernel = define(f"@ws.jit\ndef kernel(a):\n    {before}\n    a[2] = x + a[0]")
    with ws.checking():
        kernel[1, 1](np.ones(3))
    lines = capfd.readouterr().err.split("// after instrument")[1].split("// after")[0].splitlines()
    last_load = max(at for at, line in enumerate(lines) if "= Load" in line)
    assert ("Event" in lines[last_load - 1]) == is_seen_again
