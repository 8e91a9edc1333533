"""Gives the binding all that it needs of this package. Import it before compiling anything."""

from . import _core, _errors
from ._debugging import _debuggers, _session
from ._kernels import _adapting, _calls, _composites, _intrinsics, _libdevice
from ._runtime import _device_array, _interop, _streams

_core.register_callbacks(
    as_argument=_adapting.as_argument,
    as_captured=_adapting.as_captured,
    as_cuda_array=_interop.as_cuda_array,
    as_stream=_streams.as_stream,
    composite_of=_composites.of,
    member_of=_adapting.member_of,
    instead_of_calling=_calls.instead_of_calling,
    overload_for=_calls.overload_for,
    number_behind=_composites.number_behind,
    find_libdevice=_libdevice.find,
    is_debugger_attached=_debuggers.is_attached,
    new_session=_session.Session,
    compile_error=_errors.compile_error,
    device_error=_errors.DeviceError,
    launch_error=_errors.refused_launch,
    type_promotion_error=_errors.TypePromotionError,
    device_array=_device_array.DeviceArray,
    subscripted=_intrinsics.Subscripted,
)
