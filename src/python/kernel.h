#pragma once

#include "compiler/loaded_kernel.h"
#include "python/arguments.h"
#include "python/launch_config.h"

#include <list>

namespace ws::python {

/// A typed kernel and a target, whose architecture may be "cpu". It compiles on request.
class Compilation {
public:
  Compilation(std::shared_ptr<const ir::Function> code, compiler::Options options,
              codegen::GpuOptions target)
      : code_(std::move(code)), options_(options), target_(std::move(target)) {}

  std::string entry_name() const;
  nb::bytes generate(codegen::Output output) const;
  /// As compiler::write_module stores it.
  nb::bytes module() const;

private:
  bool is_for_cpu() const { return target_.architecture == "cpu"; }

  std::shared_ptr<const ir::Function> code_;
  compiler::Options options_;
  codegen::GpuOptions target_;
};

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

  void launch(nb::handle self, const LaunchConfig& config, const nb::tuple& arguments);

  std::unique_ptr<Compilation> compilation(nb::handle self, const nb::tuple& arguments,
                                           codegen::GpuOptions target);

private:
  struct Specialization {
    Signature signature;
    bool x64;
    std::shared_ptr<const ir::Function> code;
    std::vector<std::unique_ptr<compiler::LoadedKernel>> variants = {};
  };

  /// With the function's defaults after them, if they are too few.
  nb::tuple completed(nb::handle self, const nb::tuple& arguments) const;
  PackedArguments pack(const nb::tuple& arguments, const runtime::Stream* stream) const;
  Specialization& specialize(nb::handle self, const Signature& signature);
  const compiler::LoadedKernel& variant(Specialization& specialization, const Dim3& block,
                                        runtime::Device& device) const;

  std::shared_ptr<const frontend::syntax::Function> tree_;
  Dialect dialect_;
  bool is_device_function_;
  compiler::Options options_;
  /// Entries never move or go, so they stay valid while the GIL is released.
  std::list<Specialization> specializations_;
};

} // namespace ws::python
