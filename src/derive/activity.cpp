#include "derive/activity.h"

#include "analysis/dependence.h"
#include "analysis/polling.h"
#include "derive/slopes.h"
#include "ir/errors.h"

#include <utility>

namespace ws::derive {

using namespace ir;

namespace {

[[noreturn]] void refuse(const Op& op, const std::string& what, const std::string& remedy) {
  throw CompileError(op.location, what + " has no derivative", remedy);
}

constexpr const char* remedy_for_bits =
    "Keep the number a float, pass it through stop_gradient, or give the function its own rule.";

void refuse_waiting(const Function& kernel) {
  const std::vector<int> uses = count_uses(kernel);
  walk(kernel.root(), [&](const Op& loop) {
    if (!analysis::is_polling_loop(loop, uses)) return;
    walk(loop, [&](const Op& op) {
      if (analysis::may_be_polling(op, uses))
        refuse(op, "a loop that waits for other threads, as a lock does,",
               "Sum with atomic.add, or split the kernel into two launches.");
    });
  });
}

} // namespace

Activity::Activity(const Function& kernel, const std::vector<Argument>& arguments)
    : provenance_(kernel), values_(kernel.value_count()), roots_(provenance_.roots.size()) {
  refuse_waiting(kernel);
  for (const auto& [word, is_dual, holds_only_floats] : arguments) {
    const Value* parameter = kernel.parameters().at(word);
    flow(parameter).is_varied = is_dual && !parameter->type.is_pointer;
    for (const int root : provenance_.roots_of(parameter))
      roots_[root] = {{is_dual, is_dual}, is_dual, holds_only_floats};
  }
  while (std::exchange(has_changed_, false))
    walk(kernel.root(), [this](const Op& op) { follow(op); });

  for (Root& root : roots_) root.has_shadow = root.is_varied && root.is_useful;
  do walk(kernel.root(), [this](const Op& op) { share_shadows(op); });
  while (std::exchange(has_changed_, false));

  const auto is_table = [](const Op& op) {
    return op.attributes.allocation &&
           op.attributes.allocation->space == Allocation::Space::Constant;
  };
  const std::set<const Value*> into_tables = analysis::dependent_values(
      kernel.root(), is_table, [](const Op& op) { return op.result()->type.is_pointer; });
  walk(kernel.root(), [&](const Op& op) {
    refuse_lost_derivative(op);
    if (is_access(op) && is_active(op.operands[0]) && into_tables.contains(op.operands[0]))
      refuse(op, "an array that may be either a constant or a dual one", "Pass both as arguments.");
  });
}

bool Activity::is_active(const Value* value) const {
  if (value->is_constant()) return false;
  if (!value->type.is_pointer) return values_[value->id].is_varied && values_[value->id].is_useful;
  return std::ranges::any_of(provenance_.roots_of(value),
                             [this](int root) { return roots_[root].has_shadow; });
}

template <typename Level> void Activity::raise(Level& known, Level found) {
  has_changed_ |= found > known;
  known = std::max(known, found);
}

void Activity::connect(const Value* from, const Value* to) {
  if (from->is_constant()) return;
  if (to->type.is_float()) {
    raise(flow(to).is_varied, flow(from).is_varied);
    raise(flow(from).is_useful, flow(to).is_useful);
  } else if (!to->type.is_bool() && !to->type.is_pointer) {
    raise(flow(to).bits, flow(from).bits);
  }
}

void Activity::follow(const Op& op) {
  const auto hand_over = [&](const Values& receivers) {
    for (size_t at = 0; at < receivers.size(); ++at) connect(op.operands[at], receivers[at]);
  };
  if (op.opcode == Opcode::Exit) return hand_over(op.target->results);
  if (op.opcode == Opcode::Loop) return hand_over(op.body().parameters);
  if (op.opcode == Opcode::Repeat) return hand_over(op.parent->parameters);
  if (is_access(op)) return follow_access(op);
  if (op.results.empty() || op.is_structured()) return;
  const bool is_float = op.result()->type.is_float();
  for (size_t at = 0; at < op.operands.size(); ++at)
    if (!is_float || carries_derivative(op, at)) connect(op.operands[at], op.result());
  if (op.opcode == Opcode::Bitcast && flow(op.operands[0]).is_varied)
    raise(flow(op.result()).bits, Bits::Yes);
}

void Activity::follow_access(const Op& op) {
  const Access access = Access::of(op);
  for (const int index : provenance_.roots_of(access.pointer)) {
    Root& root = roots_[index];
    if (access.value && !access.value->is_constant()) {
      Flow& stored = flow(access.value);
      raise(root.is_varied, stored.is_varied);
      raise(root.bits, stored.bits);
      raise(stored.is_useful, root.is_useful);
    }
    if (op.results.empty()) continue;
    Flow& found = flow(op.result());
    if (op.result()->type.is_float()) {
      raise(found.is_varied, root.is_varied);
      raise(root.is_useful, found.is_useful);
    } else {
      raise(found.bits, root.bits);
      if (root.is_varied) raise(found.bits, root.holds_only_floats ? Bits::Yes : Bits::Perhaps);
    }
  }
}

/// Where a pointer may point into several arrays, all have shadows or none has.
void Activity::share_shadows(const Op& op) {
  for (const Values* values :
       {&op.results, op.regions.empty() ? &op.results : &op.body().parameters})
    for (const Value* pointer : *values)
      if (pointer->type.is_pointer && is_active(pointer))
        for (const int root : provenance_.roots_of(pointer)) raise(roots_[root].has_shadow, true);
}

void Activity::refuse_lost_derivative(const Op& op) const {
  if (is_access(op)) return refuse_lost_in_memory(op);
  if (op.results.empty() || op.is_structured() || !op.result()->type.is_float()) return;
  if (op.opcode == Opcode::Bitcast && values_[op.result()->id].is_useful &&
      (values_[op.operands[0]->id].bits != Bits::No || values_[op.operands[0]->id].is_varied))
    refuse(op, "a float that is made from the bits of another", remedy_for_bits);
  if (op.opcode == Opcode::Libdevice && std::ssize(op.operands) == op.imm() &&
      is_active(op.result()))
    refuse(op, "libdevice." + op.attributes.symbol,
           "Call it in a device function that has its own rule.");
}

void Activity::refuse_lost_in_memory(const Op& op) const {
  const Access access = Access::of(op);
  const Type type = element_of(op);
  if (type.is_pointer && is_active(op.opcode == Opcode::Load ? op.result() : access.value))
    refuse(op, "a recursion that passes on changing views of an array",
           "Pass the array whole, and its bounds as numbers.");
  for (const int index : provenance_.roots_of(access.pointer)) {
    const Root& root = roots_[index];
    if (op.opcode == Opcode::Atomic && root.has_shadow && op.imm<AtomicKind>() != AtomicKind::Add &&
        (type.is_float() || root.holds_only_floats || op.imm<AtomicKind>() == AtomicKind::Exchange))
      refuse(op, "an atomic other than add and sub",
             "Pass its value through stop_gradient, into an array that is not dual.");
    const bool stores_bits =
        access.value && values_[access.value->id].bits == Bits::Yes && root.is_dual;
    const bool loads_bits = !op.results.empty() && type.is_float() && root.bits == Bits::Yes &&
                            values_[op.result()->id].is_useful;
    if (stores_bits || loads_bits)
      refuse(op, "a float that is stored as an integer's bits", remedy_for_bits);
  }
  if (op.opcode == Opcode::Atomic && is_active(op.result()))
    refuse(op, "the result of an atomic, which depends on the order of threads,",
           "Leave the result unused, and read the sum after a barrier.");
}

} // namespace ws::derive
