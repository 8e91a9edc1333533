"""A seeded generator of kernels that have no races, always end, and stay in bounds."""

import math
from dataclasses import dataclass, replace

from python_model import OPERATORS, result_dtype
from support import FLOATS, INTEGERS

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
GRIDS = [(2, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1)]
INPUT_SHAPE = (9, 150)
VARIABLES = 5
OUTPUTS = VARIABLES + 3
LOCAL_SIZE = 4
# Each has a row of the tally to itself, where the order of the threads makes no difference.
TALLIES = ["add", "max", "min", "xor", "or_"]
# Two more rows hold locks, and the sums that they guard.
LOCKS, GUARDED = len(TALLIES), len(TALLIES) + 1
TALLY_SHAPE = (len(TALLIES) + 2, 6)
LINE_SIZE, PLANE_SHAPE = 3000, (96, 96)
KEEP = "  # Needed."


@dataclass(frozen=True)
class RandomKernel:
    """`kernel(table, out, twin, tally, line, echo, plane, chain)`.

    It reads `table`. Thread i owns `out[:, i]`, which `twin` has in reverse. The last four are for
    random_idioms.py; with `is_large`, `line` and `plane` have to be larger than the cache.
    """

    source: str
    dialect: str
    grid: tuple
    block: tuple
    table_dtype: str
    is_large: bool


def shrink(kernel, still_fails):
    """Replaces statements by `pass`, for as long as the failure stays."""

    def indent(line):
        return len(line) - len(line.lstrip())

    lines, at = kernel.source.splitlines(), 0
    while (at := at + 1) < len(lines):
        line, depth = lines[at], indent(lines[at])
        if depth == 0 or line.endswith(KEEP) or line.strip() == "pass":
            continue
        end = next((n for n in range(at + 1, len(lines)) if indent(lines[n]) <= depth), len(lines))
        shorter = [*lines[:at], " " * depth + "pass", *lines[end:]]
        if still_fails(replace(kernel, source="\n".join([*shorter, ""]))):
            lines = shorter
    return replace(kernel, source="\n".join([*lines, ""]))


