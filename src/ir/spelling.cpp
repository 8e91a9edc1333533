#include "ir/spelling.h"

#include "ir/math_functions.h"

namespace ws::ir {
namespace {

template <typename... Names> constexpr auto names(Names... all) {
  return std::array{std::string_view(all)...};
}

constexpr auto axes = names("x", "y", "z");
constexpr auto hints =
    names("", "likely", "unlikely", "rolled", "unroll", "over_lanes", "in_fours");
constexpr auto loads = names("", "bytes", "unchanging", "ca", "cg", "cs", "lu", "cv");
constexpr auto conversions = names("", "in_range");
constexpr auto stores = names("", "final", "streaming", "cg", "cs", "wb", "wt");
constexpr auto wrappings = names("", "exact");
constexpr auto sleeps = names("", "instant");
constexpr auto atomics = names("add", "and", "or", "xor", "exchange", "cas", "increment",
                               "decrement", "max", "min", "nanmax", "nanmin");
constexpr auto yields = names("", "join");
constexpr auto scopes = names("block", "device", "system");
constexpr auto shuffles = names("index", "up", "down", "xor");
constexpr auto faults = names("array_index", "tuple_index", "zero_step", "range_bound", "broadcast",
                              "warp_masks", "raise", "block_size", "length", "contiguity",
                              "recursion", "overlap", "none_value", "saved_values", "meeting");
constexpr auto functions = [] {
  std::array<std::string_view, math_functions.size()> all;
  std::ranges::transform(math_functions, all.begin(), &MathFunctionInfo::name);
  return all;
}();

} // namespace

std::span<const std::string_view> imm_names(Opcode opcode) {
  switch (opcode) {
  case Opcode::ThreadIdx:
  case Opcode::BlockIdx:
  case Opcode::BlockDim:
  case Opcode::GridDim: return axes;
  case Opcode::If:
  case Opcode::Loop:
  case Opcode::HostCall: return hints;
  case Opcode::Convert: return conversions;
  case Opcode::Add:
  case Opcode::Mul: return wrappings;
  case Opcode::Sleep: return sleeps;
  case Opcode::Load: return loads;
  case Opcode::Store: return stores;
  case Opcode::Atomic: return atomics;
  case Opcode::Yield: return yields;
  case Opcode::Fence: return scopes;
  case Opcode::Shuffle: return shuffles;
  case Opcode::Check:
  case Opcode::Fault: return faults;
  case Opcode::Math: return functions;
  default: return {};
  }
}

} // namespace ws::ir
