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
  /// What is looked up goes into the dict `frozen`, and is taken from there if it is in it already.
  explicit Captures(nb::dict frozen) : frozen_(std::move(frozen)) {}

  /// Imports what `look` finds in `owner` under `name`. That gives null if there is nothing.
  std::optional<frontend::Captured> lookup(nb::handle owner, const std::string& name,
                                           const std::function<nb::object()>& look);
  frontend::Captured import(nb::handle object, int depth = 0);
  /// `kernel` is a decorated function.
  std::shared_ptr<const frontend::SourceFunction> function(nb::handle kernel);

  /// Device functions then bring their rules along.
  bool is_for_derivative = false;
  nb::list functions; ///< The Python function behind each kernel that was imported.
  /// The device arrays that were imported, and their types.
  nb::list device_arrays;
  const std::shared_ptr<Signature> device_array_types = std::make_shared<Signature>();

private:
  nb::object frozen(nb::handle owner, const std::string& name,
                    const std::function<nb::object()>& look);
  frontend::Captured import_numpy_scalar(nb::handle scalar);
  std::optional<frontend::Captured> import_composed(nb::handle object, int depth);
  frontend::Captured constant_array(nb::handle array);
  frontend::Captured device_array(nb::handle array);
  builtins::Host host_object(nb::handle object);

  nb::dict frozen_;
  /// One HostObject for each Python object, so that the frontend can compare them by address.
  std::unordered_map<PyObject*, std::pair<nb::object, builtins::Host>> hosts_;
  /// Each array is copied once, however often it is named.
  std::unordered_map<PyObject*, std::pair<nb::object, frontend::ConstantArray>> arrays_;
};

} // namespace ws::python
