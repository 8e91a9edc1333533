"""Kernels in which each thread has a row, a pixel or a small matrix to itself."""

import numpy as np
import pytest

import warpsmith as ws
from support import define, tunings_of

rng = np.random.default_rng(0)


def scaled_rows(rows, table, first, out):
    i = ws.grid(1)
    if i < out.shape[0]:
        for f in range(first, out.shape[1]):
            if table[rows[i], f] > 2:
                out[i, f] += 2 * table[rows[i], f]


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
def test_a_loop_along_each_threads_row(jit, dtype):
    kernel = jit(scaled_rows)
    for columns, first in (7, 0), (8, 0), (45, 3), (75, 0), (75, 80):
        table, rows = rng.integers(0, 9, (20, columns)).astype(dtype), rng.integers(-20, 20, 70)
        out = np.ones((70, columns), dtype)
        expected = 1 + 2 * table[rows] * (table[rows] > 2) * (np.arange(columns) >= first)
        kernel[2, 64](rows, table, first, out)
        np.testing.assert_array_equal(out, expected)


def test_such_a_loop_gets_the_vectors():
    arguments = np.zeros(70, int), np.zeros((20, 50)), 0, np.zeros((70, 50))
    assert "vectorize_inner_loops" in tunings_of(ws.jit(scaled_rows), arguments, 64)


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("columns", "row", "message"), [(40, 0, r"40.*thread \(0, 0"), (50, 20, r"20.*thread \(5, 0")]
)
def test_a_fault_in_such_a_loop_names_its_round_and_thread(device, columns, row, message):
    rows, out = np.zeros(70, int), np.zeros((70, 50))
    rows[5] = row
    line = scaled_rows.__code__.co_firstlineno + 4
    with pytest.raises(IndexError, match=rf"(?s){message}.*line {line}"):
        ws.jit(scaled_rows)[1, 64](rows, np.full((20, columns), 3.0), 0, out)
    assert (out[0, :40] == 6).all()


@pytest.mark.cpu_only
def test_rounds_keep_their_order_if_rows_overlap(device):
    @ws.jit
    def kernel(a, out):
        i = ws.grid(1)
        for f in range(out.shape[1]):
            out[i, f] = a[i, f] + 1

    both = np.zeros((32, 65), np.int32)
    kernel[1, 32](np.zeros_like(both)[:, :-1], both[:, 1:])
    kernel[1, 32](both[:, :-1], both[:, 1:])
    np.testing.assert_array_equal(both, np.tile(np.arange(65), (32, 1)))


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [2, 3, 4, 8])
def test_the_parts_of_an_item_in_another_order(jit, dtype, channels):
    order = rng.permutation(channels)
    moves = "; ".join(f"out[y, x, {to}] = a[y, x, {at}]" for at, to in enumerate(order))
    kernel = define(f"""
        def kernel(a, out):
            x, y = ws.grid(2)
            if y < out.shape[0] and 2 < x < out.shape[1]:
                {moves}
    """)
    a = rng.integers(1, 200, (5, 101, channels)).astype(dtype)
    out, expected = np.zeros((2, *a.shape), dtype)
    expected[:, 3:, order] = a[:, 3:]
    jit(kernel)[(7, 2), (16, 4)](a, out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("depth", [7, 37, 1100])
def test_rows_that_are_walked_again_and_again(jit, dtype, depth):
    @jit
    def kernel(a, b, out):
        i, n = ws.grid(2)
        if i < a.shape[0]:
            for j in range(b.shape[0]):
                matches = 0
                for k in range(j, a.shape[1]):
                    matches += a[i, k] == b[j, k] + n
                    matches += a[i, j] < b[j, k]
                out[n, j, i] = matches

    a, b = rng.integers(0, 4, (70, depth)).astype(dtype), rng.integers(0, 3, (3, depth), np.uint8)
    out = np.zeros((2, 3, 70), np.int32)
    kernel[(3, 1), (32, 2)](a, b.astype(dtype), out)
    for n, j in np.ndindex(2, 3):
        expected = (a[:, j:] == b[j, j:] + n).sum(1) + (a[:, j, None] < b[j, j:]).sum(1)
        np.testing.assert_array_equal(out[n, j], expected)


def test_a_local_array_that_is_sorted(jit):
    @jit
    def kernel(a, out):
        i = ws.grid(1)
        window = ws.local.array(5, np.float32)
        for k in range(5):
            window[k] = a[i + k]
        for done in range(4):
            for k in range(4 - done):
                if window[k] > window[k + 1]:
                    window[k], window[k + 1] = window[k + 1], window[k]
        out[i] = window[2]

    a, out = rng.random(132, np.float32), np.zeros(128, np.float32)
    kernel[2, 64](a, out)
    np.testing.assert_array_equal(out, np.median(np.lib.stride_tricks.sliding_window_view(a, 5), 1))
