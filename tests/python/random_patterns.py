"""Random kernels built round patterns of indices, which are what the optimiser looks for."""

import math

from random_kernels import INPUT_SHAPE, KEEP, TALLIES, Generator

ROWS, COLUMNS = INPUT_SHAPE
BLOCKS = [(32, 1, 1), (64, 1, 1), (48, 1, 1), (16, 4, 1), (32, 2, 1), (8, 4, 1), (7, 3, 1)]


class PatternGenerator(Generator):
    """Unless it has barriers, its threads know only their places in the grid."""

    def __init__(self, rng, dialect, has_barriers):
        super().__init__(rng, dialect, has_barriers, False, False)
        self.block = rng.choice(BLOCKS[:2] if self.barriers else BLOCKS)
        self.grid = (rng.randint(2, 140 // self.block[0]), rng.randint(1, 2), 1)
        self.threads = math.prod(self.block)
        self.width = self.grid[0] * self.block[0]
        self.table_dtype = rng.choice([self.table_dtype, "int32", "int64"])

    def other_names(self):
        if self.barriers:
            return []
        return ["tx, ty, bx, t = int32(gx), int32(gy), int32(1), gx", f"i = gy * {self.width} + gx"]

    def statements(self):
        patterns = [self.edges, self.flat_index, self.running_sum, self.running_sum, self.spaced]
        patterns += [self.shared_row, self.shared_row, self.extremes, self.atomics]
        for pattern in self.rng.sample(patterns, self.rng.randint(1, 3)):
            pattern()
        if self.barriers:
            self.rng.choice([self.many_waits] * 3 + [self.partners])()
        self.budget = self.rng.choice([0, 0, 0, 1, 2])
        super().statements()

    def mix_in(self, depth, value):
        name = self.rng.choice(list(self.variables))
        self.emit(depth, f"{name} = {self.variables[name]}(int64({name}) * 3 + int64({value}))")

    def size(self, axis):
        return self.rng.choice([str(INPUT_SHAPE[axis]), f"int64(table.shape[{axis}])"])

    def edges(self):
        reach = self.rng.choice(["1", "2", "9", "int64(table.shape[0]) // 3"])
        self.emit(1, f"for d in range(-{reach}, {reach} + 1):")
        shift, size = self.rng.choice([0, 0, 20, -40]), self.size(1)
        self.emit(
            2, f"at = {self.rng.choice(['gx', 'gx', '2 * gx', '99 - gx'])} + d + {shift}{KEEP}"
        )
        index = self.rng.choice([
            f"at % {size}",
            f"min(max(at, int64(0)), int64({size} - 1))",
            f"(-at if at < 0 else at) % {size}",
            "at & 127",
            None,
        ])  # fmt: skip
        if not index:
            self.emit(
                2, f"if 0 <= at < {size} and {self.rng.choice(['d != 0', self.condition(0)])}:"
            )
        self.mix_in(2 if index else 3, f"table[(gy + d) % {self.size(0)}, {index or 'at'}]")

    def flat_index(self):
        divisor = self.rng.choice([*"357", "33", "64", "50"])
        divisor += self.rng.choice(["", f" + int64(table.shape[0]) - {ROWS}"])
        self.emit(1, f"flat, by = i + {self.rng.randint(-70, 70)}, int64({divisor}){KEEP}")
        self.mix_in(1, f"table[flat // by % {self.size(0)}, flat % by * {self.rng.randint(1, 2)}]")
        self.mix_in(1, f"int32({self.expression(1)[0]}) {self.rng.choice(['//', '%'])} by")

    def running_sum(self):
        first, count = self.rng.randint(0, 3), self.rng.choice([0, 5, 21, 30])
        place = self.rng.choice([f"min(gx, int64({ROWS - 1})), k", "gy, gx + k % 9", "gy, k"])
        self.emit(1, f"for k in range({first}, int64(table.shape[0]) + {count - ROWS}):")
        self.emit(2, f"out[{len(self.variables) + 1}, i] += int64(table[{place}])")

    def spaced(self):
        step = self.rng.choice([-1, 2, 3, 4, 5])
        index = self.rng.choice([
            f"{step} * gx + {COLUMNS - 1 if step < 0 else self.rng.randint(0, 2)}",
            f"gx // {self.rng.choice([2, 4])} * {self.rng.randint(1, 3)} + gx % 2",
            f"gx ^ {self.rng.choice([1, 5, 16, 33, 'gy'])}",
        ])  # fmt: skip
        self.emit(1, f"at = int64({index}){KEEP}")
        self.emit(
            1, f"if 0 <= at < {self.size(1)} and {self.rng.choice(['True', self.condition(0)])}:"
        )
        self.mix_in(2, "table[1, at]")

    def shared_row(self):
        self.emit(1, f"for j in range(gx, {self.size(1)}, {self.rng.choice([32, 40, 64])}):")
        self.mix_in(2, "table[gy, j]")

    def extremes(self):
        def term():
            number = f"int32({self.expression(1)[0]}) * int32({self.rng.choice([1, 1, 10**7])})"
            return f"int64(int32({number})) {self.rng.choice('+-')} {self.literal()}"

        self.mix_in(1, f"int32({self.rng.choice(['min', 'max'])}({term()}, {term()}))")
        self.emit(
            1, f"whole = int64(real * {self.float_dtype}({self.rng.choice([0.7, -3, 1e9])})){KEEP}"
        )
        clamped = f"min(max(whole, int64(0)), int64({COLUMNS - 1}))"
        self.mix_in(1, f"row[{clamped}] if whole + 1 < {term()} else row[0]")

    def atomics(self):
        kind = self.rng.choice(TALLIES)
        value = f"int64({self.expression(1)[0]})"
        self.emit(1, f"if {self.rng.choice(['True', self.condition(0)])}:")
        place = self.rng.choice(["1, gx % 96", "2, 3", "gx % 5, 0"])
        self.emit(2, f"cuda.atomic.{kind}(plane, ({place}), {value})")

    def many_waits(self):
        for _ in range(
            3 if self.has_shared_atomics and self.memory_dtype.endswith(("32", "64")) else 5
        ):
            self.emit(1, f"if {self.rng.choice(['bx != 1', self.condition(0)])}:")
            self.exchange(2, in_loop=False)

    def partners(self):
        self.emit(1, f"for flips in range(0, {self.threads}, {self.rng.choice([3, 7])}):")
        self.emit(2, f"ours[t] = {self.expression(1)[0]}; cuda.syncthreads(){KEEP}")
        self.emit(2, "if t < t ^ flips and (t & 4 == 0) == (ours[t] > ours[t ^ flips]):")
        self.emit(3, "ours[t], ours[t ^ flips] = ours[t ^ flips], ours[t]")
        self.emit(2, f"cuda.syncthreads(){KEEP}")
        self.mix_in(2, "ours[t]")
        self.emit(2, f"cuda.syncthreads(){KEEP}")
