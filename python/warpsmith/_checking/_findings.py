"""What the checker found, in words."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# Each is a likely cause of those after it.
_KINDS = ("barrier", "warp-mask", "race", "uninitialized")
_MAX_SHOWN = 10
_VERBS = {
    "read": "reads",
    "write": "writes",
    "atomic": "atomically updates",
    "storage": "uses",
    "barrier": "waits",
    "warp call": "calls",
    "use": "uses it",
    "index": "indexes",
    "elsewhere": "is here instead",
}

Position = tuple[int, int, int]


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    source: str


def frame_of(file: str, line: int, function: str, first_line: int, lines: Sequence[str]) -> Frame:
    has_text = 0 <= line - first_line < len(lines)
    return Frame(file, line, function, lines[line - first_line].strip() if has_text else "")


@dataclass(frozen=True)
class Party:
    """One of the threads in a finding, and what it did; or else a whole launch or copy."""

    action: str
    array: str
    thread: Position | None
    block: Position | None
    warp: int | None
    calls: tuple[Frame, ...]
    """From the kernel in to the line itself."""
    stream: int | None = None
    """The handle of its stream, in a race between streams. It then has no thread."""

    @property
    def line(self) -> int:
        return self.calls[-1].line

    def __str__(self) -> str:
        deed = f"{_VERBS[self.action]} {self.array}".rstrip()
        frames = (
            f'\n    File "{x.file}", line {x.line}, in {x.function}\n      {x.source}'
            for x in self.calls
        )
        thread = f"Thread {self.thread} of block {self.block}"
        who = f"Work on the stream {self.stream:#x}" if self.stream else thread
        return f"  {who} {deed}:{''.join(frames)}"


def party_of(deed: Any, thread: Any, block: Any, warp: Any, stream: int | None = None) -> Party:
    action, array, chain = deed
    return Party(action, array, thread, block, warp, tuple(frame_of(*x) for x in chain), stream)


@dataclass(frozen=True)
class Finding:
    """One fault, however often the same lines repeat it.

    Example:
        with ws.checking() as checker, contextlib.suppress(ws.CheckError):
            saxpy[1, 4](2.0, y[1:], y[:4])
        print([party.line for party in checker.findings[0].parties])
    """

    kind: str
    summary: str
    parties: tuple[Party, ...]
    fix: str
    count: int
    is_warning: bool = False
    array: str | None = None
    """This and the rest are for an access to memory: that of the last party."""
    index: tuple[int, ...] | None = None
    memory: str | None = None
    byte_offset: int | None = None

    def __str__(self) -> str:
        repeats = f" ({self.count} times)" if self.count > 1 else ""
        return "\n".join(
            [f"{self.kind}: {self.summary}{repeats}", *map(str, self.parties), f"  {self.fix}"]
        )


def _race_fix(first: Party, second: Party, is_global: bool) -> str:
    if "TempStorage" in (first.array, second.array):
        return (
            "Give each warp its own element, and call syncthreads() before reusing one; "
            "for a warp's, syncwarp() will do."
        )
    if first.calls == second.calls:
        fix = "Give each thread its own element, or update it with an atomic."
        rounds = " If they are in different rounds of a loop, call syncthreads() between rounds."
        return fix if is_global else fix + rounds
    if first.block != second.block:
        return (
            "No barrier orders blocks. Use two launches or a grid sync, "
            "or hand over with threadfence() and an atomic."
        )
    barrier = (
        "syncthreads(), or syncwarp() if it is always one warp"
        if first.warp == second.warp
        else "syncthreads()"
    )
    return f"Between the two, call {barrier}." + " Other blocks may race too." * is_global


def _of_memory(raw: dict[str, Any], parties: tuple[Party, ...]) -> Finding:
    array, index, memory = parties[-1].array, tuple(raw["index"]), raw["space"]
    element = (
        f"{array}[{', '.join(map(str, index))}]"
        if index
        else f"{array} at byte {raw['byte_offset']}"
    )
    place = f"{element}, in {memory} memory"
    if raw["problem"] == "uninitialized":
        kind, summary = "uninitialized", f"a thread reads {place}, which nothing has written"
        fix = "Write it first; new arrays are not zeroed. An atomic reads too."
    elif raw["problem"] == "same value":
        kind, summary = "race", f"two threads store the same value in {place}"
        fix = "That is harmless while the values agree. Let one thread store it, to be sure."
    else:
        kind, summary = "race", f"two threads access {place}, in no fixed order"
        fix = _race_fix(parties[0], parties[1], memory == "global")
    is_warning = raw["problem"] == "same value"
    return Finding(
        kind,
        summary,
        parties,
        fix,
        raw["count"],
        is_warning,
        array,
        index,
        memory,
        raw["byte_offset"],
    )


def _of_streams(parties: tuple[Party, ...], offset: int | None) -> Finding:
    place = "an array" if offset is None else f"byte {offset} of an allocation"
    return Finding(
        "race",
        f"two streams access {place}, in no fixed order",
        parties,
        "Record an event on the first, and have the second wait for it; or use one stream.",
        count=1,
        array=parties[-1].array,
        memory="global",
        byte_offset=offset,
    )


def _finding(raw: dict[str, Any]) -> Finding:
    parties = tuple(party_of(*x) for x in raw["parties"])
    if raw["problem"] == "streams":
        return _of_streams(parties, raw["byte_offset"])
    if raw["space"]:
        return _of_memory(raw, parties)
    mask = f"{raw['mask']:#010x}"
    kind, summary, fix = {
        "different barriers": (
            "barrier",
            "threads of one block wait at different barriers",
            "Move the barrier to where every thread that has not returned reaches it.",
        ),
        "outside own mask": (
            "warp-mask",
            f"a thread is not in its own mask, {mask}",
            "Add its lane to the mask, or keep it from making the call.",
        ),
        "missed warp call": (
            "warp-mask",
            f"a live lane in the mask {mask} does not make the same call",
            "Name only the lanes that make the call, as found by a ballot before the branch.",
        ),
        "absent value": (
            "warp-mask",
            f"a value is used that was shuffled from lane {raw['lane']}, which took no part",
            "Let every lane take part, with a neutral value; or ignore what comes from the others.",
        ),
    }[raw["problem"]]
    if raw["problem"] == "missed warp call":
        parties = (parties[0], dataclasses.replace(parties[1], action="elsewhere", array=""))
    return Finding(kind, summary, parties, fix, raw["count"])


def collapse(found: Sequence[dict[str, Any]]) -> list[Finding]:
    """One finding for each kind and pair of lines, the likeliest cause first."""
    findings = sorted(map(_finding, found), key=lambda x: (x.is_warning, _KINDS.index(x.kind)))
    # A read that comes too early races, and so only seems to lack a write.
    racing = {
        (party.calls, party.array)
        for x in findings
        if x.kind == "race" and not x.is_warning
        for party in x.parties
    }
    kept: dict[object, Finding] = {}
    for finding in findings:
        if finding.kind == "uninitialized" and (finding.parties[0].calls, finding.array) in racing:
            continue
        key = finding.kind, frozenset(party.calls[-1] for party in finding.parties)
        first = kept.setdefault(key, dataclasses.replace(finding, count=0))
        kept[key] = dataclasses.replace(first, count=first.count + finding.count)
    return list(kept.values())


class CheckError(RuntimeError):
    """A checked launch has a fault. `kind` is that of the first of its `findings`.

    Example:
        try:
            with ws.checking():
                saxpy[1, 4](2.0, y[1:], y[:4])
        except ws.CheckError as error:
            print(error.kind, len(error.findings))
    """

    __module__ = "warpsmith"

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = list(findings)
        self.kind = self.findings[0].kind

    def __str__(self) -> str:
        rest = len(self.findings) - _MAX_SHOWN
        return "\n\n".join(
            [
                *map(str, self.findings[:_MAX_SHOWN]),
                *[f"And {rest} more, in .findings."] * (rest > 0),
            ]
        )

    def to_json(self) -> str:
        """A list with an object for each finding."""
        return json.dumps([dataclasses.asdict(finding) for finding in self.findings], indent=2)


class CheckWarning(UserWarning):
    """Threads race to store one and the same value, or a launch could not be checked.

    Example:
        warnings.simplefilter("error", ws.CheckWarning)
    """

    __module__ = "warpsmith"


class UnwrittenWarning(CheckWarning):
    """Elements that nothing has written are copied to the host, or handed back to JAX.

    Example:
        warnings.simplefilter("ignore", ws.UnwrittenWarning)
    """

    __module__ = "warpsmith"


class NegativeIndexWarning(CheckWarning):
    """A computed index is negative, and so counts from the end. It is given only on request.

    Example:
        warnings.simplefilter("error", ws.NegativeIndexWarning)
    """

    __module__ = "warpsmith"
