// An approximate instruction gives the correctly rounded result, which is one of those that the
// manuals allow.

#include "interpreters/amd/arithmetic.h"

#include "interpreters/fault.h"

#include <cmath>
#include <map>
#include <numbers>

namespace interpreter::amd {
namespace {

/// The fraction of 2 / π.
constexpr auto two_over_pi = std::to_array<u64>(
    {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
     0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
     0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
     0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
     0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab});

/// 53 of the first 1201 bits of 2 / π, for reducing the angle `x`.
u64 trig_segment(u64 x, u64 segment) {
  const auto exponent = static_cast<int>(low_bits(x >> 52, 11));
  const int shift = static_cast<int>(segment & 31) * 53 + std::max(exponent - 1077, 0);
  u64 bits = 0;
  for (int at = shift; at < shift + 53; ++at)
    bits = bits << 1 | bit_at(0, at < 1201 && has_bit(two_over_pi.at(at / 64), 63 - at % 64));
  const int scale = -53 - shift + (exponent >= 1968 ? 128 : 0);
  return double_precision.encoded(std::ldexp(static_cast<double>(bits), scale));
}

u64 permuted_bytes(u64 high, u64 low, u64 selectors) {
  const u64 bytes = high << 32 | low;
  u64 result = 0;
  for (u64 at = 0; at < 4; ++at, selectors >>= 8) {
    const u64 selector = selectors & 0xff;
    const bool is_all_ones = selector > 12 || (selector >= 8 && selector < 12 &&
                                               has_bit(bytes, 16 * (selector - 8) + 15));
    result |= (selector < 8 ? bytes >> 8 * selector & 0xff : is_all_ones ? 0xff : 0) << 8 * at;
  }
  return result;
}

double median(double a, double b, double c) {
  if (std::isnan(a) || std::isunordered(b, c)) return minimum(minimum(a, b), c);
  const double most = maximum(maximum(a, b), c);
  return most == a ? maximum(b, c) : most == b ? maximum(a, c) : maximum(a, b);
}

class Table {
public:
  Table() {
    for (const char* suffix : {"f16", "f32", "f64"}) add_floats(suffix);
    for (const char* suffix : {"i16", "u16", "i32", "u32"}) add_integers(suffix);
    for (const char* suffix : {"b16", "b32", "b64"}) add_logic(suffix);
    for (const char* suffix : {"i32", "u32"}) add_products(suffix);
    add_conversions();
    add_bit_fields();
  }

  std::map<std::string, VectorOperation> operations;

private:
  template <typename Function> static constexpr size_t arity_of() {
    return std::is_invocable_v<Function, u64> ? 1 : std::is_invocable_v<Function, u64, u64> ? 2 : 3;
  }

  /// `compute` gets its operands through `read`, and gives its result through `written`.
  template <typename Function, typename Read, typename Written>
  void add(const std::string& name, Type result, std::vector<Type> sources, Function compute,
           Read read, Written written) {
    sources.resize(arity_of<Function>(), sources.back());
    operations["v_" + name] = {result, sources, [=](u64 a, u64 b, u64 c) {
                                 if constexpr (arity_of<Function>() == 1)
                                   return written(compute(read(a)));
                                 else if constexpr (arity_of<Function>() == 2)
                                   return written(compute(read(a), read(b)));
                                 else return written(compute(read(a), read(b), read(c)));
                               }};
  }

  /// The last of `sources` stands for any further ones.
  template <typename Function>
  void on_bits(const std::string& name, Type result, std::vector<Type> sources, Function compute) {
    add(name, result, std::move(sources), compute, std::identity(),
        [](auto x) { return static_cast<u64>(x); });
  }

