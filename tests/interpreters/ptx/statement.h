// An instruction as it is written, and the decoders that give it a meaning.
#pragma once

#include "interpreters/fault.h"
#include "interpreters/floats.h"
#include "interpreters/ptx/warp.h"

#include <optional>

namespace interpreter::ptx {

struct Type {
  enum class Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, BFloat };

  /// From a name such as "s32" or "f16x2".
  static std::optional<Type> named(std::string_view name);

  bool is_float() const { return kind >= Kind::Float; }
  Integer integer() const { return {bits, kind == Kind::Signed}; }
  Format format() const;
  u32 total_bits() const { return is_pair ? 2 * bits : bits; }

  Kind kind = Kind::Bits;
  u32 bits = 64;
  bool is_pair = false;
};

struct Operand {
  std::vector<Register> parts = {}; ///< Several for `{a, b}` or `p|q`.
  u64 offset = 0;
  bool is_negated = false;
  std::optional<Space> space = {}; ///< Of the variable that it names.
};

/// A decoder takes each modifier that it understands. One that is left over refuses the whole.
struct Statement {
  std::string_view name;
  std::vector<std::string_view> modifiers = {};
  std::vector<Type> types = {};
  std::vector<Operand> operands = {};

  bool take(std::string_view modifier) { return std::erase(modifiers, modifier) > 0; }
  /// The one of these that it has, or nothing.
  std::string_view take_one(std::initializer_list<std::string_view> choices);
  Type type(size_t at = 0) const;
  const Operand& operand(size_t at) const;
  Register single(size_t at) const { return operand(at).parts.front(); }
};

/// The step that sets the first operand, in each lane, to `function` of the `count` others.
template <size_t count, typename Function>
Step elementwise(const Statement& statement, Function function) {
  if (statement.operands.size() != count + 1) refuse("wrong number of operands");
  for (const Operand& operand : statement.operands)
    if (operand.parts.size() != 1 || operand.is_negated || operand.offset != 0)
      refuse("unknown form of operand");
  return [&]<size_t... at>(std::index_sequence<at...>) -> Step {
    return [function, result = statement.single(0),
            sources = std::array{statement.single(at + 1)...}](Warp& warp, u32 lanes) {
      const std::array values{warp[sources[at]].data()...};
      u64* results = warp[result].data();
      const u64 kept = ones(result.bits);
      for_each_lane(lanes, [&](u32 lane) {
        results[lane] = static_cast<u64>(function(values[at][lane]...)) & kept;
      });
    };
  }(std::make_index_sequence<count>());
}

// Each returns null for a statement of another family.
Step decode_move(Statement& statement);
Step decode_access(Statement& statement);
Step decode_comparison(Statement& statement);
Step decode_conversion(Statement& statement);
Step decode_float_arithmetic(Statement& statement);
Step decode_integer_arithmetic(Statement& statement);
Step decode_bit_operation(Statement& statement);

} // namespace interpreter::ptx
