// The functions of ours that a kernel's object file may call.

#include "runtime/bessel.h"

#include <warpsmith/device.h>

#define WS_EXPORT(Real, name)                                                                      \
  extern "C" WARPSMITH_API Real warpsmith_##name(Real x) {                                         \
    static void* const function = ws::runtime::find_bessel_function("warpsmith_" #name);           \
    return reinterpret_cast<decltype(&warpsmith_##name)>(function)(x);                             \
  }
#define WS_EXPORT_BOTH(name) WS_EXPORT(double, name) WS_EXPORT(float, name##f)

WS_EXPORT_BOTH(j0)
WS_EXPORT_BOTH(j1)
WS_EXPORT_BOTH(y0)
WS_EXPORT_BOTH(y1)
WS_EXPORT_BOTH(i0)
WS_EXPORT_BOTH(i1)
