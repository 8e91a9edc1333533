"""Pickled kernels, and Dask."""

import copy
import os
import pickle
from math import sqrt
from pathlib import Path

import numpy as np
import pytest

import warpsmith as ws
from support import define
from warpsmith import atomic, grid

ROOT = Path(__file__).parents[2]
Fold = ws.cub.WarpReduce[np.float64]
# A global that shares its name with an attribute is not captured.
size = (lambda: "cannot be pickled",)


def kernel_that_captures_everything():
    table, modules = np.array([1.0, 2.0]), (np, 3)

    @ws.cuda.jit(device=True)
    def helper(x, offset=np.int8(100)):  # noqa: B008
        return sqrt(x) + offset + offset

    @ws.jit(fuse=False)
    def kernel(out, scale=2):
        total = Fold(ws.shared.array(1, Fold.TempStorage)[0]).Sum(table[grid(1) % table.size])
        if grid(1) == 0:
            atomic.add(out, 0, modules[0].float64(total) * scale + helper(modules[1] + 1))
            out[1] = ws.random.bits_at((0, 0), 0, np.uint8)

    return kernel


def assert_runs(kernel):
    out = np.zeros(2)
    kernel[1, 32](out)
    assert out.tolist() == [48 * 2 + 202, 0x59 ^ 0xFE]
    with pytest.raises(
        IndexError, match=r"test_pickling.py\", line \d+, in kernel\n    out\[1\] ="
    ):
        kernel[1, 32](out[:1])


def test_a_kernel_pickles_with_what_it_captures():
    kernel = kernel_that_captures_everything()
    assert_runs(kernel)
    again = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(kernel))))
    assert (again.__name__, again._options) == ("kernel", {"fuse": False})
    assert_runs(again)
    assert_runs(copy.deepcopy(kernel))


def test_a_pickle_of_format_1_still_opens():
    assert_runs(pickle.loads((ROOT / "tests/data/kernel_v1.pickle").read_bytes()))


def kernel_with_a_rule():
    @ws.jit(device=True)
    def rounded(x):
        return float(round(x))

    @rounded.derivative
    def _(x):
        return rounded(x)

    @ws.jit
    def kernel(x):
        x[0] = rounded(x[0])

    return kernel


def test_a_derivative_rule_travels_and_format_3_still_opens():
    fixture = (ROOT / "tests/data/rule_v3.pickle").read_bytes()
    for stored in pickle.dumps(kernel_with_a_rule()), fixture:
        ws.vjp(pickle.loads(stored))[1, 1](ws.dual(np.array([2.75]), gradient := np.ones(1)))
        assert gradient == 3


def test_a_pickle_that_names_former_private_modules_still_opens(python):
    program = """import pickle, sys
stored = pickle.load(open(sys.argv[1], "rb"))
import numpy as np, warpsmith as ws
stored.pop("kernel")[1, 1](out := np.zeros(1), (0, 0))
assert out[0] == 0x59 ^ 0xFE and stored["typed"].dtype == np.int8
assert stored == dict(
    aval=ws.ShapedArray((3,), np.dtype(np.int8)),
    typed=3,
    function=ws.to_device,
    marked=ws.cuda.In(5),
    checker=ws.Checker(),
)
"""
    result = python("-c", program, ROOT / "tests/data/private_names_v1.pickle")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ws._pickling, "FORMAT_VERSION", 99)
        stored = pickle.dumps(kernel_that_captures_everything())
    with pytest.raises(pickle.UnpicklingError, match=r"format 99, .* Upgrade"):
        pickle.loads(stored)


def test_a_kernel_that_names_itself():
    kernel = ws.jit(define("def kernel(out):\n    out[0] = kernel is None"))
    kernel.py_func.__globals__["kernel"] = kernel
    again = pickle.loads(pickle.dumps(kernel))
    assert again.py_func.__globals__["kernel"] is again


@pytest.mark.parametrize("partitionable", [True, False])
@pytest.mark.parametrize("chunks", [-1, 1, (2, 7, 5), (5, 3, 2), ((1, 4), 7, (4, 1))], ids=str)
def test_random_dask_arrays_do_not_depend_on_their_chunks(chunks, partitionable):
    key, shape = ws.random.key(3), (5, 7, 5)
    for name, arguments in {
        "bits": (shape, np.uint8),
        "normal": (shape,),
        "uniform": (shape, None, np.arange(5), 9),
        "bernoulli": (0.3, shape, "high"),
        "randint": (shape, -4, 90),
    }.items():
        with ws.config.override(threefry_partitionable=partitionable):
            lazy, whole = (
                getattr(ws.random, name)(key, *arguments, chunks=x) for x in (chunks, None)
            )
        np.testing.assert_array_equal(lazy.compute(scheduler="sync"), whole, strict=True)


def test_kernels_from_a_notebook_run_on_two_worker_processes():
    from distributed import Client, LocalCluster

    kernel = ws.jit(define("def kernel(x):\n    x[ws.grid(1)] *= factor", factor=3))

    def work(kernel):
        x = np.arange(4)
        kernel[1, 4](x)
        return os.getpid(), x.tolist()

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        results = [
            client.submit(work, kernel, workers=[name], pure=False).result()
            for name in cluster.workers
        ]
        lazy = ws.random.normal(ws.random.key(0), (40, 30), chunks=(17, 16)).compute()
    assert [numbers for _, numbers in results] == [[0, 3, 6, 9]] * 2
    assert len({os.getpid(), *(process for process, _ in results)}) == 3
    np.testing.assert_array_equal(lazy, ws.random.normal(ws.random.key(0), (40, 30)))


def test_the_monte_carlo_example(python):
    result = python(ROOT / "examples/monte_carlo_dask.py", "--paths", "4000000")
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[1]) == pytest.approx(10.45, abs=0.04)
