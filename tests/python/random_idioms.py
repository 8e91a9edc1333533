"""Random kernels built round the idioms of GPU code, which are what tuning passes look for."""

import math
import random

from random_kernels import INPUT_SHAPE, KEEP, LINE_SIZE, PLANE_SHAPE, Generator
from random_patterns import PatternGenerator
from random_rows import RowGenerator

LINES = [(32, 1, 1), (64, 1, 1), (64, 1, 1), (96, 1, 1), (256, 1, 1), (40, 1, 1)]
TILES = [(16, 4, 1), (8, 8, 1), (4, 16, 1), (5, 9, 1), (8, 16, 1)]


def generate(seed):
    """One seed in nine gives a kernel of mostly random statements."""
    dialect, rng = "cuda" if seed % 2 else "ws", random.Random(seed)
    kind = seed // 4 % 36
    if kind >= 30:
        return RowGenerator(rng, dialect).kernel()
    if kind >= 20:
        return PatternGenerator(rng, dialect, rng.random() < 0.45).kernel()
    if kind < 16:
        return _IdiomGenerator(rng, dialect).kernel()
    return (_GpuLoopGenerator if seed % 3 else Generator)(
        rng, dialect, seed % 8 >= 4, seed % 5 == 0, seed % 7 == 0
    ).kernel()


class _GpuLoopGenerator(Generator):
    """Starts with the loops that only the passes for GPUs look for."""

    def statements(self):
        count = self.rng.randint(20, 70)
        self.emit(1, f"sums = cuda.local.array({count}, int64){KEEP}")
        self.emit(1, f"for k in range({count}): sums[k] = int64(table[1, k]) + gx{KEEP}")
        self.emit(1, f"for k in range({self.rng.choice([f'1, {count}', f'{count - 1}, -1, -3'])}):")
        self.emit(2, f"sums[k] += sums[k - 1] * {self.rng.choice(['3', 'gy', 'int64(k)'])}")
        self.emit(1, f"total = sums[-1] + sums[{self.rng.randrange(count)}]{KEEP}")

        first = self.rng.choice(["int64(table[2, gx % 50])", "int64(gx % 7 - 3)", "int64(0)"])
        self.emit(1, f"first = {first}{KEEP}")
        self.emit(
            1, f"for j in range(first, first + int64(table.shape[0]) * {self.rng.randint(1, 2)}):"
        )
        index = self.rng.choice(["gx % 40 + (j - first)", "gx % 40 - (j - first)"])
        self.emit(
            2, f"total = total * 3 + int64(table[gy % 9 - 1, {index} - {self.rng.randint(1, 9)}])"
        )
        self.emit(1, "cuda.atomic.add(tally, (0, 0), total)")
        super().statements()


