"""A seeded generator of kernels that have no races, always end, and stay in bounds."""

import math
import random
from dataclasses import dataclass

from python_model import OPERATORS, result_dtype
from support import INTEGERS

BLOCKS = [
    (32, 1, 1),
    (64, 1, 1),
    (20, 1, 1),
    (7, 5, 3),
    (16, 4, 1),
    (8, 2, 2),
    (33, 2, 1),
    (1, 40, 1),
    (2, 9, 1),
    (4, 4, 2),
]
GRID = (2, 1, 1)
INPUT_SHAPE = (9, 150)
VARIABLES = 5
OUTPUTS = VARIABLES + 3
LOCAL_SIZE = 4


@dataclass
class RandomKernel:
    """`kernel(table, out)` reads an INPUT_SHAPE array; thread i writes `out[:, i]`."""

    source: str
    block: tuple
    table_dtype: str


def generate(seed, dialect, barriers, votes=False):
    return _Generator(random.Random(seed), dialect, barriers, votes).kernel()


class _Generator:
    def __init__(self, rng, dialect, barriers, votes):
        self.rng, self.dialect, self.barriers, self.votes = rng, dialect, barriers, votes
        self.block = rng.choice(BLOCKS)
        self.threads = math.prod(self.block)
        self.table_dtype, self.memory_dtype = rng.choices(INTEGERS, k=2)
        self.variables = {
            f"v{n}": rng.choice([*INTEGERS, "int32", "int64"]) for n in range(VARIABLES)
        }
        self.inputs = {"tx": "int32", "ty": "int32", "bx": "int32", "t": "int64", "i": "int64"}
        self.lines = []
        self.budget = rng.randint(6, 22)

    def kernel(self):
        x, y, _ = self.block
        prologue = [
            "tx, ty = int32(cuda.threadIdx.x), int32(cuda.threadIdx.y)",
            "bx = int32(cuda.blockIdx.x)",
            f"t = int64(tx) + {x} * (int64(ty) + {y} * int64(cuda.threadIdx.z))",
            f"i = int64(bx) * {self.threads} + t",
            f"mine = cuda.local.array({LOCAL_SIZE}, {self.memory_dtype})",
            *(f"mine[{n}] = t + {n}" for n in range(LOCAL_SIZE)),
            *(
                f"{v} = {dtype}({self.rng.choice([*self.inputs, '3'])})"
                for v, dtype in self.variables.items()
            ),
        ]
        if self.barriers:
            prologue += [
                f"ours = cuda.shared.array({self.threads}, {self.memory_dtype})",
                "ours[t] = i",
            ]
        for line in prologue:
            self.emit(1, line)
        while self.budget > 0:
            self.statement(1, in_loop=False)
        for row, variable in enumerate(self.variables):
            self.emit(1, f"out[{row}, i] = {variable}")
        return RandomKernel(
            "\n".join(["def kernel(table, out):", *self.lines, ""]), self.block, self.table_dtype
        )

    def emit(self, depth, line):
        self.lines.append("    " * depth + line)

    def body(self, depth, in_loop):
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth, in_loop)

    def statement(self, depth, in_loop):
        self.budget -= 1
        kinds = [self.assign] * 3 + [self.store] + [self.exchange] * (2 * self.barriers)
        kinds += [self.vote] * self.votes
        if depth < 5 and self.budget > 0:
            kinds += [self.branch, self.branch, self.counted_loop, self.while_loop, self.jump]
            kinds += [self.jump] * in_loop
        self.rng.choice(kinds)(depth, in_loop)

    def set_variable(self, depth, value):
        variable = self.rng.choice(list(self.variables))
        self.emit(depth, f"{variable} = {self.variables[variable]}({value})")

    def assign(self, depth, in_loop):
        self.set_variable(depth, self.expression(3)[0])

    def store(self, depth, in_loop):
        row = f"out[{self.rng.randrange(OUTPUTS)}, i]"
        place = self.rng.choice([row, row, f"mine[{self.index(LOCAL_SIZE, 1)}]"])
        self.emit(depth, f"{place} = {self.expression(2)[0]}")

    def exchange(self, depth, in_loop):
        # Barriers come in pairs, so wherever the threads are, all are writing or all are reading.
        self.emit(depth, f"ours[t] = {self.expression(1)[0]}")
        self.emit(depth, "cuda.syncthreads()")
        self.set_variable(depth, f"ours[{self.index(self.threads, 1)}]")
        self.emit(depth, "cuda.syncthreads()")

    def vote(self, depth, in_loop):
        self.set_variable(depth, f"(cuda.ballot_sync(-1, {self.condition(0)}))")

    def branch(self, depth, in_loop):
        headers = ["if"] + ["elif"] * self.rng.choice([0, 0, 1])
        for header in headers:
            self.emit(depth, f"{header} {self.condition(2)}:")
            self.body(depth + 1, in_loop)
        self.maybe_else(depth, in_loop, 0.5)

    def maybe_else(self, depth, in_loop, chance):
        if self.rng.random() < chance:
            self.emit(depth, "else:")
            self.body(depth + 1, in_loop)

    def jump(self, depth, in_loop):
        self.emit(depth, f"if {self.condition(1)}:")
        if self.rng.random() < 0.5:
            self.rng.choice([self.store, self.assign])(depth + 1, in_loop)
        self.emit(depth + 1, self.rng.choice(["return"] + ["break", "continue"] * (2 * in_loop)))

    def small(self):
        return self.rng.choice([str(self.rng.randint(0, 4)), f"int64({self.expression(1)[0]}) % 4"])

    def counted_loop(self, depth, in_loop):
        counter = f"k{len(self.lines)}"
        bounds = self.rng.choice([
            self.small(),
            f"{self.small()}, -1, -1",
            f"{self.small()}, 6, {self.small()} + 1",
            f"i, {self.rng.randint(1, 5 * self.threads)}, {2 * self.threads}",
        ])  # fmt: skip
        self.emit(depth, f"for {counter} in range({bounds}):")
        self.loop_body(depth, in_loop, f"int64({counter})")

    def while_loop(self, depth, in_loop):
        counter = f"k{len(self.lines)}"
        self.emit(depth, f"{counter} = int64({self.small()})")
        also = self.rng.choice(["", f" and {self.condition(1)}"])
        self.emit(depth, f"while {counter} < 4{also}:")
        self.emit(depth + 1, f"{counter} += 1")
        self.loop_body(depth, in_loop, counter)

    def loop_body(self, depth, in_outer_loop, counter):
        self.inputs[counter] = "int64"
        self.body(depth + 1, in_loop=True)
        del self.inputs[counter]
        self.maybe_else(depth, in_outer_loop, 0.15)

    def condition(self, depth):
        roll = self.rng.random()
        if depth > 0 and roll < 0.25:
            joiner = self.rng.choice(["and", "or", "and not"])
            return f"({self.condition(depth - 1)} {joiner} {self.condition(depth - 1)})"
        text = self.expression(self.rng.randint(0, 2))[0]
        for _ in range(2 if roll > 0.9 else 1):
            other = self.rng.choice([self.literal(), self.literal(), self.expression(1)[0]])
            text += f" {self.rng.choice(['<', '<=', '>', '>=', '==', '!='])} {other}"
        return text

    def literal(self):
        return str(self.rng.choice([0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 33, 64, 100, 127]))

    def index(self, size, depth):
        """An expression in range(-size, size)."""
        position = self.rng.choice(list(self.inputs))
        value = self.rng.choice([f"{position} + {self.literal()}", self.expression(depth)[0]])
        value = f"int64({value})"
        return self.rng.choice([
            f"{value} % {size}",
            f"{value} % {size} - {size}",
            f"min(max({value}, 0), {size - 1})",
            f"({value} if 0 <= {value} < {size} else 0)",
            str(self.rng.randrange(-size, size)),
        ])  # fmt: skip

    def expression(self, depth):
        """Its text and its dtype."""
        roll = self.rng.random()
        if depth == 0 or roll < 0.15:
            return self.rng.choice([*self.variables.items(), *self.inputs.items()])
        if roll < 0.27:
            indices = ", ".join(self.index(size, depth - 1) for size in INPUT_SHAPE)
            return f"table[{indices}]", self.table_dtype
        if roll < 0.32:
            return f"mine[{self.index(LOCAL_SIZE, depth - 1)}]", self.memory_dtype
        left, dtype = self.expression(depth - 1)
        if roll < 0.42:
            dtype = self.rng.choice(INTEGERS)
            return f"{dtype}({left})", dtype
        right, right_dtype = self.expression(depth - 1)
        if roll < 0.47:
            return f"({left} if {self.condition(0)} else {dtype}({right}))", dtype
        if roll < 0.52:
            return f"{self.rng.choice(['min', 'max'])}({left}, {dtype}({right}))", dtype

        symbol = self.rng.choice([*OPERATORS, "+", "+", "-", "*"])
        op = OPERATORS[symbol][0]
        if roll < 0.75:
            right, right_dtype = self.literal(), None
        elif result_dtype(self.dialect, op, dtype, right_dtype) is None:
            right, right_dtype = f"{dtype}({right})", dtype
        return f"({left} {symbol} {right})", result_dtype(self.dialect, op, dtype, right_dtype)
