"""The order of a run by the book: a vector clock for each thread, and every access remembered.

A thread is a pair of its block and its number there. An event is a thread, an action and a target.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field


@dataclass
class Thread:
    clock: Counter
    # The clocks that its fences, or those of threads that it has met, have made ready to hand on.
    for_device: Counter = field(default_factory=Counter)
    for_block: Counter = field(default_factory=Counter)


@dataclass
class Access:
    kind: str
    # It is past for whoever has seen one of these: a thread, and a time of that thread.
    moments: list


class Model:
    def __init__(self, threads):
        self.threads = {name: Thread(Counter({name: 1})) for name in threads}
        self.released = defaultdict(Counter)
        self.accesses = defaultdict(list)
        self.waiting = defaultdict(list)
        self.races = set()

    def access(self, name, kind, place):
        clock = self.threads[name].clock
        for earlier in self.accesses[place]:
            conflicts = kind == "write" or kind != earlier.kind
            if conflicts and not any(clock[who] >= time for who, time in earlier.moments):
                self.races.add(place)
        self.accesses[place].append(Access(kind, [(name, clock[name])]))

    def atomic(self, name, place, is_result_used):
        own, block = self.threads[name], name[0]
        if is_result_used:
            own.clock |= self.released[place, "device"] | self.released[place, block]
            for earlier in self.accesses[place]:
                if earlier.kind == "atomic":
                    earlier.moments.append((name, own.clock[name]))
        self.released[place, "device"] |= own.for_device
        self.released[place, block] |= own.for_block
        self.access(name, "atomic", place)

    def fence(self, name, spans_device):
        own = self.threads[name]
        own.for_block = own.clock.copy()
        if spans_device:
            own.for_device = own.clock.copy()
        own.clock[name] += 1

    def meet(self, name, members):
        """A barrier or a syncwarp. It ends when the last member comes."""
        self.waiting[members].append(name)
        if len(self.waiting[members]) < len(members):
            return
        del self.waiting[members]
        pooled = Thread(Counter())
        for member in members:
            for part, clock in vars(pooled).items():
                clock |= getattr(self.threads[member], part)
        for member in members:
            self.threads[member] = Thread(*(clock.copy() for clock in vars(pooled).values()))
            self.threads[member].clock[member] += 1
