#pragma once

#include "compiler/ahead_of_time.h"
#include "compiler/build_module.h"
#include "python/objects.h"

namespace ws::python {

/// The path of libdevice, if the architecture is NVIDIA's and there is one.
std::string libdevice_for(const std::string& architecture);

/// A typed kernel and a target, whose architecture may be "cpu". It compiles on request.
class Compilation {
public:
  Compilation(std::shared_ptr<const ir::Module> code, compiler::Options options,
              codegen::GpuOptions target)
      : code_(std::move(code)), options_(std::move(options)), target_(std::move(target)) {}

  std::string entry_name() const;
  const std::string& result() const { return code_->result; }
  bool syncs_grid() const { return contains(kernel().root(), ir::Opcode::GridSync); }
  std::string ir_text() const;

  nb::bytes generate(codegen::Output output) const;
  /// The PTX or LLVM IR of a device function, under `symbol`, with C's convention or else Numba's.
  nb::bytes generate_function(codegen::Output output, const std::string& symbol,
                              bool is_like_c) const;
  /// As loader::write_module stores it.
  nb::bytes module() const;
  void add_to(compiler::ObjectBuilder& object, const std::string& symbol, bool is_dense,
              const std::vector<Dim3>& blocks) const;

private:
  const ir::Function& kernel() const { return *code_->kernel; }
  bool is_for_cpu() const { return target_.architecture == "cpu"; }

  std::shared_ptr<const ir::Module> code_;
  compiler::Options options_;
  codegen::GpuOptions target_;
};

} // namespace ws::python