class _IdiomGenerator(Generator):
    def __init__(self, rng, dialect):
        self.first = rng.choice(
            [self.grid_stride_loop] * 4
            + [self.neighbourhood] * 5
            + [self.gathers] * 3
            + [self.elementwise, self.tree, self.tiles]
        )
        later = [self.tree, self.tiles, self.look_back, self.look_back, self.lock, self.tree, None]
        # A wait would keep these two from their own layouts.
        is_picky = self.first in (self.gathers, self.neighbourhood)
        self.second = rng.choice(later + [None] * 20 * is_picky)
        barriers = bool({self.first, self.second} & {self.tree, self.tiles})
        super().__init__(rng, dialect, barriers, rng.random() < 0.1, rng.random() < 0.1)
        is_plane = self.first == self.neighbourhood
        self.block = rng.choice(TILES if is_plane else LINES)
        self.grid = (rng.randint(2, 5), rng.randint(1, 3) if is_plane else 1, 1)
        self.threads = math.prod(self.block)
        self.is_large = rng.random() < 0.45

    def statements(self):
        self.budget = self.rng.choice([0, 0, 1, 2, 4])
        # An idiom without waits may also come after anything, which its pass has to notice.
        if self.second is None and not self.barriers and self.rng.random() < 0.3:
            super().statements()
        self.first()
        if self.second:
            self.second()
        super().statements()

    def value(self):
        return self.expression(self.rng.randint(0, 2))[0]

    def add_to_any(self, value):
        variable = self.rng.choice(list(self.variables))
        return f"{variable} = {self.variables[variable]}(int64({variable}) + int64({value}))"

    def store_to_line(self, depth, index):
        """`line` is only ever written, but `echo` is the same memory."""
        self.emit(depth, f"line[{index}] = {self.value()}")
        if self.rng.random() < 0.3:
            self.emit(depth, self.add_to_any(f"echo[{index}]"))

    def elementwise(self):
        self.emit(1, f"if i < {self.rng.randint(1, (self.grid[0] + 1) * self.threads)}:")
        self.store_to_line(2, "i")

    def grid_stride_loop(self):
        count = self.rng.randint(1, min(LINE_SIZE, 5 * self.grid[0] * self.threads))
        self.emit(1, f"for j in range(gx, {count}, int64(cuda.gridsize(1))):")
        self.emit(2, self.add_to_any(f"row[int64(j) % {INPUT_SHAPE[1]}]"))
        self.store_to_line(2, "j")
        if self.rng.random() < 0.3:
            self.rng.choice([self.atomic, self.assign, self.store])(2, in_loop=True)

    def neighbourhood(self):
        across, along = self.rng.choice([("gx", "gy")] * 4 + [("gy", "gx")])
        width, height = (self.rng.randint(self.block[n], PLANE_SHAPE[n] // 2) for n in (0, 1))
        self.emit(1, f"if gx < {width} and gy < {height}:")
        self.emit(2, f"for j in range({self.rng.randint(8, 40)}):")
        near = f"table[{across} % {INPUT_SHAPE[0]}, {along} + int64(j)]"
        self.emit(3, self.add_to_any(near))
        self.emit(2, f"plane[{across}, {along}] = {self.value()}")

    def gathers(self):
        """As over a row of a sparse matrix."""
        self.emit(1, f"start = int64({self.element(0)}) % 100{KEEP}")
        self.emit(1, f"for j in range(start, start + int64({self.element(0)}) % 9):")
        for row in range(self.rng.randint(1, 3)):
            self.emit(2, self.add_to_any(f"row[int64(table[{row}, j]) % {INPUT_SHAPE[1]}]"))

    def tiles(self):
        self.emit(1, f"for j in range({self.rng.choice(['3', 'int64(table.shape[0]) % 5'])}):")
        self.exchange(2, in_loop=True)

    def tree(self):
        self.emit(1, f"ours[t] = {self.value()}; cuda.syncthreads(){KEEP}")
        self.emit(1, f"step = int64({self.threads // 2}){KEEP}")
        self.emit(1, "while step > 0:")
        self.emit(2, "if t < step:")
        self.emit(3, "ours[t] ^= ours[t + step]")
        self.emit(2, f"cuda.syncthreads(); step //= 2{KEEP}")
        self.emit_together(1, self.add_to_any("ours[0]"), "cuda.syncthreads()")

    def lock(self):
        self.locked_sum(1, in_loop=False)

    def look_back(self):
        """Each block waits for the one before it, and passes a sum on."""
        lines = [
            (1, f"block = i // {self.threads}"),
            (1, "if t == 0 and block > 0:"),
            (2, "while cuda.atomic.add(chain, (0, block - 1), 0) == 0: pass"),
            (1, "cuda.syncthreads()"),
            (1, "if t == 0:"),
            (2, "cuda.threadfence()"),
            (2, f"chain[1, block + 1] = chain[1, block] + int64({self.value()})"),
            (2, "cuda.threadfence(); cuda.atomic.exch(chain, (0, block), 1)"),
        ]
        for depth, line in lines:
            self.emit(depth, line + KEEP)
