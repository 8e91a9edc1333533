"""What a launch accepts, and how it shares the process."""

import gc
import os
import subprocess
import sys
import textwrap
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import warpsmith as ws


@ws.jit
def fill(out, value):
    i = ws.grid(1)
    if i < out.size:
        out[i] = value


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ((1, 2048), "block's x extent is 2048; it must be between 1 and 1024"),
        ((1, (64, 32)), "2048 threads; the limit is 1024"),
        ((1, (1, 1, 65)), "block's z extent is 65; it must be between 1 and 64"),
        ((0, 32), "grid's x extent is 0"),
        ((-1, 32), "grid's x extent is -1"),
        ((2**31, 32), "between 1 and 2147483647"),
        ((2**100, 32), "between 1 and 2147483647"),
        (((1, 65536), 32), "grid's y extent is 65536; it must be between 1 and 65535"),
        ((2.0, 32), "grid must be given in integers, not as float"),
        ((1, (8, None)), "block must be given in integers, not as NoneType"),
        (((1, 1, 1, 1), 32), "1 to 3 dimensions, not 4"),
        ((1, ()), "1 to 3 dimensions, not 0"),
        (32, "needs a grid and a block"),
        ((1, 1, 0, 0, 0), "needs a grid and a block"),
        ((1, 1, "stream"), "stream must be 0"),
        ((1, 1, 0, -4), "-4 bytes of dynamic shared memory"),
        ((1, 1, 0, 300000), "300000 bytes .* between 0 and 232448"),
    ],
    ids=str,
)
def test_bad_launch_shapes(config, message):
    with pytest.raises(ws.LaunchError, match=message):
        fill[config]


def test_ways_to_give_a_launch_shape():
    for launch in (fill[[2], np.int32(4)], fill[(1, 1), (8,), 0, 0], fill.forall(8)):
        out = np.zeros(8)
        launch(out, 3)
        assert (out == 3).all()
    fill.forall(0)(out, 4)
    assert (out == 3).all()


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ([1.0], TypeError, "is of type list"),
        (b"", TypeError, "is of type bytes"),
        ((1, {}), TypeError, "is of type dict"),
        (np.ma.zeros(2), ValueError, r"is a masked array.*\.filled\(\)"),
        (np.zeros(2, object), TypeError, "has the dtype object"),
        (np.zeros(2, ">f4"), TypeError, "has the dtype >f4.*native byte order"),
        (np.zeros(2, np.longdouble), TypeError, "has the dtype float128"),
        (np.zeros(2, "datetime64[10s]"), TypeError, "has the dtype datetime64"),
        (np.zeros(2, [("x", "O")]), TypeError, r"has the dtype \[\('x'"),
        (np.datetime64(1, "10s"), TypeError, "has the dtype datetime64"),
        (np.longdouble(1), TypeError, "has the dtype float128"),
        (
            np.zeros(9, np.uint8)[1:].view(np.float32),
            ValueError,
            "is an array whose elements are not aligned",
        ),
        (np.broadcast_to(np.int8(0), 2**49), ValueError, r"has more than 2\*\*48 elements"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_arguments_are_named_before_anything_runs(value, error, message):
    out = np.zeros(2)
    with pytest.raises(error, match=f"the argument 'value' {message}"):
        fill[1, 2](out, value)
    assert not out.any()


def test_wrong_ways_to_call():
    with pytest.raises(TypeError, match=r"fill\(out, value\) takes 2 arguments, not 1"):
        fill[1, 1](np.zeros(1))
    with pytest.raises(TypeError, match="fill has no parameter named 'number'"):
        fill[1, 1](np.zeros(1), number=1)
    with pytest.raises(ws.LaunchError, match=r"fill\[blocks, threads\]"):
        fill(np.zeros(1), 1)
    with pytest.raises(TypeError, match="fill is a device function"):
        ws.jit(device=True)(fill.py_func)[1, 1](np.zeros(1), 1)
    with pytest.raises(RuntimeError, match="grid can only be used inside a kernel"):
        ws.grid(1)


def test_a_launch_releases_the_gil():
    @ws.jit
    def wait_for_python(flags):
        ws.atomic.add(flags, 0, 1)
        for _ in range(2**31 - 1):
            if ws.atomic.add(flags, 1, 0):
                flags[2] = 1
                return

    flags = np.zeros(3, np.int32)
    launcher = threading.Thread(target=wait_for_python[1, 1], args=(flags,))
    launcher.start()
    while launcher.is_alive() and not flags[0]:
        pass
    flags[1] = 1
    launcher.join()
    assert flags[2] == 1


def test_python_threads_compile_and_launch_at_once():
    kernel = ws.jit(fill.py_func)

    def work(number):
        out = np.zeros(5000, ["int32", "float64"][number % 2])
        for value in range(50):
            kernel[200, 32 + number % 3](out, value + number)
        return set(out.tolist())

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [{49 + number} for number in range(12)]


def test_a_kernel_in_a_cycle_is_collected():
    def make():
        @ws.jit
        def kernel(out):
            if out is None:
                launch()

        launch = kernel[1, 1]
        launch(np.zeros(1))
        return weakref.ref(kernel)

    reference = make()
    gc.collect()
    assert reference() is None


def run_script(tmp_path, body, **environment):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
            import os
            import numpy as np
            import warpsmith as ws

            @ws.jit
            def count(out):
                ws.atomic.add(out, 0, 1)

            def new_threads():
                before, out = len(os.listdir("/proc/self/task")), np.zeros(1, np.int64)
                count[100, 32](out)
                assert out[0] == 3200
                return len(os.listdir("/proc/self/task")) - before
        """)
        + textwrap.dedent(body)
    )
    environment = {**os.environ, "WARPSMITH_THREADS": "", **environment}
    return subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
    )


def test_the_pool_has_a_thread_for_each_allowed_core(tmp_path):
    cores = os.sched_getaffinity(0)
    report = "print(new_threads() + 1)"
    assert run_script(tmp_path, report).stdout == f"{len(cores)}\n"
    assert (
        run_script(tmp_path, f"os.sched_setaffinity(0, [{min(cores)}]); {report}").stdout == "1\n"
    )
    assert run_script(tmp_path, report, WARPSMITH_THREADS="5").stdout == "5\n"


def test_a_forked_child_gets_workers_of_its_own(tmp_path):
    body = """
        new_threads()
        if os.fork() == 0:
            os._exit(new_threads())
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_script(tmp_path, body, WARPSMITH_THREADS="3").stdout == "2\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [("WARPSMITH_THREADS", "0"), ("WARPSMITH_THREADS", "two"), ("WARPSMITH_LANES", "3")],
)
def test_bad_settings_are_named(tmp_path, name, value):
    assert (
        f"ValueError: {name} must be"
        in run_script(tmp_path, "new_threads()", **{name: value}).stderr
    )


def test_dump_shows_each_stage(tmp_path):
    dump = run_script(tmp_path, "new_threads()", WARPSMITH_DUMP="1").stderr
    for expected in ("// after frontend (", "// after vectorize (", "Atomic", "atomicrmw add"):
        assert expected in dump
