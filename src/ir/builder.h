#pragma once

#include "ir/access.h"
#include "ir/ir.h"
#include "ir/math_functions.h"

#include <functional>
#include <unordered_map>

namespace ws::ir {

/// A value, or a number that takes the type of the operand beside it.
struct Operand {
  Value* value = nullptr;
  Int128 number = 0;

  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Value* given) : value(given) {}
  template <typename Integer>
    requires std::is_integral_v<Integer> || std::is_same_v<Integer, Int128>
  Operand(Integer given) : number(given) {}
  // NOLINTEND(google-explicit-constructor)
};

/// Appends ops to a function, folding what it can on the way.
class Builder {
public:
  /// Sharing equal pure ops is sound only if code is built strictly in program order.
  enum class Order : uint8_t { Program, Any };

  explicit Builder(Function& function, Order order = Order::Program);

  Function& function() const { return function_; }
  Region& region() const { return *region_; }
  bool is_terminated() const { return region_->is_terminated(); }

  /// Given to the ops that follow.
  Location location;

  // Constants. A vector type gives a splat.
  Value* constant(Type type, Int128 number);
  Value* real(Type type, double number);
  Value* boolean(bool truth) { return constant(DType::Bool, truth ? 1 : 0); }
  Value* int64(Int128 number) { return constant(DType::Int64, number); }
  Value* uint32(Int128 number) { return constant(DType::UInt32, number); }

  /// An op with one result, or the value that it folds to.
  Value* emit(Opcode opcode, Type type, Values operands = {}, Attributes attributes = {});
  /// An op with no result yet, as it is.
  Op* append(Opcode opcode, Values operands = {}, Attributes attributes = {});

  Value* binary(Opcode opcode, Operand a, Operand b);
  Value* add(Operand a, Operand b) { return binary(Opcode::Add, a, b); }
  Value* sub(Operand a, Operand b) { return binary(Opcode::Sub, a, b); }
  Value* mul(Operand a, Operand b) { return binary(Opcode::Mul, a, b); }
  Value* div(Operand a, Operand b) { return binary(Opcode::Div, a, b); }
  Value* floor_div(Operand a, Operand b) { return binary(Opcode::FloorDiv, a, b); }
  Value* floor_mod(Operand a, Operand b) { return binary(Opcode::FloorMod, a, b); }
  Value* bit_and(Operand a, Operand b) { return binary(Opcode::And, a, b); }
  Value* bit_or(Operand a, Operand b) { return binary(Opcode::Or, a, b); }
  Value* bit_xor(Operand a, Operand b) { return binary(Opcode::Xor, a, b); }
  Value* bit_not(Value* a) { return bit_xor(a, -1); }
  Value* shl(Operand a, Operand b) { return binary(Opcode::Shl, a, b); }
  Value* shr(Operand a, Operand b) { return binary(Opcode::Shr, a, b); }
  Value* min(Operand a, Operand b) { return binary(Opcode::Min, a, b); }
  Value* max(Operand a, Operand b) { return binary(Opcode::Max, a, b); }
  Value* eq(Operand a, Operand b) { return binary(Opcode::Eq, a, b); }
  Value* ne(Operand a, Operand b) { return binary(Opcode::Ne, a, b); }
  Value* lt(Operand a, Operand b) { return binary(Opcode::Lt, a, b); }
  Value* le(Operand a, Operand b) { return binary(Opcode::Le, a, b); }
  /// 0 <= index < extent for 64-bit integers and an extent that is not negative, in one test.
  Value* is_index_below(Value* index, Value* extent);
  Value* negate(Value* a);
  Value* select(Value* condition, Operand if_true, Operand if_false);
  Value* convert(Value* value, DType dtype);
  Value* bitcast(Value* value, DType dtype);
  /// A float as the unsigned integer of the same bits; anything else as it is.
  Value* reinterpret(Value* value);
  Value* assume(Value* value, Operand low, Operand high);
  Value* math(MathFunction function, Values operands);
  Value* splat(Value* value, int lanes);

  Value* address(std::shared_ptr<const Allocation> allocation);
  Value* offset(Value* pointer, Operand bytes);
  /// An access to `pointer` that blames the gang's first thread.
  Access access(Value* pointer, std::vector<Axis> axes = {}, Value* value = nullptr);
  Value* load(Type type, const Access& from, LoadKind kind = LoadKind::Number) {
    return emit(Opcode::Load, type, from.operands(),
                {.imm = static_cast<int64_t>(kind), .symbol = from.name});
  }
  Value* load(Type type, Value* pointer) { return load(type, access(pointer)); }
  void store(const Access& to) { append(Opcode::Store, to.operands(), {.symbol = to.name}); }
  void store(Value* pointer, Value* value) { store(access(pointer, {}, value)); }
  Value* atomic(AtomicKind kind, const Access& on) {
    return emit(Opcode::Atomic, on.value->type, on.operands(),
                {.imm = static_cast<int64_t>(kind), .symbol = on.name});
  }
  /// Faults unless `condition` holds, on targets that check.
  void check(Value* condition, FaultKind kind, const Values& report = {});

  /// Starts a structured op. Fill its regions with `inside`, then `close` it.
  Op* open(Opcode opcode, Values operands = {}, Hint hint = Hint::None);
  template <typename Build> void inside(Region& region, const Build& build) {
    const InsertionGuard guard(*this, region);
    build();
  }
  void close(Op& op);
  /// The first Exit to an op gives it its result types.
  void exit(Op& target, Values results = {});
  void repeat(Values next) { append(Opcode::Repeat, std::move(next)); }

  // Whole structured ops. A callback may end its region itself.
  void when(Value* condition, const std::function<void()>& then, Hint hint = Hint::None);
  Values branch(Value* condition, const std::function<Values()>& then,
                const std::function<Values()>& otherwise, Hint hint = Hint::None);
  void exit_if(Value* condition, Op& target, const Values& results = {});
  /// `body` gets the loop and its parameters, and returns their next values.
  Values loop(Values initial, const std::function<Values(Op&, const Values&)>& body,
              Hint hint = Hint::None);
  /// for (index = first; index < end; ++index) body(index), never unrolled.
  void count(Operand first, Operand end, const std::function<void(Value*)>& body);

private:
  class InsertionGuard {
  public:
    InsertionGuard(Builder& builder, Region& region);
    InsertionGuard(const InsertionGuard&) = delete;
    InsertionGuard& operator=(const InsertionGuard&) = delete;
    ~InsertionGuard();

  private:
    Builder& builder_;
    Region* outer_;
  };

  std::pair<Value*, Value*> pair_up(Operand a, Operand b);
  Value* beside(const Value* other, Operand operand);

  Function& function_;
  Region* region_;
  Order order_;
  /// The pure ops that are visible from here, by hash.
  std::unordered_multimap<size_t, Op*> shared_;
};

/// A mutable temporary, for passes whose own state would be tedious to thread through results.
class Variable {
public:
  Variable(Builder& builder, Value* initial);
  /// It is kept at `address`, which must be visible wherever it is used.
  Variable(Builder& builder, Value* initial, Value* address);

  Value* get() const { return builder_->load(type_, address()); }
  void set(Value* value) const { builder_->store(address(), value); }

private:
  Value* address() const { return address_ ? address_ : builder_->address(storage_); }

  Builder* builder_;
  Type type_;
  Value* address_ = nullptr;
  std::shared_ptr<const Allocation> storage_;
};

} // namespace ws::ir