  void add_floats(const std::string& suffix) {
    const Type type = Type::named(suffix);
    const Format format = type.format();
    const auto real = [&](const std::string& name, auto compute, bool flushes = false) {
      const auto seen = [=](u64 x) { return flushes ? format.flushed(x) : x; };
      add(
          name + "_" + suffix, type, {type}, compute, [=](u64 x) { return format.value(seen(x)); },
          [=](double x) { return seen(format.encoded(x)); });
    };
    real("add", [](double a, double b) { return a + b; });
    real("sub", [](double a, double b) { return a - b; });
    real("subrev", [](double a, double b) { return b - a; });
    real("mul", [](double a, double b) { return a * b; });
    for (const char* name : {"fma", "fmac", "fmaak", "fmamk", "div_fmas"})
      real(name, [=](double a, double b, double c) { return format.fused(a, b, c); });
    const auto unfused = [=](double a, double b, double c) {
      return format.value(format.flushed(format.encoded(a * b))) + c;
    };
    for (const char* name : {"mad", "mac", "madak", "madmk"}) real(name, unfused, true);
    // Division is a sequence that scales nothing here. Its last step gives the rounded quotient.
    real("div_fixup", [](double, double divisor, double dividend) { return dividend / divisor; });

    real("min", minimum);
    real("max", maximum);
    real("med3", median);
    real("min3", [](double a, double b, double c) { return minimum(minimum(a, b), c); });
    real("max3", [](double a, double b, double c) { return maximum(maximum(a, b), c); });
    real("minmax", [](double a, double b, double c) { return maximum(minimum(a, b), c); });
    real("maxmin", [](double a, double b, double c) { return minimum(maximum(a, b), c); });

    real("floor", [](double a) { return std::floor(a); });
    real("ceil", [](double a) { return std::ceil(a); });
    real("trunc", [](double a) { return std::trunc(a); });
    real("rndne", [](double a) { return std::nearbyint(a); });
    real("fract", [below_one = format.value(format.encoded(1) - 1)](double a) {
      return std::min(a - std::floor(a), below_one);
    });
    real("frexp_mant", [](double a) {
      int exponent = 0;
      return std::frexp(a, &exponent);
    });

    const bool flushes = type.bits == 32;
    for (const char* name : {"rcp", "rcp_iflag"})
      real(name, [](double a) { return 1 / a; }, flushes);
    real("rsq", [](double a) { return 1 / std::sqrt(a); }, flushes);
    real("sqrt", [](double a) { return std::sqrt(a); }, flushes);
    real("exp", [](double a) { return std::exp2(a); }, flushes);
    real("log", [](double a) { return std::log2(a); }, flushes);
    // Angles are in whole turns.
    real("sin", [](double a) { return std::sin(2 * std::numbers::pi * std::remainder(a, 1)); });
    real("cos", [](double a) { return std::cos(2 * std::numbers::pi * std::remainder(a, 1)); });

    const std::string exponent_suffix = type.bits == 16 ? "i16" : "i32";
    const Type exponent = Type::named(exponent_suffix);
    on_bits("ldexp_" + suffix, type, {type, exponent}, [=](u64 a, u64 power) {
      return format.encoded(
          std::ldexp(format.value(a), static_cast<int>(exponent.integer()(power))));
    });
    on_bits("frexp_exp_" + exponent_suffix + "_" + suffix, exponent, {type}, [=](u64 a) {
      const double x = format.value(a);
      return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
    });
  }

  void add_integers(const std::string& suffix) {
    const Type type = Type::named(suffix);
    const auto whole = [&](const std::string& name, auto compute) {
      add(name + "_" + suffix, type, {type}, compute, type.integer(),
          [](i128 x) { return static_cast<u64>(x); });
    };
    whole("add", [](i128 a, i128 b) { return a + b; });
    whole("sub", [](i128 a, i128 b) { return a - b; });
    whole("subrev", [](i128 a, i128 b) { return b - a; });
    whole("add3", [](i128 a, i128 b, i128 c) { return a + b + c; });
    whole("mul_lo", [](i128 a, i128 b) { return a * b; });
    whole("mul_hi", [](i128 a, i128 b) { return a * b >> 32; });
    for (const char* name : {"mad", "mad_legacy"})
      whole(name, [](i128 a, i128 b, i128 c) { return a * b + c; });
    whole("sad", [](i128 a, i128 b, i128 c) { return std::max(a - b, b - a) + c; });
    whole("min", [](i128 a, i128 b) { return std::min(a, b); });
    whole("max", [](i128 a, i128 b) { return std::max(a, b); });
    whole("min3", [](i128 a, i128 b, i128 c) { return std::min({a, b, c}); });
    whole("max3", [](i128 a, i128 b, i128 c) { return std::max({a, b, c}); });
    whole("minmax", [](i128 a, i128 b, i128 c) { return std::max(std::min(a, b), c); });
    whole("maxmin", [](i128 a, i128 b, i128 c) { return std::min(std::max(a, b), c); });
    whole("med3",
          [](i128 a, i128 b, i128 c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });
  }

