"""Stepping through kernels with pdb, and other ways to see inside a running one."""

import bdb
import gc
import io
import pdb
import re
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import warpsmith as ws
from support import ROOT, define

PROGRAM = """\
import numpy as np
from warpsmith import cuda


@cuda.jit(device=True)
def twice(x):
    y = 2 * x
    return y


@cuda.jit({options})
def kernel(a):
    s = cuda.shared.array(4, np.float32)
    t = cuda.threadIdx.x
    {pause}
    s[t] = twice(a[cuda.grid(1)])
    cuda.syncthreads()
    for k in range(2):
        a[cuda.grid(1)] = s[3 - t] + k
    print("done", t)


a = np.arange(8, dtype=np.float32)
kernel[2, 4](a)
print(a)
"""
RESULT = "[ 7.  5.  3.  1. 15. 13. 11.  9.]"


@pytest.fixture
def session(tmp_path, monkeypatch):
    """Runs the program with these lines as its input, and gives all that is shown."""
    monkeypatch.setenv("WARPSMITH_DEVICE", "cpu")

    def run(commands, *arguments, source=PROGRAM, name="prögram.py", pause="pass", options=""):
        (tmp_path / name).write_text(source.format(pause=pause, options=options))
        return subprocess.run(
            [sys.executable, *arguments, name],
            input="\n".join(commands) + "\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=tmp_path,
            text=True,
            timeout=100,
        ).stdout.replace(f"{tmp_path}/", "")

    return run


def stops_in(transcript):
    """Python 3.13 stops on the line of `breakpoint()` itself, and earlier ones on the next."""
    found = re.findall(r"> prögram.py\((\d+)\)(\w+)\(\)", transcript)
    return [f"{name} {line}" for line, name in found if line != "15"]


CATCH_UP = ["next"] * (sys.version_info >= (3, 13))


def test_next_stays_in_its_thread_across_a_barrier(session):
    commands = [
        *CATCH_UP,
        "next",
        "next",
        "p s.tolist(), int(t)",
        *["next"] * 5,
        "p a[:4]",
        "continue",
    ]
    shown = session(commands, pause="if cuda.grid(1) == 1: breakpoint()")
    assert stops_in(shown) == [f"kernel {x}" for x in (16, 17, 18, 19, 18, 19, 18, 20)]
    assert "([0.0, 2.0, 4.0, 6.0], 1)" in shown
    assert "array([7., 5., 2., 3.], dtype=float32)" in shown
    assert shown.endswith(f"done 3\n{RESULT}\n")


def test_step_enters_a_device_function_and_where_shows_the_launch(session):
    commands = [*CATCH_UP, "step", "next", "next", "p x, y", "where", "return", "next", "continue"]
    shown = session(commands, pause="if cuda.grid(1) == 6: breakpoint()")
    assert "(np.float32(6.0), np.float64(12.0))" in shown
    assert re.search(r"\(24\)<module>\(\)\n.*\n  \S+\(16\)kernel\(\)\n.*\n> \S+\(8\)twice", shown)
    assert stops_in(shown)[-2:] == ["twice 8", "kernel 17"]
    assert shown.endswith(f"{RESULT}\n")


def test_continue_goes_to_the_next_thread_and_arrays_can_be_changed(session):
    ask = "p cuda.blockIdx.x, cuda.threadIdx.x, cuda.grid(1)"
    shown = session(
        [ask, "!a[:] = 1", *["continue"] * 5, ask, *["continue"] * 3], pause="breakpoint()"
    )
    assert re.findall(r"\(Pdb\) (\(\d.*)", shown) == ["(0, 0, 0)", "(1, 1, 5)"]
    assert shown.endswith("[3. 3. 3. 3. 3. 3. 3. 3.]\n")


@pytest.mark.parametrize("wanted_by", ["debug", "simulator", "nothing"])
def test_breakpoints_on_lines(session, monkeypatch, wanted_by):
    if wanted_by == "simulator":
        monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
        monkeypatch.delenv("WARPSMITH_DEVICE")
    commands = [
        "break 8, x == 5",
        "break 20, cuda.grid(1) == 7",
        "continue",
        "p float(y)",
        "continue",
        "p int(k)",
        "continue",
    ]
    shown = session(commands, "-m", "pdb", options="debug=True" * (wanted_by == "debug"))
    assert stops_in(shown) == ([] if wanted_by == "nothing" else ["twice 8", "kernel 20"])
    assert RESULT in shown
    assert ("(Pdb) 10.0" in shown) == (wanted_by != "nothing")


def test_the_manuals_transcript(session):
    page = (ROOT / "docs/debugging.md").read_text("utf-8")
    source, transcript = re.findall(r"^```\w+ file=\S+\n(.*?)^```$", page, re.M | re.S)
    commands = re.findall(r"^\(Pdb\) (.*)", transcript, re.M)
    shown = session([*CATCH_UP, *commands], source=source, name="reverse.py")
    assert shown.endswith(re.sub(r"(?m)^(\(Pdb\) ).*\n", r"\1", transcript.split("\n", 1)[1]))


def test_quit_ends_the_launch_and_later_ones_work(monkeypatch, capsys):
    @ws.jit
    def kernel(a):
        print("before")
        if a[0] == 0:
            breakpoint()
        while a[0] == 0:
            pass

    debugger = pdb.Pdb(
        stdin=io.StringIO("quit\n"), stdout=io.StringIO(), nosigint=True, readrc=False
    )
    monkeypatch.setattr(sys, "breakpointhook", lambda: debugger.set_trace(sys._getframe(1)))
    with pytest.raises(bdb.BdbQuit):
        kernel[1000, 64](np.zeros(1))
    kernel[1, 1](np.ones(1))
    assert capsys.readouterr().out == "before\n" * 2


