#pragma once

#include "compiler/compilation.h"
#include "compiler/kernel.h"
#include "python/arguments.h"
#include "python/launch_config.h"

namespace ws::python {

class Captures;

LaunchFacts facts_of(const compiler::Specialization& typed, const LaunchShape& shape,
                     PackedArguments& packed, const runtime::Device& device);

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

  /// One argument for each parameter: with defaults filled in, and any rest as a tuple. Constexpr
  /// arguments may be in the dict `named`, and the others then close up.
  nb::tuple completed(nb::handle self, const nb::tuple& arguments, nb::handle named = {}) const;
  /// Adds a signature, which leaves out constexpr parameters. `results` holds its result type, or
  /// is empty.
  void declare(nb::handle self, const nb::tuple& arguments, const nb::tuple& results);
  PackedArguments pack(nb::handle self, const nb::tuple& arguments, nb::handle named,
                       const runtime::Stream* stream) const;
  /// Each argument is a value or an ArgumentType. Of a device function, this types that alone.
  /// It adds the captured device arrays to `packed`.
  compiler::Specialization& specialization_for(nb::handle self, PackedArguments& packed);
  void assume_launch(nb::handle self, compiler::Compilation& compilation,
                     const nb::tuple& arguments);
  /// The stream of a launch. It raises if there can be none.
  runtime::Stream stream_for(const PackedArguments& packed,
                             const std::optional<runtime::Stream>& given) const;
  void launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments,
              nb::handle named);
  /// Launches a specialization of this kernel, or of a derivative of it.
  void launch(compiler::Specialization& typed, const LaunchConfig& config, PackedArguments& packed,
              const runtime::Stream& stream) const;
  /// What to type it for. Its constants are imported through `captures`.
  frontend::Request request_for(const PackedArguments& packed, Captures& captures) const;

private:
  compiler::Specialization& specialize_anew(nb::handle self, const PackedArguments& packed);
};

} // namespace ws::python
