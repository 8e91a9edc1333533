"""What we need to know of the debugger that is attached. A hook is its trace function."""

import sys
from collections.abc import Collection
from types import FrameType
from typing import Any


def is_attached(hook: Any) -> bool:
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID):
        return True
    # It traces too, but nobody wants a kernel to crawl for it.
    return hook is not None and not str(
        getattr(hook, "__module__", type(hook).__module__)
    ).startswith("coverage")


def pdb_behind(hook: Any) -> Any:
    """Or any other `bdb.Bdb`. None for the rest, which are shown every line."""
    debugger = getattr(hook, "__self__", None)
    return debugger if hasattr(debugger, "stoplineno") else None


def is_stepping(pdb: Any, frames: Collection[FrameType]) -> bool:
    """Whether it would stop in these frames with no breakpoint."""
    is_among = pdb.stopframe is None or pdb.stopframe in frames or pdb.returnframe in frames
    return bool(pdb.stoplineno != -1 and is_among)


def may_break(pdb: Any, file: str, line: int, first_line: int) -> bool:
    """A breakpoint on a function is kept under one of its first lines."""
    return any(
        at == line or (at >= first_line and any(x.funcname for x in pdb.get_breaks(file, at)))
        for at in pdb.get_file_breaks(file)
    )
