"""What a kernel is compiled into, how threads share that, and when it goes."""

import gc
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import warpsmith as ws
from support import define
from warpsmith import cuda

RECORD = np.dtype([("x", np.float32), ("n", np.int16)])
GRID = np.zeros((64, 64), np.float32)


def fill(a):
    a[ws.grid(1)] = 7


def corner(a):
    a[1, 1] = 7


@pytest.mark.parametrize("block", [32, 1000], ids=["fits", "fails"])
def test_threads_that_launch_first_at_once_share_one_compilation(block, monkeypatch, capfd):
    @ws.jit
    def kernel(a):
        total = ws.cub.BlockReduce[np.int64, 32]
        a[0] = total(ws.shared.array(1, total.TempStorage)[0]).Sum(1)

    def launch(_):
        start.wait()
        try:
            kernel[1, block](np.zeros(1))
        except ws.LaunchError as error:
            return str(error)

    monkeypatch.setenv("WARPSMITH_DUMP", "1")
    start = threading.Barrier(24)
    with ThreadPoolExecutor(24) as pool:
        (outcome,) = set(pool.map(launch, range(24)))
    assert outcome is None if block == 32 else "this call needs 32" in outcome
    assert capfd.readouterr().err.count("// after schedule") == (block == 32)
    assert len(kernel.overloads) == 1


def test_a_child_forked_during_a_compilation_compiles_for_itself(python, tmp_path):
    body = "".join(f"    a[{n}] += a[a[{n}] + ws.grid(1)]\n" for n in range(150))
    program = f"""import os, threading, time, numpy as np, warpsmith as ws
def slow(a):
{body}
kernel, a = ws.jit(slow), np.zeros(200, np.int64)
# A fork while LLVM first sets itself up is another matter.
ws.compile(ws.jit(slow), (a,), "cpu", 1)
thread = threading.Thread(target=lambda: kernel[1, 32](a))
thread.start()
while not kernel._typed: pass
time.sleep(0.05)
was_compiling = thread.is_alive()
if os.fork() == 0:
    kernel[1, 32](a)
    os._exit(0)
print(was_compiling, os.wait()[1])
"""
    (tmp_path / "program.py").write_text(program)
    assert python(tmp_path / "program.py").stdout == "True 0\n"


@pytest.mark.parametrize(
    ("array", "layout"),
    [(GRID, "C"), (GRID[:, :32], "A"), (GRID[:32].T, "F"), (GRID.T[:32], "A"), (GRID[:, ::2], "A")],
    ids=["whole", "rows", "columns", "part-of-columns", "strided"],
)
def test_an_overload_shows_the_code_of_its_launch(array, layout):
    kernel = cuda.jit(corner)
    kernel[1, 1](array)
    name = (numba.types.Array(numba.float32, 2, layout),)
    assert kernel.signatures == [name]
    expected = ws.compile(cuda.jit(corner), (array,), "sm_75").asm
    assert kernel.inspect_asm(name) == kernel.overloads[name].inspect_asm() == expected
    assert kernel.signatures == [name]


def test_an_overload_keeps_the_width_of_a_python_number():
    kernel = ws.jit(define("def kernel(a, x):\n    a[0] = x"))
    kernel[1, 1](np.zeros(1, np.float32), 0.5)
    (text,) = kernel.inspect_asm().values()
    assert not re.search(r"\.f64", text)


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        2**63,
        1j,
        np.int8(1),
        np.timedelta64(1, "s"),
        np.zeros(1, RECORD)[0],
        np.zeros(3, RECORD),
        np.zeros((), np.int16),
        np.zeros((3, 1), "datetime64[ms]", "F"),
        np.zeros((0, 4))[:, ::2],
        (GRID[::2], (1.5, GRID.T), GRID),
    ],
    ids=lambda value: str(numba.typeof(value)),
)
def test_signatures_are_named_as_numba_names_them(value):
    kernel = cuda.jit(define("def kernel(x):\n    pass"))
    kernel[1, 1](value)
    assert kernel.signatures == kernel.specialize(value).signatures == [(numba.typeof(value),)]


def loaded_modules(mock):
    gc.collect()
    ws.synchronize()
    return mock.driver.mock_loaded_modules()


@pytest.mark.parametrize("has_stream", [False, True])
def test_a_dropped_kernel_is_unloaded_once_its_work_is_done(mock, has_stream):
    arrays = [ws.to_device(np.zeros(32)) for _ in range(3)]
    stream, before = mock.foreign_stream() if has_stream else 0, loaded_modules(mock)
    with mock.no_host_wait():
        for array in arrays:
            ws.jit(fill)[1, 32, stream](array)
            gc.collect()
    assert loaded_modules(mock) == before
    assert all(array.copy_to_host().tolist() == [7] * 32 for array in arrays)


def test_a_program_that_only_copies_back_keeps_few_modules(mock):
    before = loaded_modules(mock)
    for _ in range(5):
        cuda.jit(fill)[1, 32](np.zeros(32))
        gc.collect()
    assert mock.driver.mock_loaded_modules() <= before + 1


def test_a_graph_keeps_the_kernel_that_it_captured(mock):
    array, stream = ws.to_device(np.zeros(32)), mock.foreign_stream()
    before = loaded_modules(mock)
    ws.jit(fill)[1, 1](array)
    with mock.capturing(stream):
        ws.jit(fill)[1, 32, stream](array)
        gc.collect()
    assert loaded_modules(mock) == before + 1
    mock.replay(stream, 1)
    assert array.copy_to_host().tolist() == [7] * 32
