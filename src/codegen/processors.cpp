#include "codegen/processors.h"

#include "abi/cpu_levels.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/Host.h>

namespace ws::codegen {
namespace {

using enum Processor::Vectors;

Processor of_level(std::string_view level) {
  if (level == arm_levels[0]) return {"generic", Neon, true, "+v8.1a,+neon"};
  if (level == arm_levels[1]) return {"generic", Neon, true, "+neon"};
  const auto vectors = level == x86_levels[0] ? Avx512 : level == x86_levels[1] ? Avx2 : Sse2;
  return {std::string(level), vectors, vectors != Sse2};
}

std::vector<std::string> needs_of(std::string_view level) {
  if (level == arm_levels[0]) return {"lse", "neon"};
  if (level == arm_levels[1]) return {"neon"};
  if (level == x86_levels[2]) return {"sse2"};
  return {"avx2", "bmi", "bmi2", "cx16", "f16c", "fma", "lzcnt", "movbe"};
}

Processor find_host() {
  llvm::StringMap<bool> present = llvm::sys::getHostCPUFeatures();
  const std::string_view level = present_cpu_levels().front();
  Processor host = of_level(level);
  host.name = llvm::sys::getHostCPUName();
  if (host.is_arm()) {
    // LLVM reads these from /proc, which a sandbox may hide.
    for (const std::string& feature : needs_of(level)) present[feature] = true;
  } else {
    host.has_fma = present.lookup("fma");
    host.vectors = present.lookup("avx512f")                ? Avx512
                   : present.lookup("avx2") && host.has_fma ? Avx2
                                                            : Sse2;
  }
  for (const auto& feature : present) {
    host.features +=
        concat(host.features.empty() ? "" : ",", feature.second ? "+" : "-", feature.first().str());
    if (feature.second) host.needs.push_back(feature.first().str());
  }
  llvm::sort(host.needs);
  return host;
}

const Processor& host() {
  static const Processor found = find_host();
  return found;
}

const Processor& own_processor() {
  static const Processor found = [] {
    const std::string_view level = usable_cpu_levels().front();
    if (level == present_cpu_levels().front()) return host();
    Processor capped = of_level(level);
    capped.needs = needs_of(level);
    return capped;
  }();
  return found;
}

} // namespace

unsigned Processor::vector_bits() const {
  return vectors == Avx512 ? 512 : vectors == Avx2 ? 256 : 128;
}

const char* Processor::sleef_variant() const {
  return std::array{"sse2", "avx2", "avx512f", "advsimd"}.at(static_cast<size_t>(vectors));
}

llvm::TargetMachine& Processor::machine() const {
  return machine_for(is_arm() ? "aarch64-unknown-linux-gnu" : "x86_64-pc-linux-gnu", name,
                     features);
}

Processor processor_of(std::string_view level) {
  return level.empty() ? own_processor() : of_level(level);
}

bool CpuOptions::has_fma() const { return processor_of(level).has_fma; }

bool CpuOptions::converts_float16() const {
  const Processor processor = processor_of(level);
  return processor.vectors != Sse2 && !llvm::StringRef(processor.features).contains("-f16c");
}

VectorUnit CpuOptions::vector_unit() const {
  constexpr int never = 16;
  const Processor processor = processor_of(level);
  const bool is_intel_avx2 = processor.vectors == Avx2 && !processor.name.starts_with("znver") &&
                             !processor.name.starts_with("x86-64");
  return {static_cast<int>(processor.vector_bits() / 8),
          processor.vectors == Avx512 ? 1
          : is_intel_avx2             ? 4
                                      : never,
          processor.vectors != Sse2};
}

std::string cpu_features() { return llvm::join(own_processor().needs, ","); }

void require_cpu_features(std::string_view features) {
  for (const llvm::StringRef feature : llvm::split(features, ','))
    if (!llvm::binary_search(host().needs, feature))
      throw ToolchainError(concat("this kernel was compiled for a CPU with ", feature.str(),
                                  ", which this one lacks. Compile it again here"));
}

} // namespace ws::codegen
