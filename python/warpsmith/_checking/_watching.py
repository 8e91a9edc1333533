"""`checking` and `profiling`: blocks within which launches are watched."""

import contextlib
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .. import _config, _core
from .._runtime import _devices
from . import _findings
from ._findings import CheckError, CheckWarning, Finding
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


@dataclass
class Checker:
    """What `checking` has seen."""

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

    def receive(
        self, found: Sequence[dict[str, Any]], tallies: Sequence[Any], shadow_bytes: int
    ) -> None:
        if self.profile is not None:
            self.profile._add(tallies)
        if self.checker is None:
            return
        findings = _findings.collapse(found)
        # One that covers the process would only grow.
        if self is not _state.process:
            self.checker.findings += findings
        self.checker.shadow_bytes = max(self.checker.shadow_bytes, shadow_bytes)
        if not all(finding.is_warning for finding in findings):
            raise CheckError(findings)
        for finding in findings:
            warnings.warn(str(finding), CheckWarning, stacklevel=2)


class _State(threading.local):
    process = Watch()
    own: Watch | None = None


_state = _State()


@contextlib.contextmanager
def _watching(**changes: Any) -> Iterator[None]:
    outer = _state.own
    _state.own = replace(outer or _state.process, **changes)
    _core.watch_thread(_state.own)
    try:
        with _devices.device("cpu"):
            yield
    finally:
        _core.watch_thread(outer)
        _state.own = outer


@contextlib.contextmanager
def checking(memory_limit: int | None = None) -> Iterator[Checker]:
    """Check this thread's launches for races and other faults, which raise `CheckError`.

    Within the block, the CPU is the current device. A launch whose checking could take more than
    `memory_limit` bytes raises MemoryError before it starts.
    """
    checker = Checker()
    with _watching(checker=checker, memory_limit=_memory_limit(memory_limit)):
        yield checker


@contextlib.contextmanager
def profiling() -> Iterator[Profile]:
    """Count, for each line of this thread's launches, what would slow a GPU down.

    Within the block, the CPU is the current device.
    """
    profile = Profile()
    with _watching(profile=profile):
        yield profile


def check_everything() -> None:
    """In all threads, and in child processes."""
    os.environ["WARPSMITH_CHECK"] = "1"
    os.environ["WARPSMITH_DEVICE"] = os.environ.get("WARPSMITH_DEVICE") or "cpu"
    if _State.process.checker is None:
        _State.process = Watch(Checker(), None, _memory_limit(None))
        _core.watch_process(_State.process)


if _config.from_environment("check", False):
    check_everything()
