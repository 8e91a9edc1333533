"""The `numba.cuda` dialect: the same intrinsics as `warpsmith`, typed by Numba's rules."""

from typing import TYPE_CHECKING

from . import _intrinsics
from ._device_array import DeviceArray, device_array, device_array_like, to_device
from ._kernel import Decorator as _Decorator

if TYPE_CHECKING:
    from ._intrinsic_names import *  # noqa: F403

jit = _Decorator(numba_rules=True)
"""Makes a function a kernel, or a device function, typed by Numba's rules."""


def synchronize() -> None:
    """Wait for every launch so far. On the CPU, a launch has finished by the time it returns."""


__all__ = ["DeviceArray", "device_array", "device_array_like", "jit", "synchronize", "to_device"]
_intrinsics.export_to(globals())
