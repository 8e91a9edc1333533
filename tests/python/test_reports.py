"""`print`, `assert` and `raise`; and `debug` and `lineinfo` on GPUs."""

import re

import numpy as np
import pytest

import warpsmith as ws
from support import define


class TooBig(Exception):
    pass


@pytest.fixture
def checked(jit):
    """The decorator, such that a GPU too reports faults."""
    return jit(debug=True)


def test_print_shows_what_python_would(device, capsys):
    values = (True, -5, np.uint64(2**64 - 1), 0.1, 1e22, -0.0, np.float32(0.1), 2.5 - 1j, 3j, 1e-7)
    values += (float("nan"), -np.inf, np.float64(100), (1, (2.5,), None), np.float16(1.5))

    def kernel(given):
        print("%d {} é", given[0], given[1], given[2], given[3], given[4], given[5], given[6])
        print()
        print(given[7], given[8], given[9], given[10], given[11], given[12], given[13], given[14])
        print(("text", 2**-1))

    kernel(values)
    expected = capsys.readouterr().out
    ws.jit(kernel)[1, 1](values)
    assert capsys.readouterr().out == expected


def test_cuda_jit_prints_floats_as_numba_does(device, capsys):
    ws.cuda.jit(define("def kernel(x):\n    print(1, x, 2.0)"))[1, 1](np.float32(34.75))
    assert capsys.readouterr().out == "1 34.750000 2.000000\n"


def test_each_threads_lines_are_whole_and_in_order(jit, capsys):
    @jit
    def say(i, k):
        print("thread", i, "step", k)

    @jit
    def kernel():
        i = ws.grid(1)
        for k in range(i % 3):
            say(i, k)
        ws.syncthreads()

    kernel[5, 70]()
    lines = capsys.readouterr().out.splitlines()
    expected = [f"thread {i} step {k}" for i in range(350) for k in range(i % 3)]
    assert sorted(lines, key=lambda line: int(line.split()[1])) == expected


def test_lines_beyond_the_limit_are_counted(capsys):
    ws.jit(define("def kernel():\n    print(1, 2)")).forall(2**21)()
    *lines, notice = capsys.readouterr().out.splitlines()
    assert lines == ["1 2"] * (2**22 // 3)
    assert notice.startswith(f"[{2**21 - len(lines)} more lines were lost")


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("assert i != 37", AssertionError, ""),
        ("assert i != 37, 'unlucky'", AssertionError, "unlucky, "),
        ("assert i != 37, (i, x[0])", AssertionError, r"\(37, 1.5\), "),
        ("if i == 37: raise TooBig", TooBig, ""),
        ("if i == 37: raise ValueError('%s: got', x[0], i)", ValueError, "%s: got 1.5 37, "),
        ("x[0 if i != 37 else -2]", IndexError, r"index -2 is out of bounds .* shape \(1,\), "),
    ],
)
def test_a_fault_names_its_thread_and_line(checked, statement, error, message):
    kernel = checked(define(f"def kernel(x):\n    i = ws.grid(1)\n    {statement}", TooBig=TooBig))
    x = np.array([1.5])
    kernel[1, 32](x)
    where = r"in thread \(5, 0, 0\) of block \(1, 0, 0\)\n.*line 3, in kernel\n"
    with pytest.raises(error, match=f"^{message}{where}    {re.escape(statement)}"):
        kernel[3, 32](x)
    kernel[1, 32](x)


def test_raising_in_a_callee_between_barriers(checked, capsys):
    @checked
    def halve(n):
        if n % 2 == 0:
            return n // 2
        print("odd", n)
        raise TooBig("cannot halve", n)

    @checked
    def kernel(x):
        for _ in range(2):
            ws.syncthreads()
            x[ws.threadIdx.x] = halve(x[ws.threadIdx.x])

    x = np.arange(64) * 4
    kernel[1, 64](x)
    assert x.tolist() == list(range(64))
    x = x * 4
    x[40] = 6
    with pytest.raises(TooBig, match=r"(?s)cannot halve 3, in thread \(40,.*in kernel.*in halve"):
        kernel[1, 64](x)
    assert capsys.readouterr().out == "odd 3\n"


def test_without_debug_a_gpu_thread_that_raises_only_returns(gpu):
    x = ws.to_device(np.arange(3))
    ws.jit(define("def kernel(x):\n    assert x[ws.grid(1)] != 1\n    x[ws.grid(1)] = 9"))[1, 3](x)
    assert x.copy_to_host().tolist() == [9, 1, 9]


@pytest.mark.parametrize("target", ["sm_75", "sm_120", "gfx90a", "gfx1100"])
def test_gpu_code_reports_only_under_debug(assemble, target):
    def kernel(x):
        assert x[0] > 0, x[0]
        x[x[1]] = 1

    arguments, claim = (np.zeros(2, np.int32),), r"atom\S*\.exch|atomic_(cmp)?swap"
    assert re.search(claim, assemble(ws.jit(kernel, debug=True), arguments, target))
    assert not re.search(claim, assemble(ws.jit(kernel), arguments, target))


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_lineinfo_gives_the_lines_of_kernel_and_callee(assemble, target):
    callee = define("\n\n\ndef kernel(x):\n    pass\n    pass\n    pass\n    return math.exp(x)")
    kernel = define("def kernel(x):\n    x[0] = callee(x[1])", callee=ws.jit(callee))
    compiled = ws.jit(kernel, lineinfo=True)
    code = assemble(compiled, (np.zeros(2),), target)
    files = {name: number for number, name in re.findall(r'\.file\s+(\d+) .*"(<.*>)"', code)}
    for function, line in ((kernel, 2), (callee, 5)):
        assert re.search(rf"\.loc\s+{files[function.__code__.co_filename]} {line} ", code)
    assert ".loc\t" not in assemble(ws.jit(kernel), (np.zeros(2),), target)


def test_lineinfo_takes_any_file_name(build, tmp_path):
    path = tmp_path / 'é "quoted"\\\n.entry.py'
    path.write_text("def kernel(x):\n    x[0] = 1\n")
    names = {}
    exec(compile(path.read_text(), path, "exec"), names)
    assert (
        "? ?quoted???.entry.py" in build(ws.jit(names["kernel"], lineinfo=True), (np.zeros(1),)).asm
    )


@pytest.mark.parametrize("threads", [1, 64])
def test_a_fault_inside_a_lock_stops_those_who_wait_for_it(checked, threads):
    @checked
    def kernel(lock, total):
        while ws.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        total[int(ws.atomic.add(lock, 1, 1) == 2)] += 1
        ws.threadfence()
        ws.atomic.exch(lock, 0, 0)

    with pytest.raises(IndexError, match=r"total\[int\(ws.atomic"):
        kernel[4, threads](np.zeros(2, np.int32), np.zeros(1))
