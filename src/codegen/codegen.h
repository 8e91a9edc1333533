// From IR to machine code. This header and jit.h are all that the rest of Warpsmith sees of LLVM.
#pragma once

#include "ir/ir.h"
#include "types/launch_bounds.h"
#include "types/vector_unit.h"

#include <optional>

namespace ws::codegen {

enum class Output : uint8_t { Object, Assembly, Llvm };

/// A target is unknown, or a library that it needs is missing.
class ToolchainError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

inline constexpr const char* cpu_entry_symbol = "warpsmith_entry";

struct CpuOptions {
  std::string level = {}; ///< One of abi/cpu_levels.h; or empty, for this machine.
  std::string entry = cpu_entry_symbol;
  bool uses_sleef = true; ///< If not, each lane calls the C library.
  bool line_info = false;

  /// Whether it fuses multiply-adds in hardware.
  bool has_fma() const;
  /// Whether it has instructions that convert between float16 and float32.
  bool converts_float16() const;
  VectorUnit vector_unit() const;
};

/// Whether kernels are to be loaded so that `perf` can name them.
bool is_profiled();

/// What this machine has, and so what code for it may use, separated by commas.
std::string cpu_features();
/// Throws a ToolchainError unless this machine has them all.
void require_cpu_features(std::string_view features);

/// 64 hexadecimal digits that no other bytes give.
std::string digest(std::string_view bytes);
/// Differs between any two builds of the compiler.
std::string build_id();

/// Compiles a scheduled kernel.
std::string compile_for_cpu(const ir::Function& entry, const CpuOptions& options, Output output,
                            bool optimize);

enum class Vendor : uint8_t { Nvidia, Amd };

/// Throws std::invalid_argument, listing the known architectures, unless this is one of them.
Vendor vendor_of(const std::string& architecture);

/// `nearest_architecture`, but it throws a ToolchainError if there is none.
std::string architecture_for(const std::string& device_architecture);

struct GpuOptions {
  std::string architecture;
  std::optional<Dim3> block = {};
  std::string libdevice_path = {}; ///< Empty if there is none; read only if the kernel needs it.
  bool optimize = true;
  bool line_info = false;
  bool flush_subnormals = false;  ///< Of float32, where that is faster.
  int max_registers = 0;          ///< For a thread on NVIDIA; 0 leaves it to the driver.
  std::string function_name = {}; ///< If set, PTX gets a device function, and no kernel.
  LaunchBounds bounds = {};
  /// The parameters that point at a multiple of 16 bytes.
  std::vector<size_t> aligned_parameters = {};
  /// What is written through one parameter is touched through no other, and by no other thread
  /// that this one could hear from.
  bool has_exclusive_parameters = false;
  bool is_resident = false; ///< See LaunchFacts.
};

/// The kernel's symbol. PTX allows fewer names than Python does.
std::string gpu_entry_name(const std::string& kernel_name);

/// An Object is what the driver loads: PTX, or a linked AMD code object.
std::string compile_for_gpu(const ir::Function& kernel, const GpuOptions& options, Output output);

} // namespace ws::codegen
