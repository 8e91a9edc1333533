#pragma once

#include "abi/cpu_entry.h"

#include <string>

namespace llvm::orc {
class JITDylib;
}

namespace ws::codegen {

/// An object file from `compile_for_cpu`, linked into this process for as long as this lives.
class LoadedCode {
public:
  /// Gives the address of a function that is neither SLEEF's nor the C library's, or null.
  using FindFunction = void* (*)(std::string_view name);

  LoadedCode(const std::string& object, const std::string& entry, FindFunction find_function);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  CpuEntry entry() const { return entry_; }

private:
  /// As a file that stays on disk, where a profiler finds its symbols and lines.
  void load_as_file(const std::string& object, const std::string& entry,
                    FindFunction find_function);

  llvm::orc::JITDylib* library_ = nullptr;
  CpuEntry entry_ = nullptr;
};

} // namespace ws::codegen
