// All of NVIDIA's libdevice, with its own names and fixed types. NVIDIA runs the library's code.
// Other targets run the formula given here, and refuse the functions that have none.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "builtins/math/float_parts.h"
#include "support/text.h"

#include <algorithm>
#include <numbers>

namespace ws::builtins {
namespace {

using namespace ir;
using enum MathFunction;
using Terms = std::vector<Term>;
using Formula = std::function<Term(const Terms&)>;

/// A signature is letters: the result's, a colon, and the parameters'. `r` stands for both f and d.
DType dtype_of(char letter) {
  constexpr std::array dtypes{DType::Int16, DType::Int32, DType::Int64, DType::Float32,
                              DType::Float64};
  return dtypes.at(std::string_view("hilfd").find(letter));
}

Terms converted(const Context& context, const Arguments& arguments, std::string_view letters) {
  Terms terms;
  for (const Value& argument : arguments)
    terms.push_back(context.term(context.scalar(argument, "an argument of a libdevice function"),
                                 dtype_of(letters[terms.size()])));
  return terms;
}

Scalar scalar_of(Term x) { return {x.value(), {x.dtype()}}; }

class Library {
public:
  explicit Library(BuiltinTable& table) : table_(table) {}

  void add(const std::string& name, const std::string& signature, const Formula& formula = {}) {
    if (signature.find('r') != std::string::npos) {
      add(name, with_real(signature, 'd'), formula);
      return add(name + "f", with_real(signature, 'f'), formula);
    }
    entry(name, signature.size() - 2, [=](const Context& context, const Arguments& arguments) {
      const Terms terms = converted(context, arguments, signature.substr(2));
      const DType result = dtype_of(signature[0]);
      Values operands;
      for (const Term term : terms) operands.push_back(term.value());
      if (formula) operands.push_back(formula(terms).to(result).value());
      return Scalar{context.b.emit(Opcode::Libdevice, result, operands,
                                   {.imm = std::ssize(terms), .symbol = name}),
                    {result}};
    });
  }

  /// C gives the second result through a pointer. These run the formula on every target.
  void add_pair(const std::string& name, const std::string& parameters,
                const std::function<Terms(const Terms&)>& formula) {
    if (parameters[0] == 'r') {
      add_pair(name, with_real(parameters, 'd'), formula);
      return add_pair(name + "f", with_real(parameters, 'f'), formula);
    }
    entry(name, parameters.size(), [=](const Context& context, const Arguments& arguments) {
      const Terms results = formula(converted(context, arguments, parameters));
      return Tuple{{scalar_of(results[0]), scalar_of(results[1])}};
    });
  }

  /// The four roundings of an operation, of which only that to nearest is portable.
  void add_rounded(const std::string& stem, const std::string& signature,
                   const Formula& to_nearest) {
    add(stem + "_rn", signature, to_nearest);
    for (const char* mode : {"_rd", "_ru", "_rz"}) add(stem + mode, signature);
  }

private:
  static std::string with_real(std::string signature, char letter) {
    std::ranges::replace(signature, 'r', letter);
    return signature;
  }

  void entry(const std::string& name, size_t arity, Builtin::Expand expand) {
    std::vector<std::string> parameters{"x", "y", "z"};
    parameters.resize(arity);
    table_.push_back({"libdevice", name, std::move(parameters), "", std::move(expand)});
  }

