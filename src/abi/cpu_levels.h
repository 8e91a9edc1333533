#pragma once

#include "support/settings.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <span>

namespace ws {

/// The CPUs that code can be compiled for, best first: with AVX-512, with AVX2, and any.
inline constexpr std::array<std::string_view, 3> cpu_levels{"x86-64-v4", "x86-64-v3", "x86-64"};

/// The levels that this machine has.
inline std::span<const std::string_view> present_cpu_levels() {
  __builtin_cpu_init();
  const int lacking = __builtin_cpu_supports("x86-64-v4")   ? 0
                      : __builtin_cpu_supports("x86-64-v3") ? 1
                                                            : 2;
  return std::span(cpu_levels).subspan(lacking);
}

/// Those of them up to WARPSMITH_CPU_LEVEL.
inline std::span<const std::string_view> usable_cpu_levels() {
  const std::string_view setting = text_from_environment("WARPSMITH_CPU_LEVEL");
  const auto* cap = std::ranges::find(cpu_levels, setting.empty() ? cpu_levels[0] : setting);
  if (cap == cpu_levels.end())
    throw std::invalid_argument("WARPSMITH_CPU_LEVEL must be one of " +
                                comma_separated(cpu_levels, std::identity{}));
  return {std::max(cap, present_cpu_levels().data()), cpu_levels.end()};
}

} // namespace ws
