#pragma once

#include "python/objects.h"

namespace ws::python {

/// Makes our C++ exceptions surface as the matching Python ones.
void translate_exceptions();

/// Remembers an exception class for good, so that compiled code can raise it by number.
std::shared_ptr<const frontend::ExceptionClass> exception_class(nb::handle type);

} // namespace ws::python