@pytest.fixture
def stops(monkeypatch):
    """The line and the variables at each `breakpoint()`."""
    seen = []

    def note():
        frame = sys._getframe(1)
        seen.append((frame.f_lineno, dict(frame.f_locals)))

    monkeypatch.setattr(sys, "breakpointhook", note)
    return seen


def test_variables_are_numpys_and_views_outlive_the_launch(stops):
    kernel = define("""
        @ws.jit
        def kernel(a, records, pair, when):
            tile, own = ws.shared.array((2, 2), np.int16), ws.local.array(3, np.float32)
            tile[:] = -3
            own[:] = ws.grid(1)
            view, record, z, half = a[::-2], records[1], a[1] + 2j, np.float16(1.5)
            maybe, text, function = None if ws.grid(1) else -1, "é", math.sin
            v = ws.float2(1, 2)
            breakpoint()
    """)
    a, records = (
        np.arange(5.0),
        np.array([(1, [2, 3]), (4, [5, 6])], np.dtype([("n", "i4"), ("xs", "f4", 2)])),
    )
    kernel[1, 2](a, records, (True, np.uint8(200)), np.datetime64("2020-02-29"))
    del kernel
    gc.collect()
    (line, first), (_, second) = stops
    assert line == 9
    assert (first["maybe"], second["maybe"]) == (-1, None)
    assert first["tile"].tolist() == [[-3, -3]] * 2
    assert second["own"].tolist() == [1, 1, 1]
    assert first["view"].tolist() == [4, 2, 0]
    assert np.shares_memory(first["view"], a)
    assert first["record"] == records[1]
    assert first["v"].y == 2
    assert first["text"] == "é"
    numbers = [first["z"], first["half"], *first["pair"], first["when"]]
    expected = [
        np.complex128(1 + 2j),
        np.float16(1.5),
        np.True_,
        np.uint8(200),
        np.datetime64("2020-02-29"),
    ]
    assert list(map(repr, numbers)) == list(map(repr, expected))
    assert "sin" in repr(first["function"])


def test_warp_calls_recursion_and_grid_syncs(stops):
    kernel = define("""
        @ws.jit
        def depth(n):
            if n == 0:
                breakpoint()
                return 0
            return depth(n - 1) + 1

        @ws.jit
        def kernel(out):
            i = ws.grid(1)
            out[i] = ws.block.sum(ws.shfl_xor_sync(-1, i, 1))
            ws.cg.this_grid().sync()
            if i == 40:
                total = out[0] + depth(3)
                breakpoint()
    """)
    kernel[2, 32](np.zeros(64, np.int32))
    assert [(line, own.get("n"), own.get("total")) for line, own in stops] == [
        (4, 0, None),
        (15, None, 499),
    ]


def test_any_tracer_sees_the_lines_and_none_is_needed_without_one():
    kernel = define("""
        @ws.jit(debug=True)
        def kernel(a):
            if ws.grid(1) == 0:
                a[0] += 1
    """)
    kernel[1, 2](a := np.zeros(1))
    assert not kernel._stepped
    events = []

    def trace(frame, event, argument):
        if frame.f_code.co_name == "kernel":
            events.append((event, frame.f_lineno) if event == "line" else event)
            return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        kernel[1, 2](a)
    finally:
        sys.settrace(outer)
    assert events == ["call", ("line", 3), ("line", 4), "return", "call", ("line", 3), "return"]
    assert a[0] == 2


def test_a_fault_while_stepping_is_raised_and_checking_says_that_it_is_off(stops):
    kernel = define("@ws.jit\ndef kernel(a):\n    breakpoint()\n    a[5] = 1")
    with (
        pytest.raises(IndexError, match="line 4"),
        ws.checking(),
        pytest.warns(ws.CheckWarning, match="not checked"),
    ):
        kernel[1, 1](np.zeros(1))
    assert len(stops) == 1


@pytest.mark.parametrize(
    ("target", "message"),
    [("sm_90", "WARPSMITH_DEVICE=cpu"), ("gfx942", "cannot stop a GPU"), ("cpu", "plain launch")],
)
def test_where_it_cannot_stop(target, message):
    kernel = define("@ws.jit\ndef kernel(a):\n    breakpoint()")
    with pytest.raises(ws.CompileError, match=message) as caught:
        assert ws.compile(kernel, (np.zeros(1),), target).asm
    assert caught.value.lineno == 3


def test_what_was_printed_survives_an_interrupt(session):
    source = """
        import signal, numpy as np, warpsmith as ws

        @ws.jit
        def kernel(a):
            print("so far", a[0])
            while ws.atomic.add(a, 0, 0) == 0:
                pass

        kernel[1, 1](np.ones(1, np.int32))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(1)
        kernel[1, 1](np.zeros(1, np.int32))
    """
    shown = session([], "-u", source=textwrap.dedent(source))
    assert shown.startswith("so far 1\nso far 0\n")
    assert shown.endswith("KeyboardInterrupt\n")


@pytest.mark.skipif(not shutil.which("nm"), reason="binutils is missing")
def test_a_profiler_finds_names_and_lines(session, monkeypatch, tmp_path):
    monkeypatch.setenv("WARPSMITH_PERF", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert session(
        [], name="program.py", pause="a[cuda.grid(1)] *= np.cos(a[0] * 0)", options="lineinfo=True"
    ).endswith(f"{RESULT}\n")
    (library,) = tmp_path.glob("warpsmith-perf*.so")
    assert " T kernel.kernel" in subprocess.check_output(["nm", library], text=True)
    lines = subprocess.check_output(["readelf", "--debug-dump=decodedline", library], text=True)
    assert re.search(r"program.py +19 ", lines)
