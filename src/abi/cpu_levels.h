#pragma once

#include "support/settings.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <span>

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

namespace ws {

/// The CPUs of one architecture that code can be compiled for, best first. Any has the last.
using CpuLevels = std::span<const std::string_view>;

/// With AVX-512, with AVX2, and with SSE2.
inline constexpr std::array<std::string_view, 3> x86_levels{"x86-64-v4", "x86-64-v3", "x86-64"};
/// Both have NEON, and the first has an instruction for each atomic.
inline constexpr std::array<std::string_view, 2> arm_levels{"armv8.1-a", "armv8-a"};

/// `architecture` is as `uname -m` prints it.
inline CpuLevels cpu_levels_of(std::string_view architecture) {
  if (architecture == "x86_64") return x86_levels;
  if (architecture == "aarch64") return arm_levels;
  throw std::invalid_argument(
      concat("unknown architecture '", architecture, "'; the known ones are x86_64 and aarch64"));
}

#ifdef __aarch64__
inline constexpr CpuLevels cpu_levels = arm_levels;

/// The levels that this machine has.
inline CpuLevels present_cpu_levels() {
  constexpr unsigned long needed = HWCAP_ATOMICS | HWCAP_CRC32 | HWCAP_ASIMDRDM;
  return cpu_levels.subspan((getauxval(AT_HWCAP) & needed) == needed ? 0 : 1);
}
#else
inline constexpr CpuLevels cpu_levels = x86_levels;

/// The levels that this machine has.
inline CpuLevels present_cpu_levels() {
  __builtin_cpu_init();
  // GCC 11, which may build the static runtime, knows the features but not the levels.
  const bool has_v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                      __builtin_cpu_supports("f16c") && __builtin_cpu_supports("lzcnt") &&
                      __builtin_cpu_supports("movbe");
  const bool has_v4 = has_v3 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  return cpu_levels.subspan(has_v4 ? 0 : has_v3 ? 1 : 2);
}
#endif

/// Those of them up to WARPSMITH_CPU_LEVEL.
inline CpuLevels usable_cpu_levels() {
  const std::string_view setting = text_from_environment("WARPSMITH_CPU_LEVEL");
  const auto cap = std::ranges::find(cpu_levels, setting.empty() ? cpu_levels[0] : setting);
  if (cap == cpu_levels.end())
    throw std::invalid_argument("WARPSMITH_CPU_LEVEL must be one of " +
                                comma_separated(cpu_levels, std::identity{}));
  return cpu_levels.last(std::min<size_t>(cpu_levels.end() - cap, present_cpu_levels().size()));
}

} // namespace ws
