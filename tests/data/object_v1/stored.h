// Written by `python -m warpsmith compile`.
#pragma once

#include <warpsmith/warpsmith.h>

extern "C" const warpsmith::detail::LinkedKernel warpsmith_fill_a9ee713c1a98d037;

namespace stored {

/// The first GPU that these kernels were compiled for, or else the CPU.
inline ::warpsmith::Device best_device() {
  return ::warpsmith::detail::best_device(::warpsmith_fill_a9ee713c1a98d037, "fill");
}

inline void fill(
    const ::warpsmith::Launch& launch_config,
    ::warpsmith::View<::int32_t, 1> out) {
  ::warpsmith::detail::launch(::warpsmith_fill_a9ee713c1a98d037, "fill", launch_config,
      ::warpsmith::detail::Arguments()
        .array("out", out, 'C'));
}

} // namespace stored
