#pragma once

namespace ws::python {

/// Makes our C++ exceptions arrive in Python as the classes of `warpsmith._errors`.
void translate_exceptions();

} // namespace ws::python
