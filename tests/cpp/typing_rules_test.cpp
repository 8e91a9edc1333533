// The two rule sets, against tables recorded from JAX and Numba.

#include "support/text.h"
#include "types/typing_rules.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace ws {
namespace {

using nlohmann::json;
using Operator = BinaryOperator;

json recorded(const char* name) {
  return json::parse(std::ifstream(concat(WARPSMITH_TEST_DATA, "/", name, ".json")));
}

/// Calls `check(left, right, entry)` for each pair of types that `parse` knows.
template <typename Parse, typename Check>
void for_each_entry(const json& types, const json& matrix, Parse parse, Check check) {
  int checked = 0;
  for (size_t row = 0; row < types.size(); ++row) {
    for (size_t column = 0; column < types.size(); ++column) {
      const std::optional<ScalarType> left = parse(types[row]);
      const std::optional<ScalarType> right = parse(types[column]);
      if (!left || !right) continue;
      SCOPED_TRACE(concat(types[row], " with ", types[column]));
      check(*left, *right, matrix[row][column]);
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

/// From "i32", or from the result in "i64,i64>i64".
std::optional<ScalarType> numba_type(const json& entry) {
  if (entry.is_null()) return std::nullopt;
  std::string name = entry;
  name.erase(0, name.find('>') + 1);
  if (name == "lit") return numba_rules().python_int();
  for (const DTypeInfo& dtype : dtype_table)
    if (name == concat(dtype.name[0], dtype.bits) && dtype.dtype != DType::BFloat16)
      return ScalarType{dtype.dtype};
  return std::nullopt;
}

TEST(NumbaRules, Unification) {
  const json table = recorded("numba_typing");
  for_each_entry(table["types"], table["unify"], numba_type,
                 [](auto left, auto right, const json& entry) {
                   EXPECT_EQ(numba_rules().unify(left, right), numba_type(entry));
                 });
}

TEST(NumbaRules, BinaryOperators) {
  const json table = recorded("numba_typing");
  constexpr std::array names{"add", "sub",    "mul",    "truediv", "floordiv", "mod",
                             "pow", "lshift", "rshift", "and_",    "or_",      "xor"};
  for (size_t index = 0; index < names.size(); ++index) {
    SCOPED_TRACE(names.at(index));
    const auto op = static_cast<Operator>(index);
    for_each_entry(table["types"], table["binary"][names.at(index)], numba_type,
                   [&](auto left, auto right, const json& entry) {
                     // Numba alone makes bool ** int32 a float32.
                     const bool is_quirk = op == Operator::Power && left.dtype == DType::Bool &&
                                           right.dtype == DType::Int32;
                     EXPECT_EQ(numba_rules().binary(op, left, right),
                               is_quirk ? ScalarType{DType::Int64} : numba_type(entry));
                   });
  }
}

TEST(NumbaRules, UnaryOperatorsAndFunctions) {
  const json table = recorded("numba_typing");
  const TypingRules& rules = numba_rules();
  for (size_t index = 0; index < table["types"].size(); ++index) {
    const std::optional<ScalarType> type = numba_type(table["types"][index]);
    if (!type) continue;
    SCOPED_TRACE(to_string(*type));
    const auto expected = [&](const char* name) { return numba_type(table["unary"][name][index]); };
    EXPECT_EQ(rules.unary(UnaryOperator::Negate, *type), expected("neg"));
    EXPECT_EQ(rules.unary(UnaryOperator::Plus, *type), expected("pos"));
    EXPECT_EQ(rules.unary(UnaryOperator::Invert, *type), expected("invert"));
    if (is_complex(type->dtype)) continue;
    EXPECT_EQ(rules.inexact_without_half(*type), expected("math.tan"));
    EXPECT_EQ(rules.narrowest_inexact(*type), expected("cuda.cbrt"));
    EXPECT_EQ(rules.integral(*type), expected("int"));
    EXPECT_EQ(rules.inexact(*type), expected("math.exp"));
    EXPECT_EQ(rules.rounded(*type), expected("math.floor"));
  }
}

class JaxRules : public testing::TestWithParam<bool> {};

TEST_P(JaxRules, BinaryOperators) {
  const bool x64 = GetParam();
  const TypingRules& rules = jax_rules({.x64 = x64});
  const auto jax_type = [&](const std::string& name) -> std::optional<ScalarType> {
    if (name.ends_with('*') && name.starts_with("int")) return rules.python_int();
    if (name.ends_with('*') && name.starts_with("float")) return rules.python_float();
    if (name.ends_with('*')) return rules.python_number(DType::Complex128);
    const std::optional<DType> dtype = find_dtype(name);
    return dtype ? std::optional(ScalarType{*dtype}) : std::nullopt;
  };
  const auto is_wide = [](ScalarType type) {
    return !type.is_weak() && bits_of(component_of(type.dtype)) == 64;
  };

  const json table = recorded("jax_promotion");
  const std::map<std::string, Operator> operators{{"add", Operator::Add},
                                                  {"truediv", Operator::Divide},
                                                  {"floordiv", Operator::FloorDivide},
                                                  {"mod", Operator::Modulo},
                                                  {"pow", Operator::Power},
                                                  {"lshift", Operator::ShiftLeft},
                                                  {"rshift", Operator::ShiftRight},
                                                  {"and_", Operator::And}};
  for (const auto& [name, op] : operators) {
    SCOPED_TRACE(name);
    const json& narrow = table[x64 ? "x64_on" : "x64_off"][name];
    json both = narrow;
    for (size_t row = 0; row < both.size(); ++row)
      for (size_t column = 0; column < both.size(); ++column)
        both[row][column] = {narrow[row][column], table["x64_on"][name][row][column]};

    for_each_entry(table["operator_types"], both, jax_type,
                   [&](auto left, auto right, const json& entry) {
                     const std::optional<ScalarType> result = rules.binary(op, left, right);
                     // JAX's ** drops weakness from an integer exponent. A kernel's `2 ** n` stays
                     // a Python int.
                     if (op == Operator::Power && result && result->is_weak()) return;
                     // A 64-bit array is not narrowed, whatever the setting.
                     EXPECT_EQ(result, jax_type(entry[is_wide(left) || is_wide(right) ? 1 : 0]));
                   });
  }
}

INSTANTIATE_TEST_SUITE_P(X64, JaxRules, testing::Bool());

TEST(IndexType, IsWideAgainstIntegersAndWeakAgainstFloats) {
  const TypingRules& rules = jax_rules({});
  const ScalarType index = rules.index(DType::Int32);
  EXPECT_EQ(rules.unify(index, {DType::Int8}), index);
  EXPECT_EQ(rules.unify({DType::UInt32}, index), index);
  EXPECT_EQ(rules.unify(index, {DType::UInt64}), ScalarType{DType::UInt64});
  EXPECT_EQ(rules.unify(index, {DType::Float32}), ScalarType{DType::Float32});
  EXPECT_EQ(rules.binary(Operator::Divide, index, index), rules.python_float());
}

} // namespace
} // namespace ws
