// Python's scopes, as the frontend looks into them.
#pragma once

#include "python/captures.h"

namespace ws::python {

/// The attributes of a module or of any other object, which `captures` has to keep alive.
std::shared_ptr<const frontend::Namespace> attributes_of(Captures& captures, nb::handle object);

/// The names that a Python function does not assign, in the order in which Python looks for them.
std::shared_ptr<const frontend::Namespace> free_names_of(Captures& captures, nb::object function);

} // namespace ws::python
