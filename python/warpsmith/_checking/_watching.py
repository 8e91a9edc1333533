"""`checking` and `profiling`: blocks within which launches are watched."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .. import _config, _core
from .._runtime import _devices
from .._runtime._copying import OnDevice
from . import _copies, _findings
from ._findings import CheckError, CheckWarning, Finding, NegativeIndexWarning, UnwrittenWarning
from ._profile import Profile

_DEFAULT_MEMORY_LIMIT = 8 << 30


def _memory_limit(given: int | None) -> int:
    text = os.environ.get("WARPSMITH_CHECK_MEMORY") or _DEFAULT_MEMORY_LIMIT
    limit = str(text if given is None else given)
    if not limit.isdecimal():
        raise ValueError(
            f"the checker's memory limit must be a whole number of bytes, not {limit!r}"
        )
    return min(int(limit), 2**62)


def _negative_indices(given: bool | None) -> bool:
    return _config.from_environment("check_negative_indices", False) if given is None else given


def _warn(message: str, category: type[CheckWarning]) -> None:
    warnings.warn(message, category, stacklevel=_copies.users_frame()[1])


@dataclass
class Checker:
    """What `checking` has seen.

    Example:
        with ws.checking() as checker:
            saxpy[4, 256](2.0, x, y)
        assert not checker.findings
    """

    findings: list[Finding] = field(default_factory=list)
    """Of all its launches, warnings included."""
    shadow_bytes: int = 0
    """The most memory that the checking of one launch took."""


@dataclass(frozen=True)
class Watch:
    """The binding reads this at each launch, and reports to it."""

    checker: Checker | None = None
    profile: Profile | None = None
    memory_limit: int = 0
    negative_indices: bool = False

    def receive(
        self, found: Sequence[dict[str, Any]], tallies: Sequence[Any], shadow_bytes: int
    ) -> None:
        if self.profile is not None:
            self.profile._add(tallies)
        if self.checker is None:
            return
        wraps = [x for x in found if x["problem"] == "negative index"]
        for wrap in wraps:
            _warn(
                f"the index {wrap['index'][0]} counts from the end of its axis\n"
                f"{_findings.party_of(*wrap['parties'][0])}",
                NegativeIndexWarning,
            )
        findings = _findings.collapse([x for x in found if x not in wraps])
        # One that covers the process would only grow.
        if self is not _state.process:
            self.checker.findings += findings
        self.checker.shadow_bytes = max(self.checker.shadow_bytes, shadow_bytes)
        if not all(finding.is_warning for finding in findings):
            raise CheckError(findings)
        for finding in findings:
            _warn(str(finding), CheckWarning)

    def pass_over(self, launch: str) -> None:
        _warn(f"{launch} is not {'checked' if self.checker else 'profiled'}", CheckWarning)

    def note_unwritten_output(self, kernel: str, position: int) -> None:
        _warn(
            f"{kernel} leaves elements of an output unwritten, starting at flat index {position}. "
            "Is its grid too small?",
            UnwrittenWarning,
        )

    def note_copy(self, stream: _core.Stream, end: OnDevice, writes: bool) -> None:
        if self.checker and stream.handle:
            self.receive(_copies.stream_races(stream, end, writes), (), 0)

    def note_download(self, source: OnDevice) -> None:
        if self.checker and (elements := _copies.unwritten_elements(source)):
            _warn(
                f"this copies what nothing has written: {elements}. Is a grid too small?",
                UnwrittenWarning,
            )


class _State(threading.local):
    process = Watch()
    own: Watch | None = None


_state = _State()


# The watches of all threads' open blocks. The newest has the kernels that JAX runs.
_open: dict[object, Watch] = {}


def _hand_to_xla() -> None:
    _core.watch_xla([_State.process if _State.process.checker else None, *_open.values()][-1])


def _wait_for_jax() -> None:
    """Its calls return before their kernels have run."""
    if "warpsmith.jax" in sys.modules:
        for array in sys.modules["jax"].live_arrays():
            # Whoever reads the array gets the error.
            with contextlib.suppress(RuntimeError):
                array.block_until_ready()


@contextlib.contextmanager
def _watching(**changes: Any) -> Iterator[None]:
    outer, key = _state.own, object()
    _wait_for_jax()
    _state.own = _open[key] = replace(outer or _state.process, **changes)
    _core.watch_thread(_state.own)
    _hand_to_xla()
    try:
        with _devices.device("cpu"):
            yield
        _wait_for_jax()
    finally:
        _core.watch_thread(outer)
        del _open[key]
        _hand_to_xla()
        _state.own = outer


@contextlib.contextmanager
def checking(
    memory_limit: int | None = None, *, negative_indices: bool | None = None
) -> Iterator[Checker]:
    """Check this thread's launches for races and other faults, which raise `CheckError`.

    Within the block, the CPU is the current device. Kernels that JAX runs there are checked too.

    memory_limit: a launch whose checking could take more bytes raises MemoryError before it starts.
    negative_indices: warn where a computed index, as in `x[i - 1]`, counts from the end.

    Example:
        with ws.checking():
            saxpy[4, 256](2.0, x, y)
    """
    checker, limit = Checker(), _memory_limit(memory_limit)
    wraps = _negative_indices(negative_indices)
    with _watching(checker=checker, memory_limit=limit, negative_indices=wraps):
        yield checker


@contextlib.contextmanager
def profiling() -> Iterator[Profile]:
    """Count, for each line of this thread's launches, what would slow a GPU down.

    Within the block, the CPU is the current device.

    Example:
        with ws.profiling() as profile:
            saxpy[4, 256](2.0, x, y)
        print(profile)
    """
    profile = Profile()
    with _watching(profile=profile):
        yield profile


def check_everything() -> None:
    """In all threads, and in child processes."""
    os.environ["WARPSMITH_CHECK"] = "1"
    os.environ["WARPSMITH_DEVICE"] = os.environ.get("WARPSMITH_DEVICE") or "cpu"
    if _State.process.checker is None:
        _State.process = Watch(Checker(), None, _memory_limit(None), _negative_indices(None))
        _core.watch_process(_State.process)
        _hand_to_xla()


if _config.from_environment("check", False):
    check_everything()
