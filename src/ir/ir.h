// Typed SSA with structured control flow.
//
// A function is a tree: regions hold ops, and `If`, `Scope` and `Loop` hold regions. Control leaves
// a region only by its last op, usually an `Exit` that names an enclosing op and gives it its
// results. So `break`, `continue`, `return` and the end of a branch are all the same thing. A value
// is visible in the rest of its region, and nowhere outside it.
#pragma once

#include "abi/report_site.h"
#include "ir/location.h"
#include "ir/opcode.h"

#include <deque>
#include <map>
#include <span>

namespace ws::ir {

struct Op;
struct Region;
class Function;

/// Never complex: the builtins spell a complex number as two floats.
struct Type {
  DType dtype = DType::Bool;
  uint8_t lanes = 1;
  bool is_pointer = false;

  constexpr Type() = default;
  constexpr Type(DType element) : dtype(element) {} // NOLINT(google-explicit-constructor)

  static constexpr Type pointer() {
    Type type(DType::UInt64);
    type.is_pointer = true;
    return type;
  }
  constexpr Type with_lanes(int count) const {
    Type type = *this;
    type.lanes = static_cast<uint8_t>(count);
    return type;
  }
  constexpr Type scalar() const { return with_lanes(1); }

  bool is_vector() const { return lanes > 1; }
  bool is_bool() const { return dtype == DType::Bool; }
  bool is_float() const { return ws::is_float(dtype); }
  /// An integer or a bool.
  bool is_integral() const { return !is_pointer && !is_float(); }
  int64_t bytes() const { return int64_t{size_of(dtype)} * lanes; }

  auto operator<=>(const Type&) const = default;
};

/// Inclusive bounds on every lane of an integral value.
struct Range {
  Int128 low = 0;
  Int128 high = 0;

