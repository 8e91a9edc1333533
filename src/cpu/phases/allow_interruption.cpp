// Makes long loops ask the host now and then whether to go on. That is how Ctrl-C, and a fault in
// another block, stop a kernel:
//
//   loop:              loop:
//       work     =>        work
//                          fuel -= the ops in work
//                          if fuel < 0: ask the host for more, and return if it gives none
//
// It changes nothing unless the host says stop. A loop that is sure to be short pays no test, and
// is charged to the one around it.

#include "cpu/phases/allow_interruption.h"

#include "abi/cpu_entry.h"
#include "analysis/loops.h"
#include "ir/rewriter.h"

#include <cstddef>

namespace ws::cpu {
namespace {

using namespace ir;

/// A loop that is sure to need less is charged to the one around it.
constexpr int64_t max_fuel_of_short_loop = full_fuel / 16;
constexpr int max_straight_ops = 400;

int64_t fuel_of(const Op& op) {
  // A grid sync, which has one operand, waits for other threads. The checker's events are quick.
  if (op.opcode == Opcode::HostCall) return op.operands.size() == 1 ? full_fuel : 200;
  return op.opcode == Opcode::Math ? 200 : 1;
}

class FuelMeter final : public Rewriter {
public:
  FuelMeter(const Function& source, Builder& builder, bool polls)
      : Rewriter(source, builder), polls_(polls), charges_(source.op_count()) {
    measure(source.root());
  }

private:
  /// Returns the fuel that the op leaves for an outer loop to pay.
  int64_t measure(const Op& op) {
    int64_t fuel = fuel_of(op);
    for (const Region* region : op.regions)
      for (const Op* inner : region->ops) fuel += measure(*inner);
    if (op.opcode != Opcode::Loop) return fuel;
    const std::optional<int64_t> trips = analysis::max_trips(op);
    if (trips && Int128{*trips} * fuel <= max_fuel_of_short_loop) return *trips * fuel;
    return charges_[op.id] = fuel;
  }

  Value* field(size_t offset) { return b.offset(b.function().parameters().back(), offset); }
  Value* stored_fuel() { return b.load(DType::Int64, field(offsetof(CpuContext, fuel))); }

  void rewrite(const Op& op) override {
    const Variable& fuel = fuel_ ? *fuel_ : fuel_.emplace(b, stored_fuel());
    if (op.target == &source.root() && op.operands[0]->is(0))
      b.store(field(offsetof(CpuContext, fuel)), fuel.get());
    if (op.opcode == Opcode::Repeat && charges_[op.enclosing()->id] > 0)
      spend(fuel, charges_[op.enclosing()->id]);
    // LLVM takes time in the square of the length of code without a branch, so this adds one.
    straight_ops_ = op.regions.empty() ? straight_ops_ + 1 : 0;
    if (straight_ops_ % max_straight_ops == max_straight_ops - 1) spend(fuel, max_straight_ops);
    copy(op);
  }

  void spend(const Variable& fuel, int64_t amount) {
    Value* left = b.sub(fuel.get(), amount);
    fuel.set(left);
    const auto refuel = [&] {
      if (polls_) b.store(field(offsetof(CpuContext, fuel)), b.int64(fuel_of_polling_kernel));
      b.append(Opcode::HostCall, {field(0)}, Attributes::of(Hint::Unlikely));
      Value* fresh = stored_fuel();
      b.exit_if(b.eq(fresh, 0), b.function().root(), {b.constant(DType::Int32, cpu_entry_stopped)});
      fuel.set(fresh);
    };
    b.when(b.lt(left, 0), refuel, Hint::Unlikely);
  }

  bool polls_;
  std::vector<int64_t> charges_;
  std::optional<Variable> fuel_;
  int straight_ops_ = 0;
};

} // namespace

FunctionPtr allow_interruption(const Function& entry, bool polls) {
  return rewritten<FuelMeter>(entry, polls);
}

} // namespace ws::cpu
