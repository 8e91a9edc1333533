"""Timing the configs of a kernel, and showing the results."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence

from .._errors import CompileError, DeviceError, LaunchError

CANNOT_LAUNCH = (CompileError, LaunchError, MemoryError)
Outcome = float | str
"""A config's least time in milliseconds, or why it cannot launch."""

_ROUNDS = 9
_LEAST_ROUNDS = 2
_ENOUGH_SECONDS = 1.0
# A first run is cold, so it rules out only what is far behind.
_FIRST_MARGIN, _LATER_MARGIN = 10, 1.5


def _show(progress: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r\x1b[K{progress}", end="", file=sys.stderr, flush=True)


def best_of(outcomes: Sequence[Outcome]) -> int:
    times = [math.inf if isinstance(outcome, str) else outcome for outcome in outcomes]
    return times.index(min(times))


def _run_again(times: dict[int, float], trial: Callable[[int], float]) -> None:
    """Those that may yet win take turns, so that a busy moment does not fall on one alone."""
    start = time.monotonic()
    for done in range(1, _ROUNDS):
        limit = min(times.values()) * (_FIRST_MARGIN if done == 1 else _LATER_MARGIN)
        contenders = [at for at, milliseconds in times.items() if milliseconds <= limit]
        is_late = time.monotonic() - start > _ENOUGH_SECONDS
        if done >= _LEAST_ROUNDS and (len(contenders) == 1 or is_late):
            return
        for at in contenders:
            times[at] = min(times[at], trial(at))


def run(
    name: str, count: int, trial: Callable[[int], float], synchronize: Callable[[], None]
) -> list[Outcome]:
    """Times `trial` of each number below `count`. If none can launch, raises the first error."""
    times: dict[int, float] = {}
    errors: dict[int, Exception] = {}
    try:
        for at in range(count):
            _show(f"Tuning {name}: config {at + 1} of {count}")
            try:
                times[at] = trial(at)
            except (*CANNOT_LAUNCH, DeviceError) as error:
                # This raises if the device has failed for good.
                synchronize()
                errors[at] = error
        if not times:
            errors[0].add_note(f"No config of {name} can launch. This is the first one's error.")
            raise errors[0]
        _show(f"Tuning {name}: timing the fastest again")
        _run_again(times, trial)
    finally:
        _show("")
    reasons = {at: str(error).partition("\n")[0] for at, error in errors.items()}
    return [times[at] if at in times else reasons[at] for at in range(count)]


def table(configs: Sequence[Mapping[str, object]], outcomes: Sequence[Outcome]) -> str:
    texts = [", ".join(f"{name}={value!r}" for name, value in x.items()) for x in configs]
    width, best = max(map(len, texts)), best_of(outcomes)
    lines = []
    for at, (text, outcome) in enumerate(zip(texts, outcomes, strict=True)):
        result = f"cannot launch: {outcome}" if isinstance(outcome, str) else f"{outcome:10.4f} ms"
        lines.append(f"{'*' if at == best else ' '} {text:{width}}  {result}")
    return "\n".join(lines)
