#pragma once

#include "compiler/pipeline.h"

#include <functional>

namespace ws::python {

/// Runs `work`, which compiles `kernel`, while other threads run Python. If a signal handler
/// raises, as for Ctrl-C, this returns at once and the work winds down later. So it must own all it
/// uses.
void compile_without_gil(const compiler::TypedCode& kernel, std::function<void()> work);

} // namespace ws::python
