"""What this machine offers, and what it lacks."""

import os
from pathlib import Path

from .. import _core
from .._kernels import _libdevice
from . import _devices


def _device_lines(kind: _core.DeviceKind) -> list[str]:
    platform = _core.platform(kind)
    lines = [f"{kind.name}: {platform.driver or platform.problem or 'built in'}"]
    for device in map(_devices.wrap, platform.devices):
        units = "cores" if device.kind == "cpu" else "multiprocessors"
        size = f"{device.MULTIPROCESSOR_COUNT} {units}"
        lines.append(f"  {device}  {device.name}, {device.architecture}, {size}")
    for index, reason in platform.passed_over.items():
        lines.append(f"  {kind.name}:{index}  passed over: {reason}")
    if kind == _core.DeviceKind.cuda and platform.devices and not _libdevice.find():
        lines.append("  passed over unless asked for by name, since libdevice was not found")
    return lines


def _library_lines() -> list[str]:
    def bundled(name: str) -> str:
        path = Path(_core.__file__).with_name(name)
        return str(path) if path.is_file() else "not found. Reinstall Warpsmith"

    libdevice = os.fsdecode(_libdevice.find()) or (
        "not found. Run `pip install nvidia-nvvm`, or set CUDA_HOME to a CUDA toolkit"
    )
    return [
        "math libraries:",
        f"  SLEEF, for cpu: {bundled('libwarpsmith_sleef.so')}",
        f"  libdevice, for cuda: {libdevice}",
        f"  OCML, for hip: {bundled('ocml.bc')}",
    ]


def detect() -> bool:
    """Print the devices, drivers and math libraries. Return whether there is a current device.

    Example:
        assert ws.detect()
    """
    for kind in _core.DeviceKind:
        print(*_device_lines(kind), sep="\n")
    print(*_library_lines(), sep="\n")
    try:
        print(f"current device: {_devices.get_current_device()}")
    except (RuntimeError, ValueError) as error:
        print(f"current device: {error}")
        return False
    return True
