#pragma once

#include "builtins/builtin.h"
#include "frontend/frontend.h"
#include "python/objects.h"

#include <unordered_map>

namespace ws::python {

/// From now on, kernels that capture `object` get the builtin.
void register_builtin(nb::handle object, const builtins::Builtin& builtin);

/// Shows Python objects to the frontend, during one compilation and with the GIL held.
class Captures {
public:
  frontend::Captured import(nb::handle object, int depth = 0);
  /// `kernel` is a decorated function.
  std::shared_ptr<const frontend::SourceFunction> function(nb::handle kernel);

private:
  frontend::Captured constant_array(nb::handle array);
  builtins::Host host_object(nb::handle object);

  /// One HostObject for each Python object, so that the frontend can compare them by address.
  std::unordered_map<PyObject*, std::pair<nb::object, builtins::Host>> hosts_;
  /// Each array is copied once, however often it is named.
  std::unordered_map<PyObject*, std::pair<nb::object, frontend::ConstantArray>> arrays_;
};

} // namespace ws::python
