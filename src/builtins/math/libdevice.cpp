// CUDA's math functions, under CUDA's names.

#include "builtins/arithmetic.h"
#include "builtins/math/float_parts.h"
#include "builtins/math/real_functions.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using enum ir::MathFunction;
using ir::MathFunction;

ScalarType float_type(const Context& context, const Arguments& arguments) {
  return context.rules.inexact(common_real_type(context, arguments));
}

Value fma(const Context& context, const Arguments& arguments) {
  return fused_multiply_add(context, float_type(context, arguments), arguments);
}

Value cbrt(const Context& context, const Arguments& arguments) {
  return call_real(context, Cbrt,
                   context.rules.narrowest_inexact(common_real_type(context, arguments)),
                   arguments);
}

Value real_absolute(const Context& context, const Arguments& arguments) {
  return absolute(context, context.scalar(arguments[0], "the argument of libdevice.abs"));
}

template <ir::Term (*function)(ir::Term), DType dtype>
Value integer_of_float(const Context& context, const Arguments& arguments) {
  const Scalar x = as_float(context, arguments[0]);
  return Scalar{function(context.term(x, x.type.dtype)).to(dtype).value(), {dtype}};
}

template <MathFunction function> Value in_float32(const Context& context, const Arguments& given) {
  return call_real(context, function, {DType::Float32}, given);
}

} // namespace

void add_libdevice(BuiltinTable& table) {
  add_intrinsic(table, "fma", {"a", "b", "c"}, fma, "`a * b + c`, rounded once.");
  add_intrinsic(table, "cbrt", {"x"}, cbrt, "The real cube root.");

  const auto add = [&](std::string_view name, std::vector<std::string> parameters,
                       Builtin::Expand expand, std::string doc) {
    add_intrinsic(table, concat("libdevice.", name), std::move(parameters), std::move(expand),
                  std::move(doc));
  };
  const auto add_function = [&](MathFunction function, std::string doc) {
    const auto expand = [function](const Context& context, const Arguments& arguments) {
      return call_real(context, function, float_type(context, arguments), arguments);
    };
    add(info(function).name, parameters_of(function), expand, std::move(doc));
  };
  for (const MathFunction function :
       {Floor, Ceil,  Trunc, Sqrt,  Exp,   Exp2, Expm1, Log,    Log2,  Log10,
        Log1p, Hypot, Sin,   Cos,   Tan,   Asin, Acos,  Atan,   Atan2, Sinh,
        Cosh,  Tanh,  Asinh, Acosh, Atanh, Erf,  Erfc,  Lgamma, Fmod,  Copysign})
    add_function(function, concat("C's `", info(function).name, "`."));
  add_function(Rint, "The nearest whole number, ties to even.");
  add_function(Rsqrt, "`1 / sqrt(x)`.");
  add_function(Erfcx, "`exp(x * x) * erfc(x)`, with no overflow in between.");
  add_function(Erfinv, "The inverse of `erf`.");
  add_function(J0, "The Bessel function of the first kind, of order 0.");
  add_function(J1, "The Bessel function of the first kind, of order 1.");
  add_function(Y0, "The Bessel function of the second kind, of order 0.");
  add_function(Y1, "The Bessel function of the second kind, of order 1.");
  add_function(I0, "The modified Bessel function of the first kind, of order 0.");
  add_function(I1, "The modified Bessel function of the first kind, of order 1.");

  add("pow", {"x", "y"}, pow, "C's `pow`. `y` may be an integer.");
  add("fma", {"a", "b", "c"}, fma, "`a * b + c`, rounded once.");
  add("ldexp", {"x", "exp"}, ldexp, "`x * 2**exp`, rounded once.");
  add("nextafter", {"x", "y"}, nextafter, "The float next to `x`, towards `y`.");
  add("abs", {"x"}, real_absolute, "The magnitude, in the same type. The least integer stays.");
  add("isnan", {"x"}, float_test(ir::is_nan), "Whether `x` is NaN.");
  add("isinf", {"x"}, float_test(ir::is_infinite), "Whether `x` is infinite.");
  add("signbit", {"x"}, integer_of_float<ir::has_sign_bit, DType::Int32>,
      "The sign bit, as int32.");
  add("ilogb", {"x"}, integer_of_float<unbiased_exponent, DType::Int32>,
      "`floor(log2(abs(x)))`, as int32: the least for 0 and NaN, the greatest for infinity.");
  add("llrint", {"x"}, integer_of_float<nearest_int64, DType::Int64>,
      "The nearest int64, ties to even. It saturates, and NaN gives the least.");
  add("fast_expf", {"x"}, in_float32<FastExp>, "`exp` in float32, as `fastmath` has it.");
  add("fast_dividef", {"x", "y"}, in_float32<FastDivide>,
      "`x / y` in float32, as `fastmath` has it.");
}

} // namespace ws::builtins
