"""Indexing, layouts and bounds."""

import ctypes
import mmap

import numpy as np
import pytest

import warpsmith as ws
from support import FLOATS, INTEGERS, define, is_mock

VIEWS = {
    "contiguous": lambda a: a,
    "fortran": np.asfortranarray,
    "every other": lambda a: a[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1],
    "transposed": lambda a: a.T,
    "window": lambda a: a[3:-2, 5:-1],
    "column": lambda a: a[:, 7:8],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_strided_arguments(jit, view):
    @jit
    def kernel(source, target):
        x, y = ws.grid(2)
        if y < target.shape[0] and x < target.shape[1]:
            target[y, x] += source[y, x] + source[-1, -1 - x]

    source = view(np.arange(70 * 101, dtype=np.int32).reshape(70, 101))
    memory, expected_memory = np.ones((2, 70, 101), np.int32)
    target, expected = view(memory), view(expected_memory)
    kernel[(4, 26), (32, 4)](source, target)
    expected += source + source[-1, ::-1]
    np.testing.assert_array_equal(target, expected)
    np.testing.assert_array_equal(memory, expected_memory)


def test_broadcast_and_record_field_arguments(jit):
    @jit
    def kernel(out, a):
        out[ws.grid(1)] = a[ws.grid(1)]

    records = np.zeros(64, [("x", np.float32), ("y", np.float32), ("z", np.float32)])
    kernel[2, 32](records["y"], np.broadcast_to(np.float32(2), 64))
    assert records.tolist() == [(0, 2, 0)] * 64


def test_aliased_arguments_see_each_others_stores(jit):
    @jit
    def kernel(a, b, out):
        i = ws.grid(1)
        before = b[i]
        a[i] = before + 5
        b[i] *= 2
        out[i] = a[i] - before

    a, out = np.arange(96), np.zeros(96, np.int64)
    kernel[1, 96](a, a, out)
    np.testing.assert_array_equal(out, np.arange(96) + 10)


def test_overlapping_views_in_one_threads_loop(jit):
    @jit
    def kernel(earlier, later):
        for k in range(later.size):
            later[k] = earlier[k] + 1

    a = np.zeros(100, np.int32)
    kernel[1, 1](a[:-1], a[1:])
    np.testing.assert_array_equal(a, np.arange(100))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_a_masked_store_leaves_its_neighbours(device, dtype):
    @ws.jit
    def kernel(out, source):
        i = ws.grid(1)
        if i % 3 == 0:
            out[i] = source[i]

    source = (np.arange(64) % 5).astype(dtype)
    out = np.ones(64, dtype)
    kernel[1, 64](out, source)
    np.testing.assert_array_equal(out, np.where(np.arange(64) % 3 == 0, source, 1))


def test_attributes_and_negative_indices(jit):
    @jit
    def kernel(out, cube, column, point):
        out[0], out[1], out[2] = cube.shape
        out[3], out[4], out[5] = cube.size, cube.ndim, len(cube)
        out[6] = cube[-1, -3, 2]
        out[7] = column[2, -1]
        out[8] = point[()] + point.size
        for axis in range(cube.ndim):
            out[-1] += cube.shape[axis]

    cube, out = np.arange(24).reshape(2, 3, 4), np.zeros(10, np.int64)
    kernel[1, 1](out, cube, np.arange(4).reshape(4, 1), np.array(40))
    assert out.tolist() == [2, 3, 4, 24, 3, 2, cube[-1, -3, 2], 2, 41, 9]


def test_arrays_in_variables(jit):
    @jit
    def kernel(left, right):
        i = ws.grid(1)
        mine = ws.local.array(64, np.int64)
        mine[i] = 7
        source, target = (left, right) if i % 2 else (mine, left)
        for _ in range(i % 3):
            source, target = target, source
        target[i] += source[i]

    left, right = np.full(64, 10), np.full(64, 100)
    kernel[1, 64](left, right)
    outcomes = {(0, 0): (17, 100), (0, 1): (10, 100), (1, 0): (10, 110), (1, 1): (110, 100)}
    assert list(zip(left, right, strict=True)) == [outcomes[i % 2, i % 3 % 2] for i in range(64)]


@pytest.mark.parametrize(
    "index",
    [
        "i * n % 200",
        "(i + n) % 200",
        "min(i + n, 99)",
        "max(i - n, 0)",
        "i // 64",
        "i // n",
        "99 - i",
        "-i",
        "np.int32(i) + np.int32(n)",
        "np.int8(i + 100)",
        "np.uint8(i + 230) // 2",
        "i & 63",
        "i >> 5",
        "i ^ 1",
        "i if i < 70 else n",
        "i - 50",
        "np.uint64(i)",
    ],
)
def test_index_patterns(jit, index):
    kernel = define(f"""
        def kernel(out, data, n):
            i = ws.grid(1)
            out[i] = data[{index}]
    """)
    data, out = np.arange(200) * 3, np.zeros(96, np.int64)
    jit(kernel)[1, 96](out, data, 3)
    assert out.tolist() == [data[eval(index, {"i": i, "n": 3, "np": np})] for i in np.arange(96)]


def between_guard_pages(count, dtype, at_end):
    """An array that touches memory on which any access is a segmentation fault."""
    page = mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    for guard in (memory[:page], memory[2 * page :]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), page, 0) == 0
    usable = memory[page : 2 * page].view(dtype)
    return usable[-count:] if at_end else usable[:count]