  BuiltinTable& table_;
};

Formula of(MathFunction function) {
  return [function](const Terms& x) {
    return x.size() == 1 ? call(function, x[0]) : call(function, x[0], x[1]);
  };
}
Formula of(Opcode opcode) {
  return [opcode](const Terms& x) { return apply(opcode, x[0], x[1]); };
}
Formula of(Term (*function)(Term)) {
  return [function](const Terms& x) { return function(x[0]); };
}

Term wide(Term x) { return x.to(is_float(x.dtype()) ? DType::Float64 : DType::Int64); }
Term as_unsigned(Term x) { return x.to(unsigned_of(x.dtype())); }
Term count(Opcode opcode, Term x) {
  return x.with(x.builder().emit(opcode, x.dtype(), {x.value()}));
}
Term round_half_away(Term x) {
  const Term whole = call(Trunc, x);
  return where(abs(x - whole) >= 0.5, whole + with_sign(1, x), whole);
}

Term sinpi(Term x) {
  const Term turn = call(Remainder, wide(x), 2);
  const Term sine = sin(std::numbers::pi * where(abs(turn) > 0.5, with_sign(1, turn) - turn, turn));
  const auto slope = [&] {
    return std::vector{wide(x), std::numbers::pi * cos(std::numbers::pi * turn)};
  };
  return with_slopes(where(sine == 0, with_sign(0, wide(x)), sine), slope).to(x.dtype());
}
Term cospi(Term x) {
  return sin(std::numbers::pi * (0.5 - abs(call(Remainder, wide(x), 2)))).to(x.dtype());
}

/// Near 0 and 2, `1 - x` loses digits. There Newton's method solves log(erfc(z)) = log(x).
Term erfcinv(Term given) {
  const Term x = wide(given);
  const Term tail = min(x, 2 - x);
  Term z = sqrt(-log(tail));
  for (int step = 0; step < 5; ++step) {
    const Term scaled = call(Erfcx, z);
    z = z + (log(scaled) - fma(z, z, log(tail))) * scaled * (0.5 / std::numbers::inv_sqrtpi);
  }
  return where(tail > 0 && tail < 0.25, with_sign(z, 1 - x), call(Erfinv, 1 - x));
}

/// The low three bits of the quotient, which is all that C promises.
Terms remquo(const Terms& x) {
  const Term size = abs(wide(x[1]));
  const Term within = call(Fmod, abs(wide(x[0])), 8 * size);
  const Term times =
      call(Rint, (within - call(Remainder, within, size)) / size).to(DType::Int32) & 7;
  return {call(Remainder, x[0], x[1]),
          where(has_sign_bit(x[0]) != has_sign_bit(x[1]), -times, times)};
}

void add_real_functions(Library& library) {
  for (const MathFunction function :
       {Acos,   Acosh, Asin,  Asinh, Atan,  Atanh, Cbrt,  Ceil, Cos,   Cosh,   Erf, Erfc,  Erfcx,
        Erfinv, Exp,   Exp10, Exp2,  Expm1, Fabs,  Floor, J0,   J1,    Lgamma, Log, Log10, Log1p,
        Log2,   Rint,  Rsqrt, Sin,   Sinh,  Sqrt,  Tan,   Tanh, Trunc, Y0,     Y1})
    library.add(std::string(info(function).name), "r:r", of(function));
  for (const MathFunction function : {Atan2, Copysign, Fmod, Hypot, Pow, Remainder})
    library.add(std::string(info(function).name), "r:rr", of(function));
  for (const MathFunction function :
       {FastCos, FastExp, FastLog, FastLog10, FastLog2, FastSin, FastTan})
    library.add(concat(info(function).name, "f"), "f:f", of(function));
  library.add("fast_exp10f", "f:f", of(Exp10));
  library.add("fast_fdividef", "f:ff", of(FastDivide));
  library.add("fast_powf", "f:ff", of(FastPow));
  library.add("tgamma", "r:r", of(Gamma));
  library.add("sinpi", "r:r", of(sinpi));
  library.add("cospi", "r:r", of(cospi));
  library.add("erfcinv", "r:r", of(erfcinv));
  library.add("normcdf", "r:r",
              [](const Terms& x) { return 0.5 * call(Erfc, wide(x[0]) / -std::numbers::sqrt2); });
  library.add("normcdfinv", "r:r",
              [](const Terms& x) { return 0 - std::numbers::sqrt2 * erfcinv(2 * wide(x[0])); });
  library.add("rcbrt", "r:r", [](const Terms& x) { return 1 / call(Cbrt, wide(x[0])); });
  library.add("powi", "r:ri",
              [](const Terms& x) { return call(Pow, wide(x[0]), x[1].to(DType::Float64)); });
  library.add("jn", "r:ir");
  library.add("yn", "r:ir");
  library.add_pair("sincos", "r", [](const Terms& x) { return Terms{sin(x[0]), cos(x[0])}; });
  library.add_pair("sincospi", "r", [](const Terms& x) { return Terms{sinpi(x[0]), cospi(x[0])}; });
  library.add_pair("fast_sincosf", "f",
                   [](const Terms& x) { return Terms{call(FastSin, x[0]), call(FastCos, x[0])}; });
}

void add_exact_functions(Library& library) {
  const Formula fused = [](const Terms& x) { return fma(x[0], x[1], x[2]); };
  library.add("fma", "r:rrr", fused);
  library.add("rint", "r:r", of(Rint));
  library.add("round", "r:r", of(round_half_away));
  library.add("llrint", "l:r", of(nearest_int64));
  library.add("llround", "l:r",
              [](const Terms& x) { return nearest_int64(round_half_away(x[0])); });
  library.add("fmax", "r:rr", of(Opcode::Max));
  library.add("fmin", "r:rr", of(Opcode::Min));
  library.add("fdim", "r:rr", [](const Terms& x) { return where(x[0] <= x[1], 0, x[0] - x[1]); });
  library.add("nextafter", "r:rr", [](const Terms& x) { return next_after(x[0], x[1]); });
  library.add("saturatef", "f:f", [](const Terms& x) { return min(max(x[0], 0), 1); });
  library.add("ilogb", "i:r", of(unbiased_exponent));
  library.add("logb", "r:r", [](const Terms& x) {
    return where(x[0] == 0, -infinity,
                 where(is_finite(x[0]), unbiased_exponent(x[0]).to(x[0].dtype()), abs(x[0])));
  });
  for (const char* name : {"ldexp", "scalbn"})
    library.add(name, "r:ri", [](const Terms& x) { return scale_by_power_of_two(x[0], x[1]); });
  library.add_pair("remquo", "rr", remquo);
  library.add_pair("frexp", "r", [](const Terms& x) {
    const auto [fraction, exponent] = split_exponent(x[0]);
    return Terms{fraction, exponent};
  });
  library.add_pair("modf", "r", [](const Terms& x) {
    const Term whole = call(Trunc, x[0]);
    return Terms{with_sign(where(is_infinite(x[0]), 0, x[0] - whole), x[0]), whole};
  });
  library.add("isfinited", "i:d", of(is_finite));
  library.add("finitef", "i:f", of(is_finite));
  for (const std::string real : {"f", "d"}) {
    library.add("isinf" + real, "i:" + real, of(is_infinite));
    library.add("isnan" + real, "i:" + real, of(is_nan));
    library.add("signbit" + real, "i:" + real, of(has_sign_bit));
    const std::string unary = concat(real, ":", real);
    library.add_rounded(real + "add", unary + real, of(Opcode::Add));
    library.add_rounded(real + "mul", unary + real, of(Opcode::Mul));
    library.add_rounded(real + "div", unary + real, of(Opcode::Div));
    library.add_rounded(real + "sqrt", unary, of(Sqrt));
    library.add_rounded(real + "rcp", unary, [](const Terms& x) { return 1 / x[0]; });
  }
  library.add_rounded("fsub", "f:ff", of(Opcode::Sub));
  library.add_rounded("fma", "d:ddd", fused);
  library.add_rounded("fmaf", "f:fff", fused);
  library.add("frsqrt_rn", "f:f", [](const Terms& x) { return 1 / sqrt(wide(x[0])); });
}

void add_conversions(Library& library) {
  const Formula same = [](const Terms& x) { return x[0]; };
  constexpr auto integers = std::to_array<std::pair<const char*, DType>>({{"int", DType::Int32},
                                                                          {"uint", DType::UInt32},
                                                                          {"ll", DType::Int64},
                                                                          {"ull", DType::UInt64}});
  constexpr auto modes = std::to_array<std::pair<const char*, MathFunction>>(
      {{"rd", Floor}, {"rn", Rint}, {"ru", Ceil}, {"rz", Trunc}});
  for (const auto& [integer, dtype] : integers) {
    const char letter = bits_of(dtype) == 32 ? 'i' : 'l';
    for (const std::string real : {"float", "double"}) {
      const bool is_narrowest = letter == 'i' && real == "float";
      for (const auto& [mode, rounding] : modes)
        library.add(concat(real, "2", integer, "_", mode), concat(letter, ":", real[0]),
                    [=](const Terms& x) {
                      const Term whole = call(rounding, x[0]).to(dtype);
                      return is_narrowest
                                 ? whole
                                 : where(is_nan(x[0]), std::ldexp(1.0, bits_of(dtype) - 1), whole);
                    });
      const Formula typed = [dtype](const Terms& x) { return x[0].to(dtype); };
      const std::string signature = concat(real[0], ":", letter);
      // A double holds any 32-bit integer.
      if (letter == 'i' && real == "double")
        library.add(concat(integer, "2double_rn"), signature, typed);
      else library.add_rounded(concat(integer, "2", real), signature, typed);
    }
  }
  library.add_rounded("double2float", "f:d", same);
  library.add("float2half_rn", "h:f",
              [](const Terms& x) { return x[0].to(DType::Float16).bits(); });
  library.add("half2float", "f:h", [](const Terms& x) { return x[0].bitcast(DType::Float16); });
  library.add("float_as_int", "i:f", [](const Terms& x) { return x[0].bits(); });
  library.add("int_as_float", "f:i", [](const Terms& x) { return x[0].bitcast(DType::Float32); });
  library.add("double_as_longlong", "l:d", [](const Terms& x) { return x[0].bits(); });
  library.add("longlong_as_double", "d:l",
              [](const Terms& x) { return x[0].bitcast(DType::Float64); });
  library.add("double2loint", "i:d", [](const Terms& x) { return x[0].bits(); });
  library.add("double2hiint", "i:d", [](const Terms& x) { return x[0].bits() >> 32; });
  library.add("hiloint2double", "d:ii", [](const Terms& x) {
    return (wide(x[0]) << 32 | wide(as_unsigned(x[1]))).bitcast(DType::Float64);
  });
}

/// The high half of the product of two 64-bit integers, from their 32-bit halves.
Term high_product(Term x, Term y) {
  const auto low = [](Term z) { return z & 0xffffffff; };
  const Term carry = (as_unsigned(low(x) * low(y)) >> 32).to(x.dtype());
  const Term first = (x >> 32) * low(y) + carry;
  const Term second = low(x) * (y >> 32) + low(first);
  return (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32);
}

void add_integer_functions(Library& library) {
  for (const std::string suffix : {"", "ll"}) {
    const std::string own = suffix.empty() ? "i" : "l";
    const auto bits = [](Opcode opcode) {
      return [opcode](const Terms& x) { return count(opcode, x[0]); };
    };
    library.add(suffix + "abs", concat(own, ":", own),
                [](const Terms& x) { return max(x[0], -x[0]); });
    library.add("brev" + suffix, concat(own, ":", own), bits(Opcode::BitReverse));
    library.add("clz" + suffix, "i:" + own, bits(Opcode::LeadingZeros));
    library.add("popc" + suffix, "i:" + own, bits(Opcode::PopCount));
    library.add("ffs" + suffix, "i:" + own, [](const Terms& x) {
      return where(x[0] == 0, 0, count(Opcode::TrailingZeros, x[0]) + 1);
    });
  }
  // The unsigned forms take and give the same bits in signed types.
  const auto add_both = [&](const std::string& name, const std::string& signature,
                            const Formula& formula) {
    library.add(name, signature, formula);
    library.add("u" + name, signature, [formula](Terms x) {
      for (Term& term : x) term = as_unsigned(term);
      return formula(x);
    });
  };
  const auto low_24 = [](Term x) { return x << 8 >> 8; };
  add_both("max", "i:ii", of(Opcode::Max));
  add_both("min", "i:ii", of(Opcode::Min));
  add_both("llmax", "l:ll", of(Opcode::Max));
  add_both("llmin", "l:ll", of(Opcode::Min));
  add_both("hadd", "i:ii", [](const Terms& x) { return (wide(x[0]) + wide(x[1])) >> 1; });
  add_both("rhadd", "i:ii", [](const Terms& x) { return (wide(x[0]) + wide(x[1]) + 1) >> 1; });
  add_both("mul24", "i:ii", [=](const Terms& x) { return low_24(x[0]) * low_24(x[1]); });
  add_both("mulhi", "i:ii", [](const Terms& x) { return (wide(x[0]) * wide(x[1])) >> 32; });
  add_both("mul64hi", "l:ll", [](const Terms& x) { return high_product(x[0], x[1]); });
  add_both("sad", "i:iii", [](const Terms& x) { return max(x[0], x[1]) - min(x[0], x[1]) + x[2]; });
  library.add("byte_perm", "i:iii", [](const Terms& x) {
    const Term bytes = wide(x[1]) << 32 | wide(as_unsigned(x[0]));
    Term picked = bytes.constant(0);
    for (int at = 0; at < 4; ++at)
      picked = picked | (bytes >> (wide(x[2] >> 4 * at & 7) * 8) & 0xff) << 8 * at;
    return picked;
  });
}

} // namespace

void add_typed_libdevice(BuiltinTable& table) {
  Library library(table);
  for (const auto add :
       {add_real_functions, add_exact_functions, add_conversions, add_integer_functions})
    add(library);
}

} // namespace ws::builtins
