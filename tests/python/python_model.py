"""Runs a kernel as plain Python, on integers whose types follow the recorded tables."""

import functools
import itertools
import operator
import re
from types import SimpleNamespace

import numpy as np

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
        found = self.store[index]
        return _Array(self.element, found) if isinstance(found, np.ndarray) else self.element(found)

    @property
    def T(self):
        return _Array(self.element, self.store.T)

    @property
    def shape(self):
        return self.store.shape

    def __setitem__(self, index, value):
        self.store[index] = int(self.element(value))


def _positions(extents):
    return [
        SimpleNamespace(x=x, y=y, z=z) for z, y, x in itertools.product(*map(range, extents[::-1]))
    ]


def _atomic(combine):
    def update(array, index, value):
        old = array[index]
        array[index] = combine(int(old), int(value))
        return old

    return update


_ATOMICS = SimpleNamespace(
    add=_atomic(operator.add),
    exch=_atomic(lambda old, new: new),
    max=_atomic(max),
    min=_atomic(min),
    xor=_atomic(operator.xor),
    or_=_atomic(operator.or_),
)


def _warp_result(lane, name, operands, offered):
    """`offered` has the value of each lane that takes part."""
    if name in ("ballot", "match_any"):
        wanted = True if name == "ballot" else operands[0]
        return sum(1 << other for other, value in offered.items() if value == wanted)
    by = int(operands[1])
    source = {"shfl": by, "shfl_up": lane - by, "shfl_down": lane + by, "shfl_xor": lane ^ by}[name]
    return offered.get(source, operands[0])


def _run_block(threads):
    """A thread yields None at a barrier, and the name and the arguments of a warp call.

    Returns whether every warp call found all the live lanes of its warp making one.
    """
    waiting, replies, is_defined = {}, dict.fromkeys(range(len(threads))), True
    while replies:
        for t, reply in replies.items():
            try:
                waiting[t] = threads[t].send(reply)
            except StopIteration:
                waiting.pop(t, None)
        calls, offered = {t: call for t, call in waiting.items() if call}, {}
        for t, (_, _, value, *_) in calls.items():
            offered.setdefault(t // 32, {})[t % 32] = value
        is_defined &= all(call or t // 32 not in offered for t, call in waiting.items())
        replies = {
            t: _warp_result(t % 32, name, operands, offered[t // 32])
            for t, (name, _, *operands) in calls.items()
        } or dict.fromkeys(waiting)
    return is_defined


def run_in_python(source, dialect, grid, block, arrays):
    """Launches the kernel of `source` on NumPy arrays. Each thread is a generator.

    Returns whether CUDA defines what it does. Our other targets also define a warp call that names
    a lane which waits at a barrier.
    """
    types = _integer_types(dialect)
    source = source.replace("cuda.syncthreads()", "yield") + "    yield\n"
    source = re.sub(r"cuda\.(\w+)_sync\(", r"yield ('\1', ", source)
    source = re.sub(r"\b(f\d|kernel)\(", r"\1(cuda, ", source)
    kernel = define(
        source, device=lambda function: function, float32=np.float32, float64=np.float64, **types
    )
    arguments = [_Array(types[array.dtype.name], array) for array in arrays]

    def allocator(make):
        return SimpleNamespace(array=make)

    def new_array(size, element):
        return _Array(element, [None] * size)

    def namespace(thread, block_index, shared):
        position = block_index.x * block[0] + thread.x, block_index.y * block[1] + thread.y
        return SimpleNamespace(
            threadIdx=thread,
            blockIdx=block_index,
            grid=lambda _: position,
            gridsize=lambda _: grid[0] * block[0],
            atomic=_ATOMICS,
            threadfence=lambda: None,
            shared=shared,
            local=allocator(new_array),
        )

    is_defined = True
    for block_index in _positions(grid):
        shared = allocator(functools.cache(new_array))
        threads = [
            kernel(namespace(thread, block_index, shared), *arguments)
            for thread in _positions(block)
        ]
        is_defined &= _run_block(threads)
    return is_defined
