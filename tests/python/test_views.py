"""Rows and slices of arrays."""

import itertools

import numpy as np
import pytest

import warpsmith as ws
from support import define


def test_slices_mean_what_they_do_in_python(jit):
    @jit
    def kernel(out, x, bounds):
        i = ws.grid(1)
        if i < len(bounds):
            view = x[bounds[i, 0] : bounds[i, 1] : bounds[i, 2]]
            for k in range(view.size):
                out[i, k] = view[k]

    ends, steps = [-(2**63), -8, -7, -2, 0, 3, 7, 2**63 - 1], [-(2**63), -3, -1, 1, 2, 2**63 - 1]
    bounds = list(itertools.product(ends, ends, steps))
    x, out = np.arange(1, 8), np.zeros((len(bounds), 7), int)
    kernel.forall(len(bounds))(out, x, np.array(bounds))
    assert [row[row > 0].tolist() for row in out] == [x.tolist()[slice(*b)] for b in bounds]


@pytest.mark.parametrize(
    "index", ["1", "-1, 2", ":, 1", "::-1, 1:, -2", "1:][0", "0, ::2][::-1, :-1", "2:1", ":, :, :"]
)
def test_views_can_be_read_and_assigned(jit, index):
    kernel = define(f"""
        def kernel(x, copy):
            copy[:] = x[{index}]
            x[{index}] = -1
    """)
    x = np.arange(60.0).reshape(3, 4, 5)
    expected, copy = x.copy(), np.zeros(eval(f"x[{index}]").shape)
    expected_copy = copy.copy()
    kernel(expected, expected_copy)
    jit(kernel)[1, 1](x, copy)
    np.testing.assert_array_equal(x, expected)
    np.testing.assert_array_equal(copy, expected_copy)


def test_tuples_slice_and_fill_rows(jit):
    @jit
    def kernel(out):
        out[0] = (1, 2.5, 3, 4)[:0:-1]
        out[1, 1:] = out.shape[-1:] + (7,)  # noqa: RUF005

    out = np.zeros((2, 3))
    kernel[1, 1](out)
    assert out.tolist() == [[4, 3, 2.5], [0, 3, 7]]


def test_dynamic_shared_memory_is_sliced_apart(jit):
    @jit
    def kernel(out):
        memory = ws.shared.array(0, np.int32)
        first, second = memory[0:1], memory[1:2]
        first[0], second[0] = 1, 2
        out[0], out[1] = memory[0], memory[1]

    out = np.zeros(2)
    kernel[1, 1, 0, 8](out)
    assert out.tolist() == [1, 2]


def test_idle_threads_touch_no_row(jit):
    table = np.arange(2.0**18).reshape(2, -1)

    @jit
    def kernel(out):
        t = ws.threadIdx.x
        if t < 2:
            out[t] = table[t][5]

    out = np.zeros(2)
    kernel[1, 32](out)
    assert out.tolist() == table[:, 5].tolist()


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[3][0] = 1", IndexError, r"index 3 is out of bounds for an array of shape \(3,\)"),
        ("x[0, 1:3][2] = 1", IndexError, r"index 2 is out of bounds for an array of shape \(2,\)"),
        ("x[0, :: x.size - 12] = 1", ValueError, "the step of a range or a slice is zero"),
        ("x[0] = x[:, 0]", ValueError, "length 3 cannot be broadcast to length 4"),
        ("x[0] = (1, 2)", ValueError, "length 2 cannot be broadcast to length 4"),
    ],
)
@pytest.mark.cpu_only
def test_faults(jit, statement, error, message):
    x = np.zeros((3, 4))
    with pytest.raises(error, match=f"(?s){message}.*line 2"):
        jit(define(f"def kernel(x):\n    {statement}"))[1, 1](x)
    assert not x.any()


@pytest.mark.parametrize(
    "view",
    [
        "a",
        "a.T",
        "a[1:, ::-2]",
        "a[flag]",
        "a.ravel()",
        "same(a)",
        "deep(a, 3)",
        "a if flag else out",
    ],
)
def test_a_local_array_has_its_declared_strides(jit, view):
    helpers = {"same": jit(lambda a: a, device=True)}
    recursive = define("def deep(a, n):\n    return a if n == 0 else deep(a[::-1], n - 1)", "deep")
    helpers["deep"] = recursive.__globals__["deep"] = jit(recursive, device=True)
    kernel = define(
        f"""
        def kernel(out, flag):
            a, t = ws.local.array((3, 4), np.int32), ws.grid(1)
            for k in range(12):
                a[k // 4, k % 4] = t + k
            view = {view}
            out[t, 0], out[t, 1], out[t, 2] = view.strides[0], view.strides[-1], a[flag, 3]
    """,
        **helpers,
    )
    out = np.zeros((40, 3), np.int32)
    jit(kernel)[1, 40](out, 1)
    names = {"a": np.zeros((3, 4), np.int32), "flag": 1, "same": lambda a: a}
    strides = eval(view, names | {"deep": lambda a, n: a[::-1]}).strides
    assert out.tolist() == [[strides[0], strides[-1], t + 7] for t in range(40)]
