"""Settings that follow JAX's."""

import contextlib
import os
import threading
from collections.abc import Iterator

from . import _core

_SPELLINGS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}


def from_environment(name: str, default: bool) -> bool:
    variable = f"WARPSMITH_{name.upper()}"
    text = os.environ.get(variable, "").lower()
    if text and text not in _SPELLINGS:
        raise ValueError(f"{variable} must be 0 or 1, not {os.environ[variable]!r}")
    return _SPELLINGS.get(text, default)


class Config:
    """Assign to a setting to change it for all threads, or use `override` for one.

    enable_x64: Python numbers and default dtypes are 64-bit.
    threefry_partitionable: an element of a random array does not depend on the array's size.

    Example:
        with ws.config.override(enable_x64=True):
            saxpy[4, 256](2.0, x, y)
    """

    enable_x64: bool
    threefry_partitionable: bool

    def __init__(self) -> None:
        vars(self).update(_shared={}, _own=threading.local())
        for name, default in (("enable_x64", False), ("threefry_partitionable", True)):
            self._shared[name] = from_environment(name, default)
        _core.set_x64(self.enable_x64)

    _shared: dict[str, bool]
    _own: threading.local

    def _check(self, name: str, value: object = False) -> None:
        if name not in self._shared:
            raise AttributeError(f"there is no setting {name!r}, only {', '.join(self._shared)}")
        if value not in (True, False):
            raise TypeError(f"{name} must be True or False, not {value!r}")

    def __getattr__(self, name: str) -> bool:
        self._check(name)
        return bool(vars(self._own).get(name, self._shared[name]))

    def update(self, name: str, value: bool) -> None:
        """Change a setting for all threads."""
        self._check(name, value)
        self._shared[name] = bool(value)
        _core.set_x64(self._shared["enable_x64"])

    __setattr__ = update

    @contextlib.contextmanager
    def override(self, **settings: bool) -> Iterator[None]:
        """Change settings for this thread, within a block."""
        for name, value in settings.items():
            self._check(name, value)
        before = dict(vars(self._own))
        try:
            self._set_own(before | {name: bool(value) for name, value in settings.items()})
            yield
        finally:
            self._set_own(before)

    def _set_own(self, settings: dict[str, bool]) -> None:
        vars(self._own).clear()
        vars(self._own).update(settings)
        _core.override_x64(settings.get("enable_x64"))


config = Config()


def enable_x64(enabled: bool = True) -> contextlib.AbstractContextManager[None]:
    """Set `config.enable_x64` for this thread, within a block.

    Example:
        with ws.enable_x64():
            assert ws.result_type(2.0) == np.float64
    """
    return config.override(enable_x64=enabled)