  static Range of(DType dtype) { return {min_of(dtype), max_of(dtype)}; }
  bool within(Int128 min, Int128 max) const { return min <= low && high <= max; }
  bool fits(DType dtype) const { return within(min_of(dtype), max_of(dtype)); }
};

inline Range hull(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// A constant, the result of an op, or a parameter of a region.
struct Value {
  Type type;
  int id = 0;               ///< Dense within the function.
  Op* op = nullptr;         ///< Null for constants and parameters.
  Region* region = nullptr; ///< Where it is visible. Null for constants, which are scalars.
  Range range;
  double real = 0; ///< A float constant's value.

  bool is_constant() const { return region == nullptr; }
  /// An integral constant's value.
  Int128 integer() const { return range.low; }
  bool is(Int128 number) const { return is_constant() && !type.is_float() && integer() == number; }
};

using Values = std::vector<Value*>;

/// Advice to the code generator on an If or a Loop. OverLanes marks a loop that visits the lanes of
/// a gang, which is short and is not unrolled.
enum class Hint : uint8_t { None, Likely, Unlikely, KeepRolled, Unroll, OverLanes, InFours };

/// ir/atomics.h says what each stores.
enum class AtomicKind : uint8_t {
  Add,
  And,
  Or,
  Xor,
  Exchange,
  CompareAndSwap,
  Increment,
  Decrement,
  Max,
  Min,
  NanMax,
  NanMin
};

/// A load of Bytes is part of copying a record, so the checker lets it read unwritten padding.
/// Nothing writes to the array of an Unchanging one during the launch. The rest are cache hints,
/// named as in PTX.
enum class LoadKind : uint8_t { Number, Bytes, Unchanging, Ca, Cg, Cs, Lu, Cv };

/// The kernel never touches again what a Final store writes. A Streaming one bypasses the CPU's
/// cache. The rest are cache hints.
enum class StoreKind : uint8_t { Plain, Final, Streaming, Cg, Cs, Wb, Wt };

/// Of a sum or a product. One that Never wraps is part of an address, and may give anything if it
/// does.
enum class Wrapping : uint8_t { Allowed, Never };

/// An Instant sleep takes no time. Like any other, it makes the thread read memory anew.
enum class SleepKind : uint8_t { Timed, Instant };

/// In which lanes of its gang an access's indices are known to be in bounds and not negative.
enum class BoundsProof : uint8_t { None, ActiveLanes, AllLanes };

/// A float that is InRange needs no saturating. If it is not in range after all, it gives any
/// number.
enum class ConvertKind : uint8_t { Saturating, InRange };

/// Threads go on from a Join before those at any other Yield.
enum class YieldKind : uint8_t { Turn, Join };

enum class FenceScope : uint8_t { Block, Device, System };
enum class ShuffleMode : uint8_t { Index, Up, Down, Xor };

/// Memory that a kernel owns. Its identity is that of this object.
struct Allocation {
  enum class Space : uint8_t {
    Shared,        ///< One per block.
    DynamicShared, ///< The block's one piece of a size that the launch gives.
    Constant,      ///< Read-only, with `contents`.
    Local,         ///< One per thread.
    Stack,         ///< The compiler's own temporaries.
  };

  Space space;
  int64_t element_bytes;
  int64_t count = 1;
  bool zeroed = false; ///< At the start of each block.
  std::string contents = {};
  uint64_t wanted_alignment = 1; ///< What its author asked for. Only GPUs heed this.

  int64_t bytes() const { return element_bytes * count; }
  /// Enough for a view of any dtype that fits in it.
  uint64_t alignment() const {
    return count == 0 ? 16 : std::min<uint64_t>(16, std::bit_floor<uint64_t>(bytes()));
  }
  bool is_shared() const { return space == Space::Shared || space == Space::DynamicShared; }
};

struct Attributes {
  int64_t imm = 0;
  std::shared_ptr<const Allocation> allocation = {};
  const Function* callee = nullptr;
  std::vector<int> pattern = {};
  std::shared_ptr<const Message> message = {};
  std::string symbol = {};
  BoundsProof proof = BoundsProof::None;
  /// Of an atomic: on the CPU, no other core touches the element, or this copy of the array.
  bool is_private = false;

  template <typename Enum> static Attributes of(Enum value) {
    return {.imm = static_cast<int64_t>(value)};
  }
  bool operator==(const Attributes&) const = default;
};

struct Op {
  Opcode opcode = Opcode::Unreachable;
  int id = 0; ///< Dense within the function.
  Values operands;
  Values results;
  Attributes attributes;
  std::vector<Region*> regions;
  Op* target = nullptr;   ///< Of an Exit.
  std::vector<Op*> exits; ///< The Exits that name this op.
  Region* parent = nullptr;
  Location location;

  Traits traits() const { return info(opcode).traits; }
  bool has(Traits any_of) const { return traits().has_any(any_of); }
  bool is_pure() const { return traits().within(trait::pure); }
  bool is_structured() const { return has(trait::branches); }
  bool is_terminator() const { return has(trait::jumps); }
  /// Whether it matters that it ran, even if nothing uses its result.
  bool has_effect() const { return !traits().within(trait::harmless); }

  template <typename Enum = int64_t> Enum imm() const { return static_cast<Enum>(attributes.imm); }
  Value* result() const { return results.front(); }
  Region& body() const { return *regions.front(); }
  /// The structured op around this one; null for a function's root.
  Op* enclosing() const;
};

struct Region {
  Op* owner = nullptr;
  Values parameters;
  std::vector<Op*> ops;

  bool is_terminated() const { return !ops.empty() && ops.back()->is_terminator(); }
  /// Whether `inner` is this region or lies inside it.
  bool contains(const Region* inner) const;
};

/// The most ops that one kernel may grow to.
inline constexpr size_t max_kernel_ops = 500'000;

/// Owns its ops, regions and values. The body is a Scope, whose Exits are the returns.
class Function {
public:
  explicit Function(std::string name);
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  const std::string& name() const { return name_; }
  Op& root() const { return *root_; }
  const Values& parameters() const { return root_->body().parameters; }
  size_t value_count() const { return values_.size(); }
  size_t op_count() const { return ops_.size(); }

  /// It is typed in order to be differentiated. So its floats move as floats, never as bits, and
  /// formulas whose steps would give a wrong derivative state their Slopes.
  bool is_for_derivative = false;

  Op* new_op(Opcode opcode);
  Value* add_parameter(Region& region, Type type);
  Value* add_result(Op& op, Type type);
  /// Equal constants are the same Value. Each rounds or wraps its argument to `type`.
  Value* integer(Type type, Int128 number);
  Value* real(Type type, double number);

private:
  Value* new_value(Type type, Region* region);

  std::string name_;
  std::deque<Op> ops_;
  std::deque<Region> regions_;
  std::deque<Value> values_;
  std::map<std::pair<Type, uint64_t>, Value*> constants_;
  Op* root_;
};

using FunctionPtr = std::unique_ptr<Function>;

/// A kernel and the functions that it calls.
struct Module {
  FunctionPtr kernel;
  std::vector<FunctionPtr> callees;
  /// What a device function that is compiled alone returns: a dtype, or a description.
  std::string result = {};
  size_t first_captured_word = 0; ///< The kernel's parameter that CapturedWord.0 stands for.
};

/// Calls `visit` on `op` and then on every op inside it, in program order.
template <typename Visit> void walk(const Op& op, const Visit& visit) {
  visit(op);
  for (const Region* region : op.regions)
    for (const Op* inner : region->ops) walk(*inner, visit);
}

/// Whether `test` holds for `op`, or for an op inside it.
template <typename Test> bool contains_if(const Op& op, const Test& test) {
  if (test(op)) return true;
  for (const Region* region : op.regions)
    for (const Op* inner : region->ops)
      if (contains_if(*inner, test)) return true;
  return false;
}

inline bool contains(const Op& op, Opcode opcode) {
  return contains_if(op, [opcode](const Op& candidate) { return candidate.opcode == opcode; });
}

/// Those of `op` and of all the ops inside it.
inline Traits traits_within(const Op& op) {
  Traits all = trait::none;
  walk(op, [&](const Op& inner) { all |= inner.traits(); });
  return all;
}

/// How many times each value is an operand, by id.
std::vector<int> count_uses(const Function& function);

/// What its parameters take on a GPU, where each is aligned to its size.
int64_t parameter_bytes(const Function& function);

/// Whether an Exit is inside a loop within its target, so that threads may take it in different
/// rounds.
bool may_run_repeatedly(const Op& exit);

/// The op that defines `value`, if it has the given opcode.
inline const Op* defined_by(const Value* value, Opcode opcode) {
  return value->op && value->op->opcode == opcode ? value->op : nullptr;
}

/// The operands of a loop's Repeat, or null if it never goes round again.
inline const Values* repeated_values(const Op& loop) {
  const Op& last = *loop.body().ops.back();
  return last.opcode == Opcode::Repeat ? &last.operands : nullptr;
}

} // namespace ws::ir
