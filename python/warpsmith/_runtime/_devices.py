"""Devices, and which of them is the current one."""

import contextlib
import functools
import operator
import threading
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import NamedTuple, Self, overload

from .. import _core
from . import _attributes


class MemoryInfo(NamedTuple):
    free: int
    total: int


class _Selections(threading.local):
    def __init__(self) -> None:
        self.outer: list[_core.Device | None] = []


_selections = _Selections()


class Device:
    """The CPU or a GPU. Within `with device:`, it is this thread's current one.

    Example:
        with ws.device("cpu"):
            on_the_cpu = ws.to_device(x)
    """

    __module__ = "warpsmith"

    supports_float16 = supports_bfloat16 = True
    WARP_SIZE = 32
    MAX_THREADS_PER_BLOCK = MAX_BLOCK_DIM_X = MAX_BLOCK_DIM_Y = 1024
    MAX_BLOCK_DIM_Z = 64
    MAX_GRID_DIM_X = 2**31 - 1
    MAX_GRID_DIM_Y = MAX_GRID_DIM_Z = 65535
    MAX_SHARED_MEMORY_PER_BLOCK = 48 * 1024

    def __init__(self, native: _core.Device) -> None:
        self._native = native
        properties = native.properties
        self.kind = properties.kind.name
        self.id = properties.index
        self.name = properties.name
        self.architecture = properties.architecture
        self.compute_capability = self.COMPUTE_CAPABILITY = properties.compute_capability
        self.MULTIPROCESSOR_COUNT = properties.multiprocessors
        self.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = properties.max_shared_bytes

    def __getattr__(self, name: str) -> int:
        if not name.isupper():
            raise AttributeError(f"a device has no attribute {name!r}")
        return _attributes.read(self._native, name)

    def __str__(self) -> str:
        return self._native.label

    def __repr__(self) -> str:
        return f"<Device {self}: {self.name}>"

    def __enter__(self) -> Self:
        _selections.outer.append(_core.select_device(self._native))
        return self

    def __exit__(self, *exception: object) -> None:
        _core.select_device(_selections.outer.pop())

    def synchronize(self) -> None:
        """Wait for all work on this device."""
        self._native.synchronize()
        _core.release_finished()

    def get_memory_info(self) -> MemoryInfo:
        """Its free and total memory, in bytes."""
        return MemoryInfo(*self._native.memory_info())

    @property
    def deallocations(self) -> SimpleNamespace:
        """Its `clear()` frees the arrays that were waiting for launches that have now finished."""
        return SimpleNamespace(clear=_core.release_finished)

    def reset(self) -> None:
        """Wait for all work on this device. Arrays stay valid."""
        self.synchronize()

    @property
    def device(self) -> Self:
        """Itself: a device is also its own context."""
        return self

    _device = primary_context = device

    def get_primary_context(self) -> Self:
        return self


wrap = functools.cache(Device)


def device(which: Device | str | int | None = None) -> Device:
    """The device of a name such as "cpu" or "cuda:1", or of an index in `gpus`; or the current.

    Example:
        assert ws.device("cpu").kind == "cpu"
    """
    if which is None:
        return get_current_device()
    if isinstance(which, Device):
        return which
    if not isinstance(which, str):
        which = f"{get_current_device().kind}:{operator.index(which)}"
    return wrap(_core.find_device(which))


def devices() -> list[Device]:
    """Every device: NVIDIA's GPUs, then AMD's, then the CPU.

    Example:
        print([device.name for device in ws.devices()])
    """
    kinds = (_core.DeviceKind.cuda, _core.DeviceKind.hip, _core.DeviceKind.cpu)
    return [wrap(native) for kind in kinds for native in _core.platform(kind).devices]


def get_current_device() -> Device:
    """The one this thread selected, else WARPSMITH_DEVICE's, else the first GPU, else the CPU.

    Example:
        print(ws.get_current_device().name)
    """
    return wrap(_core.current_device())


def current_context(devnum: int | None = None) -> Device:
    """The current device, or that of an index in `gpus`.

    Example:
        free, total = ws.current_context().get_memory_info()
    """
    return device(devnum)


def select_device(device_id: Device | str | int) -> Device:
    """Make a device this thread's current one.

    Example:
        ws.select_device("cpu")
        ws.close()
    """
    chosen = device(device_id)
    _core.select_device(chosen._native)
    return chosen


def synchronize() -> None:
    """Wait for all work on the current device.

    Example:
        ws.synchronize()
    """
    get_current_device().synchronize()


def close() -> None:
    """Wait for the current device, and go back to the default one. Arrays stay valid.

    Example:
        ws.select_device("cpu")
        ws.close()
    """
    synchronize()
    _core.select_device(None)


def is_available() -> bool:
    """Whether kernels can run. They can, on the CPU at least.

    Example:
        assert ws.is_available()
    """
    return True


@contextlib.contextmanager
def defer_cleanup() -> Iterator[None]:
    """Put off freeing memory, which may wait for a GPU, until the end of the block.

    Example:
        with ws.defer_cleanup():
            ws.device_array(1000)
    """
    _core.defer_frees(True)
    try:
        yield
    finally:
        _core.defer_frees(False)


class _DeviceList(Sequence[Device]):
    """The devices of the current one's kind.

    Example:
        with cuda.gpus[0]:
            saxpy[4, 256](2.0, x, y)
    """

    @property
    def current(self) -> Device:
        return get_current_device()

    @property
    def lst(self) -> list[Device]:
        return self._all()

    def _all(self) -> list[Device]:
        return list(map(wrap, _core.platform(_core.current_device().properties.kind).devices))

    @overload
    def __getitem__(self, index: int | None) -> Device: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Device]: ...
    def __getitem__(self, index: int | slice | None) -> Device | Sequence[Device]:
        # A host tensor's device has no index.
        return self.current if index is None else self._all()[index]

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        return repr(self._all())


gpus = _DeviceList()
