"""Random programs of locks, flags, fences and barriers, and one kernel that runs any of them.

A program has a list of steps for each of a few threads. It is made in an order in which it could
run, so it cannot deadlock; and variables are always handed over properly, so only mutants race.
"""

import random
from enum import IntEnum

import numpy as np

from support import define

BLOCKS, BLOCK, LANES = 3, 64, (0, 1, 2, 33, 34)
THREADS = [(block, lane) for block in range(BLOCKS) for lane in LANES]
VARIABLES = ("first", "second", "third", "shared")
LOCKS = 3

Do = IntEnum(
    "Do",
    "END IDLE READ WRITE ADD TICKET FENCE BLOCK_FENCE BARRIER SYNCWARP LOCK UNLOCK SET WAIT",
    start=0,
)

ACCESSES = "".join(
    f"""
            elif do == Do.READ and target == {at}:
                seen += {name}[0]
            elif do == Do.WRITE and target == {at}:
                {name}[0] = 1000 * (1000 * ws.grid(1) + at + 1)
            elif do == Do.ADD and target == {at}:
                ws.atomic.add({name}, 0, 1)
            elif do == Do.TICKET and target == {at}:
                seen += ws.atomic.add({name}, 0, 1)"""
    for at, name in enumerate(VARIABLES)
)

# Lanes that take one step together print in the order in which they took it.
SOURCE = f"""
    @ws.jit
    def kernel(program, words, out, first, second, third):
        shared = ws.shared.array(1, np.int64)
        block, lane, at, seen = ws.blockIdx.x, ws.threadIdx.x, 0, np.int64(0)
        if lane == 0:
            shared[0] = 0
        ws.syncthreads()
        while program[block, lane, at, 0] != Do.END:
            do, target = program[block, lane, at]
            is_done = True
            if do == Do.BARRIER:
                print(block, lane, at)
                ws.syncthreads()
            elif do == Do.SYNCWARP:
                print(block, lane, at)
                ws.syncwarp(target){ACCESSES}
            elif do == Do.FENCE:
                ws.threadfence()
            elif do == Do.BLOCK_FENCE:
                ws.threadfence_block()
            elif do == Do.LOCK:
                is_done = ws.atomic.cas(words, target, 0, 1) == 0
            elif do == Do.WAIT:
                is_done = ws.atomic.add(words, target, 0) != 0
            elif do == Do.UNLOCK or do == Do.SET:
                ws.atomic.exch(words, target, do == Do.SET)
            at += is_done
        out[block, lane] = seen
"""


def interpreter():
    """It prints each step that is taken, from within the step's own branch."""
    lines = []
    for line in SOURCE.splitlines():
        lines.append(line)
        if line.startswith(" " * 16) and "print" not in line and "ws.sync" not in line:
            lines.append(" " * 16 + "print(block, lane, at)")
    return define("\n".join(lines), Do=Do)


def members_of(thread, do, target):
    block, lane = thread
    near = [x for x in LANES if x // 32 == lane // 32 and target >> x % 32 & 1]
    return tuple((block, x) for x in (LANES if do == Do.BARRIER else near))


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.steps = {thread: [] for thread in THREADS}
        # Each step is in a group, which a mutant changes as a whole.
        self.groups = []
        self.words = LOCKS
        self.lock_of = {at: self.random.randrange(LOCKS) for at in range(3) if self.chance(0.4)}
        self.users = {at: set() for at in range(len(VARIABLES))}
        for block in range(BLOCKS):
            self.users[3] = set()
            for _ in range(self.random.randint(1, 5)):
                self.use_a_variable(block)

    def chance(self, share):
        return self.random.random() < share

    def add(self, threads, do, target=0, group=None):
        if group is None:
            self.groups.append(group := [])
        for thread in threads:
            self.steps[thread].append([do, target])
            group.append(self.steps[thread][-1])
        return group

    def use_a_variable(self, block):
        at = self.random.randrange(len(VARIABLES))
        kind = self.random.choice([Do.READ, Do.WRITE, Do.WRITE, Do.ADD, Do.TICKET])
        count = 1 if kind == Do.WRITE and at not in self.lock_of else self.random.randint(1, 3)
        threads = [(block, lane) for lane in self.random.sample(LANES, count)]
        if at in self.lock_of:
            return self.lock(threads, kind)
        for thread in threads:
            for user in sorted(self.users[at]):
                self.hand_over(user, thread)
        self.users[at] = set(threads)
        self.add(threads, kind, at)

    def lock(self, threads, kind):
        """The threads set out together, so that some take their fences at once."""
        length = max(len(self.steps[thread]) for thread in threads)
        for thread in threads:
            self.steps[thread] += [[Do.IDLE, 0]] * (length - len(self.steps[thread]))
            at, lock = self.random.choice(sorted(self.lock_of.items()))
            pair = self.add([thread], Do.LOCK, lock)
            self.add([thread], Do.FENCE)
            self.add([thread], kind, at)
            self.add([thread], Do.FENCE)
            self.add([thread], Do.UNLOCK, lock, pair)

    def hand_over(self, giver, taker):
        if giver == taker:
            return
        if self.chance(0.25):
            between = self.random.choice([x for x in THREADS if x[0] == taker[0]])
            self.hand_over(giver, between)
            return self.hand_over(between, taker)
        is_near = giver[0] == taker[0]
        if is_near and giver[1] // 32 == taker[1] // 32 and self.chance(0.5):
            mask = -1 if self.chance(0.3) else 1 << giver[1] % 32 | 1 << taker[1] % 32
            self.add(members_of(giver, Do.SYNCWARP, mask), Do.SYNCWARP, mask)
        elif is_near and self.chance(0.5):
            self.add(members_of(giver, Do.BARRIER, 0), Do.BARRIER)
        else:
            self.add([giver], Do.BLOCK_FENCE if is_near and self.chance(0.5) else Do.FENCE)
            self.add([giver], Do.SET, self.words)
            self.add([taker], Do.WAIT, self.words)
            self.words += 1

    def mutate(self):
        """Weakens one group. No flag goes unset, since its waiter would never end."""
        groups = [x for x in self.groups if x[0][0] not in (Do.SET, Do.READ, Do.WRITE)]
        if not groups:
            return
        group, replaces = self.random.choice(groups), self.chance(0.5)
        for step in group:
            if step[0] in (Do.ADD, Do.TICKET):
                step[0] = Do.WRITE
            elif replaces and step[0] in (Do.LOCK, Do.UNLOCK):
                step[1] = (step[1] + 1) % LOCKS
            else:
                step[0] = Do.BLOCK_FENCE if replaces and step[0] == Do.FENCE else Do.IDLE

    def arguments(self):
        table = np.zeros((BLOCKS, BLOCK, max(map(len, self.steps.values())) + 1, 2), np.int32)
        for (block, lane), steps in self.steps.items():
            table[block, lane, : len(steps)] = np.reshape(steps, (-1, 2))
        data = [np.zeros(1, np.int64) for _ in VARIABLES[:-1]]
        return table, np.zeros(self.words, np.int32), np.zeros((BLOCKS, BLOCK), np.int64), *data
