// Launches under `checking` and `profiling`.
#pragma once

#include "loader/loaded_kernel.h"
#include "passes/watch/instrument.h"
#include "python/arguments.h"
#include "runtime/watch/watcher.h"

namespace ws::python {

/// The `_watching.Watch` that this thread's launches are under, or null.
nb::handle current_watch();
runtime::WatchOptions options_of(nb::handle watch);

/// A kernel that was compiled with events.
struct WatchedKernel {
  passes::Instrumentation instrumentation;
  std::unique_ptr<loader::LoadedKernel> code;
};

/// Runs it on the CPU, and hands what was seen to `watch`, which may raise.
void run_watched(const WatchedKernel& kernel, LaunchShape shape, PackedArguments& arguments,
                 const runtime::Stream& stream, nb::handle watch);

void bind_watching(nb::module_& module);

} // namespace ws::python
