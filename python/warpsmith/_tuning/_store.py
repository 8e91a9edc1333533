"""The outcomes of tuning, in the disk cache. One that is lost or damaged only costs new trials.

A file's name is a digest of all that its outcomes are about, and then one of the device's model
and the arrays' sizes. It holds a JSON list, with an outcome for each config.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from pathlib import Path

from .. import _core
from ._trials import Outcome

_FORMAT = 1
_MAX_FILES = 4096


def _folder() -> Path | None:
    root = os.fsdecode(_core.cache_root())
    return Path(root, f"tuned-{_FORMAT}") if root else None


def _digest(description: object) -> str:
    return hashlib.sha256(ascii(description).encode()).hexdigest()[:32]


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern), key=lambda path: path.stat().st_mtime_ns, reverse=True)


def read(subject: object, case: object | None, count: int) -> list[Outcome] | None:
    """Without a case, the newest of any."""
    if (folder := _folder()) is None:
        return None
    try:
        path = folder / f"{_digest(subject)}-{_digest(case)}"
        path = _newest_first(folder, f"{_digest(subject)}-*")[0] if case is None else path
        outcomes = json.loads(path.read_bytes())
    except (OSError, IndexError, ValueError, RecursionError):
        return None
    if not isinstance(outcomes, list) or len(outcomes) != count:
        return None
    times = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    return outcomes if times and all(type(x) is float and x >= 0 for x in times) else None


def write(subject: object, case: object, outcomes: list[Outcome]) -> None:
    if (folder := _folder()) is None:
        return
    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            json.dump(outcomes, draft)
        os.replace(draft.name, folder / f"{_digest(subject)}-{_digest(case)}")
        for old in _newest_first(folder, "*")[_MAX_FILES:]:
            old.unlink()
