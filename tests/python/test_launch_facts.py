"""Code relies on what a launch showed, so each test goes on to a launch that shows otherwise."""

import mmap

import numpy as np
import pytest

import warpsmith as ws
from support import aligned, define

rng = np.random.default_rng(0)


def test_arguments_that_come_to_overlap(jit):
    @jit
    def kernel(a, out):
        i = ws.grid(1)
        for k in range(a.shape[1]):
            out[i, 0] += a[i, k]

    a, out = np.ones((64, 20), np.int32), np.ones((64, 20), np.int32)
    kernel[2, 32](a, out)
    assert (out[:, 0] == 21).all()
    # The last term is now the sum so far.
    kernel[2, 32](a, a[:, ::-1])
    assert (a[:, -1] == 40).all()


@pytest.mark.cpu_only
def test_an_argument_that_comes_to_overlap_itself(jit):
    @jit
    def kernel(a, out):
        a[0] = 1
        a[1] = 2
        out[0] = a[0]

    memory, out = np.zeros(4, np.int32), np.zeros(1, np.int32)
    for stride, expected in (8, 1), (0, 2):
        kernel[1, 1](np.lib.stride_tricks.as_strided(memory, (2,), (stride,)), out)
        assert out[0] == expected


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_arrays_at_every_alignment(jit, dtype):
    @jit
    def kernel(a, out, totals):
        i = ws.grid(1)
        if i < out.size:
            out[i] = a[i] + a[i + 1]
            out[i] += ws.atomic.add(totals, i, a[i])

    for shift in range(5):
        a = rng.integers(0, 99, 306).astype(dtype)[shift:][:301]
        out, totals = np.zeros(305, dtype)[shift:][:300], np.ones(305, dtype)[shift:][:300]
        kernel[5, 64](a, out, totals)
        np.testing.assert_array_equal(out, a[:-1] + a[1:] + 1)
        np.testing.assert_array_equal(totals, a[:-1] + 1)


def test_rows_that_come_to_be_neither_dense_nor_aligned(jit):
    @jit
    def kernel(a, out):
        i = ws.grid(1)
        for k in range(4):
            out[i, k] = a[i, k] + 2 * a[-1 - i, k + 4]

    def views():
        memory = aligned(64 * 24, np.float32)
        memory[:] = rng.integers(0, 99, memory.size)
        wide, odd = memory.reshape(64, 24), memory[: 64 * 9].reshape(64, 9)
        dense, shifted = (memory[at:][:512].reshape(64, 8) for at in (0, 1))
        return dense, wide[:, :8], shifted, odd[:, :8], wide[::-1, 4:12], wide[:, ::-3], dense.T.T

    # That is more than get variants of their own.
    for a, out in *zip(views(), views(), strict=True), *zip(views(), views()[::-1], strict=True):
        kernel[2, 32](a, out)
        np.testing.assert_array_equal(out[:, :4], a[:, :4] + 2 * a[::-1, 4:])


def test_bounds_from_memory_that_come_to_be_negative_or_large(jit):
    @jit
    def kernel(a, bounds, out):
        i = ws.grid(1)
        shift = bounds[i, 2]
        for k in range(bounds[i, 0], bounds[i, 1]):
            out[i] += a[k - shift]

    a = rng.integers(0, 99, 50, np.int32)
    ranges = [(0, 50, 0), (-9, 7, 0), (7, 3, 0), (3, 20, 9), (2**30, 2**30 + 9, 2**30 - 4)]
    bounds, out = np.array(ranges * 13, np.int32)[:64], np.zeros(64, np.int32)
    kernel[2, 32](a, bounds, out)
    assert out.tolist() == [a[np.arange(low, high) - shift].sum() for low, high, shift in bounds]


def test_moving_indices_that_come_to_be_negative(jit):
    @jit
    def kernel(a, taps, out):
        i = ws.grid(1)
        for k in range(taps):
            out[i] += a[i % 4 - 2, i - k] + 3 * a[1, 2 * k + i - 20]

    a, i = rng.integers(0, 99, (2, 200), np.int32), np.arange(64)
    for taps in 0, 3, 37:
        kernel[2, 32](a, taps, out := np.zeros(64, np.int32))
        terms = [a[i % 4 - 2, i - k] + 3 * a[1, 2 * k + i - 20] for k in range(taps)]
        np.testing.assert_array_equal(out, sum(terms, 0 * i))


def test_device_arrays_that_come_to_pass_two_gigabytes(gpu):
    @ws.cuda.jit
    def kernel(a, out):
        i = ws.grid(1)
        a[i, -1] = i
        ws.syncthreads()
        out[i] = a[a.shape[0] - 1 - i, a.shape[1] - 1]

    for width in 2**10, 2**26 + 2**20:
        a, out = ws.device_array((32, width), np.uint8), np.zeros(32, np.int32)
        kernel[1, 32](a, out)
        assert (out.tolist(), a[31, width - 1]) == (list(range(32))[::-1], 31)


