// The math functions of the IR, with what supplies each on every target.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ws::ir {

enum class MathFunction : uint8_t {
#define WS_MATH(function, ...) function,
#include "ir/math_functions.def"
};

struct MathFunctionInfo {
  MathFunction function;
  std::string_view name;
  int arity;
  std::string_view cpu;
  std::string_view nvidia;
  std::string_view amd;
};

inline constexpr auto math_functions = std::to_array<MathFunctionInfo>({
#define WS_MATH(function, ...) {MathFunction::function, __VA_ARGS__},
#include "ir/math_functions.def"
});

constexpr const MathFunctionInfo& info(MathFunction function) {
  return math_functions[static_cast<size_t>(function)];
}

/// Whether every target gives the same bits, so that the compiler can give them too.
constexpr bool is_exact(MathFunction function) { return function <= MathFunction::Fmod; }

/// What `fastmath` uses for float32: the function itself, if it has no fast form.
constexpr MathFunction fast_form(MathFunction function) {
  constexpr std::string_view prefix = "fast_";
  for (const MathFunctionInfo& entry : math_functions)
    if (entry.name.starts_with(prefix) && entry.name.substr(prefix.size()) == info(function).name)
      return entry.function;
  return function;
}

} // namespace ws::ir