  void add_logic(const std::string& suffix) {
    const Type type = Type::named(suffix);
    const auto bitwise = [&](const std::string& name, auto compute) {
      on_bits(name + "_" + suffix, type, {type}, compute);
    };
    for (const char* name : {"mov", "accvgpr_read", "accvgpr_write", "accvgpr_mov"})
      bitwise(name, [](u64 a) { return a; });
    bitwise("not", [](u64 a) { return ~a; });
    bitwise("and", [](u64 a, u64 b) { return a & b; });
    bitwise("or", [](u64 a, u64 b) { return a | b; });
    bitwise("xor", [](u64 a, u64 b) { return a ^ b; });
    bitwise("xnor", [](u64 a, u64 b) { return ~(a ^ b); });
    bitwise("or3", [](u64 a, u64 b, u64 c) { return a | b | c; });
    bitwise("xor3", [](u64 a, u64 b, u64 c) { return a ^ b ^ c; });
    bitwise("and_or", [](u64 a, u64 b, u64 c) { return (a & b) | c; });
    bitwise("bfi", [](u64 a, u64 b, u64 c) { return (a & b) | (~a & c); });

    const u32 bits = type.bits;
    const Type count = bits == 16 ? b16 : b32;
    const Type with_sign{bits, false, true};
    on_bits("lshlrev_" + suffix, type, {count, type}, [=](u64 n, u64 a) { return a << n % bits; });
    on_bits("lshrrev_" + suffix, type, {count, type}, [=](u64 n, u64 a) { return a >> n % bits; });
    on_bits("ashrrev_i" + suffix.substr(1), with_sign, {count, with_sign},
            [=](u64 n, u64 a) { return sign_extended(a, bits) >> n % bits; });
  }

  /// Those whose factors have 24 or 16 bits.
  void add_products(const std::string& suffix) {
    const Type type = Type::named(suffix);
    const std::string of_24 = suffix + "_" + suffix[0] + "24";
    const Integer factor{24, type.is_signed};
    on_bits("mul_" + of_24, type, {type}, [=](u64 a, u64 b) { return factor(a) * factor(b); });
    on_bits("mul_hi_" + of_24, type, {type},
            [=](u64 a, u64 b) { return factor(a) * factor(b) >> 32; });
    on_bits("mad_" + of_24, type, {type},
            [=](u64 a, u64 b, u64 c) { return factor(a) * factor(b) + type.integer()(c); });
    const Integer narrow{16, type.is_signed};
    on_bits("mad_" + suffix + "_" + suffix[0] + "16", type, {b16, b16, type},
            [=](u64 a, u64 b, u64 c) { return narrow(a) * narrow(b) + type.integer()(c); });
    on_bits("bfe_" + suffix, type, {type}, [=](u64 a, u64 start, u64 length) {
      return bit_field(a, start & 31, length & 31, type.integer());
    });
  }

