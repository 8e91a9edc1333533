#pragma once

#include "python/arguments.h"
#include "python/compilation.h"
#include "python/launch_config.h"
#include "python/watching.h"

#include <list>

namespace ws::python {

/// A decorated function and everything compiled from it. The GIL guards its state.
///
/// It holds no Python object, so it needs no part in garbage collection. The Python subclass holds
/// the function as `py_func`, and methods that compile are handed that subclass's instance as
/// `self`.
class Kernel {
public:
  Kernel(frontend::syntax::Function tree, Dialect dialect, bool is_device_function,
         compiler::Options options);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const std::shared_ptr<const frontend::syntax::Function>& tree() const { return tree_; }
  Dialect dialect() const { return dialect_; }
  const compiler::Options& options() const { return options_; }

  /// For tests: `ws.jit` kernels too then run on the current device, and copy host arrays.
  static inline bool all_copy_host_arrays = false;
  /// Whether it was decorated with signatures.
  bool is_declared = false;
  /// False for our own copies, which may move what nothing has written.
  bool can_be_watched = true;

  /// One argument for each parameter: with defaults filled in, and any rest as a tuple.
  nb::tuple completed(nb::handle self, const nb::tuple& arguments) const;
  void launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments);
  /// Of a device function, this compiles that function alone.
  std::unique_ptr<Compilation> compilation(nb::handle self, const nb::tuple& arguments,
                                           codegen::GpuOptions target);
  /// On the current device.
  int64_t max_resident_blocks(nb::handle self, const nb::tuple& arguments, const Dim3& block,
                              int64_t shared_bytes);

private:
  struct Specialization {
    Signature signature;
    bool x64;
    std::shared_ptr<const ir::Module> code;
    std::vector<std::unique_ptr<loader::LoadedKernel>> variants = {};
    std::list<WatchedKernel> watched = {};
  };

  PackedArguments pack(nb::handle self, const nb::tuple& arguments,
                       const runtime::Stream* stream) const;
  Specialization& specialize(nb::handle self, const nb::tuple& arguments,
                             const PackedArguments& packed);
  const loader::LoadedKernel& variant(Specialization& specialization, const Dim3& block,
                                      runtime::Device& device) const;
  const WatchedKernel& watched_variant(Specialization& specialization, const Dim3& block,
                                       runtime::Device& device, nb::handle watch) const;

  std::shared_ptr<const frontend::syntax::Function> tree_;
  Dialect dialect_;
  bool is_device_function_;
  compiler::Options options_;
  /// Entries never move or go, so they stay valid while the GIL is released.
  std::list<Specialization> specializations_;
};

} // namespace ws::python
