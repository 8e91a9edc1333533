"""Runs a kernel as plain Python, on integers whose types follow the recorded tables."""

import functools
import itertools
import operator
from collections import Counter
from types import SimpleNamespace

from support import INTEGERS, define, recorded, wrap

_NUMBA = recorded("numba_typing")
_JAX = recorded("jax_promotion")


@functools.cache
def result_dtype(dialect, op, left, right):
    """The dtype of `left op right`, where None is a literal. None if that is not an integer."""
    if dialect == "cuda":
        names = [(t or "lit").replace("uint", "u").replace("int", "i") for t in (left, right)]
        row, column = map(_NUMBA["types"].index, names)
        short = _NUMBA["binary"][op][row][column].split(">")[1]
        return short.replace("i", "int").replace("u", "uint")
    # An operand that is 64 bits wide stays so, as with x64 on.
    tables = _JAX["x64_on" if "64" in f"{left}{right}" else "x64_off"]
    row, column = (_JAX["operator_types"].index(t or "int*") for t in (left, right))
    dtype = tables.get(op, tables["add"])[row][column]
    return dtype if dtype in INTEGERS else None


def _shift(apply):
    return lambda value, count: apply(value, count if 0 <= count < 64 else 64)


def _division(apply):
    return lambda dividend, divisor: apply(dividend, divisor) if divisor else 0


OPERATORS = {
    "+": ("add", operator.add),
    "-": ("sub", operator.sub),
    "*": ("mul", operator.mul),
    "&": ("and_", operator.and_),
    "|": ("or_", operator.or_),
    "^": ("xor", operator.xor),
    "//": ("floordiv", _division(operator.floordiv)),
    "%": ("mod", _division(operator.mod)),
    "<<": ("lshift", _shift(operator.lshift)),
    ">>": ("rshift", _shift(operator.rshift)),
}


@functools.cache
def _integer_types(dialect):
    class Integer(int):
        def __new__(cls, value):
            return super().__new__(cls, wrap(int(value), cls.__name__))

    def method(op, apply, reflected):
        def compute(*operands):
            operands = operands[::-1] if reflected else operands
            types = [type(x).__name__ if isinstance(x, Integer) else None for x in operands]
            dtype = result_dtype(dialect, op, *types)
            return classes[dtype](apply(*(wrap(int(x), dtype) for x in operands)))

        return compute

    for op, apply in OPERATORS.values():
        setattr(Integer, f"__{op.rstrip('_')}__", method(op, apply, False))
        setattr(Integer, f"__r{op.rstrip('_')}__", method(op, apply, True))
    classes = {name: type(name, (Integer,), {}) for name in INTEGERS}
    return classes


class _Array:
    def __init__(self, element, store):
        self.element, self.store = element, store

    def __getitem__(self, index):
        return self.element(self.store[index])

    def __setitem__(self, index, value):
        self.store[index] = int(self.element(value))


def _positions(extents):
    return [
        SimpleNamespace(x=x, y=y, z=z) for z, y, x in itertools.product(*map(range, extents[::-1]))
    ]


def _run_block(threads):
    """A thread yields None at a barrier, and (mask, predicate) at a ballot."""
    waiting, replies = {}, dict.fromkeys(range(len(threads)))
    while replies:
        for t, reply in replies.items():
            try:
                waiting[t] = threads[t].send(reply)
            except StopIteration:
                waiting.pop(t, None)
        votes = {t: request[1] for t, request in waiting.items() if request}
        ballots = Counter()
        for t, predicate in votes.items():
            ballots[t // 32] += predicate << t % 32
        replies = {t: wrap(ballots[t // 32], "int32") for t in votes} or dict.fromkeys(waiting)


def run_in_python(source, dialect, grid, block, arrays):
    """Launches the kernel of `source` on NumPy arrays. Each thread is a generator."""
    types = _integer_types(dialect)
    source = source.replace("cuda.syncthreads()", "yield") + "    yield\n"
    source = source.replace("cuda.ballot_sync(", "yield (")
    kernel = define(source.replace("def kernel(", "def kernel(cuda, "), **types)
    arguments = [_Array(types[array.dtype.name], array) for array in arrays]

    def allocator(make):
        return SimpleNamespace(array=make)

    def new_array(size, element):
        return _Array(element, [None] * size)

    for block_index in _positions(grid):
        shared = allocator(functools.cache(new_array))
        threads = [
            kernel(
                SimpleNamespace(
                    threadIdx=thread,
                    blockIdx=block_index,
                    shared=shared,
                    local=allocator(new_array),
                ),
                *arguments,
            )
            for thread in _positions(block)
        ]
        _run_block(threads)
