"""Python that ordinary kernels use beyond arithmetic and loops, against Python itself."""

import collections
import gc
import typing

import numpy as np
import pytest

import warpsmith as ws
from support import define, outcome_of
from warpsmith import cuda
from warpsmith._kernels import _composites


class Pair(typing.NamedTuple):
    x: np.float32
    y: np.float32 = 7

    def __add__(self, other):
        return Pair(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Pair(factor * self.x, factor * self.y)

    def __neg__(self):
        return -1 * self

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __lt__(self, other):
        return self.size < other.size

    def __getitem__(self, at):
        return self.y if at == 0 else self.x

    def __bool__(self):
        return bool(self.x != 0)

    @property
    def size(self):
        return self @ self

    def scaled(self, by=2, shift=0):
        return by * self + Pair(shift, shift)

    def __imul__(self, factor):
        return Pair(self.x * factor, self.y)

    @classmethod
    def along_x(cls, x):
        return cls(x, 0)

    @staticmethod
    def unit():
        return Pair(1, 1)


PROGRAMS = {
    "operators of a class": """
        p = sum((Pair(a, 2), 3 * Pair(1, 1)), ) if False else Pair(a, 2) + 3 * Pair(1)
        p += -Pair.unit() + p.along_x(2)
        p *= Pair.along_x(3).x
        out[0], out[1] = p.x, p[0]
        out[2] = (p < Pair(9, 0)) + 2 * bool(Pair(a - 1, 5))
        method = p.scaled
        if a > 0:
            method = Pair(a, a).scaled
        out[3] = method(shift=1).size + p.scaled().y
    """.replace("sum((Pair(a, 2), 3 * Pair(1, 1)), ) if False else ", ""),
    "optional values": """
        def sign(x):
            if x > 0:
                return 1.0
            elif x < 0:
                return -1.0
        best = None
        for k in range(3):
            if best is None or k * a > best[1]:
                best = k, k * a
        out[0] = best[0]
        found = sign(a)
        out[1] = 9 if found is None else 2 * found
        out[2] = found or 5
        out[3] = (found == 1) + 2 * (found != None) + 4 * (not found) + 8 * isinstance(found, float)
    """,
    "an optional array": """
        row = out[2:] if a > 0 else None
        if row is not None:
            row[0] = row.size
    """,
    "slices": """
        part = slice(1, None, 2) if a > 0 else slice(0, None, 3)
        out[part] = part.step
        out[slice(a + 2)] += 1
    """,
    "tuples of tuples": """
        moves = ((0, 1), (1, (0.5)), (0, -1))
        out[0], out[1] = moves[a]
        (out[2:], out[3:], out[1:])[a][0] = 4
    """,
    "captured lists": "out[0] = SHORT[a] + len(SHORT) + LONG[a] + NESTED[a][1]",
    "a choice of functions": "out[0] = (abs, math.floor, np.square)[a](-2.5)",
    "types": """
        out[0] = isinstance(a, int) + 2 * isinstance(out, (tuple, np.ndarray))
        out[1] = isinstance(out[0], np.floating) + 2 * isinstance(Pair(1), Pair)
        out[2] = type(np.int8(1))(a + 2.75) + 10 * (type(a) == int) + 20 * (out.dtype == float)
        if isinstance(a, tuple):
            out[3] = a[0]
    """,
    "membership": """
        for k in range(-9, 9):
            out[0] += 2.0**k * (k in range(a, 8, 3))
            out[1] += 2.0**k * (k / 2 not in range(4, a - 3, -2))
        out[2] = any((a > 0, a < 0)) + 2 * all((a, 1))
    """,
    "match": """
        match a:
            case (_, _):
                out[0] = 9
            case 0:
                out[0] = 1
            case 1 | 2 as found if found > 0:
                out[0] = 10 + found
            case _:
                out[0] = 3
        match a, a > 0:
            case (x, y, z):
                out[1] = x + y + z
            case (-1, _):
                out[1] = 5
            case (x, True):
                match x:
                    case 1:
                        out[1] = 6
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_means_what_it_does_in_python(jit, name):
    names = {"SHORT": [1, 4, 6], "LONG": list(range(0, 900, 3)), "NESTED": [[1, 2], [3, 4.5]]}
    for a in -1, 0, 1:
        result, expected = outcome_of(jit, PROGRAMS[name], a, size=4, Pair=Pair, **names)
        np.testing.assert_array_equal(result, expected)


def test_using_none_as_a_number_raises():
    kernel = cuda.jit(define("def kernel(a):\n    x = 1 if a[0] else None\n    a[0] = x + 1"))
    with pytest.raises(TypeError, match=r"(?s)is needed here is None.*line 3"):
        kernel[1, 1](np.zeros(1))


def test_a_value_that_may_be_none_prints(jit, capsys):
    jit(define("def kernel():\n    for k in range(2): print(k if k else None, 5)"))[1, 1]()
    assert capsys.readouterr().out == "None 5\n1 5\n"


@pytest.mark.parametrize(
    ("method", "line"), [("__iter__", "x, y = value"), ("__new__", "Odd(1, 2)")]
)
def test_what_a_class_changes_but_kernels_cannot_follow_is_refused(method, line):
    Odd = type("Odd", (collections.namedtuple("Odd", "x y"),), {method: lambda *_: None})
    kernel = ws.jit(define(f"def kernel(value):\n    {line}", Odd=Odd))
    with pytest.raises(ws.CompileError, match=method) as caught:
        kernel[1, 1](Odd._make((1, 2)))
    assert caught.value.lineno == 2


def test_a_plain_named_tuple_stays_plain_whenever_garbage_is_collected():
    plain, usual = collections.namedtuple("Plain", "x y"), gc.get_threshold()
    try:
        for allocations in range(1, 100):
            gc.collect(0)
            gc.set_threshold(allocations)
            assert _composites._members_of(plain) == {}
    finally:
        gc.set_threshold(*usual)


def test_fields_keep_their_places_whatever_the_class_iterates_over(jit):
    class Backwards(collections.namedtuple("Pair", "x y")):
        def __iter__(self):
            return iter((self.y, self.x))

    captured = Backwards(3, 4)

    @jit
    def kernel(out, given):
        out[0], out[1] = given.x, captured.x

    kernel[1, 1](out := np.zeros(2), Backwards(1, 2))
    assert out.tolist() == [1, 3]


def test_vectors_add(jit):
    @jit
    def kernel(out):
        out[:3] = ws.float32x3(1, 2, 3) + ws.float64x3(0.1, 20, 30)
        out[3:] = ws.int8x1(4) + ws.int8x2(5, 6)

    kernel[1, 1](out := np.zeros(6))
    assert out.tolist() == [1.1, 22, 33, 4, 5, 6]


def test_device_functions_are_chosen_in_each_thread(jit):
    steps = jit(lambda v: v + 1), jit(lambda v: v * 10)

    @jit
    def kernel(x):
        i = ws.grid(1)
        x[i] = steps[i % 2](x[i])

    kernel[1, 4](x := np.full(4, 3.0))
    assert x.tolist() == [4, 30, 4, 30]


def test_a_function_has_one_shared_array_for_each_set_of_types(jit):
    @jit
    def next_ticket(restart, NUMBER: ws.constexpr = 0):
        counter = ws.shared.array(1, np.int64)
        counter[0] = 1 if restart > 0 else counter[0] + 1
        return counter[0]

    @jit
    def kernel(out):
        next_ticket(1), next_ticket(0), next_ticket(1.0), next_ticket(1, 1)
        out[0], out[1], out[2] = next_ticket(out.size - 3), next_ticket(0.0), next_ticket(0, 1)

    kernel[1, 1](out := np.zeros(3))
    assert out.tolist() == [3, 2, 2]


def test_a_launch_takes_keywords(jit):
    @jit
    def kernel(out, scale=1, shift=0):
        out[0] = 10 * scale + shift

    kernel[1, 1](shift=3, out=(out := np.zeros(1)))
    assert out[0] == 13
    with pytest.raises(TypeError, match="kernel got two values for 'scale'"):
        kernel[1, 1](out, 5, scale=2)
    with pytest.raises(TypeError, match="kernel has no parameter named 'size'"):
        kernel[1, 1](out, size=2)


def test_numbas_range_truncates_floats(device):
    result, expected = outcome_of(
        cuda.jit, "for k in range(math.floor(a), math.ceil(b)): out[0] += k", 1.5, 4.2
    )
    assert result == expected == 10


def test_numbas_atomics_truncate_their_indices(device):
    kernel = define("def kernel(a):\n    ws.atomic.add(a, (math.floor(1.5), 0), 1)")
    cuda.jit(kernel)[1, 1](a := np.zeros((2, 1)))
    assert a.tolist() == [[0], [1]]


def test_an_overload_picks_a_function_by_type(jit):
    numba = pytest.importorskip("numba")

    def first(x, scale=1):
        raise NotImplementedError

    @numba.extending.overload(first, target="cuda")
    def _(x, scale=1):
        if isinstance(x, numba.types.BaseTuple | numba.types.Array):
            return lambda x, scale=1: x[0] * scale
        return (lambda x, scale=1: x) if x == numba.float32 else None

    source = "def kernel(a):\n    a[0] = first((2.0, 9), scale=3) + first(a) + first({})"
    jit(define(source.format("np.float32(3)"), first=first))[1, 1](a := np.ones(1))
    assert a[0] == 10
    with pytest.raises(ws.CompileError, match=r"no overload of first takes \(int64\)") as caught:
        jit(define(source.format("3"), first=first))[1, 1](a)
    assert caught.value.lineno == 2


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("np.linalg.solve(a, a)", "Write it out as loops"),
        ("np.cumsum(a)", "local.array"),
        ("np.zeros(4)", "allocates memory.*local.array"),
        ("cuda.device_array(4)", "allocates memory.*local.array"),
        ("cuda.synchronize()", r"syncthreads\(\)"),
        ("random.random()", "xoroshiro128p"),
        ("np.random.rand()", "xoroshiro128p"),
        ("sorted(a)", r"call its sort\(\)"),
        ("plain(a)", r"Decorate it with jit\(device=True\)"),
        ("cuda.shared.array(a.size, np.int8)", r"dynamic shared memory: shared.array\(0"),
        ("cuda.atomic.add(a.view(np.complex64), 0, 1)", r"\.real.*\.imag"),
        ("cuda.synchthreads()", "Did you mean 'syncthreads'"),
        ("cuda.threadidx.x", "Did you mean 'threadIdx'"),
        ("a.shpae", "Did you mean 'shape'"),
        ("total = 0; a[0] = totl", "Did you mean 'total'"),
        ("cuda.local.array(3, dtpye=int)", "Did you mean 'dtype'"),
        ("isinstance(a, dict)", "Test for a type of number"),
        ("a @ a", "Use np.dot"),
    ],
)
def test_a_refusal_says_what_to_write_instead(line, advice):
    source = f"import random\ndef plain(x): pass\ndef kernel(a):\n    {line}"
    with pytest.raises(ws.CompileError, match=advice) as caught:
        cuda.jit(define(source, cuda=cuda))[1, 1](np.zeros(4))
    assert caught.value.lineno == 4


def test_a_kernel_in_a_timed_cell(python):
    pytest.importorskip("IPython")
    cell = (
        "%%time\nimport warpsmith as ws\n@ws.jit\ndef kernel():\n    print(6 * 7)\nkernel[1, 1]()"
    )
    result = python("-c", f"import IPython; IPython.InteractiveShell.instance().run_cell({cell!r})")
    assert result.stdout.startswith("42\n"), result.stdout


def test_a_device_function_that_the_host_calls():
    with pytest.raises(ws.LaunchError, match=r"call it from a kernel, or call <lambda>.py_func"):
        ws.jit(lambda v: v / 2, device=True)(3)


def test_bounds_checks_can_be_switched_off_for_a_program(monkeypatch):
    function, a = define("def kernel(a):\n    a[0, 2] = 1"), np.zeros((2, 2))
    with pytest.raises(IndexError, match="WARPSMITH_BOUNDSCHECK=0"):
        cuda.jit(function)[1, 1](a)
    monkeypatch.setenv("WARPSMITH_BOUNDSCHECK", "0")
    with pytest.raises(IndexError, match="line 2"):
        cuda.jit(function, boundscheck=True)[1, 1](a)
    cuda.jit(function)[1, 1](a)
    assert a[1, 0] == 1


def test_a_captured_device_array_is_a_reference(place):
    rates, totals = ws.to_device(np.array([1.0, 2.0])), ws.to_device(np.zeros((2, 3)))

    @ws.jit(device=True)
    def rate(i):
        return rates[i]

    @ws.jit
    def kernel():
        i = ws.grid(1)
        totals[i, -1] += rate(i) * rates.size

    kernel[1, 2]()
    rates[0] = 9
    kernel[1, 2]()
    assert totals.copy_to_host().tolist() == [[0, 0, 20], [0, 0, 8]]


def test_a_captured_device_array_keeps_a_kernel_out_of_jax():
    table = ws.to_device(np.ones(2), device="cpu")

    @ws.jit
    def kernel(out):
        out[0] = table[0]

    with pytest.raises(ValueError, match="kernel captures a device array"):
        ws.jax.call(kernel, out=np.zeros(2, np.float32))


def test_nonlocal(jit):
    @jit
    def kernel(x, out):
        total, count = 0, 0

        def take(value):
            nonlocal total, count
            if value < 0:
                return False
            total += value
            count += 1
            return True

        for value in x:
            if not take(value):
                out[2] += 1

            def double():
                nonlocal total
                total *= 2

            double()
        out[0], out[1] = total, count

    x, out, expected = np.array([1.5, -1, 4]), np.zeros(3), np.zeros(3)
    kernel[1, 1](x, out)
    kernel.py_func(x, expected)
    assert out.tolist() == expected.tolist()


def test_a_function_with_nonlocals_cannot_be_handed_on():
    @ws.jit(device=True)
    def call(function):
        function()

    @ws.jit
    def kernel(out):
        count = 0

        def bump():
            nonlocal count
            count += 1

        call(bump)
        out[0] = count

    with pytest.raises(ws.CompileError, match=r"bump has nonlocal variables(.|\n)*function\(\)"):
        kernel[1, 1](np.zeros(1))


def test_bytes_and_slices(jit):
    digits, table, middle = b"0123456789abcdef", bytes(range(250, 256)), slice(1, -1)

    @jit
    def kernel(x, out):
        i = ws.grid(1)
        stop = None if i % 2 else i
        out[i] = digits[i + 8] + np.int64(table[i]) + len(digits) + x[middle][i] + x[:stop].size
        for byte in b"ab":
            out[i] += byte

    x, out = np.arange(8), np.zeros(4, np.int64)
    kernel[1, 4](x, out)
    sizes = [0, 8, 2, 8]
    assert out.tolist() == [digits[i + 8] + 250 + i + 16 + i + 1 + sizes[i] + 195 for i in range(4)]
