#pragma once

#include "compiler/compilation.h"
#include "compiler/kernel.h"
#include "python/arguments.h"
#include "python/launch_config.h"

namespace ws::python {

/// It lets other threads run Python if it has to compile, or to wait for one that does.
const loader::LoadedKernel& variant_of(compiler::Specialization& kernel, runtime::Device& device,
                                       const Dim3& block, const LaunchFacts& facts = {});

/// A kernel that takes Python's objects as arguments.
///
/// It holds no Python object, so it needs no part in garbage collection. The Python subclass holds
/// the function as `py_func`, and these methods are handed that subclass's instance as `self`.
class Kernel : public compiler::Kernel {
public:
  using compiler::Kernel::Kernel;

  /// For tests: `ws.jit` kernels too then run on the current device, and copy host arrays.
  static inline bool all_copy_host_arrays = false;
  /// False for our own copies, which may move what nothing has written.
  bool can_be_watched = true;

  /// One argument for each parameter: with defaults filled in, and any rest as a tuple.
  nb::tuple completed(nb::handle self, const nb::tuple& arguments) const;
  /// Adds a signature. `results` holds its result type, or is empty.
  void declare(nb::handle self, const nb::tuple& arguments, const nb::tuple& results);
  /// Each argument is a value or an ArgumentType. Of a device function, this types that alone.
  compiler::Specialization& specialization_for(nb::handle self, const nb::tuple& arguments);
  void assume_launch(nb::handle self, compiler::Compilation& compilation,
                     const nb::tuple& arguments) const;
  void launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments);

private:
  PackedArguments pack(nb::handle self, const nb::tuple& arguments,
                       const runtime::Stream* stream) const;
  compiler::Specialization& specialization_for(nb::handle self, const PackedArguments& packed);
};

} // namespace ws::python
