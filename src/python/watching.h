// Launches under `checking` and `profiling`.
#pragma once

#include "compiler/specialization.h"
#include "python/arguments.h"

namespace ws::python {

/// The `Watch` that this thread's launches are under, or null.
nb::handle current_watch();

/// Runs the kernel on the CPU, and hands what was seen to `watch`, which may raise.
void run_watched(compiler::Specialization& typed, const LaunchShape& shape,
                 PackedArguments& arguments, const runtime::Stream& stream, nb::handle watch);

void bind_watching(nb::module_& module);

} // namespace ws::python