@pytest.mark.parametrize("boundscheck", [True, False])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_inactive_lanes_touch_nothing(device, dtype, boundscheck):
    @ws.jit(boundscheck=boundscheck)
    def kernel(out, a, shift):
        i = ws.grid(1) - shift
        if 0 <= i < out.size:
            out[i] = a[i] + a[a.size - 1 - i] + a[i // 2]

    for count, at_end in [(1, True), (37, True), (63, True), (37, False)]:
        a, out = (between_guard_pages(count, dtype, at_end) for _ in range(2))
        a[:] = np.arange(count)
        kernel[1, 96](out, a, 0 if at_end else 9)
        np.testing.assert_array_equal(out, a + a[::-1] + a[np.arange(count) // 2])


def test_an_array_of_over_2_to_the_31_elements(jit):
    @jit
    def mark(a, first):
        i = first + ws.blockIdx.x * ws.blockDim.x + ws.threadIdx.x
        if a.size - 100 <= i < a.size:
            a[i] = i % 251

    @jit
    def read(a, matrix, out):
        i = ws.grid(1)
        out[0, i], out[1, i] = a[-100 + i], matrix[1, matrix.shape[1] - 100 + i]

    # Untouched pages of zeros take no memory.
    size = 2**31 + 1000
    a, out = np.zeros(size, np.uint8), np.zeros((2, 100), np.uint8)
    # An interpreter would take minutes over the threads before the last few.
    first = size - 1024 if is_mock(ws.get_current_device()) else 0
    mark[-(-(size - first) // 1024), 1024](a, np.int64(first))
    read[1, 100](a, a.reshape(2, -1), out)
    expected = np.arange(size - 100, size) % 251
    np.testing.assert_array_equal([a[-100:], *out], [expected] * 3)
    assert not a[:2000].any()


@pytest.mark.parametrize(
    ("access", "index", "thread"),
    [
        ("a[i] = 1", "50", 18),
        ("a[-1 - i] = 1", "-51", 18),
        ("a[i + 1000] += 1", "1000", 0),
        ("a[50] = 1", "50", 0),
        ("unused = a[i]", "50", 18),
        ("a[i * i // 50] = 1", "50", 18),
        ("a[np.uint64(i - 1)] = 1", str(2**64 - 1), 0),
        ("a[i + -(2**63)] = 1", str(-(2**63)), 0),
        ("ws.atomic.add(a, i, 1)", "50", 18),
    ],
)
@pytest.mark.cpu_only
def test_an_index_out_of_range_raises_and_writes_nothing_outside(jit, access, index, thread):
    kernel = define(f"""
        def kernel(a):
            i = ws.grid(1)
            {access}
    """)
    memory = np.zeros(2000, np.int32)
    with pytest.raises(IndexError) as error:
        jit(kernel)[40, 32](memory[500:550])
    assert str(error.value).startswith(
        f"index {index} is out of bounds for an array of shape (50,), "
        f"in thread ({thread}, 0, 0) of block ({1 if thread else 0}, 0, 0)"
    )
    assert "line 3, in kernel" in str(error.value)
    assert not memory[:500].any()
    assert not memory[550:].any()


@pytest.mark.cpu_only
def test_an_index_error_names_the_thread_and_the_call_chain(jit):
    @jit(device=True)
    def get(a, row):
        return a[row, 1]

    @jit
    def kernel(a):
        if (ws.threadIdx.x, ws.threadIdx.y, ws.threadIdx.z, ws.blockIdx.y) == (6, 3, 2, 1):
            a[0, 0] = get(a, ws.threadIdx.x)

    with pytest.raises(IndexError) as error:
        kernel[(2, 3), (7, 5, 3)](np.zeros((6, 2)))
    first = get.py_func.__code__.co_firstlineno
    assert str(error.value).splitlines() == [
        "index (6, 1) is out of bounds for an array of shape (6, 2), "
        "in thread (6, 3, 2) of block (0, 1, 0)",
        f'  File "{__file__}", line {first + 7}, in kernel',
        "    a[0, 0] = get(a, ws.threadIdx.x)",
        "              ^^^^^^^^^^^^^^^^^^^^^^",
        f'  File "{__file__}", line {first + 2}, in get',
        "    return a[row, 1]",
        "           ^^^^^^^^^",
        "If the kernel means to reach past a row, WARPSMITH_BOUNDSCHECK=0 stops this check.",
    ]


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("ws.shared.array(20, np.int32)[i] = 1", IndexError, r"index 20 .* shape \(20,\)"),
        ("ws.local.array((2, 5), np.int32)[1, i] = 1", IndexError, r"index \(1, 5\) .* \(2, 5\)"),
        ("empty[i] = 1", IndexError, r"index 0 .* shape \(0,\)"),
        ("i = (1, 2, 3)[i]", IndexError, "index 3 is out of range for a tuple of length 3"),
        (
            "for k in range(0, 5, i - 7): pass",
            ValueError,
            r"step of a range or a slice is zero, in thread \(7,",
        ),
        ("for k in range(np.uint64(i - 1)): break", OverflowError, "does not fit in int64"),
    ],
)
@pytest.mark.cpu_only
def test_other_run_time_errors(jit, statement, error, message):
    kernel = define(f"def kernel(empty):\n    i = ws.grid(1)\n    {statement}")
    with pytest.raises(error, match=f"{message}.*\n.*line 3"):
        jit(kernel)[1, 32](np.zeros(0))
