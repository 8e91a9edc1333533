"""One launch under a debugger. It keeps Python's stack like that of the thread that has stopped."""

import collections
import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import _core
from .._kernels._source import names_around
from . import _debuggers
from ._puppets import puppet
from ._variables import Dim3, Position, value_of

_Kind = _core.StepKind


class _Site(NamedTuple):
    kind: _core.StepKind
    words: int
    file: str
    function: str
    first_line: int
    line: int
    variables: dict[str, Any]

    @property
    def definition(self) -> tuple[str, str, int]:
        return self.file, self.function, self.first_line


@dataclass
class _Call:
    """A frame of the kernel that Python's stack now shows."""

    serial: int
    line: int
    variables: dict[str, Any] = field(default_factory=dict)
    frame: FrameType | None = None
    has_ended: bool = False


class Session:
    def __init__(
        self,
        launch: _core.SteppedLaunch,
        sites: Sequence[tuple[Any, ...]],
        functions: Sequence[FunctionType],
        grid: Sequence[int],
        block: Sequence[int],
    ) -> None:
        self._launch, self._functions = launch, functions
        self._sites = [_Site(*site) for site in sites]
        self._shape = Dim3(*grid), Dim3(*block)
        self._calls: list[_Call] = []
        self._codes: dict[tuple[str, str, int], CodeType] = {}
        # The line that the innermost puppet is to go to.
        self._next_line: collections.deque[int] = collections.deque()
        # The serial, site and words of each frame of a stop that is yet to be shown.
        self._frames: list[tuple[int, int, list[int]]] | None = None
        self._numbers = 0, 0
        self._has_ended = False

    def advance_launch(self, hook: Any) -> Callable[[], object] | bool:
        """See `_core.drive`."""
        while not self._has_ended:
            self._calls.clear()
            if self._frames is None:
                self._run_on(hook)
            elif call := self._enter():
                return call
        return True

    def close(self) -> None:
        """Python does not collect a circle that passes through a code object."""
        self._codes.clear()
        self._calls.clear()

    def _advance(self, hook: Any) -> Callable[[], object] | bool:
        """For the innermost puppet: what to call, or else whether it is to return."""
        frame = sys._getframe(1)
        while self._calls[-1].frame not in (frame, None):
            self._calls.pop()
        own, depth = self._calls[-1], len(self._calls) - 1
        own.frame = frame
        while not self._next_line and not own.has_ended:
            if self._frames is None:
                self._run_on(hook)
            frames = self._frames or []
            if len(frames) <= depth or frames[depth][0] != own.serial:
                own.has_ended = True
                break
            site = self._show(own, depth)
            is_innermost = len(frames) == depth + 1
            if is_innermost and site.kind == _Kind.leave:
                self._frames, own.has_ended = None, True
            elif own.line != site.line or (is_innermost and site.kind == _Kind.line):
                self._go_to(own, site, is_innermost)
            elif is_innermost:
                self._frames = None
                return breakpoint
            elif call := self._enter():
                return call
        return own.has_ended

    def _run_on(self, hook: Any) -> None:
        pdb = _debuggers.pdb_behind(hook)
        frames = [call.frame for call in self._calls if call.frame]
        is_stepping = bool(pdb) and _debuggers.is_stepping(pdb, frames)
        wants_all = is_stepping if pdb else _debuggers.is_attached(hook)
        wanted = [
            wants_all
            or x.kind == _Kind.breakpoint
            or (
                bool(pdb)
                and x.kind == _Kind.line
                and _debuggers.may_break(pdb, x.file, x.line, x.first_line)
            )
            for x in self._sites
        ]
        stop = None if self._has_ended else self._launch.run_to(wanted, is_stepping)
        self._has_ended = stop is None
        if stop:
            self._numbers, self._frames = stop[:2], stop[2]

    def _show(self, call: _Call, depth: int) -> _Site:
        _, number, words = (self._frames or [])[depth]
        site, rest = self._sites[number], iter(words)
        for name, shown in site.variables.items():
            call.variables[name] = value_of(shown, rest, self._launch)
        return site

    def _go_to(self, call: _Call, site: _Site, is_innermost: bool) -> None:
        call.line = site.line
        self._next_line.append(site.line)
        if is_innermost and site.kind == _Kind.line:
            self._frames = None

    def _enter(self) -> Callable[[], object] | None:
        """Starts to show the stop's next frame, unless all that is left of that is its return."""
        frames, depth = self._frames or [], len(self._calls)
        call = _Call(frames[depth][0], 0)
        site = self._show(call, depth)
        if site.kind == _Kind.leave:
            self._frames = None
            return None
        self._calls.append(call)
        self._go_to(call, site, len(frames) == depth + 1)
        return functools.partial(exec, self._code_of(site), self._globals_of(site), call.variables)

    def _code_of(self, site: _Site) -> CodeType:
        if site.definition not in self._codes:
            lines = frozenset(
                x.line
                for x in self._sites
                if x.definition == site.definition and x.kind in (_Kind.line, _Kind.breakpoint)
            )
            drive = functools.partial(_core.drive, self._advance)
            self._codes[site.definition] = puppet(
                *site.definition, lines, self._next_line.pop, drive
            )
        return self._codes[site.definition]

    def _globals_of(self, site: _Site) -> dict[str, Any]:
        def start(function: FunctionType) -> tuple[bool, int]:
            code = function.__code__
            return (
                code.co_filename == site.file and code.co_firstlineno <= site.line,
                code.co_firstlineno,
            )

        names = names_around(max(self._functions, key=start))
        own = Position(None, *self._shape, self._numbers)
        modules = {
            name: Position(value, *self._shape, self._numbers)
            for name, value in names.items()
            if isinstance(value, ModuleType) and value.__name__ in ("warpsmith", "warpsmith.cuda")
        }
        return names | modules | {"threadIdx": own.threadIdx, "blockIdx": own.blockIdx}
