// The math functions of the IR, with what supplies each on every target.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ws::ir {

// clang-format off
enum class MathFunction : uint8_t {
  Sqrt, Fabs, Floor, Ceil, Trunc, Copysign, Fmod, Exp, Log, Erf, Pow,
  Sin, Cos, Tan, Tanh, Atan2, Log2, Log10, Cbrt, Rint,
};
// clang-format on

struct MathFunctionInfo {
  MathFunction function;
  std::string_view name; ///< In C and, between prefixes and suffixes, in the math libraries.
  int arity;
  std::string_view intrinsic; ///< The LLVM intrinsic that is exact on every target, if any.
  std::string_view sleef;     ///< SLEEF's accuracy suffix. With neither, the CPU calls libm.
};

inline constexpr auto math_functions = std::to_array<MathFunctionInfo>({
    {MathFunction::Sqrt, "sqrt", 1, "llvm.sqrt", ""},
    {MathFunction::Fabs, "fabs", 1, "llvm.fabs", ""},
    {MathFunction::Floor, "floor", 1, "llvm.floor", ""},
    {MathFunction::Ceil, "ceil", 1, "llvm.ceil", ""},
    {MathFunction::Trunc, "trunc", 1, "llvm.trunc", ""},
    {MathFunction::Copysign, "copysign", 2, "llvm.copysign", ""},
    // SLEEF's fmod is undefined once the quotient overflows.
    {MathFunction::Fmod, "fmod", 2, "", ""},
    {MathFunction::Exp, "exp", 1, "", "u10"},
    {MathFunction::Log, "log", 1, "", "u10"},
    {MathFunction::Erf, "erf", 1, "", "u10"},
    {MathFunction::Pow, "pow", 2, "", "u10"},
    {MathFunction::Sin, "sin", 1, "", "u10"},
    {MathFunction::Cos, "cos", 1, "", "u10"},
    {MathFunction::Tan, "tan", 1, "", "u10"},
    {MathFunction::Tanh, "tanh", 1, "", "u10"},
    {MathFunction::Atan2, "atan2", 2, "", "u10"},
    {MathFunction::Log2, "log2", 1, "", "u10"},
    {MathFunction::Log10, "log10", 1, "", "u10"},
    {MathFunction::Cbrt, "cbrt", 1, "", "u10"},
    {MathFunction::Rint, "rint", 1, "llvm.rint", ""},
});

constexpr const MathFunctionInfo& info(MathFunction function) {
  return math_functions[static_cast<size_t>(function)];
}

} // namespace ws::ir
