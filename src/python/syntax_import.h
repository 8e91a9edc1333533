#pragma once

#include "frontend/syntax.h"

#include <nanobind/nanobind.h>

namespace ws::python {

namespace nb = nanobind;

/// Our tree for an `ast.FunctionDef`, whose line 1 is line `line_offset + 1` of the file. Syntax
/// that kernels lack is kept, to be refused only if the compiler reaches it.
frontend::syntax::Function import_function(nb::handle definition,
                                           std::shared_ptr<const Source> source, int line_offset);

} // namespace ws::python