  void add_conversions() {
    for (const std::string name :
         {"f32_f64", "f64_f32", "f16_f32", "f32_f16", "f32_i32", "f32_u32", "f64_i32", "f64_u32",
          "f16_i16", "f16_u16", "i32_f32", "u32_f32", "i32_f64", "u32_f64", "i16_f16", "u16_f16",
          "i32_i16", "u32_u16"}) {
      const Type to = Type::named(name.substr(0, 3));
      const Type from = Type::named(name.substr(4));
      on_bits("cvt_" + name, to, {from}, [=](u64 a) {
        const i128 whole = from.integer()(a);
        if (!from.is_float)
          return to.is_float ? to.format().encoded_integer(whole) : static_cast<u64>(whole);
        const double x = from.format().value(a);
        if (to.is_float) return to.format().encoded(x);
        return std::isnan(x) ? 0 : saturated(std::trunc(x), to.integer());
      });
    }
    for (const u64 byte : {0, 1, 2, 3})
      on_bits("cvt_f32_ubyte" + std::to_string(byte), f32, {b32},
              [=](u64 a) { return single.encoded_integer(a >> 8 * byte & 0xff); });
    on_bits("pack_b32_f16", b32, {f16}, [](u64 a, u64 b) { return a | b << 16; });
    on_bits("trig_preop_f64", f64, {f64, b32}, trig_segment);
  }

  void add_bit_fields() {
    const auto word = [&](const char* name, auto compute) { on_bits(name, b32, {b32}, compute); };
    word("lshl_add_u32", [](u64 a, u64 n, u64 c) { return (a << (n & 31)) + c; });
    word("lshl_or_b32", [](u64 a, u64 n, u64 c) { return a << (n & 31) | c; });
    word("add_lshl_u32", [](u64 a, u64 b, u64 n) { return (a + b) << (n & 31); });
    word("xad_u32", [](u64 a, u64 b, u64 c) { return (a ^ b) + c; });
    word("bfm_b32", [](u64 length, u64 start) { return ones(length & 31) << (start & 31); });
    word("bfrev_b32", [](u64 a) { return reversed_bits(a, 32); });
    word("perm_b32", permuted_bytes);
    word("alignbit_b32", [](u64 a, u64 b, u64 n) { return (a << 32 | b) >> (n & 31); });
    word("alignbyte_b32", [](u64 a, u64 b, u64 n) { return (a << 32 | b) >> 8 * (n & 3); });
    word("bcnt_u32_b32", [](u64 a, u64 b) { return std::popcount(a) + b; });
    word("ffbh_u32", [](u64 a) { return leading_zeros(a, 32); });
    word("ffbh_i32", [](u64 a) { return leading_sign_bits(a, 32); });
    word("ffbl_b32", trailing_zeros);
    on_bits("lshl_add_u64", b64, {b64, b32, b64},
            [](u64 a, u64 n, u64 c) { return (a << (n & 7)) + c; });
  }
};

} // namespace

const VectorOperation& vector_operation(const std::string& name) {
  // Never destroyed: work that is still queued runs at exit.
  static const auto* const table = new Table;
  const auto found = table->operations.find(name);
  if (found == table->operations.end()) refuse("unknown instruction");
  return found->second;
}

std::function<bool(u64, u64)> comparison(std::string_view relation, Type type) {
  // A relation's place here has a bit for each outcome: less, equal, greater and unordered.
  constexpr auto relations =
      std::to_array<std::string_view>({"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge",
                                       "nlg", "ngt", "nle", "neq", "nlt", "t"});
  const u64 outcomes =
      std::ranges::find(relations, relation == "ne" ? "lg" : relation) - relations.begin();
  if (outcomes == relations.size()) refuse("unknown comparison");
  const auto holds = [outcomes](auto a, auto b) {
    return has_bit(outcomes, a < b ? 0 : a == b ? 1 : a > b ? 2 : 3);
  };
  if (!type.is_float)
    return [=, read = type.integer()](u64 a, u64 b) { return holds(read(a), read(b)); };
  return
      [=, format = type.format()](u64 a, u64 b) { return holds(format.value(a), format.value(b)); };
}

u32 class_of(u64 x, Format format) {
  const u64 size = low_bits(x, format.bits - 1);
  if (size > format.infinity()) return has_bit(x, format.fraction_bits - 1) ? 1 : 0;
  const u32 rank = size == format.infinity()   ? 3
                   : format.flushed(size) != 0 ? 2
                   : size != 0                 ? 1
                                               : 0;
  return (x & format.sign()) != 0 ? 5 - rank : 6 + rank;
}

} // namespace interpreter::amd
