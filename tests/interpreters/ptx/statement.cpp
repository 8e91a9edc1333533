#include "interpreters/ptx/statement.h"

#include <map>

namespace interpreter::ptx {

std::optional<Type> Type::named(std::string_view name) {
  using enum Kind;
  static const std::map<std::string_view, Type> types{
      {"pred", {Predicate, 1}},     {"b8", {Bits, 8}},
      {"b16", {Bits, 16}},          {"b32", {Bits, 32}},
      {"b64", {Bits, 64}},          {"u8", {Unsigned, 8}},
      {"u16", {Unsigned, 16}},      {"u32", {Unsigned, 32}},
      {"u64", {Unsigned, 64}},      {"u16x2", {Unsigned, 16, true}},
      {"s8", {Signed, 8}},          {"s16", {Signed, 16}},
      {"s32", {Signed, 32}},        {"s64", {Signed, 64}},
      {"f16", {Float, 16}},         {"s16x2", {Signed, 16, true}},
      {"f32", {Float, 32}},         {"f64", {Float, 64}},
      {"f16x2", {Float, 16, true}}, {"f32x2", {Float, 32, true}},
      {"bf16", {BFloat, 16}},       {"bf16x2", {BFloat, 16, true}}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

Format Type::format() const {
  if (kind == Kind::BFloat) return bfloat;
  return bits == 16 ? half : bits == 32 ? interpreter::single : double_precision;
}

std::string_view Statement::take_one(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices)
    if (take(choice)) return choice;
  return "";
}

Type Statement::type(size_t at) const {
  if (at >= types.size()) refuse("a type is missing");
  return types[at];
}

const Operand& Statement::operand(size_t at) const {
  if (at >= operands.size()) refuse("an operand is missing");
  return operands[at];
}

} // namespace interpreter::ptx
