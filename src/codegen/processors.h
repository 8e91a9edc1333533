// The CPUs that we compile for: this machine's, and the levels of abi/cpu_levels.h.
#pragma once

#include "codegen/backend.h"

namespace ws::codegen {

struct Processor {
  enum class Vectors : uint8_t { Sse2, Avx2, Avx512, Neon };

  std::string name; ///< LLVM's.
  Vectors vectors;
  bool has_fma;
  std::string features = {}; ///< Beyond the name's, with + or - before each.
  /// What a machine must have to run its code, sorted. Empty for a level of ahead-of-time code.
  std::vector<std::string> needs = {};

  bool is_arm() const { return vectors == Vectors::Neon; }
  unsigned vector_bits() const;
  /// How the names of SLEEF's functions for it end.
  const char* sleef_variant() const;
  llvm::TargetMachine& machine() const;
};

/// That of a level. With none, it is the host's, unless WARPSMITH_CPU_LEVEL says less.
Processor processor_of(std::string_view level);

} // namespace ws::codegen
