"""Seeded random kernels that have no races, and are smooth at almost every input."""

import random

import numpy as np

BLOCKS, ROWS = 2, 4
UNARY = [
    "math.sin({})",
    "math.tanh({})",
    "math.atan({})",
    "bend({})",
    "math.exp(-abs({}))",
    "({}) * 0.5",
]
BINARY = [
    "({} + {})",
    "({} - {}) * 0.7",
    "math.sin({} * {})",
    "max({}, {})",
    "min({}, {})",
    "({}) / (2 + math.cos({}))",
]
PRELUDE = """
@ws.jit(device=True)
def bend(v):
    if v > 0.4:
        return math.sqrt(v)
    for _ in range(3):
        v = 0.6 * math.cos(v) - 0.2 * v
        if v < 0.45:
            break
    return v

@ws.jit
def kernel(x, table, state, sums, counts):
    tile = ws.shared.array((2, {threads}), np.float64)
    own = ws.local.array(4, np.float64)
    t, i = ws.threadIdx.x, ws.grid(1)
    a, b, c, d = x[i, 0], x[i, 1], table[t % 7], state[i, 0]
    tile[0, t], tile[1, t] = a, b
    for k in range(4):
        own[k] = x[i, k]
    ws.syncthreads()
"""


class Writer:
    """A statement is `together` if all the threads of the block that are left come to it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.threads = self.random.choice([32, 64, 64, 40, 96])
        self.counters, self.lines, self.names = [], [], 0
        self.loses_threads = self.random.random() < 0.25

    def source(self):
        self.block(1, True, self.random.randint(3, 7))
        self.add(1, "state[i, 1] += a * b + c")
        self.add(1, "state[i, 2] = d + own[counts[i]]")
        return PRELUDE.format(threads=self.threads) + "\n".join(self.lines) + "\n"

    def add(self, depth, line):
        self.lines.append("    " * depth + line)

    def index(self, size):
        plain = [
            str(self.random.randrange(size)),
            f"(t + {self.random.randrange(9)}) % {size}",
            f"counts[i] % {size}",
        ]
        return self.random.choice(plain + [f"{name} % {size}" for name in self.counters] * 2)

    def value(self, depth=2):
        choose = self.random.choice
        if depth == 0 or self.random.random() < 0.2:
            loads = [
                f"x[i, {self.index(ROWS)}]",
                f"table[{self.index(7)}]",
                f"own[{self.index(4)}]",
                f"state[i, {self.index(ROWS)}]",
                f"x[(i + 1) % len(x), {self.index(ROWS)}]",
            ]
            return choose([*"abcd", *"abcd", *loads])
        kind = self.random.random()
        if kind < 0.1:
            return (
                f"({self.value(depth - 1)} if {self.condition(False)} else {self.value(depth - 1)})"
            )
        if kind < 0.45:
            return choose(UNARY).format(self.value(depth - 1))
        return choose(BINARY).format(self.value(depth - 1), self.value(depth - 1))

    def condition(self, is_common):
        common = [
            "ws.blockIdx.x == 0",
            f"table[{self.random.randrange(7)}] > 0",
            "counts[ws.blockIdx.x] > 1",
        ]
        own = [
            f"{self.random.choice('abcd')} > 0.123",
            f"t % {self.random.randint(2, 5)} == 0",
            "counts[i] > 1",
            "t < 20",
        ]
        return self.random.choice(common if is_common else own + common[:1])

    def block(self, depth, together, count, can_break=False):
        for _ in range(count):
            kinds = [self.assign] * 3 + [self.store] * 2 + [self.accumulate]
            kinds += [self.branch, self.loop, self.loop] * (depth < 4)
            kinds += [self.exchange, self.exchange, self.shuffle, self.collect] * together
            self.random.choice(kinds)(depth, together, can_break)

    def assign(self, depth, together, can_break):
        name = self.random.choice("abcd")
        self.add(depth, f"{name} {self.random.choice(['=', '=', '+='])} math.sin({self.value()})")

    def store(self, depth, together, can_break):
        target = self.random.choice([f"own[{self.index(4)}]", f"state[i, {self.index(ROWS)}]"])
        self.add(
            depth, f"{target} {self.random.choice(['=', '+=', '*='])} math.cos({self.value()})"
        )

    def accumulate(self, depth, together, can_break):
        self.add(
            depth,
            f"ws.atomic.{self.random.choice(['add', 'sub'])}"
            f"(sums, {self.index(3)}, {self.value()})",
        )

    def exchange(self, depth, together, can_break):
        row, name = self.random.randrange(2), self.random.choice("abcd")
        if self.random.random() < 0.3:
            self.add(depth, f"ws.atomic.add(tile, ({row}, t // 3), 0.3 * math.sin({self.value()}))")
        else:
            self.add(
                depth, f"tile[{row}, t] {self.random.choice(['=', '*='])} math.sin({self.value()})"
            )
        self.add(depth, "ws.syncthreads()")
        if self.random.random() < 0.5:
            self.add(
                depth, f"for k in range(t % 2, {self.random.choice(['5', '20', 'counts[i] + 9'])}):"
            )
            self.add(
                depth + 1,
                f"{name} += 0.1 * tile[0, k] * math.sin(tile[1, (t + k) % {self.threads}])",
            )
        else:
            self.add(
                depth, f"{name} = math.sin({name}) * tile[{row}, (t * 5 + 3) % {self.threads}]"
            )
        self.add(depth, "ws.syncthreads()")

    def shuffle(self, depth, together, can_break):
        # Lanes are lost, or missing, only in aligned groups of eight.
        calls = [
            "shfl_xor_sync(-1, {}, 5)",
            "shfl_up_sync(-1, {}, 2)",
            "shfl_sync(-1, {}, 3)",
            "shfl_sync(-1, {}, t % 32 // 8 * 8 + counts[i])",
        ]
        calls += ["shfl_down_sync(-1, {}, 3)"] * (self.threads % 32 == 0 and not self.loses_threads)
        self.add(
            depth,
            f"{self.random.choice('abcd')} = ws.{self.random.choice(calls).format(self.value(1))}",
        )

    def collect(self, depth, together, can_break):
        if self.loses_threads:
            self.add(depth, f"if t >= {self.threads - 8} and {self.condition(True)}:")
            return self.add(depth + 1, "return")
        call = self.random.choice(["block.sum", "block.max", "warp.sum", "warp.min"])
        return self.add(
            depth, f"{self.random.choice('abcd')} = math.sin(0.2 * ws.{call}({self.value(1)}))"
        )

    def branch(self, depth, together, can_break):
        together &= self.random.random() < 0.5
        self.add(depth, f"if {self.condition(together)}:")
        self.block(depth + 1, together, self.random.randint(1, 2), can_break)
        if can_break and (together or can_break == "alone") and self.random.random() < 0.5:
            self.add(depth + 1, self.random.choice(["break", "continue"]))
        elif self.random.random() < 0.5:
            self.add(depth, "else:")
            self.block(depth + 1, together, self.random.randint(1, 2), can_break)

    def loop(self, depth, together, can_break):
        together &= self.random.random() < 0.6
        self.names += 1
        name = f"j{self.names}"
        common = [
            "range(3)",
            "range(1, 20, 6)",
            "range(len(sums))",
            "range(counts[ws.blockIdx.x])",
            "range(len(sums), 0, -1)",
        ]
        own = ["range(counts[i])", "range(t % 4, len(table), 4)", "while"]
        bounds = self.random.choice(common if together else common + own * 2)
        if bounds == "while":
            self.add(depth, f"{name} = 0")
            self.add(depth, f"while {name} < 4 and {self.random.choice('abcd')} < 0.789:")
            self.add(depth + 1, f"{name} += 1")
        else:
            self.add(depth, f"for {name} in {bounds}:")
        self.counters.append(name)
        self.block(
            depth + 1, together, self.random.randint(1, 3), "together" if together else "alone"
        )
        self.counters.pop()


def random_launch(seed):
    """The source of a `kernel`, its configuration, and its arguments."""
    writer, rng = Writer(seed), np.random.default_rng(seed)
    count = BLOCKS * writer.threads
    floats = [rng.normal(size=shape) for shape in ((count, ROWS), 7, (count, ROWS), 3)]
    return writer.source(), (BLOCKS, writer.threads), (*floats, rng.integers(0, 4, count))