@pytest.mark.cpu_only
@pytest.mark.parametrize("columns", [2**10, 2**26 + 8])
def test_arrays_that_come_to_pass_two_gigabytes(jit, columns):
    @jit
    def kernel(a, flat, picks, out):
        i = ws.grid(1)
        last = a.shape[1] - 1
        out[0, i] = a[i, last]
        out[1, i] = a[picks[i], last]
        out[2, i] = flat[np.int64(i) * a.shape[1] + last]

    picks = rng.permutation(64).astype(np.int32)
    for width in 2**10, columns:
        # Only the pages that are touched take memory.
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000
        flat = np.frombuffer(mmap.mmap(-1, 64 * width, flags), np.uint8)
        a, out = flat.reshape(64, width), np.zeros((3, 64), np.uint8)
        a[:, -1] = np.arange(64)
        with ws.enable_x64():
            kernel[2, 32](a, flat, picks, out)
        np.testing.assert_array_equal(out, [np.arange(64), picks, np.arange(64)])


def test_a_number_that_comes_to_be_negative_or_large(jit):
    @jit
    def kernel(a, shift, out):
        i = ws.grid(1)
        out[i] = a[(i + shift) % a.size] + (i + shift < 0)

    a, out = np.arange(100, dtype=np.int32), np.zeros(64, np.int32)
    for shift in 3, -70, 2**31 - 100:
        kernel[2, 32](a, np.int32(shift), out)
        moved = np.arange(64) + shift
        np.testing.assert_array_equal(out, moved % 100 + (moved < 0))


def test_a_short_axis_that_changes(jit):
    @jit
    def kernel(points, out):
        i = ws.grid(1)
        for axis in range(points.shape[1]):
            out[i] += points[i, axis]

    whole = rng.integers(0, 99, (512, 6), np.int32)
    for points in *(whole[:, :count].copy() for count in (3, 2, 4, 5)), whole[:, :3]:
        out = np.zeros(512, np.int32)
        kernel[8, 64](points, out)
        np.testing.assert_array_equal(out, points.sum(axis=1))


@pytest.mark.parametrize("place", ["keys[i]", "i % 1024", "5"])
@pytest.mark.parametrize(
    ("name", "dtype", "ufunc"),
    [
        ("add", np.float32, np.add),
        ("add", np.int64, np.add),
        ("max", np.float64, np.fmax),
        ("min", np.int32, np.minimum),
        ("and_", np.uint32, np.bitwise_and),
        ("xor", np.uint64, np.bitwise_xor),
    ],
)
@pytest.mark.cpu_only
def test_atomics_on_private_copies(device, name, dtype, ufunc, place):
    kernel = ws.cuda.jit(
        define(f"""
        def kernel(keys, values, out):
            i = ws.grid(1)
            if i < keys.size and keys[i] % 7 != 0:
                ws.atomic.{name}(out, {place}, values[i])
    """)
    )
    for count in 100_001, 300:
        keys = rng.integers(0, 1024, count, np.int32)
        values = rng.integers(0, 64, count).astype(dtype)
        if name == "max":
            values[::3] = np.nan
        memory = np.full(2048, 33, dtype)
        expected, i = memory.copy(), np.flatnonzero(keys % 7)
        step = 1 if place == "i % 1024" else -2
        places = np.broadcast_to(eval(place, {"keys": keys, "i": i}), i.shape)
        ufunc.at(expected[::step], places, values[i])
        kernel[count // 256 + 1, 256](keys, values, memory[::step])
        np.testing.assert_array_equal(memory, expected)


@pytest.mark.cpu_only
def test_private_copies_are_merged_after_a_fault(jit):
    @jit
    def kernel(keys, counts):
        ws.atomic.add(counts, keys[ws.grid(1)], 1)

    keys, counts = np.zeros(2**16, np.int32), np.zeros(4, np.int32)
    keys[-256] = 4
    with pytest.raises(IndexError, match=r"thread \(0, 0, 0\) of block \(255, 0, 0\)"):
        kernel[256, 256](keys, counts)
    assert counts.tolist() == [255 * 256, 0, 0, 0]


def test_only_small_arrays_in_large_launches_get_private_copies():
    @ws.jit
    def kernel(keys, counts):
        ws.atomic.add(counts, keys[ws.grid(1)], 1)

    def locks(keys, bins):
        arguments = np.zeros(keys, np.int32), np.zeros(bins, np.int32)
        return "lock" in ws.compile(kernel, arguments, "cpu", 256, as_launched=True).asm

    assert not locks(2**16, 2**10)
    assert locks(2**10, 2**4)
    assert locks(2**16, 2**17)
    assert locks(2**26, 2**22)


def test_code_as_launched_needs_values():
    kernel = ws.cuda.jit(define("def kernel(a): a[0] = 1"))
    types = kernel._typed_for((np.zeros(1),)).signature
    with pytest.raises(TypeError, match="as_launched needs values, not their types"):
        ws.compile(kernel, types, "cpu", as_launched=True)
