"""Random kernels in which each thread has a row of `plane` to itself, or a few items of `line`."""

from random_kernels import KEEP, LINE_SIZE, LOCAL_SIZE, PLANE_SHAPE
from random_patterns import PatternGenerator

ROWS, COLUMNS = PLANE_SHAPE


class RowGenerator(PatternGenerator):
    def __init__(self, rng, dialect):
        super().__init__(rng, dialect, has_barriers=False)
        self.last_store = rng.choice(["+=", "=", "="])

    def statements(self):
        first = self.rng.choice(
            [self.own_row] * 7 + [self.distances] * 2 + [self.items, self.parts]
        )
        first()
        if first != self.own_row:
            self.rng.choice([self.window, self.listed_row, self.listed_row])()
        self.sorted_locals()

    def columns(self):
        return f"int64(plane.shape[1]) - {self.rng.choice([4, 4, 9, 30, 55, 80, 87, 96])}"

    def listed(self):
        """`chain` holds zeros."""
        return "chain[0][gy % 3]"

    def own_row(self):
        """Some of these loops have rounds that depend on each other, or indices that wrap round."""
        row = self.rng.choice([self.listed()] * 4 + ["gy", "i % 9"])
        shift = self.rng.choice([0, 0, 0, 2, -3])
        value = f"int64(table[{row}, f + {shift}]) * {self.rng.choice(['3', 'f', 'gx'])}"
        value = self.rng.choice([value] * 3 + [f"(f + {shift}) * 7 - gx"])
        self.emit(1, f"if i < {ROWS}:")
        self.emit(2, f"for f in range({self.rng.randint(0, 2)}, {self.columns()}):")
        is_guarded = self.rng.random() < 0.3
        if is_guarded:
            self.emit(3, f"if {self.rng.choice(['f % 3 > 0', 'table[1, f] > 50', 'gx != 2'])}:")
        statements = [
            f"plane[i, f] = {value}",
            f"plane[i, f + 1] += {value}",
            f"plane[i, f] ^= {value}; plane[i, f] += int64(table[2, gx])",
            f"cuda.atomic.add(plane, (i % 5, f + {self.rng.randint(0, 2)}), {value})",
        ]
        dependent = [f"plane[i, f + 1] = plane[i, f] + {value}", "plane[i, f] += plane[i, 9] + 1"]
        self.emit(3 + is_guarded, self.rng.choice(statements * 6 + dependent))

    def distances(self):
        self.emit(1, f"if gx < {ROWS}:")
        self.emit(2, f"for j in range(int64(table.shape[0]) - {self.rng.randint(6, 8)}):")
        self.emit(3, f"for k in range({self.rng.choice(['0', 'j', '5'])}, {self.columns()}):")
        is_guarded = self.rng.random() < 0.3
        if is_guarded:
            self.emit(4, "if (gx + k) % 7 > 1:")
        self.mix_in(4 + is_guarded, "plane[gx, k] * plane[gy + j, k] - plane[gx, j]")

    def items(self):
        count = self.rng.randint(2, 4)
        self.emit(1, f"if i < {LINE_SIZE // count - self.rng.randint(0, 650)}:")
        for part in self.rng.sample(range(count), count):
            self.emit(2, f"line[{count} * i + {part}] = int64({self.expression(1)[0]})")
        self.emit(1, f"if gx < {ROWS}:")
        self.mix_in(2, " - ".join(f"plane[gx, {at}] * {at}" for at in self.rng.sample(range(6), 5)))

    def parts(self):
        self.emit(1, f"if gy == 0 and gx < {ROWS}:")
        for part in self.rng.sample(range(3, 7), self.rng.randint(3, 4)):
            self.emit(
                2, f"plane[gx, {part}] {self.rng.choice(['=', '+='])} gx * {part} - int64(v0)"
            )

    def window(self):
        self.emit(1, f"reach = int64(table.shape[0]) // {self.rng.randint(2, 5)}{KEEP}")
        self.emit(1, "for at in range(gx - reach, gx + reach + 1):")
        self.emit(2, f"if {self.rng.randint(0, 9)} <= at < {self.size(1)} - 30:")
        self.mix_in(3, "table[gy, at]")

    def listed_row(self):
        self.mix_in(1, f"table[{self.listed()}, gx]")

    def sorted_locals(self):
        self.emit(1, f"mine[1] = {self.memory_dtype}(v1)")
        for _ in range(self.rng.randint(0, 3)):
            low, high = (f"mine[{at}]" for at in self.rng.sample(range(LOCAL_SIZE), 2))
            self.emit(1, f"if {low} > {high}: {low}, {high} = {high}, {low}")
        self.mix_in(1, "mine[0]")
