// Launches under a debugger.
#pragma once

#include "python/kernel.h"

namespace ws::python {

/// Whether a launch on the CPU has to be stepped through.
bool needs_stepping(const compiler::Specialization& typed);

/// Runs the kernel `self`, typed anew for a debugger, and shows its calls as Python's frames.
void run_stepped(nb::handle self, compiler::Specialization& typed, const nb::tuple& given,
                 nb::handle named, const LaunchShape& shape, PackedArguments& arguments,
                 const runtime::Stream& stream);

void bind_stepping(nb::module_& module);

} // namespace ws::python
