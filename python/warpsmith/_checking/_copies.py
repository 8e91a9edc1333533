"""What the checker sees of copies."""

import linecache
import sys
from types import FrameType
from typing import Any

import numpy as np

from .. import _core
from .._runtime import _memory
from .._runtime._copying import OnDevice


def users_frame() -> tuple[FrameType, int]:
    """The innermost that is not ours, and its `stacklevel` for the caller of this."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("warpsmith."):
        frame, level = frame.f_back, level + 1
    return frame, level


def stream_races(stream: _core.Stream, end: OnDevice, writes: bool) -> list[dict[str, Any]]:
    """Of one end of a dense copy."""
    frame = users_frame()[0]
    file, line = frame.f_code.co_filename, frame.f_lineno
    chain = [(file, line, frame.f_code.co_name, line, [linecache.getline(file, line)])]
    deed = "write" if writes else "read", "it in a copy", chain
    return _core.check_copy(stream, end._buffer, *_memory.byte_range(end._memory), writes, deed)


def unwritten_elements(array: OnDevice) -> str:
    """In words. An element counts as written if any part is, since records have padding."""
    memory = array._memory
    first, size = _memory.byte_range(memory)
    marks = _core.written_among(array._buffer, first, size) if size else None
    if marks is None:
        return ""
    shape, strides = (*memory.shape, memory.itemsize), (*memory.strides, 1)
    unwritten = ~np.ndarray(shape, bool, marks, _memory.address_of(memory) - first, strides).any(-1)
    if not unwritten.any():
        return ""
    index = ", ".join(map(str, np.unravel_index(unwritten.argmax(), memory.shape)))
    return f"{unwritten.sum()} of the {memory.size} elements, starting at [{index}]"
