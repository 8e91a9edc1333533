"""The `numba.cuda` dialect: the same intrinsics as `warpsmith`, typed by Numba's rules."""

from typing import TYPE_CHECKING

from . import _host, _intrinsics
from ._host import *  # noqa: F403
from ._kernel import Decorator as _Decorator

if TYPE_CHECKING:
    from ._intrinsic_names import *  # noqa: F403

jit = _Decorator(numba_rules=True)
"""Makes a function a kernel, or a device function, typed by Numba's rules."""

__all__ = ["jit"]
__all__ += _host.__all__
_intrinsics.export_to(globals())
