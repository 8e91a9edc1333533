#pragma once

#include <nanobind/nanobind.h>

namespace ws::python {

/// What `autotune` needs: launches that are timed, and leave no trace.
void bind_trials(nanobind::module_& module);

} // namespace ws::python
