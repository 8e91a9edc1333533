"""What a GPU would suffer on each line."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import _heat_map
from ._heat_map import Cell, Listing, Row

_WARP = 32
_HEADINGS = ("sectors/request", "ideal", "bank ways", "active lanes", "float64 ops")


@dataclass
class LineProfile:
    """The sums for one line. A request is one warp's access to an array.

    Example:
        with ws.profiling() as profile:
            saxpy[4, 256](2.0, x, y)
        print(max(profile.lines, key=lambda line: line.sectors).source)
    """

    file: str
    line: int
    source: str
    runs: int = 0
    lanes: int = 0
    float64_operations: int = 0
    global_requests: int = 0
    sectors: int = 0
    ideal_sectors: int = 0
    shared_requests: int = 0
    bank_ways: int = 0
    worst_bank_ways: int = 0
    """1 is no conflict."""

    @property
    def sectors_per_request(self) -> float:
        return self.sectors / max(self.global_requests, 1)

    @property
    def active_share(self) -> float:
        """The share of a warp's lanes that run it, on average."""
        return self.lanes / max(_WARP * self.runs, 1)

    def _cells(self) -> list[Cell]:
        def waste(ratio: float) -> float:
            return 1 - 1 / ratio

        cells = [Cell()] * len(_HEADINGS)
        if self.global_requests:
            cells[0] = Cell(
                f"{self.sectors_per_request:.1f}", waste(self.sectors / self.ideal_sectors)
            )
            cells[1] = Cell(f"{self.ideal_sectors / self.global_requests:.1f}")
        if self.shared_requests:
            cells[2] = Cell(str(self.worst_bank_ways), waste(self.bank_ways / self.shared_requests))
        if self.runs:
            cells[3] = Cell(f"{self.active_share:.0%}", 1 - self.active_share)
        if self.float64_operations:
            cells[4] = Cell(f"{self.float64_operations:,}", 0.5)
        return cells


_SUMS = (
    "runs",
    "lanes",
    "float64_operations",
    "global_requests",
    "sectors",
    "ideal_sectors",
    "shared_requests",
    "bank_ways",
)


class _Function(NamedTuple):
    file: str
    name: str
    first_line: int
    lines: tuple[str, ...]


class Profile:
    """Print it for an annotated listing. A notebook shows it as a heat map.

    Example:
        with ws.profiling() as profile:
            saxpy[4, 256](2.0, x, y)
        profile.save("profile.html")
    """

    __module__ = "warpsmith"

    def __init__(self) -> None:
        self._functions: dict[_Function, dict[int, LineProfile]] = {}

    def _add(self, tallies: Sequence[Any]) -> None:
        for chain, *sums, worst_bank_ways in tallies:
            file, line, name, first_line, lines = chain[-1]
            known = self._functions.setdefault(_Function(file, name, first_line, tuple(lines)), {})
            text = lines[line - first_line].rstrip() if 0 <= line - first_line < len(lines) else ""
            profile = known.setdefault(line, LineProfile(file, line, text.strip()))
            for field, amount in zip(_SUMS, sums, strict=True):
                setattr(profile, field, getattr(profile, field) + amount)
            profile.worst_bank_ways = max(profile.worst_bank_ways, worst_bank_ways)

    @property
    def lines(self) -> list[LineProfile]:
        """Those that ran, function by function."""
        return [known[line] for known in self._functions.values() for line in sorted(known)]

    def _listings(self) -> Iterator[Listing]:
        for function, known in self._functions.items():
            numbered = dict(enumerate(function.lines, function.first_line))
            # The source of a lambda, or of what was run by exec, is a whole file.
            shown = range(max(min(known) - 3, function.first_line), max(known) + 1)
            rows = [
                Row(
                    line,
                    numbered.get(line, "").rstrip().expandtabs(4),
                    known[line]._cells() if line in known else [Cell()] * len(_HEADINGS),
                )
                for line in shown
            ]
            yield Listing(f"{function.name} in {function.file}", rows)

    def __str__(self) -> str:
        def columns(texts: Sequence[str]) -> str:
            return "  ".join(
                text.rjust(len(heading)) for text, heading in zip(texts, _HEADINGS, strict=True)
            )

        lines = []
        for listing in self._listings():
            lines += [listing.title, columns(_HEADINGS)]
            lines += [
                f"{columns([cell.text for cell in row.cells])} {row.line:5}  {row.source}".rstrip()
                for row in listing.rows
            ]
            lines.append("")
        return "\n".join(lines) or "No kernel was launched."

    def _repr_html_(self) -> str:
        return _heat_map.fragment(_HEADINGS, self._listings())

    def to_html(self) -> str:
        """A page that needs no other file."""
        return _heat_map.page(self._repr_html_())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write that page."""
        Path(path).write_text(self.to_html(), "utf-8")
