#include "interpreters/ptx/program.h"

namespace interpreter::ptx {
namespace {

std::optional<Meeting::Kind> warp_call_kind(Statement& s) {
  using enum Meeting::Kind;
  struct Form {
    std::string_view name;
    std::string_view mode;
    Meeting::Kind kind;
    size_t operands;
  };
  constexpr auto forms = std::to_array<Form>({{"bar", "warp", SyncWarp, 1},
                                              {"shfl", "up", ShuffleUp, 5},
                                              {"shfl", "down", ShuffleDown, 5},
                                              {"shfl", "bfly", ShuffleButterfly, 5},
                                              {"shfl", "idx", ShuffleIndex, 5},
                                              {"vote", "all", VoteAll, 3},
                                              {"vote", "any", VoteAny, 3},
                                              {"vote", "uni", VoteUniform, 3},
                                              {"vote", "ballot", Ballot, 3},
                                              {"match", "any", MatchAny, 3},
                                              {"match", "all", MatchAll, 3},
                                              {"redux", "add", ReduceSum, 3}});
  for (const Form& form : forms)
    if (s.name == form.name && s.operands.size() == form.operands && s.take(form.mode) &&
        s.take("sync"))
      return form.kind;
  return std::nullopt;
}

/// Only the forms that wait for the whole block.
std::optional<Meeting::Kind> barrier_kind(Statement& s) {
  using enum Meeting::Kind;
  if (s.name != "bar" && s.name != "barrier") return std::nullopt;
  s.take("cta");
  if (s.operands.size() == 1 && s.take("sync")) return Barrier;
  if (s.operands.size() != 3 || !s.take("red")) return std::nullopt;
  if (s.take("popc")) return CountingBarrier;
  if (s.take("and")) return AllBarrier;
  return s.take("or") ? std::optional(AnyBarrier) : std::nullopt;
}

std::optional<Meeting> decode_meeting(Statement& s) {
  if (const std::optional<Meeting::Kind> kind = warp_call_kind(s))
    return Meeting{*kind, false, s.types.empty() ? 0 : s.type().bits, s.operands};
  if (const std::optional<Meeting::Kind> kind = barrier_kind(s))
    return Meeting{*kind, s.take("aligned") || s.name == "bar", 0, s.operands};
  return std::nullopt;
}

bool may_poll(const Statement& s) {
  const auto sees_others = [](std::string_view modifier) {
    return modifier == "volatile" || modifier == "relaxed" || modifier == "acquire";
  };
  return s.name == "atom" || s.name == "membar" || s.name == "fence" || s.name == "nanosleep" ||
         (s.name == "ld" && std::ranges::any_of(s.modifiers, sees_others));
}

} // namespace

Instruction decode(Statement statement) {
  Instruction instruction{.may_poll = may_poll(statement)};
  instruction.meeting = decode_meeting(statement);
  if (instruction.meeting) instruction.kind = Instruction::Kind::Meeting;
  else if (statement.name == "exit") instruction.kind = Instruction::Kind::Exit;
  else if (statement.name == "trap") instruction.step = [](Warp&, u32) { refuse("a trap"); };
  const auto is_decoded = [&] {
    return instruction.step || instruction.kind != Instruction::Kind::Plain;
  };
  for (const auto family :
       {decode_move, decode_access, decode_comparison, decode_conversion, decode_float_arithmetic,
        decode_integer_arithmetic, decode_bit_operation})
    if (!is_decoded()) instruction.step = family(statement);
  if (!is_decoded()) refuse("unknown instruction");
  if (!statement.modifiers.empty())
    refuse("unknown modifier ." + std::string(statement.modifiers.front()));
  return instruction;
}

} // namespace interpreter::ptx
