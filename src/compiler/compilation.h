#pragma once

#include "compiler/specialization.h"

namespace ws::compiler {

/// A specialization and a target, whose architecture may be "cpu". It gives code to look at or to
/// export, and compiles each time that it is asked.
struct Compilation {
  std::shared_ptr<const Specialization> kernel;
  codegen::GpuOptions target;
  LaunchFacts facts = {};

  /// Relies on all that a launch with these packed arguments, and a small grid, would show.
  void assume_launch_with(std::span<const uint64_t> words, bool is_resident);

  std::string entry_name() const;
  std::string generate(codegen::Output output) const;
  /// The PTX or LLVM IR of a device function, under `symbol`.
  std::string generate_function(codegen::Output output, const std::string& symbol,
                                Convention convention) const;
  /// As loader::write_module stores it.
  std::string module() const;
  /// The tuning passes that fire.
  std::vector<std::string> tunings() const;

  bool is_for_cpu() const { return target.architecture == "cpu"; }
  Launches launches() const;
};

} // namespace ws::compiler
