#include "python/compilation.h"

#include "compiler/disk_cache.h"
#include "ir/printer.h"
#include "passes/return_result.h"

namespace ws::python {
namespace {

constexpr Dim3 default_cpu_block{256, 1, 1};

template <typename Work> nb::bytes bytes_of(const Work& work) {
  const std::string code = without_gil(work);
  return nb::bytes(code.data(), code.size());
}

} // namespace

std::string libdevice_for(const std::string& architecture) {
  if (!architecture.starts_with("sm_")) return "";
  return nb::bytes(nb::module_::import_("warpsmith._libdevice").attr("find")()).c_str();
}

std::string Compilation::entry_name() const {
  return is_for_cpu() ? codegen::cpu_entry_symbol : codegen::gpu_entry_name(kernel().name());
}

std::string Compilation::ir_text() const { return ir::print(kernel()); }

nb::bytes Compilation::generate(codegen::Output output) const {
  return bytes_of([&] {
    if (!is_for_cpu()) return generate_for_gpu(lower_for_gpu(kernel(), options_, target_), output);
    return generate_for_cpu(
        lower_for_cpu(kernel(), options_, {target_.block.value_or(default_cpu_block)}), output);
  });
}

nb::bytes Compilation::generate_function(codegen::Output output, const std::string& symbol,
                                         bool is_like_c) const {
  return bytes_of([&] {
    // Its caller has no memory for reports.
    compiler::Options options = options_;
    options.line_info |= std::exchange(options.debug, false);
    compiler::GpuProgram program = lower_for_gpu(kernel(), options, target_);
    if (program.kernel->parameters().size() != kernel().parameters().size())
      throw std::invalid_argument(
          "a device function that prints or syncs its grid cannot be compiled alone");
    program.target.function_name = symbol;
    program.kernel = is_like_c ? passes::with_c_convention(*program.kernel, find_dtype(result()))
                               : passes::with_numba_convention(*program.kernel);
    return generate_for_gpu(program, output);
  });
}

void Compilation::add_to(compiler::ObjectBuilder& object, const std::string& symbol, bool is_dense,
                         const std::vector<Dim3>& blocks) const {
  object.add(symbol, kernel(), options_, is_dense, blocks, target_.architecture,
             target_.libdevice_path);
}

nb::bytes Compilation::module() const {
  return bytes_of([&] {
    return write_module(cached_module(kernel(), options_,
                                      {target_.block.value_or(default_cpu_block)},
                                      target_.architecture, target_.libdevice_path));
  });
}

} // namespace ws::python
