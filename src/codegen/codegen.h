// From IR to machine code. This header and jit.h are all that the rest of Warpsmith sees of LLVM.
#pragma once

#include "ir/ir.h"
#include "types/launch_shape.h"

#include <optional>

namespace ws::codegen {

enum class Output : uint8_t { Object, Assembly, Llvm };

/// A target is unknown, or a library that it needs is missing.
class ToolchainError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

inline constexpr const char* cpu_entry_symbol = "warpsmith_entry";

/// Whether this machine fuses multiply-adds in hardware.
bool cpu_has_fma();

/// Compiles a scheduled kernel for this machine.
std::string compile_for_cpu(const ir::Function& entry, Output output);

struct NvptxOptions {
  std::string architecture;
  std::optional<Dim3> block = {};
  std::string libdevice_path = {}; ///< Empty if there is none; read only if the kernel needs it.
};

/// The kernel's name in PTX, which allows fewer names than Python does.
std::string ptx_entry_name(const std::string& kernel_name);

std::string compile_to_ptx(const ir::Function& kernel, const NvptxOptions& options);

} // namespace ws::codegen
