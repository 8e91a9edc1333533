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

  LoadedCode(const std::string& object, FindFunction find_function);
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;
  ~LoadedCode();

  CpuEntry entry() const { return entry_; }

private:
  llvm::orc::JITDylib* library_;
  CpuEntry entry_ = nullptr;
};

} // namespace ws::codegen