class Generator:
    def __init__(self, rng, dialect, barriers, votes, locks):
        self.rng, self.dialect, self.barriers, self.locks = rng, dialect, barriers, locks
        # Lanes at different lines meet, so all warp calls of a kernel have to be of one kind.
        self.warp_call = rng.choice([self.vote, self.shuffle, self.match]) if votes else None
        self.warp_mode = rng.choice(["", "_up", "_down", "_xor"])
        self.has_shared_atomics = rng.random() < 0.3
        self.float_dtype = rng.choice(FLOATS)
        self.functions, self.in_function = [], False
        self.grid = rng.choice(GRIDS)
        self.block = rng.choice(BLOCKS)
        self.threads = math.prod(self.block)
        self.table_dtype, self.memory_dtype = rng.choices(INTEGERS, k=2)
        self.variables = {
            f"v{n}": rng.choice([*INTEGERS, "int32", "int64"]) for n in range(VARIABLES)
        }
        self.inputs = {"tx": "int32", "ty": "int32", "bx": "int32", "t": "int64", "i": "int64"}
        self.inputs |= {"gx": "int64", "gy": "int64"}
        self.lines = []
        self.budget = 0
        self.is_large = False
        self.last_store = "+="

    def function(self):
        """It has the kernel's names as its parameters."""
        name = f"f{len(self.functions)}"
        call = f"{name}({', '.join([*self.variables, *self.inputs])}, real, table, row, mine)"
        self.emit(0, "@device")
        self.emit(0, f"def {call}:")
        self.budget, self.in_function = self.rng.randint(1, 3), True
        while self.budget > 0:
            self.statement(1, in_loop=False)
        self.emit(1, self.leaving() + KEEP)
        self.in_function = False
        self.functions.append(call)

    def leaving(self):
        return f"return int64({self.expression(1)[0]})" if self.in_function else "return"

    def kernel(self):
        for _ in range(self.rng.choice([0, 0, 0, 1, 2])):
            self.function()
        self.emit(0, "def kernel(table, out, twin, tally, line, echo, plane, chain):")
        self.budget = self.rng.choice([1, 2, 3, 4, 6, 16])
        x, y, _ = self.block
        prologue = [
            "tx, ty = int32(cuda.threadIdx.x), int32(cuda.threadIdx.y)",
            "bx = int32(cuda.blockIdx.x)",
            f"t = int64(tx) + {x} * (int64(ty) + {y} * int64(cuda.threadIdx.z))",
            f"i = (int64(cuda.blockIdx.y) * {self.grid[0]} + int64(bx)) * {self.threads} + t",
            "gx, gy = int64(cuda.grid(2)[0]), int64(cuda.grid(2)[1])",
            *self.other_names(),
            f"row, real = table[0], {self.float_dtype}(t)",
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
            self.emit(1, line + KEEP)
        self.statements()
        for row, variable in enumerate(self.variables):
            self.emit(1, f"out[{row}, i] = {variable}")
        self.emit(1, f"out[{VARIABLES}, i] {self.last_store} {self.scaled_real('real')}")
        source = "\n".join([*self.lines, ""])
        return RandomKernel(
            source, self.dialect, self.grid, self.block, self.table_dtype, self.is_large
        )

    def other_names(self):
        """Lines that give the names of positions other meanings."""
        return []

    def statements(self):
        while self.budget > 0:
            self.statement(1, in_loop=False)

    def emit(self, depth, line):
        self.lines.append("    " * depth + line)

    def body(self, depth, in_loop):
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth, in_loop)

    def statement(self, depth, in_loop):
        self.budget -= 1
        kinds = [self.assign] * 3 + [self.rng.choice([self.assign_real, self.rebind_view])]
        if not self.in_function:
            kinds += [self.store, self.store, self.atomic] + [self.exchange] * (3 * self.barriers)
            kinds += [self.warp_call] * 2 if self.warp_call else []
            kinds += [self.locked_sum] * (3 * self.locks)
        if depth < 5 and self.budget > 0:
            kinds += [self.branch, self.branch, self.counted_loop, self.while_loop, self.jump]
            kinds += [self.jump] * in_loop
        self.rng.choice(kinds)(depth, in_loop)

    def setting(self, value):
        variable = self.rng.choice(list(self.variables))
        return f"{variable} = {self.variables[variable]}({value})"

    def emit_together(self, depth, *statements):
        """On one line, which shrinking keeps or drops as a whole."""
        self.emit(depth, "; ".join(statements))

    def assign(self, depth, in_loop):
        calls = self.functions and self.rng.random() < 0.2
        self.emit(
            depth, self.setting(self.rng.choice(self.functions) if calls else self.expression(3)[0])
        )

    def assign_real(self, depth, in_loop):
        limit = f"{self.float_dtype}(9999)"
        self.emit(depth, f"real = min(max({self.real(2)}, -{limit}), {limit})")

    def rebind_view(self, depth, in_loop):
        self.emit(depth, f"row = table[{self.index(0, 1)}]{self.rng.choice(['', '[::-1]'])}")

    def atomic(self, depth, in_loop):
        value, kind = f"int64({self.expression(1)[0]})", self.rng.choice(TALLIES)
        if self.rng.random() < 0.3:
            own = f"out, ({self.rng.randrange(OUTPUTS)}, i)"
            self.emit(depth, self.setting(f"cuda.atomic.{kind}({own}, {value})"))
        else:
            place = f"({TALLIES.index(kind)}, {self.index_below(TALLY_SHAPE[1], 0)})"
            self.emit(depth, f"cuda.atomic.{kind}(tally, {place}, {value})")

    def locked_sum(self, depth, in_loop):
        value = f"int64({self.expression(1)[0]})"
        self.emit(depth, f"slot = {self.index_below(TALLY_SHAPE[1], 0)}{KEEP}")
        lock = f"tally, ({LOCKS}, slot)"
        guarded = f"tally[{GUARDED}, slot] += {value}; cuda.threadfence()"
        section = f"cuda.threadfence(); {guarded}; cuda.atomic.exch({lock}, 0)"
        if self.rng.random() < 0.5:
            self.emit(depth, f"while cuda.atomic.exch({lock}, 1) != 0: pass{KEEP}")
            self.emit(depth, section + KEEP)
        else:
            self.emit(depth, "while True:")
            self.emit(depth + 1, f"if cuda.atomic.exch({lock}, 1) == 0: {section}; break{KEEP}")

    def store(self, depth, in_loop):
        row = self.own_element()
        place = self.rng.choice([row, row, f"mine[{self.index_below(LOCAL_SIZE, 1)}]"])
        self.emit(depth, f"{place} = {self.expression(2)[0]}")

    def own_element(self):
        return f"{self.rng.choice(['out', 'out', 'twin'])}[{self.rng.randrange(OUTPUTS)}, i]"

    def exchange(self, depth, in_loop):
        # Every exchange has the same steps, so wherever the threads are, all take the same one.
        steps = [f"ours[t] = {self.expression(1)[0]}"]
        if self.has_shared_atomics and self.memory_dtype.endswith(("32", "64")):
            value = f"{self.memory_dtype}({self.expression(1)[0]})"
            steps.append(f"cuda.atomic.add(ours, {self.index_below(self.threads, 1)}, {value})")
        steps.append(self.setting(f"ours[{self.index_below(self.threads, 1)}]"))
        self.emit_together(depth, *(f"{step}; cuda.syncthreads()" for step in steps))

    def vote(self, depth, in_loop):
        self.emit(depth, self.setting(f"uint32((cuda.ballot_sync(-1, {self.condition(0)})))"))

    def match(self, depth, in_loop):
        value = f"int64({self.expression(1)[0]}) % 3"
        self.emit(depth, self.setting(f"uint32((cuda.match_any_sync(-1, {value})))"))

    def shuffle(self, depth, in_loop):
        amount = self.rng.choice([self.literal(), self.expression(0)[0]])
        source = {"": "by", "_up": "t % 32 - by", "_down": "t % 32 + by", "_xor": "t % 32 ^ by"}
        self.emit_together(
            depth,
            f"by = int64({amount}) % 32",
            f"lane = {source[self.warp_mode]}",
            "present = int64((cuda.ballot_sync(-1, True)))",
            f"given = int64({self.expression(1)[0]})",
            f"got = int64((cuda.shfl{self.warp_mode}_sync(-1, given, by)))",
            self.setting("got if not 0 <= lane < 32 or present >> lane & 1 else int64(0)"),
        )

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
            self.rng.choice([self.assign, self.assign if self.in_function else self.store])(
                depth + 1, in_loop
            )
        self.emit(
            depth + 1, self.rng.choice([self.leaving()] + ["break", "continue"] * (2 * in_loop))
        )

    def small(self):
        return self.rng.choice([str(self.rng.randint(0, 4)), f"int64({self.expression(1)[0]}) % 4"])

    def counted_loop(self, depth, in_loop):
        counter = f"k{len(self.lines)}"
        bounds = self.rng.choice([
            self.small(),
            f"{self.small()}, -1, -1",
            f"{self.small()}, 6, {self.small()} + 1",
            f"i, {self.rng.randint(1, 5 * self.threads)}, {2 * self.threads}",
            f"gx, {self.rng.randint(1, 9 * self.block[0])}, int64(cuda.gridsize(1))",
        ])  # fmt: skip
        self.emit(depth, f"for {counter} in range({bounds}):")
        self.loop_body(depth, in_loop, f"int64({counter})")

    def while_loop(self, depth, in_loop):
        counter = f"k{len(self.lines)}"
        self.emit(depth, f"{counter} = int64({self.small()})")
        also = self.rng.choice(["", f" and {self.condition(1)}"])
        self.emit(depth, f"while {counter} < 4{also}:")
        self.emit(depth + 1, f"{counter} += 1{KEEP}")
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

    def index(self, axis, depth):
        return self.index_below(INPUT_SHAPE[axis], depth, f"int64(table.shape[{axis}])")

    def index_below(self, count, depth, extent=None):
        """An expression in range(-count, count). `extent` is another way to spell the count."""
        size = self.rng.choice([count, extent or count])
        position = self.rng.choice([*self.inputs, "gx", "gy"])
        value = self.rng.choice([f"{position} + {self.literal()}", self.expression(depth)[0]])
        value = f"int64({value})"
        return self.rng.choice([
            f"{value} % {size}",
            f"{value} % {size} - {size}",
            f"min(max({value}, int64(0)), int64({size} - 1))",
            f"({value} if 0 <= {value} < {size} else int64(0))",
            str(self.rng.randrange(-count, count)),
        ])  # fmt: skip

    def element(self, depth):
        y, x = self.index(0, depth), self.index(1, depth)
        near = f"gx + {self.rng.randint(-3, 140)}"
        return self.rng.choice([
            f"table[{y}, {x}]",
            f"table[{y}, {x}]",
            f"table.T[{x}][{y}]",
            f"table[::-1, 1::2][{y}, {self.index_below(INPUT_SHAPE[1] // 2, depth)}]",
            f"row[{x}]",
            f"(table[{y}, {near}] if 0 <= {near} < table.shape[1] else {self.table_dtype}(1))",
        ])  # fmt: skip

    def real(self, depth):
        """A finite float, whose operations all round exactly as NumPy's do."""
        dtype = self.float_dtype
        if depth == 0:
            return self.rng.choice(
                ["real", f"{dtype}(int8({self.expression(0)[0]}))", f"{dtype}(0.3)"]
            )
        a, b = self.real(depth - 1), self.real(depth - 1)
        return self.rng.choice([
            f"({a} {self.rng.choice('+-*')} {b})",
            f"({a} / (abs({b}) + {dtype}(1)))",
            f"{dtype}(math.sqrt(abs({a})))",
            f"({a} if {a} < {b} else -{b})",
        ])  # fmt: skip

    def scaled_real(self, value):
        return f"int64({value} * {self.float_dtype}(2**30))"

    def expression(self, depth):
        """Its text and its dtype."""
        roll = self.rng.random()
        if depth == 0 or roll < 0.15:
            return self.rng.choice([*self.variables.items(), *self.inputs.items()])
        if roll < 0.27:
            return self.element(depth - 1), self.table_dtype
        if roll < 0.29:
            return self.scaled_real(self.real(1)), "int64"
        if roll < 0.31 and not self.in_function:
            return self.own_element(), "int64"
        if roll < 0.34:
            return f"mine[{self.index_below(LOCAL_SIZE, depth - 1)}]", self.memory_dtype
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
