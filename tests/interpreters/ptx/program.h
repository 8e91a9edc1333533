// One entry of a PTX module, with the functions that it may call, decoded.
#pragma once

#include "interpreters/kernel.h"
#include "interpreters/ptx/statement.h"

namespace interpreter::ptx {

/// An instruction at which lanes wait for each other.
struct Meeting {
  enum class Kind : uint8_t {
    Barrier,
    CountingBarrier,
    AllBarrier,
    AnyBarrier,
    SyncWarp,
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    VoteAll,
    VoteAny,
    VoteUniform,
    Ballot,
    MatchAny,
    MatchAll,
    ReduceSum,
  };

  bool is_barrier() const { return kind <= Kind::AnyBarrier; }

  Kind kind = Kind::Barrier;
  bool is_aligned = false; ///< All of a warp's lanes must be at this one instruction.
  u32 bits = 32;
  std::vector<Operand> operands = {};
};

struct Instruction {
  enum class Kind : uint8_t { Plain, Branch, Return, Exit, Meeting };

  Kind kind = Kind::Plain;
  Step step = {}; ///< Runs first, whatever the kind.
  /// A branch goes to the target that `selector` picks, and a return to the place that it holds.
  std::vector<u32> targets = {};
  std::optional<Register> selector = {};
  std::optional<Meeting> meeting = {};
  std::optional<Register> guard = {};
  bool is_guard_negated = false;
  bool may_poll = false; ///< A loop around it may be waiting for another lane.
  std::string text = {};
};

struct Program final : Kernel {
  std::unique_ptr<Block> new_block(const Launch& launch) const override;

  std::vector<Instruction> instructions;
  u32 entry = 0;
  u32 register_count = 0;
  std::map<u64, Register> literals;
  std::map<std::string, Register> special_registers;
  std::vector<Register> return_addresses;
  Bytes constants;
  u64 frame_bytes = 0;
  Memory* memory = nullptr;
};

/// Our own special register, for the address of dynamic shared memory.
inline constexpr std::string_view dynamic_shared_start = "%dynamic_shared_start";

/// The value of a special register in a thread. It refuses one that it does not know.
u64 special_register(std::string_view name, const Kernel& kernel, const Launch& launch,
                     const Dim3& block, u32 thread);

/// Refuses a statement that it does not know in full. Branches and calls are the parser's.
Instruction decode(Statement statement);

} // namespace interpreter::ptx
